"""Columns whose future is known, such as prices and promotions: finding them, and their values ahead."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent
from deap_gnp.forecast.series.reading import Data, as_table, find_target, spell

Names = str | Sequence[Hashable]

MAX_KNOWN = 50


def as_names(known: Names | None) -> list[Hashable]:
    """Return one name, several or none as a list."""
    if known is None:
        return []
    names: list[Hashable] = [known] if isinstance(known, str | int) else list(known)
    if len(names) > MAX_KNOWN:
        raise ValueError(f"at most {MAX_KNOWN} columns may be known, not {len(names)}")
    return list(dict.fromkeys(names))


def find_columns(table: pd.DataFrame, target: Hashable, known: list[Hashable]) -> tuple[Hashable, list[Hashable]]:
    """Return the target and the known columns, as the table spells them.

    Raises:
        ValueError: If one is missing, or the target is among the known ones.
    """
    spelled = {str(name).casefold(): name for name in table.columns}
    names = [name if name in table else spelled.get(str(name).casefold()) for name in known]
    if None in names:
        raise ValueError(
            f"there is no column of numbers named {known[names.index(None)]!r} to take as known: the table has "
            f"{', '.join(map(repr, table.columns))}. Write yes and no as 1 and 0"
        )
    target = find_target(table.drop(columns=names) if target is None else table, target)
    if target in names:
        raise ValueError(f"the target {target!r} cannot also be known in advance")
    return target, names


def known_values(table: pd.DataFrame, names: list[Hashable]) -> np.ndarray:
    """Return the known columns, in which each gap takes the value before it."""
    missing = [name for name in names if name not in table or table[name].isna().all()]
    if missing:
        raise ValueError(f"the known column {missing[0]!r} has no values")
    return table[names].ffill().bfill().to_numpy(float)


def known_ahead(
    future: Data | None,
    planned: pd.DataFrame,
    fitted: np.ndarray,
    calendar: Calendar,
    steps: int,
    absent: Absent | None,
) -> np.ndarray:
    """Return the known columns' values at each step of a forecast.

    Args:
        future: The user's table of them.
        planned: The known columns in the rows after the target's last value, which serve if there is no `future`.
        fitted: Their values in the fitted rows.
        calendar: Its last row is the one before the first step.
        steps: How many steps.
        absent: As for `Forecaster`.

    Raises:
        ValueError: If a value is missing, or there is a `future` but no known column.
    """
    names = planned.columns.tolist()
    if not names:
        if future is not None:
            raise ValueError("future holds the values of known columns, but none is named with known= (or --known)")
        return np.zeros((steps, 0))
    table = planned if future is None else _read_future(future, names)
    has_only_row_labels = table.index.name is None and not isinstance(table.index, pd.DatetimeIndex)
    if has_only_row_labels and len(table) > len(fitted) and np.array_equal(table.iloc[: len(fitted)], fitted):
        table = table.iloc[len(fitted) :]  # it is the fitted table, continued
    values = values_ahead(table, calendar, steps, consecutive=absent == "skip")
    return _require_all(values, names, calendar.after(steps))


def _read_future(future: Data, names: list[Hashable]) -> pd.DataFrame:
    """Return the known columns of a user's table, dict or array.

    Raises:
        ValueError: If one of them is missing.
    """
    if isinstance(future, Mapping):
        future = pd.DataFrame(future)
    table = as_table(future, [], names)
    is_named = isinstance(future, pd.DataFrame) or getattr(future, "name", None) is not None
    if not is_named and table.shape[1] == len(names):
        return table.set_axis(names, axis=1)
    spelled = {str(name).casefold(): name for name in names}
    table = table.rename(columns=lambda name: name if name in names else spelled.get(str(name).casefold(), name))
    missing = [name for name in names if name not in table]
    if missing:
        raise ValueError(f"future has no column of numbers named {missing[0]!r}, which the forecast needs")
    return table[names]


def values_ahead(future: pd.DataFrame, calendar: Calendar, steps: int, consecutive: bool) -> np.ndarray:
    """Return the values at so many steps after the calendar's last row, with NaN where there is none.

    Rows are matched by their times. Those that have none, or that are `consecutive`, are taken in order.
    """
    has_dates = isinstance(future.index, pd.DatetimeIndex)
    has_times = has_dates == calendar.dated and (has_dates or future.index.name is not None)
    if not has_times or future.empty:
        return future.reset_index(drop=True).reindex(range(steps)).to_numpy()
    future = future[~calendar.is_closed(future.index)]
    rows = calendar.grid.rows(future.index)
    if consecutive:
        return future[rows > 0].reset_index(drop=True).reindex(range(steps)).to_numpy()
    future = future.set_axis(rows)[(rows > 0) & (rows <= steps)]
    if future.index.has_duplicates:
        raise ValueError(f"future has several rows in one step of {calendar.step}: give one for each")
    return future.reindex(range(1, steps + 1)).to_numpy()


def _require_all(values: np.ndarray, names: list[Hashable], times: pd.Index) -> np.ndarray:
    """Return the known columns' values at these times, or raise a `ValueError` that names the first missing one."""
    blanks = np.argwhere(np.isnan(values))
    if len(blanks):
        row, column = blanks[0]
        raise ValueError(
            f"the forecast needs {names[column]!r} at {spell(times[row])}: give the known columns' values for all "
            f"{len(times):,} steps with future= (in the command, --future), or in rows after the target's last value"
        )
    return values
