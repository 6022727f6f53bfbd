"""A series' own forecast, from its trend and season, compiled so that it can be made anew at every past origin.

Networks learn to correct this forecast. If it had been fitted once, on the whole series, it would have seen the very
values that they learn from, and they would trust it too much.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

# Each smoother is the damped method of Holt and Winters plus a constant drift. Every combination of these is tried.
# A gain is the share of each error by which the level, the slope or the season moves.
_LEVEL_GAINS = (0.05, 0.12, 0.22, 0.35, 0.55, 0.78, 1.0)
# The slope's gain as a share of the level's, and the share of the slope that lasts to the next row.
_SLOPES = ((0.0, 0.0), (0.1, 0.9), (0.3, 0.9), (0.6, 0.8), (0.1, 0.98))
_DRIFTS = {0.0: 1, 0.5: 3, 1.0: 1}  # shares of the overall slope, and their prior odds. A half is the Theta method's
_SEASON_GAINS = (0.0, 0.2, 0.45)  # as shares of what the level leaves of the error

_TEMPERING = 0.3  # likelihoods are raised to this power, so that a short series averages many smoothers
_NO_SLOPE_ODDS = 4  # a local slope must earn its place
_NEGLIGIBLE_WEIGHT = 1e-2  # as a share of the largest
_MULTIPLICATIVE_MARGIN = 1.2  # factors are the usual case, so they win with up to so many times the noise of terms
_TINY = 1e-200

SEASON_GAIN, LEVEL_GAIN, SLOPE_GAIN, DAMPING, DRIFT, ODDS = range(6)


def _all_smoothers() -> np.ndarray:
    """Return a column for each smoother, with the rows named above. Those with a fixed season come first."""
    columns = [
        (
            season_share * (1 - level_gain),
            level_gain,
            level_gain * slope_share,
            damping,
            drift,
            odds * (1 if slope_share else _NO_SLOPE_ODDS),
        )
        for season_share, level_gain, (slope_share, damping), (drift, odds) in product(
            _SEASON_GAINS, _LEVEL_GAINS, _SLOPES, _DRIFTS.items()
        )
    ]
    return np.ascontiguousarray(np.transpose(columns))


SMOOTHERS = _all_smoothers()


class Smoothed(NamedTuple):
    """What smoothing makes of a series. All but `forecasts` is without the season."""

    adjusted: np.ndarray  # the series itself
    level: float
    slope: float  # of a straight line through all of it
    level_gain: float
    path: np.ndarray  # the forecast for each step
    forecasts: np.ndarray  # the same, with the season
    growth: np.ndarray  # how many times the first step's error each step's is expected to be
    factors: np.ndarray  # by which the season multiplies each step; 1 where it is added


@register_jitable
def smooth(values: np.ndarray, season: int, steps: int, smoothers: np.ndarray) -> Smoothed:
    """Take out the season, run every smoother, and average their forecasts by their likelihoods."""
    n_rows = len(values)
    if n_rows < 2 * season:
        season = 1
    terms, factors = _seasonal_pattern(values, season)
    adjusted = np.empty(n_rows)
    for row in range(n_rows):
        adjusted[row] = (values[row] - terms[row % season]) / factors[row % season]
    overall_slope = _slope(adjusted)
    n_smoothers = smoothers.shape[1] if season > 1 else smoothers.shape[1] // len(_SEASON_GAINS)
    levels, slopes, shifts, squared_errors = _run(adjusted, season, overall_slope, smoothers, n_smoothers)

    path = np.zeros(steps)
    forecasts = np.zeros(steps)
    response = np.zeros(steps)  # how much of a surprise remains so many steps later
    level = 0.0
    level_gain = 0.0
    weights = _weigh(squared_errors, smoothers[ODDS], n_rows)
    for index in range(n_smoothers):
        weight = weights[index]
        if weight == 0:
            continue
        level += weight * levels[index]
        level_gain += weight * smoothers[LEVEL_GAIN, index]
        drift = smoothers[DRIFT, index] * overall_slope
        damped_steps = 0.0
        for step in range(steps):
            damped_steps = smoothers[DAMPING, index] * (1 + damped_steps)
            path[step] += weight * (levels[index] + damped_steps * slopes[index] + (step + 1) * drift)
            response[step] += weight * (smoothers[LEVEL_GAIN, index] + damped_steps * smoothers[SLOPE_GAIN, index])
        for step in range(min(steps, season)):
            forecasts[step] += weight * shifts[(n_rows + step) % season, index]

    growth = np.empty(steps)
    future_factors = np.empty(steps)
    variance = 1.0
    for step in range(steps):
        growth[step] = np.sqrt(variance * (1 + step / n_rows))  # a drift is itself an estimate
        variance += response[step] ** 2
    for step in range(steps - 1, -1, -1):  # backwards, since the first cycle holds the season's shifts until then
        phase = (n_rows + step) % season
        forecasts[step] = (path[step] + forecasts[step % season]) * factors[phase] + terms[phase]
        future_factors[step] = factors[phase]
    return Smoothed(adjusted, level, overall_slope, level_gain, path, forecasts, growth, future_factors)


@register_jitable(fastmath=True)
def _run(
    values: np.ndarray, season: int, overall_slope: float, smoothers: np.ndarray, n_smoothers: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each smoother's last level, slope and shift of each phase, and its sum of squared errors."""
    levels = np.empty(n_smoothers)
    drifts = np.empty(n_smoothers)
    slopes = np.zeros(n_smoothers)
    shifts = np.zeros((season, n_smoothers))
    squared_errors = np.zeros(n_smoothers)
    season_gains = smoothers[SEASON_GAIN]
    level_gains = smoothers[LEVEL_GAIN]
    slope_gains = smoothers[SLOPE_GAIN]
    dampings = smoothers[DAMPING]
    for i in range(n_smoothers):
        drifts[i] = smoothers[DRIFT, i] * overall_slope
        levels[i] = values[0]
    for row in range(1, len(values)):
        value = values[row]
        shift = shifts[row % season]
        least_gain = 1 / (row + 1)  # the first rows are simply averaged
        for i in range(n_smoothers):  # innermost, so that the processor runs several smoothers at once
            slope = slopes[i] * dampings[i]
            expected = levels[i] + slope + drifts[i]
            error = value - expected - shift[i]
            levels[i] = expected + max(level_gains[i], least_gain) * error
            slopes[i] = slope + slope_gains[i] * error
            shift[i] += season_gains[i] * error
            squared_errors[i] += error * error
    return levels, slopes, shifts, squared_errors


@register_jitable
def _weigh(squared_errors: np.ndarray, odds: np.ndarray, n_rows: int) -> np.ndarray:
    """Return each smoother's tempered likelihood times its prior odds, as shares of their sum."""
    exponent = _TEMPERING * n_rows / 2
    least = squared_errors.min() + _TINY
    most = least * _NEGLIGIBLE_WEIGHT ** (-1 / exponent)
    weights = np.zeros(len(squared_errors))
    for i in range(len(weights)):
        if squared_errors[i] <= most:
            weights[i] = odds[i] * (least / (squared_errors[i] + _TINY)) ** exponent
    return weights / weights.sum()


@register_jitable
def _slope(values: np.ndarray) -> float:
    middle = (len(values) - 1) / 2
    products = 0.0
    squares = _TINY
    for row in range(len(values)):
        products += (row - middle) * (values[row] - values[0])
        squares += (row - middle) ** 2
    return products / squares


@register_jitable
def _seasonal_pattern(values: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a term and a factor for each phase, by classical decomposition. One of the two changes nothing."""
    terms = np.zeros(season)
    factors = np.ones(season)
    if season == 1:
        return terms, factors
    trend = _centred_average(values, season)
    first = season // 2
    middle = values[first : first + len(trend)]
    differences, noise, strength = _by_phase(middle - trend, np.ones(len(trend)), first, season)
    if values.min() > 0:
        shares, noise_of_factors, strength_of_factors = _by_phase(middle / trend - 1, trend, first, season)
        if noise_of_factors <= _MULTIPLICATIVE_MARGIN * noise and shares.min() > -1:
            return terms, 1 + strength_of_factors * shares
    return strength * differences, factors


@register_jitable
def _centred_average(values: np.ndarray, season: int) -> np.ndarray:
    """Return the mean of a cycle around each row, but for half a cycle at either end."""
    half = season // 2
    overlap = 0.5 if season % 2 == 0 else 0.0  # an even cycle is centred by counting half of each end
    averages = np.empty(len(values) - 2 * half)
    total = values[: 2 * half].sum()
    for row in range(len(averages)):
        total += values[row + 2 * half]
        averages[row] = (total - overlap * (values[row] + values[row + 2 * half])) / season
        total -= values[row]
    return averages


@register_jitable
def _by_phase(
    deviations: np.ndarray, units: np.ndarray, first_phase: int, season: int
) -> tuple[np.ndarray, float, float]:
    """Return each phase's mean deviation, the noise around those in the series' units, and the share to keep."""
    means = np.zeros(season)
    counts = np.zeros(season)
    for row in range(len(deviations)):
        means[(first_phase + row) % season] += deviations[row]
        counts[(first_phase + row) % season] += 1
    means /= counts
    squares = 0.0
    noise = 0.0
    for row in range(len(deviations)):
        residual = deviations[row] - means[(first_phase + row) % season]
        squares += residual**2
        noise += (residual * units[row]) ** 2
    means -= means.mean()
    if len(deviations) < season + 2:  # too few rows to measure the noise: take half of the pattern
        return means, 0.0, 0.5
    # James-Stein: keep the share of the pattern's variance that noise does not explain.
    sampling_variance = squares / (len(deviations) - season) * season / len(deviations)
    variance = (means**2).sum() / (season - 1)
    return means, noise, max(0.0, 1 - sampling_variance / (variance + _TINY))
