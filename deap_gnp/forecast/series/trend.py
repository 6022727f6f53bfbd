"""The level and trend of a series: what is forecast without any network."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from deap_gnp.engine.jit import kernel
from deap_gnp.forecast.series.linear import choose_order, lagged, least_squares

# The columns of a table of smoothers. Each is Holt's damped method plus a constant drift.
WEIGHT, LEVEL_GAIN, SLOPE_GAIN, DAMPING, DRIFT = range(5)
_LEVEL_GAINS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_SLOPES = (
    (0.0, 0.0),
    (0.1, 0.9),
    (0.3, 0.9),
    (0.6, 0.8),
    (0.1, 0.98),
    (0.4, 1.0),
)  # a share of the level's gain; damping
_DRIFTS = (0.0, 0.5, 0.5, 0.5, 1.0)  # shares of the overall slope. A half, the Theta method's, counts three times
_TEMPERING = 0.3  # the power to which the smoothers' likelihoods are raised
# Limits for the Dickey-Fuller statistic: one that suffices alone, and one that needs a wide lead over smoothing.
_CLEAR_RETURN = -3.4
_WEAK_RETURN = -2.2
_WIDE_LEAD = 0.7  # autoregression's error, as a share of smoothing's


@dataclass(frozen=True)
class Trend:
    """The mean of a series that keeps returning to it; for any other, a weighted average of exponential smoothers."""

    mean: float
    smoothers: np.ndarray

    @classmethod
    def constant(cls, values: np.ndarray) -> Self:
        return cls(float(values.mean()), np.zeros((0, 5)))

    @classmethod
    def fit(cls, values: np.ndarray, has_causes: bool = False) -> Self:
        """`has_causes` says that there are other columns, which may explain what looks like noise."""
        if np.ptp(values) == 0:
            return cls.constant(values)
        slope = np.polyfit(np.arange(len(values)), values, 1)[0]
        grid = product(_LEVEL_GAINS, _SLOPES, _DRIFTS)
        smoothers = np.array(
            [(0, gain, gain * share, damping, drift * slope) for gain, (share, damping), drift in grid]
        )
        errors = _smooth(values, smoothers, 1)[1] + 1e-300
        margin = 1.1 if has_causes or len(values) >= 150 else 0.8  # a short series may only not have wandered yet
        if _returns_to_its_mean(values, margin * errors.min() / len(values) / (values.var() or 1)):
            return cls.constant(values)
        # Tempered likelihoods: a short series averages many smoothers, and a long or clean one picks its own.
        weights = np.exp(-_TEMPERING * len(values) / 2 * (np.log(errors) - np.log(errors.min())))
        weights[smoothers[:, SLOPE_GAIN] == 0] *= max(2, (len(values) / 12) ** 2)  # a local slope must earn its place
        weights[weights < 1e-3 * weights.max()] = 0
        smoothers[:, WEIGHT] = weights / weights.sum()
        return cls(float(values.mean()), smoothers[weights > 0])

    @property
    def wanders(self) -> bool:
        return len(self.smoothers) > 0

    def ahead(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Return the forecast so many steps on from each row, made with the rows up to it."""
        return _smooth(values, self.smoothers, steps)[0] if self.wanders else np.full(len(values), self.mean)

    def future(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Return the forecasts for 1, 2, ... steps after the last row."""
        if not self.wanders:
            return np.full(steps, self.mean)
        level, slope = _smooth(values, self.smoothers, 1)[2].T
        ahead = np.arange(1, steps + 1)[:, None]
        weight, _, _, damping, drift = self.smoothers.T
        return (level + slope * np.cumsum(damping**ahead, axis=0) + ahead * drift) @ weight

    def impulse_response(self, steps: int) -> np.ndarray:
        """Return how much of a surprise remains in the series 0, 1, ... steps later."""
        weight, level_gain, slope_gain, damping, _ = self.smoothers.T
        slopes = np.cumsum(damping ** np.arange(1, steps)[:, None], axis=0)
        return np.append(1.0, (level_gain + slope_gain * slopes) @ weight)


def _returns_to_its_mean(values: np.ndarray, smoothing_error: float) -> bool:
    """Whether a Dickey-Fuller test rejects wandering, and autoregression beats smoothing."""
    if len(values) < 40:
        return False
    values = (values - values.mean()) / (values.std() or 1)
    longest = min(12, len(values) // 10)
    inputs = lagged(values[:-1], longest)
    targets = values[longest:]
    order, errors = choose_order(inputs, targets, np.log(len(targets)))
    inputs = inputs[:, : max(order, 1) + 1]
    pull = least_squares(inputs, targets)[1:].sum() - 1
    spread = np.sqrt(errors[order] * np.linalg.pinv(inputs.T @ inputs)[1:, 1:].sum())
    error = errors[order] * len(values) ** (order / len(values)) / smoothing_error
    # The test is weak against long cycles, which show instead as a wide lead over smoothing.
    return bool((pull < _CLEAR_RETURN * spread and error < 1) or (pull < _WEAK_RETURN * spread and error < _WIDE_LEAD))


@kernel
def _smooth(values: np.ndarray, smoothers: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weighted forecast from each row, and each smoother's squared one-step errors and last state."""
    forecasts = np.zeros(len(values))
    errors = np.zeros(len(smoothers))
    states = np.zeros((len(smoothers), 2))
    for index, (weight, level_gain, slope_gain, damping, drift) in enumerate(smoothers):
        reach = np.sum(damping ** np.arange(1, steps + 1))
        level = values[0] - drift
        slope = 0.0
        for row, value in enumerate(values):
            slope *= damping
            error = value - (level + slope + drift)
            level += slope + drift + max(level_gain, 1 / (row + 1)) * error  # the first rows are simply averaged
            slope += slope_gain * error
            errors[index] += error * error
            forecasts[row] += weight * (level + reach * slope + steps * drift)
        states[index, 0], states[index, 1] = level, slope
    return forecasts, errors, states
