"""The level and trend of a series: what is forecast without any network."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from deap_gnp.engine.jit import kernel
from deap_gnp.forecast.series.linear import TINY
from deap_gnp.forecast.series.stationarity import is_stationary

# The columns of a table of smoothers. Each is Holt's damped method plus a constant drift.
N_SMOOTHER_FIELDS = 5
WEIGHT, LEVEL_GAIN, SLOPE_GAIN, DAMPING, DRIFT = range(N_SMOOTHER_FIELDS)

# Every combination of these is tried. A gain is the share of each error by which the level, or the slope, moves.
_LEVEL_GAINS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
# The slope's gain as a share of the level's, and the share of the slope that lasts to the next row.
_SLOPES = ((0.0, 0.0), (0.1, 0.9), (0.3, 0.9), (0.6, 0.8), (0.1, 0.98), (0.4, 1.0))
_DRIFTS = (0.0, 0.5, 0.5, 0.5, 1.0)  # shares of the overall slope. A half, the Theta method's, counts three times
# Intermittent demand has a rate that moves slowly, and no slope. A gain of 0 gives the mean.
_DEMAND_GAINS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3)

# Likelihoods are raised to this power, so that a short series averages many smoothers and a long one picks its own.
_TEMPERING = 0.3
# A local slope must earn its place: the odds against one are (rows / _SLOPE_ODDS_ROWS)^2, and at least 2.
_SLOPE_ODDS_ROWS = 12
_MIN_SLOPE_ODDS = 2
_NEGLIGIBLE_WEIGHT = 1e-3  # as a share of the largest

# The share of smoothing's error that autoregression must beat. A short series may only not have wandered yet.
_SHORT_SERIES = 150
_SHORT_SERIES_MARGIN = 0.8
_USUAL_MARGIN = 1.1


@dataclass(frozen=True)
class Trend:
    """The mean of a series that keeps returning to it; for any other, a weighted average of exponential smoothers.

    Attributes:
        mean: The mean of the fitted values.
        smoothers: A row for each smoother, with the columns named above. There is none if the mean is used.
    """

    mean: float
    smoothers: np.ndarray

    @classmethod
    def constant(cls, values: np.ndarray) -> Self:
        """Return the trend that always forecasts the mean."""
        return cls(float(values.mean()), np.zeros((0, N_SMOOTHER_FIELDS)))

    @classmethod
    def fit(cls, values: np.ndarray, has_causes: bool = False) -> Self:
        """Fit a series. `has_causes` says that there are other columns, which may explain what looks like noise."""
        if np.ptp(values) == 0:
            return cls.constant(values)
        smoothers = _candidate_smoothers(values)
        _, squared_errors, _ = _smooth(values, smoothers, 1)
        squared_errors += TINY
        margin = _USUAL_MARGIN if has_causes or len(values) >= _SHORT_SERIES else _SHORT_SERIES_MARGIN
        error_to_beat = margin * squared_errors.min() / len(values) / (values.var() or 1)
        if is_stationary(values, error_to_beat):
            return cls.constant(values)
        weights = _weigh(smoothers, squared_errors, len(values))
        smoothers[:, WEIGHT] = weights / weights.sum()
        return cls(float(values.mean()), smoothers[weights > 0])

    @classmethod
    def of_demand(cls, values: np.ndarray) -> Self:
        """Fit the rate of intermittent demand. Unlike Croston's method, it falls while nothing is sold."""
        smoothers = np.zeros((len(_DEMAND_GAINS), N_SMOOTHER_FIELDS))
        smoothers[:, LEVEL_GAIN] = _DEMAND_GAINS
        _, squared_errors, _ = _smooth(values, smoothers, 1)
        squared_errors += TINY
        likelihoods = (squared_errors.min() / squared_errors) ** (len(values) / 2)
        smoothers[:, WEIGHT] = likelihoods / likelihoods.sum()
        return cls(float(values.mean()), smoothers)

    @property
    def wanders(self) -> bool:
        """Whether the series has no mean to return to."""
        return len(self.smoothers) > 0

    def ahead(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Return the forecast so many steps on from each row, made with the rows up to it."""
        if not self.wanders:
            return np.full(len(values), self.mean)
        forecasts, _, _ = _smooth(values, self.smoothers, steps)
        return forecasts

    def future(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Return the forecasts for 1, 2, ... steps after the last row."""
        if not self.wanders:
            return np.full(steps, self.mean)
        _, _, states = _smooth(values, self.smoothers, 1)
        level, slope = states.T
        weight, _, _, damping, drift = self.smoothers.T
        ahead = np.arange(1, steps + 1)[:, None]
        damped_steps = np.cumsum(damping**ahead, axis=0)
        return (level + slope * damped_steps + ahead * drift) @ weight

    def impulse_response(self, steps: int) -> np.ndarray:
        """Return how much of a surprise remains in the series 0, 1, ... steps later."""
        weight, level_gain, slope_gain, damping, _ = self.smoothers.T
        damped_steps = np.cumsum(damping ** np.arange(1, steps)[:, None], axis=0)
        return np.append(1.0, (level_gain + slope_gain * damped_steps) @ weight)


def _candidate_smoothers(values: np.ndarray) -> np.ndarray:
    """Return the table of all smoothers, with weights of 0."""
    overall_slope = np.polyfit(np.arange(len(values)), values, 1)[0]
    rows = [
        (0, level_gain, level_gain * slope_share, damping, drift_share * overall_slope)
        for level_gain, (slope_share, damping), drift_share in product(_LEVEL_GAINS, _SLOPES, _DRIFTS)
    ]
    return np.array(rows)


def _weigh(smoothers: np.ndarray, squared_errors: np.ndarray, n_rows: int) -> np.ndarray:
    """Return each smoother's tempered likelihood times its prior odds."""
    log_error_ratios = np.log(squared_errors) - np.log(squared_errors.min())
    weights = np.exp(-_TEMPERING * n_rows / 2 * log_error_ratios)
    has_no_slope = smoothers[:, SLOPE_GAIN] == 0
    weights[has_no_slope] *= max(_MIN_SLOPE_ODDS, (n_rows / _SLOPE_ODDS_ROWS) ** 2)
    weights[weights < _NEGLIGIBLE_WEIGHT * weights.max()] = 0
    return weights


@kernel
def _smooth(values: np.ndarray, smoothers: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run every smoother over the series.

    Returns:
        The weighted forecast so many `steps` on from each row; each smoother's sum of squared one-step errors; and
        each smoother's last level and slope.
    """
    forecasts = np.zeros(len(values))
    squared_errors = np.zeros(len(smoothers))
    states = np.zeros((len(smoothers), 2))
    for index, (weight, level_gain, slope_gain, damping, drift) in enumerate(smoothers):
        damped_steps = np.sum(damping ** np.arange(1, steps + 1))
        level = values[0] - drift
        slope = 0.0
        for row, value in enumerate(values):
            slope *= damping
            error = value - (level + slope + drift)
            gain = max(level_gain, 1 / (row + 1))  # the first rows are simply averaged
            level += slope + drift + gain * error
            slope += slope_gain * error
            squared_errors[index] += error * error
            forecasts[row] += weight * (level + damped_steps * slope + steps * drift)
        states[index, 0] = level
        states[index, 1] = slope
    return forecasts, squared_errors, states
