"""Choosing the origins: the past moments from which series are forecast, to train networks and to test them."""

from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.many.history import History

_MIN_ROWS_KNOWN = 4
# Each origin costs a run of all the smoothers, so it forecasts at least a third of the steps, within this range.
_STEP_PARTS = 3
_STEPS_PER_ORIGIN = (6, 48)
_HELD_OUT_PARTS = 3  # at most a third of a series is held out
_HELD_OUT_REACHES = 3  # so many times the furthest step are held out, since one stretch may be all boom or all slump
_ENOUGH_HELD_OUT_ROWS = 2_000  # few series hold out more, to come near this


class Origins(NamedTuple):
    """Moments at which forecasts are made."""

    series: np.ndarray  # each one's series, by number
    n_rows: np.ndarray  # how many of that series' rows are known then
    steps: np.ndarray  # a row of the steps to forecast for each; 0 stands for none


def first_held_out_rows(history: History, reach: int) -> np.ndarray:
    """Return where each series' held-out rows begin."""
    lengths = history.collection.lengths
    n_wanted = max(_HELD_OUT_REACHES * reach, _ENOUGH_HELD_OUT_ROWS // len(lengths))
    return lengths - np.minimum(n_wanted, lengths // _HELD_OUT_PARTS)


def sample_origins(history: History, first: np.ndarray | int, end: np.ndarray, reach: int, limit: int) -> Origins:
    """Return origins whose forecasts all fall within a stretch of each series, on rows that have a value.

    Args:
        history: The series.
        first: Each one's first row that may be forecast.
        end: The row after each one's last.
        reach: The furthest step.
        limit: The most forecasts. Beyond that, a sample is drawn, which is always the same.
    """
    collection = history.collection
    season = history.seasons.short
    # A forecast from less than a cycle is unlike those that are wanted, unless that is all that most series have.
    least_known = max(_MIN_ROWS_KNOWN, min(season + 2, collection.usual_length // 2))
    first = np.broadcast_to(np.maximum(first, least_known), end.shape)
    counts = np.where(history.is_intermittent, 0, np.maximum(end - first, 0))
    n_origins = int(counts.sum())
    n_steps = int(np.clip(reach // _STEP_PARTS, *_STEPS_PER_ORIGIN))
    n_steps = min(reach, max(n_steps, limit // max(n_origins, 1)))

    random = np.random.default_rng(0)
    chosen = np.sort(random.choice(n_origins, min(n_origins, limit // n_steps), replace=False))
    ends = np.cumsum(counts)
    series = np.searchsorted(ends, chosen, side="right")
    n_rows = end[series] - (ends[series] - chosen)
    # Steps are evenly spread, from a random start.
    steps = 1 + (random.integers(reach, size=(len(chosen), 1)) + reach * np.arange(n_steps)) // n_steps
    steps[n_rows[:, None] + steps > end[series, None]] = 0
    targets = (collection.starts[series] + n_rows - 1)[:, None] + steps
    steps[np.isnan(history.actual[targets])] = 0
    has_steps = steps.any(axis=1)
    return Origins(series[has_steps], n_rows[has_steps], steps[has_steps])


def last_origins(history: History, series: np.ndarray, steps: int) -> Origins:
    """Return the end of each of these series, with every step."""
    return Origins(series, history.collection.lengths[series], np.tile(np.arange(1, steps + 1), (len(series), 1)))
