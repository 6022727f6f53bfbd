"""Intervals from the errors that forecasts made on held-out rows, of one series or of many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from deap_gnp.support import checks
from deap_gnp.support.storage import Json

Level = float | Sequence[float]
Bounds = Callable[[float], tuple[np.ndarray, np.ndarray]]  # gives the lower and upper bounds at one level

LEVEL_RANGE = (0.001, 0.9999)
_MEASURED_LEVELS = np.array([0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999])
_MIN_ERRORS_BEYOND = 5  # a quantile is measured only if so many errors lie beyond it
_NORMAL_PRIOR = 20  # the normal distribution's shape counts for so many independent errors
_NORMAL_MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal error
_MIN_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True)
class Calibration:
    """How far errors reach at each step ahead: a size that grows with the step, and a shape that all steps share.

    Attributes:
        sizes: The mean absolute error at each measured step. It never falls.
        quantiles: The absolute errors, in those sizes, at as many of `_MEASURED_LEVELS` as could be measured.
        n_independent: How many independent errors each step's size rests on.
    """

    sizes: np.ndarray
    quantiles: np.ndarray
    n_independent: np.ndarray

    @classmethod
    def fit(cls, errors: np.ndarray, n_independent: np.ndarray | None = None) -> Self:
        """Learn from held-out errors.

        Args:
            errors: A row for each forecast and a column for each step, with NaN where there is no actual value. To
                pool series, divide each one's errors by its own scale, and multiply `half_widths` by the same.
            n_independent: For each step, how many of the errors are independent. By default all are.

        Raises:
            ValueError: If there is no error at all.
        """
        counts = np.isfinite(errors).sum(axis=0)
        measured = np.flatnonzero(counts)
        if not len(measured):
            raise ValueError("too few rows to measure any error, which an interval needs")
        steps = np.arange(measured[-1] + 1)
        distances = np.abs(errors[:, measured])
        rising = isotonic_regression(np.nanmean(distances, axis=0), weights=counts[measured]).x
        independent = (counts if n_independent is None else n_independent)[measured]

        ratios = distances[:, rising > 0] / rising[rising > 0]
        quantiles = _shape(ratios[np.isfinite(ratios)], independent.max())
        return cls(np.interp(steps, measured, rising), quantiles, np.interp(steps, measured, independent))

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the calibration that was saved as these fields."""
        return cls(np.array(fields["sizes"]), np.array(fields["quantiles"]), np.array(fields["n_independent"]))

    def half_widths(self, level: float, steps: int) -> np.ndarray:
        """Return the distance from each step's forecast within which the actual value falls with this probability."""
        deviations = _normal_deviations(level)
        measured = _normal_deviations(_MEASURED_LEVELS[: len(self.quantiles)])
        quantile = np.interp(deviations, [0, *measured], [0, *self.quantiles])
        quantile *= max(1, deviations / measured[-1])  # beyond the measured levels the tail is taken as normal

        ahead = np.arange(1, steps + 1)
        nearest = np.minimum(ahead, len(self.sizes))
        sizes = self.sizes[nearest - 1] * np.sqrt(ahead / nearest)  # unmeasured steps grow as a random walk's do
        # A size that rests on few errors is itself in doubt, for which Student's t allows.
        degrees_of_freedom = np.maximum(self.n_independent[nearest - 1], _MIN_DEGREES_OF_FREEDOM)
        doubt = stdtrit(degrees_of_freedom, (1 + level) / 2) / deviations
        return np.maximum.accumulate(quantile * sizes * doubt)


def interval_columns(level: Level, bounds: Bounds) -> dict[str, np.ndarray]:
    """Return the columns that a forecast's intervals take.

    Args:
        level: One probability, which gives `lower` and `upper`. Or a list, in shares or in percent, which gives
            statsforecast's columns in its order: `lo-95`, `lo-80`, `hi-80`, `hi-95`.
        bounds: Is called with each probability.

    Raises:
        ValueError: If a level is out of range, or the list is empty.
    """
    if not isinstance(level, list | tuple | np.ndarray):
        lower, upper = bounds(checks.number("level", level, *LEVEL_RANGE))
        return {"lower": lower, "upper": upper}
    if not len(level):
        raise ValueError("level must be a probability such as 0.9, or a list such as [80, 95], and not an empty one")
    by_percent = {f"{100 * share:g}": bounds(share) for share in sorted(map(_as_share, level))}
    lowers = {f"lo-{percent}": lower for percent, (lower, _) in reversed(by_percent.items())}
    uppers = {f"hi-{percent}": upper for percent, (_, upper) in by_percent.items()}
    return lowers | uppers


def check_levels(level: Level) -> None:
    """Raise the `ValueError` that `interval_columns` would."""
    interval_columns(level, lambda _: (np.zeros(0), np.zeros(0)))


def _as_share(level: float) -> float:
    level = checks.number("each level", level, LEVEL_RANGE[0], 100 * LEVEL_RANGE[1])
    return level / 100 if level >= 1 else level


def _shape(ratios: np.ndarray, n_independent: float) -> np.ndarray:
    """Return the quantiles of absolute errors whose mean is 1, drawn towards the normal's if the errors are few."""
    n_levels = np.sum((1 - _MEASURED_LEVELS) * len(ratios) >= _MIN_ERRORS_BEYOND)
    levels = _MEASURED_LEVELS[: max(1, n_levels)]
    normal = _normal_deviations(levels) / _NORMAL_MEAN_SIZE
    if not n_levels:
        return normal
    weight = n_independent / (n_independent + _NORMAL_PRIOR)
    return weight * np.quantile(ratios, levels) + (1 - weight) * normal


def _normal_deviations(level: float | np.ndarray) -> np.ndarray:
    """Return how many standard deviations either side of its mean hold this share of a normal distribution."""
    return ndtri((1 + level) / 2)
