"""A value's level: its place among the training values, from 0 to 1. Cuts on levels evolve alike at any scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_LEVELS = np.linspace(0, 1, 101)  # every percentile


@dataclass(frozen=True)
class Quantiles:
    """The distinct percentiles, each at its mean level, so that the level is continuous in the value."""

    values: list[float]
    levels: list[float]

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        """Return the percentiles of a sample of finite values."""
        percentiles = np.quantile(np.sort(sample), _LEVELS)  # a sort is faster than 101 partitions
        values, group, count = np.unique(percentiles, return_inverse=True, return_counts=True)
        return cls(values.tolist(), (np.bincount(group, _LEVELS) / count).tolist())

    def level(self, values: ArrayLike) -> np.ndarray:
        """Return the level of each value. One outside the sample has that of the nearest end."""
        return np.interp(np.asarray(values, float), self.values, self.levels)

    def value(self, level: float) -> float:
        """Return the value at a level."""
        return float(np.interp(level, self.levels, self.values))
