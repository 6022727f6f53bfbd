"""A seasonal pattern that may change slowly, and in which a short season may lie within a long one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from deap_gnp.forecast.series.grids import LocalClock
from deap_gnp.forecast.series.linear import TINY
from deap_gnp.forecast.series.seasons import Seasons, moving_average

# A cycle's weight in the pattern, as a share of the next one's. With 1 the pattern is fixed.
_MEMORIES = np.array([1.0, 0.95, 0.9, 0.8, 0.65, 0.5, 0.3])
_MIN_CYCLES = 4  # fewer cannot show a change
_TEMPERING = 0.5  # likelihoods are raised to this power, since neighbouring rows' errors are alike
_MAX_ROWS_PER_CYCLE = 12  # and a cycle counts for at most so many rows
_NEARLY_FIXED = 0.98  # a longer memory is taken as a fixed pattern


def fit_seasons(values: np.ndarray, nested: Sequence[int], clock: LocalClock | None) -> Seasons:
    """Fit the pattern of the longest season, and follow its changes as far as that forecasts the next cycle better.

    Args:
        values: The series, with NaN for gaps.
        nested: Its seasons, each a multiple of the one before. With none, a clear one is still found.
        clock: The clock by which phases are counted.
    """
    fixed = Seasons.fit(values, nested[-1] if nested else None, clock)
    period = len(fixed.effects)
    if period == 1 or not fixed.effects.any():
        return fixed
    fixed = replace(fixed, last_row=len(values) - 1)
    table = _by_cycle(values, fixed)
    means = table.mean().fillna(0).to_numpy()
    departures = (table - means).fillna(0).to_numpy()
    is_whole = table.notna().mean(axis=1).to_numpy() > 0.5

    # What recurs in each short season is measured on more rows than the rest, so each part has its own memory.
    periods = list(nested) or [period]
    changes = np.zeros_like(departures)
    for part in _split(departures, periods):
        changes += _follow(part, is_whole)
    effects = fixed.effects if len(periods) == 1 else _shrunk(means, departures[is_whole], periods)
    changes -= changes.mean(axis=1, keepdims=True)
    return replace(fixed, effects=effects, changes=changes if changes.any() else None)


def _by_cycle(values: np.ndarray, seasons: Seasons) -> pd.DataFrame:
    """Return the distances from the moving average, with a row for each cycle and a column for each phase."""
    period = len(seasons.effects)
    filled = pd.Series(values).interpolate(limit_direction="both").to_numpy()
    series = np.log(filled) if seasons.multiplicative else filled
    # The average is continued to both ends, because the latest rows say most about the pattern to come.
    level = np.pad(moving_average(series, period), period // 2, "reflect", reflect_type="odd")
    rows = np.flatnonzero(~np.isnan(values))
    cycles_back = seasons.cycles_back(rows)
    table = np.full((cycles_back.max() + 1, period), np.nan)
    table[cycles_back, seasons.phases(rows)] = (series - level)[rows]
    return pd.DataFrame(table[::-1])


def _split(table: np.ndarray, periods: Sequence[int]) -> list[np.ndarray]:
    """Split each row into what repeats with the first period, what else repeats with the second, and so on."""
    parts = []
    for period in periods:
        repeats = table.reshape(len(table), -1, period)
        parts.append(np.tile(repeats.mean(axis=1), repeats.shape[1]))
        table = table - parts[-1]
    return parts


def _shrunk(means: np.ndarray, departures: np.ndarray, periods: Sequence[int]) -> np.ndarray:
    """Keep of each season's part of the pattern the share of its variance that noise does not explain."""
    effects = np.zeros(len(means))
    for part, noise in zip(_split(means[None] - means.mean(), periods), _split(departures, periods), strict=True):
        sampling_variance = np.mean(noise**2) / max(1, len(noise) - 1)
        effects += part[0] * max(0.0, 1 - sampling_variance / max(part.var(), TINY))
    return effects


def _follow(departures: np.ndarray, is_whole: np.ndarray) -> np.ndarray:
    """Return each cycle's departure from the mean pattern, averaged with those of the cycles around it."""
    memory = _choose_memory(departures[is_whole])
    if memory > _NEARLY_FIXED:
        return np.zeros_like(departures)

    def both_ways(table: np.ndarray) -> np.ndarray:
        return _discounted_sums(table, memory) + _discounted_sums(table[::-1], memory)[::-1] - table

    return both_ways(departures) / both_ways(np.ones((len(departures), 1)))


def _choose_memory(departures: np.ndarray) -> float:
    """Average the memories by how well each forecasts a cycle from those before it."""
    n_cycles, period = departures.shape
    if n_cycles < _MIN_CYCLES:
        return 1.0
    errors = np.full(len(_MEMORIES), TINY)
    for index, memory in enumerate(_MEMORIES):
        patterns = _discounted_sums(departures, memory) / _discounted_sums(np.ones((n_cycles, 1)), memory)
        errors[index] += np.abs(departures[2:] - patterns[1:-1]).mean()
    n_errors = (n_cycles - 2) * min(period, _MAX_ROWS_PER_CYCLE)
    weights = (errors.min() / errors) ** (_TEMPERING * n_errors)
    weights[0] *= len(_MEMORIES) - 1  # a fixed pattern is as likely as all the others together
    return float(np.average(_MEMORIES, weights=weights))


def _discounted_sums(table: np.ndarray, memory: float) -> np.ndarray:
    return lfilter([1], [1, -memory], table, axis=0)
