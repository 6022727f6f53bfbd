"""Putting many series on one calendar. A series that does not fit it is left out, with the reason."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.forecast.many.collection import Collection
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent, TooFewRows, has_many_gaps
from deap_gnp.forecast.series.reading import MAX_CELLS, MIN_ROWS, spell

_ABSENT_ADVICE = (
    "Say what that means with absent= (in the command, --absent): 'zero' if nothing happened then, "
    "'unknown' if nothing was recorded, or 'skip' to take the rows as consecutive"
)
_SAMPLE_SERIES = 7  # the longest, whose commonest step is taken for that of all


class Rows(NamedTuple):
    """A table's rows, in any order."""

    names: list[Hashable]
    series: np.ndarray  # each row's place in `names`
    times: pd.Index
    values: np.ndarray
    period: str | None  # as in `Collection`
    problems: dict[int, str]  # why a series cannot be used, by its place


class _Unusable(ValueError):
    """One series cannot be forecast."""


class _ManyGaps(_Unusable):
    """Only `absent` can say what a series' many absent rows mean."""


def align(rows: Rows, absent: Absent | None, notes: list[str]) -> Collection:
    """Return the usable series, each with a row for every step.

    Raises:
        ValueError: If there is none, most lack many rows and `absent` is not given, or they would be too large.
    """
    usable = np.flatnonzero(rows.times.notna() & ~np.isin(rows.series, list(rows.problems)))
    times = rows.times[usable]
    which, distinct = pd.factorize(times if isinstance(times, pd.DatetimeIndex) else times.astype(np.int64), sort=True)
    order = np.lexsort((which, rows.series[usable]))
    counts = np.bincount(rows.series[usable], minlength=len(rows.names))
    ends = np.cumsum(counts)[:-1]
    times_by_series = np.split(which[order], ends)  # as places in `distinct`
    values_by_series = np.split(rows.values[usable][order], ends)
    if len(distinct) < 2:
        raise TooFewRows(
            _nothing_usable(rows, dict.fromkeys(range(len(counts)), "it has too few rows") | rows.problems)
        )

    calendar = _shared_calendar(distinct, times_by_series, absent)
    grid_rows = calendar.grid.rows(distinct)
    is_open = ~calendar.is_closed(distinct)
    if n_closed := np.sum(~is_open[which]):
        notes.append(f"left out {n_closed:,} rows on days or at hours that are usually closed")

    problems = dict(rows.problems)
    series: dict[int, np.ndarray] = {}
    lasts = []
    n_gapped = 0
    n_cells = 0
    for number, (places, values) in enumerate(zip(times_by_series, values_by_series, strict=True)):
        if number in problems:
            continue
        known = np.flatnonzero(is_open[places] & ~np.isnan(values))
        try:
            _check_count(len(known), absent)
            kept = np.arange(known[0], known[-1] + 1)
            kept = kept[is_open[places[kept]]]
            positions = _positions(places[kept], values[kept], grid_rows, distinct, calendar, absent)
            # Where an absent row means 0, a series that stops early has had none but zeros since.
            runs_on = absent == "zero" and known[-1] == len(values) - 1
            last = len(distinct) - 1 if runs_on else places[kept[-1]]
            length = 1 + positions[-1] + grid_rows[last] - grid_rows[places[kept[-1]]]
            _check_count(length, None)
        except _Unusable as problem:
            problems[number] = str(problem)
            n_gapped += isinstance(problem, _ManyGaps)
            continue
        n_cells += length
        if n_cells > MAX_CELLS:
            raise ValueError(f"with a row for each step of {calendar.step}, the data has over {MAX_CELLS:,} cells")
        series[number] = np.full(length, 0.0 if absent == "zero" else np.nan)
        series[number][positions] = values[kept]
        lasts.append(last)

    if n_gapped > len(series):
        raise ValueError(f"{n_gapped:,} series have no row for many steps of {calendar.step}. {_ABSENT_ADVICE}")
    if not series:
        raise TooFewRows(_nothing_usable(rows, problems))
    all_values = np.concatenate(list(series.values()))
    if n_gaps := np.isnan(all_values).sum():
        notes.append(f"gaps ({n_gaps:,}) are filled from the values before, and never used as a target")
    return Collection(
        names=[rows.names[number] for number in series],
        values=all_values,
        lengths=np.array([len(values) for values in series.values()]),
        lasts=[time.isoformat() if calendar.dated else int(time) for time in distinct[lasts]],
        calendar=calendar,
        period=rows.period,
        skipped={rows.names[number]: problems[number] for number in sorted(problems)},
    )


def _shared_calendar(distinct: pd.Index, times_by_series: list[np.ndarray], absent: Absent | None) -> Calendar:
    """Return the calendar of all the times, unless the series have a longer step each, as weeks that start apart do."""
    keep_rare_times = absent in ("zero", "skip")
    of_all = Calendar.of(distinct, keep_rare_times)
    longest = [np.unique(places) for places in sorted(times_by_series, key=len)[-_SAMPLE_SERIES:]]
    own = [Calendar.of(distinct[places], keep_rare_times) for places in longest if len(places) >= MIN_ROWS]
    steps = [calendar.step for calendar in own]
    if not own or steps.count(of_all.step) > len(steps) / 2:
        return of_all
    usual = max(reversed(own), key=lambda calendar: steps.count(calendar.step))
    if absent == "zero" and np.all(np.diff(of_all.grid.rows(distinct)) > 0):
        return of_all  # each series' own rows may be too sparse to show the step
    return usual


def _check_count(n_values: int, absent: Absent | None) -> None:
    n_needed = 1 if absent == "zero" else MIN_ROWS
    if n_values < n_needed:
        raise _Unusable(f"it has only {n_values} of the {MIN_ROWS} values that are needed")


def _positions(
    places: np.ndarray,
    values: np.ndarray,
    grid_rows: np.ndarray,
    distinct: pd.Index,
    calendar: Calendar,
    absent: Absent | None,
) -> np.ndarray:
    """Return the row of each of a series' values, counted from its first. `places` are its times in `distinct`."""
    repeated = places[1:][np.diff(places) == 0]
    if len(repeated):
        raise _Unusable(f"it has two rows at {spell(distinct[repeated[0]])}")
    if absent == "skip":
        return np.arange(len(places))
    positions = grid_rows[places] - grid_rows[places[0]]
    crowded = places[1:][np.diff(positions) < 1]
    if len(crowded):
        raise _Unusable(f"its row at {spell(distinct[crowded[0]])} is in the same step of {calendar.step} as the last")
    n_absent = positions[-1] + 1 - len(positions)
    if absent is not None or not n_absent:
        return positions
    if n_absent >= len(positions) or has_many_gaps(pd.Series(values), positions, calendar):
        raise _ManyGaps(f"{n_absent:,} of its {positions[-1] + 1:,} steps have no row, and absent= is not given")
    return positions


def _nothing_usable(rows: Rows, problems: dict[int, str]) -> str:
    first = min(problems)
    return f"none of the {len(rows.names):,} series can be forecast. Of {rows.names[first]!r}: {problems[first]}"
