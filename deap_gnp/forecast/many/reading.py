"""Finding the names, times and values of many series in a long table or a wide one."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.forecast.many.aligning import Rows, align
from deap_gnp.forecast.many.collection import ID, TIME, VALUE, Collection
from deap_gnp.forecast.series.gaps import Absent, check_absent
from deap_gnp.forecast.series.reading import MAX_CELLS, find_target
from deap_gnp.forecast.series.times import find_times
from deap_gnp.support import storage, tables

Target: TypeAlias = Hashable | Sequence[Hashable] | pd.Index

_MAX_VALUE = 1e100  # the squares of larger numbers would overflow
_REASONS_SHOWN = 3
_SAMPLE_ROWS = 1_000  # enough to tell a column of numbers from one of text


def holds_many(data: object, target: Target, id: Hashable) -> bool:
    """Return whether the arguments of `fit` name many series."""
    if isinstance(data, Collection) or id is not None or _is_list(target):
        return True
    if isinstance(data, pd.Series):
        return ID in data.index.names
    return isinstance(data, pd.DataFrame) and ID in [*data.columns, *data.index.names]


def read_many(
    path: storage.File,
    id: str | None,
    target: str | None,
    time: str | None,
    absent: Absent | None,
    dayfirst: bool | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | int | None,
) -> Collection:
    """Return the series in a long file, or without an `id` in a wide one. The rest is as for `collect`."""
    notes: list[str] = []
    table = tables.read_table(path, decimal=decimal, encoding=encoding, sheet=sheet, notes=notes)
    tables.report(path, notes)
    return collect(table, target if id else [], id, time, absent, dayfirst=dayfirst, decimal=decimal)


def collect(
    data: object,
    target: Target = None,
    id: Hashable = None,
    time: Hashable = None,
    absent: Absent | None = None,
    *,
    dayfirst: bool | None = None,
    decimal: str | None = None,
) -> Collection:
    """Return the series in a table, and log what was left out. A `Collection` is returned as it is.

    Args:
        data: A long table, with a row for each series and time; or a wide one, with a column for each series.
        target: A long table's column of values, or a list of a wide table's columns.
        id: A long table's column of the series' names.
        time: The column of times.
        absent: As for `Forecaster`.
        dayfirst: As for `read_series`.
        decimal: As for `read_series`.

    Raises:
        ValueError: If a column is not found, or no series can be forecast.
    """
    if isinstance(data, Collection):
        return data
    check_absent(absent)
    table = _as_columns(data)
    notes: list[str] = []
    if not _is_list(target):
        rows = _long_rows(table, target, ID if id is None else id, time, dayfirst, decimal, notes)
    elif id is None and ID not in table:
        rows = _wide_rows(table, list(target), time, dayfirst, decimal)  # type: ignore[arg-type]
    else:
        raise ValueError("a list of targets names a wide table's series: a long table has one column of values")
    collection = align(rows, absent, notes)
    if collection.skipped:
        notes.append(
            f"left out {len(collection.skipped):,} of {len(rows.names):,} series ({_some_reasons(collection)})"
        )
    tables.report(f"{len(rows.names):,} series", notes)
    return collection


def _is_list(target: Target) -> bool:
    return isinstance(target, list | pd.Index | np.ndarray)


def _as_columns(data: object) -> pd.DataFrame:
    """Return a table whose index, if it says anything, has become columns."""
    if isinstance(data, pd.Series):
        data = data.to_frame(VALUE if data.name is None else data.name)
    if not isinstance(data, pd.DataFrame):
        raise ValueError(f"many series must be in a pandas DataFrame, not a {type(data).__name__}")
    if data.empty or len(data) > MAX_CELLS:
        raise ValueError(f"the data must have 1 to {MAX_CELLS:,} rows, not {len(data):,}")
    if data.columns.has_duplicates:
        raise ValueError(f"two columns are named {data.columns[data.columns.duplicated()][0]!r}")
    if isinstance(data.columns, pd.MultiIndex):
        raise ValueError("the table's columns have several levels of names: keep the one that names the series")
    has_unnamed_times = data.index.names == [None] and not pd.api.types.is_integer_dtype(data.index)
    table = data.rename_axis(TIME) if has_unnamed_times else data
    levels = [name for name in table.index.names if name is not None and name not in table]
    return (table.reset_index(levels) if levels else table).reset_index(drop=True)


def _long_rows(
    table: pd.DataFrame,
    target: Hashable,
    id: Hashable,
    time: Hashable,
    dayfirst: bool | None,
    decimal: str | None,
    notes: list[str],
) -> Rows:
    id = _column(table, id, "id")
    unnamed = table[id].isna()
    if unnamed.all():
        raise ValueError(f"column {id!r} names no series")
    if unnamed.any():
        notes.append(f"left out {unnamed.sum():,} rows with nothing in column {id!r}")
        table = table[~unnamed].reset_index(drop=True)
    series, names = pd.factorize(table[id], sort=True)
    table = table.drop(columns=id)
    if target is not None or VALUE in table:
        target = _column(table, VALUE if target is None else target, "target")

    # The longest series is a table of one series, in which the times are found as usual.
    sample = table[series == np.bincount(series).argmax()].drop(columns=[] if target is None else [target])
    time_columns = _time_columns(sample, time, dayfirst)
    if not time_columns:
        raise ValueError("no column holds the rows' times: name it with time= (in the command, --time)")
    others = table.drop(columns=time_columns)
    if target is None:
        target = find_target(others[_numeric_columns(others)], None)
    unused = [repr(name) for name in others if name != target]
    if unused:
        notes.append(f"many series are forecast from their own values alone, so {', '.join(unused)} went unused")

    times, period = _read_times(table[time_columns], dayfirst)
    values, problems = _read_values(table[[target]], series, decimal)
    for row in np.flatnonzero(times.isna() & ~np.isnan(values)):
        problems.setdefault(series[row], f"{' '.join(map(str, table.loc[row, time_columns]))!r} is not a time")
    return Rows(_plain_names(names), series, times, values, period, problems)


def _wide_rows(
    table: pd.DataFrame, targets: list[Hashable], time: Hashable, dayfirst: bool | None, decimal: str | None
) -> Rows:
    """An empty list of `targets` stands for every column of numbers."""
    targets = list(dict.fromkeys(_column(table, name, "target") for name in targets))
    time_columns = _time_columns(table, time, dayfirst)
    if time is None and set(time_columns) & set(targets) and table[time_columns].select_dtypes("number").size:
        time_columns = _time_columns(table.drop(columns=targets), None, dayfirst)  # values that look like times
    others = table.drop(columns=time_columns)
    targets = [name for name in targets if name in others] or _numeric_columns(others)
    if not targets or len(table) * len(targets) > MAX_CELLS:
        raise ValueError(f"the series must have 1 to {MAX_CELLS:,} cells, not {len(table) * len(targets):,}")
    if time_columns:
        times, period = _read_times(table[time_columns], dayfirst)
    elif table.columns[0] in targets or table.columns[0] in _numeric_columns(others.iloc[:, :1]):
        times, period = pd.Index(np.arange(len(table))), None
    else:
        raise ValueError(f"column {table.columns[0]!r} is not understood as times: write its dates like 2024-01-31")
    untimed = np.flatnonzero(times.isna() & table[targets].notna().any(axis=1))
    if len(untimed):
        raise ValueError(f"{' '.join(map(str, table.loc[untimed[0], time_columns]))!r} is not a time like the others")
    series = np.repeat(np.arange(len(targets)), len(table))
    values, problems = _read_values(table[targets], series, decimal)
    times = times[np.tile(np.arange(len(table)), len(targets))]
    return Rows(_plain_names(pd.Index(targets)), series, times, values, period, problems)


def _column(table: pd.DataFrame, name: Hashable, keyword: str) -> Hashable:
    """Return the column of this name, in any case of letters."""
    if name in table:
        return name
    matches = [column for column in table if str(column).casefold() == str(name).casefold()]
    if len(matches) != 1:
        raise ValueError(f"there is no column named {name!r}: {keyword} may be {', '.join(map(repr, table))}")
    return matches[0]


def _numeric_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns that mostly hold numbers, whichever their decimal mark."""
    columns = []
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            sample = column.dropna().head(_SAMPLE_ROWS).to_frame()
            unreadable = min(tables.parse_numbers(sample, mark)[1].sum().item() for mark in ".,")
            if 2 * unreadable >= len(sample):
                continue
        columns.append(name)
    return columns


def _time_columns(table: pd.DataFrame, time: Hashable, dayfirst: bool | None) -> list[Hashable]:
    if time is not None or TIME in table:
        return [_column(table, TIME if time is None else time, "time")]
    if table.columns.empty:
        return []
    # One series' dates may leave the order of day and month in doubt, which all the rows then settle.
    times = find_times(_with_values(table), bool(dayfirst)) or find_times(_with_values(table), not dayfirst)
    return times.columns if times else []


def _with_values(table: pd.DataFrame) -> pd.DataFrame:
    """Add a blank column, since a table's only column is never taken for its times."""
    return table.reset_index(drop=True).assign(**{" ": np.nan})


def _read_times(written: pd.DataFrame, dayfirst: bool | None) -> tuple[pd.Index, str | None]:
    """Return each row's time, and their frequency if they are periods. Each distinct time is parsed only once."""
    first = written.iloc[:, 0]
    if isinstance(first.dtype, pd.PeriodDtype):
        periods = pd.PeriodIndex(first)
        return periods.to_timestamp(), periods.freqstr
    if written.shape[1] == 1 and pd.api.types.is_datetime64_any_dtype(first):
        return pd.DatetimeIndex(first), None
    which = written.groupby(list(written), sort=False, dropna=False, observed=True).ngroup().to_numpy()
    distinct = _with_values(written.drop_duplicates())
    times = find_times(distinct, dayfirst) or find_times(distinct.rename(columns={first.name: TIME}), dayfirst)
    if times is None:
        raise ValueError(f"column {first.name!r} is not understood as times: it has {first.iloc[0]!r}")
    return times.index[which], None


def _read_values(cells: pd.DataFrame, series: np.ndarray, decimal: str | None) -> tuple[np.ndarray, dict[int, str]]:
    """Return the numbers, column after column, and what is wrong with those of any series."""
    column = pd.DataFrame({VALUE: cells.to_numpy().ravel("F")}).infer_objects()
    numbers, unreadable = tables.parse_numbers(column, decimal)
    values = numbers[VALUE].replace([np.inf, -np.inf], np.nan).to_numpy()
    problems: dict[int, str] = {}
    for row in np.flatnonzero(unreadable[VALUE]):
        problems.setdefault(series[row], f"it has the text {column.iloc[row, 0]!r} among its numbers")
    for number in np.unique(series[np.abs(values) > _MAX_VALUE]):
        problems.setdefault(number, "it has numbers beyond 1e100")
    return values, problems


def _plain_names(names: pd.Index) -> list[Hashable]:
    """Return names that a saved file can hold."""
    return [name if isinstance(name, str | int | float) else str(name) for name in names.tolist()]


def _some_reasons(collection: Collection) -> str:
    reasons = [f"{name}: {reason}" for name, reason in collection.skipped.items()]
    return "; ".join([*reasons[:_REASONS_SHOWN], "..."] if len(reasons) > _REASONS_SHOWN else reasons)
