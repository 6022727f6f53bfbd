"""A value's level: its place among the training values, from 0 to 1. Cuts on levels evolve alike at any scale."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_LEVELS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Quantiles:
    """The distinct percentiles, each at its mean level, so that the level is continuous in the value."""

    values: list[float]
    levels: list[float]

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        values, group, count = np.unique(np.quantile(sample, _LEVELS), return_inverse=True, return_counts=True)
        return cls(values.tolist(), (np.bincount(group, _LEVELS) / count).tolist())

    def level(self, value: Any) -> Any:
        return np.interp(value, self.values, self.levels)

    def value(self, level: float) -> float:
        return float(np.interp(level, self.levels, self.values))
