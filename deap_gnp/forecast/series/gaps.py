"""Putting a table on its calendar, with one row for each step."""

from collections.abc import Hashable
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.reading import MAX_CELLS, MIN_ROWS, spell
from deap_gnp.support import checks

Absent = Literal["zero", "unknown", "skip"]

# Holidays and outages leave a gap after fewer than a tenth of the rows. More suggest that zeros were left out.
_MAX_GAPS_PER_ROW = 0.1
_MAX_GAPS_PER_COUNT = 0.02  # counts that go down to 1 and never to 0 are suspect sooner
_FEW_GAPS = 3  # so many say nothing, however short the series


class TooFewRows(ValueError):
    """The series is too short for what was asked."""


class RegularTable(NamedTuple):
    """A table that has a row for each step of its calendar, from the target's first value to its last."""

    table: pd.DataFrame
    calendar: Calendar


def check_absent(absent: Absent | None) -> None:
    """Raise a `ValueError` unless `absent` is one of its choices."""
    checks.choice("absent", absent, (None, *get_args(Absent)))


def regularise(table: pd.DataFrame, target: Hashable, absent: Absent | None, notes: list[str]) -> RegularTable:
    """Learn a table's calendar, and add the rows that it lacks.

    Args:
        table: Numbers in order of time, as from `as_table`.
        target: The column to forecast.
        absent: As for `Forecaster`.
        notes: Gains a few words for each change.

    Raises:
        ValueError: If so many rows are absent that `absent` must say what they mean.
        TooFewRows: If the target has too few values.
    """
    check_absent(absent)
    n_known = table[target].count()
    if n_known < MIN_ROWS:
        raise TooFewRows(f"too few rows: the target has {n_known} values, and {MIN_ROWS} are needed")
    table = table.loc[table[target].first_valid_index() :]
    table = without_blank_end(table, target, notes)
    calendar = Calendar.of(table.index, keep_rare_times=absent in ("zero", "skip"))
    rows = calendar.grid.rows(table.index)
    mostly_absent = rows[-1] - rows[0] >= 2 * len(rows)
    if absent is None and not calendar.dated and table.index.name is None:
        # These are pandas' own row labels, which have gaps wherever a table was filtered.
        absent = "skip" if mostly_absent else "unknown"
    if absent == "skip":
        return RegularTable(table, Calendar.evenly(table.index) if mostly_absent else calendar)
    if absent is None and (mostly_absent or has_many_gaps(table[target], rows, calendar)):
        before_gaps = rows[:-1][np.diff(rows) > 1]
        first_absent = calendar.grid.times(before_gaps[:1] + 1)[0]
        n_steps = rows[-1] - rows[0] + 1
        raise ValueError(
            f"{n_steps - len(np.unique(rows)):,} of {n_steps:,} steps of {calendar.step} have no row, the first at "
            f"{spell(first_absent)}. Say what that means with absent= (in the command, --absent): 'zero' if nothing "
            "happened then, 'unknown' if nothing was recorded, or 'skip' to take the rows as consecutive"
        )
    return RegularTable(fill(table, target, calendar, absent, notes), calendar)


def without_blank_end(table: pd.DataFrame, target: Hashable, notes: list[str]) -> pd.DataFrame:
    """Return the rows up to the target's last value, which is where a forecast starts."""
    known = table.loc[: table[target].last_valid_index()]
    if len(known) < len(table):
        notes.append(f"left out {len(table) - len(known):,} rows after the last value, at {spell(known.index[-1])}")
    return known


def fill(
    table: pd.DataFrame, target: Hashable, calendar: Calendar, absent: Absent | None, notes: list[str]
) -> pd.DataFrame:
    """Add a row for each step that has none. It is blank, but for a target of 0 if `absent` is "zero".

    Raises:
        ValueError: If two rows fall in one step, or the table would be too large.
    """
    closed = calendar.is_closed(table.index)
    if closed.all():
        raise ValueError("every row is on a day or at an hour that the fitted series does not have")
    if closed.any():
        first = spell(table.index[closed][0])
        notes.append(
            f"left out {closed.sum():,} rows on days or at hours that are usually closed, the first at {first}"
        )
        table = table[~closed]

    rows = calendar.grid.rows(table.index)
    crowded = table.index[1:][np.diff(rows) < 1]
    if len(crowded):
        raise ValueError(
            f"the row at {spell(crowded[0])} falls in the same step of {calendar.step} as the one before: remove it, "
            "or take the rows as consecutive with absent='skip' (in the command, --absent skip)"
        )
    n_steps = rows[-1] - rows[0] + 1
    if n_steps == len(table):
        return table
    if n_steps * table.shape[1] > MAX_CELLS:
        raise ValueError(f"with a row for each step of {calendar.step}, the data has over {MAX_CELLS:,} cells")

    all_rows = np.arange(rows[0], rows[-1] + 1)
    filled = table.set_axis(rows).reindex(all_rows)
    if absent == "zero":
        filled.loc[~filled.index.isin(rows), target] = 0.0
        notes.append(f"took {n_steps - len(table):,} absent rows as 0")
    return filled.set_axis(calendar.grid.times(all_rows).rename(table.index.name))


def has_many_gaps(values: pd.Series, rows: np.ndarray, calendar: Calendar) -> bool:
    """Return whether so many steps have no row that they may be zeros which were left out."""
    are_counts = values.min() == 1 and (values.dropna() % 1 == 0).all()
    limit = _MAX_GAPS_PER_COUNT if are_counts and not calendar.open_times else _MAX_GAPS_PER_ROW
    return bool(np.sum(np.diff(rows) > 1) > max(_FEW_GAPS, limit * len(rows)))
