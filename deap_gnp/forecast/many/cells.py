"""What a network sees of a series at an origin, in a scale that all series share."""

from collections.abc import Sequence

import numpy as np
from numba.extending import register_jitable

from deap_gnp.engine.jit import kernel
from deap_gnp.forecast.many.smoothing import Smoothed, smooth
from deap_gnp.forecast.series.view import Cell

# What a network may read. Sizes are in units of the series' typical change, and without its season unless stated.
COLUMNS = (
    # These have lags.
    "value",  # a past value, less the smoothed level
    "mean",  # the mean of the values since then, less the level
    # These describe the series at the origin.
    "slope",  # of a straight line through all of it
    "gain",  # how quickly smoothing follows it
    "noise",  # its typical change, as a share of its level
    "length",
    "unrest",  # its latest changes, against its typical ones
    "persistence",  # whether a change tends to go on or to be undone
    "high",  # how far its highest value lies above the level
    "low",
    # These depend on the step that is forecast.
    "step",
    "trend",  # how far smoothing expects it to move
    "season",  # what the season adds
    "seasonal_naive",  # that forecast, less the series' own
    "last_echo",  # what the season missed at that phase in the last cycle
    "earlier_echo",  # and in the one before
    "straight",  # the straight line's forecast, less the series' own
    "naive",  # the last value, less the forecast
    "reversion",  # the value as far before the origin as the step is after it
    "long_swell",  # how it moved between the same two moments of the last long cycles
    "long_echo",  # and how far the very row stood out
)
_N_LAGGED = 2
_FIRST_OF_STEP = COLUMNS.index("step")
OWN, SEASONAL_NAIVE = range(2)  # the rows of `Examples.candidates`

_SCALE_MEMORY = 0.97  # in the typical change, each row counts so much of the next
_RECENT_MEMORY = 0.75
_LEAST_SCALE = 1e-9  # as a share of the level: less is rounding error, and the series counts as constant
LONG_CYCLES = 3  # so many past long cycles are averaged
_LEAST_NOISE = 1e-3
_USUAL_LENGTH = 40
_MAX_ECHO_REACH = 12  # a row is compared with at most so many on either side
_LARGEST_INPUT = 50  # before it is squashed


def cells_of(lags: Sequence[int]) -> list[Cell]:
    """Return every cell, in the order of `Examples.values`."""
    lagged = [(column, lag) for column in range(_N_LAGGED) for lag in lags]
    return lagged + [(column, 0) for column in range(_N_LAGGED, len(COLUMNS))]


@kernel
def describe(
    values: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    steps: np.ndarray,
    places: np.ndarray,
    season: int,
    long_season: int,
    lags: np.ndarray,
    smoothers: np.ndarray,
    inputs: np.ndarray,
    candidates: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Fill in the last three arrays, at the `places` of each origin's `steps`."""
    example = np.ones(len(inputs))
    first_of_step = len(inputs) - len(COLUMNS) + _FIRST_OF_STEP
    for origin in range(len(ends)):
        history = values[firsts[origin] : ends[origin]]
        smoothed = smooth(history, season, steps[origin].max(), smoothers)
        scale = _typical_change(smoothed.adjusted, _SCALE_MEMORY)
        is_constant = scale <= _LEAST_SCALE * abs(smoothed.level)
        unit = np.inf if is_constant else scale
        _describe_origin(smoothed, lags, unit, example[1:first_of_step])
        cycle = season if len(history) >= season else 1
        for column in range(steps.shape[1]):
            step = steps[origin, column]
            if step == 0:
                continue
            place = places[origin, column]
            same_phase = len(history) - cycle + (step - 1) % cycle
            step_unit = unit * smoothed.growth[step - 1]
            _describe_step(smoothed, history, step, same_phase, cycle, step_unit, example[first_of_step:])
            _describe_long_cycles(smoothed.adjusted, step, season, long_season, step_unit, example[-2:])
            for row in range(len(example)):
                inputs[row, place] = example[row]
            candidates[OWN, place] = smoothed.forecasts[step - 1]
            candidates[SEASONAL_NAIVE, place] = history[same_phase]
            scales[place] = 0.0 if is_constant else step_unit * smoothed.factors[step - 1]


@register_jitable
def _describe_origin(smoothed: Smoothed, lags: np.ndarray, unit: float, out: np.ndarray) -> None:
    """Write the cells that are the same for every step. The small numbers only bring each near a range of -1 to 1."""
    adjusted = smoothed.adjusted
    level = smoothed.level
    for i, lag in enumerate(lags):
        first = max(0, len(adjusted) - 1 - lag)
        distance = unit * np.sqrt(1 + lag * smoothed.level_gain**2)  # older values are expected to lie further off
        out[i] = _squash((adjusted[first] - level) / distance)
        out[len(lags) + i] = _squash((adjusted[first:].mean() - level) / distance)
    rest = out[_N_LAGGED * len(lags) :]  # in the order of COLUMNS
    rest[0] = _squash(2 * smoothed.slope / unit)
    rest[1] = 3 * (smoothed.level_gain - 0.5)
    rest[2] = np.log(max(1 / (1 + abs(level) / unit), _LEAST_NOISE)) + 3
    rest[3] = np.log(len(adjusted) / _USUAL_LENGTH)
    rest[4] = 3 * (_typical_change(adjusted, _RECENT_MEMORY) / unit - 1)
    rest[5] = 3 * _persistence(adjusted)
    rest[6] = _squash((adjusted.max() - level) / unit / 2) - 1
    rest[7] = _squash((level - adjusted.min()) / unit / 2) - 1


@register_jitable
def _describe_step(
    smoothed: Smoothed, history: np.ndarray, step: int, same_phase: int, cycle: int, unit: float, out: np.ndarray
) -> None:
    """Write the cells that depend on the step. `same_phase` is the latest row at the same place in the cycle."""
    adjusted = smoothed.adjusted
    path = smoothed.path[step - 1]
    forecast = smoothed.forecasts[step - 1]
    seasonal_unit = unit * smoothed.factors[step - 1]
    out[0] = np.log(step) - 1
    out[1] = _squash((path - smoothed.level) / unit)
    out[2] = _squash((forecast - path) / seasonal_unit)
    out[3] = _squash((history[same_phase] - forecast) / seasonal_unit)
    out[4] = _squash(_echo(adjusted, same_phase, cycle) / unit)
    out[5] = _squash(_echo(adjusted, same_phase - cycle, cycle) / unit)
    out[6] = _squash((smoothed.level + step * smoothed.slope - path) / unit)
    out[7] = _squash((adjusted[-1] - path) / unit)
    out[8] = _squash((adjusted[max(0, len(adjusted) - 1 - step)] - smoothed.level) / unit)


@register_jitable
def _describe_long_cycles(
    adjusted: np.ndarray, step: int, season: int, long_season: int, unit: float, out: np.ndarray
) -> None:
    """Write what happened over the same stretch of the last long cycles, such as the same days of earlier years."""
    swell = 0.0
    echo = 0.0
    n_cycles = 0
    nearest = (step - 1) // long_season + 1
    for cycles_back in range(nearest, nearest + LONG_CYCLES):
        target = len(adjusted) - 1 + step - cycles_back * long_season
        origin = len(adjusted) - 1 - (cycles_back - nearest + 1) * long_season
        if origin < 0:
            break
        stood_out = _echo(adjusted, target, season)
        swell += (adjusted[target] - stood_out) - (adjusted[origin] - _echo(adjusted, origin, season))
        echo += stood_out
        n_cycles += 1
    out[0] = _squash(swell / max(n_cycles, 1) / unit)
    out[1] = _squash(echo / max(n_cycles, 1) / unit)


@register_jitable
def _echo(adjusted: np.ndarray, row: int, cycle: int) -> float:
    """Return how far a row stood out from the cycle around it, which is what the fixed season missed there."""
    if row < 0:
        return 0.0
    reach = min(max(1, cycle // 2), _MAX_ECHO_REACH)
    return adjusted[row] - adjusted[max(0, row - reach) : row + reach + 1].mean()


@register_jitable
def _typical_change(values: np.ndarray, memory: float) -> float:
    """Return the mean size of the changes from row to row, in which later ones count more."""
    total = 0.0
    weight = 0.0
    for row in range(1, len(values)):
        total = memory * total + abs(values[row] - values[row - 1])
        weight = memory * weight + 1
    return total / max(weight, 1.0)


@register_jitable
def _persistence(values: np.ndarray) -> float:
    """Return the correlation of each change with the next."""
    products = 0.0
    squares = 0.0
    for row in range(2, len(values)):
        change = values[row] - values[row - 1]
        products += change * (values[row - 1] - values[row - 2])
        squares += (change**2 + (values[row - 1] - values[row - 2]) ** 2) / 2
    return products / squares if squares > 0 else 0.0


@register_jitable
def _squash(value: float) -> float:
    """Leave small values as they are, and rein in large ones, so that one outlier cannot swamp a network."""
    bounded = max(-_LARGEST_INPUT, min(value, _LARGEST_INPUT))
    return bounded / np.sqrt(1 + abs(bounded) / 2)
