"""Users' files, arrays and tables, as numbers in order of time."""

from collections.abc import Collection, Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_datetime64_any_dtype

from deap_gnp.forecast.series.times import Times, find_times, is_named_for_time
from deap_gnp.support import storage, tables

Data: TypeAlias = pd.DataFrame | pd.Series | ArrayLike

MIN_ROWS = 6
MAX_CELLS = 20_000_000
_MAX_VALUE = 1e100  # the squares of larger numbers would overflow
_SERIES_NAMES = {"unique_id", "id", "item_id", "series", "series_id", "store_id", "sku", "symbol", "ticker"}
_SUBJECT_NAMES = {"country", "item", "location", "product", "region", "sensor", "shop", "station", "store"}
_STACKED_REPEATS = 0.1  # if a larger share of the times are repeats, several series may be stacked
_MIN_ROWS_PER_SERIES = 3  # a column whose values repeat less is no column of series' names
# Where and when clocks go back: on a weekend night, in the northern or the southern autumn.
_AUTUMN_MONTHS = (3, 4, 9, 10, 11)
_NIGHT_HOURS = (23, 0, 1, 2, 3)


def read_series(
    path: storage.File,
    *,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    r"""Read a file as a table of numbers, oldest row first. What was mended is logged in one line.

    Args:
        path: Delimited text, a workbook or a Parquet file.
        dayfirst: Whether 01/02/2024 is the first of February, where the file leaves that in doubt.
        decimal: The decimal mark, "." or ",", where the file leaves it in doubt.
        encoding: The text's encoding, if it is not recognised.
        sheet: A workbook's sheet, by name or counted from 0.

    Returns:
        Floats, indexed by the file's dates, years or row numbers.

    Raises:
        ValueError: If the file cannot be read, its times are not understood, or it holds several series stacked.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "sales.csv")
        ...     _ = path.write_text("Quarter,Sales\n2024 Q1,120\n2024 Q2,135\n")
        ...     table = read_series(path)
        >>> table["Sales"].to_dict()
        {Timestamp('2024-01-01 00:00:00'): 120.0, Timestamp('2024-04-01 00:00:00'): 135.0}
    """
    notes: list[str] = []
    table = tables.read_table(path, decimal=decimal, encoding=encoding, sheet=sheet, notes=notes)
    table = _with_plain_names(table.reset_index(drop=True))
    table = _in_order(table, find_times(table, dayfirst), decimal, notes)
    tables.report(path, notes)
    return table


def as_table(data: Data, notes: list[str], values: Collection[Hashable] = ()) -> pd.DataFrame:
    """Return an array, Series or DataFrame as floats, oldest row first.

    Args:
        data: Its times may be its index or among its columns.
        notes: Gains a few words for each change.
        values: Columns that are known to hold values, however much they look like times.

    Raises:
        ValueError: If the data are not numbers, their times are not understood, or they hold several series stacked.
    """
    labelled = isinstance(data, pd.DataFrame | pd.Series)
    if not labelled and np.ndim(data) not in (1, 2):
        raise ValueError("the data must be an array of one or two dimensions, a Series or a DataFrame")
    table = data.to_frame("value") if isinstance(data, pd.Series) and data.name is None else pd.DataFrame(data)
    if table.empty or table.size > MAX_CELLS:
        raise ValueError(f"the data must have 1 to {MAX_CELLS:,} cells, not {table.size:,}")
    table = _with_plain_names(table)
    try:
        return _by_its_times(table, values, notes) if labelled else _numbers(table, None, notes)
    except tables.DoubtfulDecimal as error:
        raise ValueError(
            f"the text {error.doubt}: turn it into numbers first, "
            "for example by reading its file with read_series(path, decimal='.') or decimal=','"
        ) from None


def find_target(table: pd.DataFrame, target: Hashable) -> Hashable:
    """Return the column that `target` names, in any case of letters. With None, return the only column.

    Raises:
        ValueError: If that is no column, or several.
    """
    if not isinstance(target, Hashable):
        raise ValueError("target is the name of a column: put its values in the table")
    columns = table.columns.tolist()
    if target in columns:
        return target
    matches = [name for name in columns if target is None or str(name).casefold() == str(target).casefold()]
    if len(matches) == 1:
        return matches[0]
    choices = f"the target may be {', '.join(map(repr, columns))}"
    if target is None:
        raise ValueError(
            f"say which column to forecast: {choices}. A list, or --wide, forecasts a wide table's columns"
        )
    raise ValueError(f"there is no column of numbers named {target!r}: {choices}")


def period_frequency(data: Data) -> str | None:
    """Return the frequency of the pandas periods that are the data's index or one of its columns, if there are any."""
    if not isinstance(data, pd.Series | pd.DataFrame):
        return None
    kinds = [data.index.dtype, *pd.DataFrame(data).dtypes]
    return next((pd.PeriodIndex([], dtype=kind).freqstr for kind in kinds if isinstance(kind, pd.PeriodDtype)), None)


def spell(time: object) -> str:
    """Return a row's time as a message gives it."""
    return str(time).removesuffix(" 00:00:00")


def _by_its_times(table: pd.DataFrame, values: Collection[Hashable], notes: list[str]) -> pd.DataFrame:
    """Order a DataFrame by the times in its index, or else by those among its columns."""
    index = table.index.to_timestamp() if isinstance(table.index, pd.PeriodIndex) else table.index
    if isinstance(index, pd.DatetimeIndex):
        return _in_order(table, Times(index, []), None, notes)
    if not pd.api.types.is_integer_dtype(index):
        table = _index_as_columns(table)
        return _in_order(table, find_times(table, None, values), None, notes)
    # Whole numbers are often only row labels, so times among the columns come first.
    if index.name is None and (times := find_times(table, None, values)):
        return _in_order(table, times, None, notes)
    with_index = _index_as_columns(table)
    times = find_times(with_index, None, values)
    if times and (index.name is not None or isinstance(times.index, pd.DatetimeIndex)):
        return _in_order(with_index, times, None, notes)
    return _in_order(table, None if index.name is None else Times(index, []), None, notes)


def _with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis([name if isinstance(name, int) else str(name) for name in table.columns], axis=1)
    if table.columns.has_duplicates:
        raise ValueError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}")
    return table


def _index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    names = [
        f"index {level}" if name in table or (name is None and level) else name or "index"
        for level, name in enumerate(table.index.names)
    ]
    if names[0] in table:
        names[0] = "index 0"
    return _with_plain_names(table.rename_axis(names).reset_index())


def _in_order(table: pd.DataFrame, times: Times | None, decimal: str | None, notes: list[str]) -> pd.DataFrame:
    """Index the table's numbers by their times, each of which comes once."""
    were_parsed = times and any(not is_datetime64_any_dtype(table[name]) for name in times.columns)
    written = table[times.columns[0]] if times and times.columns else None
    if times is not None:
        table = _with_index(table, times)
    _refuse_stacked_series(table)
    numbers = _numbers(table, decimal, notes)
    if (times and times.clocks_went_back) or _repeats_autumn_hours(numbers.index):
        numbers = _average_repeated_times(numbers, notes)
    if not isinstance(numbers.index, pd.DatetimeIndex):
        _refuse_unread_times(table, numbers, has_times=times is not None)
    if numbers.index.has_duplicates:
        raise ValueError(f"each row needs a time of its own: see {spell(numbers.index[numbers.index.duplicated()][0])}")
    if len(numbers) > 1 and numbers.index.is_monotonic_decreasing:
        notes.append("the rows were newest first")
    elif were_parsed and isinstance(numbers.index, pd.DatetimeIndex):
        tables.check_order(numbers.index, notes, written)  # a reading that scrambles the rows is a wrong one
    elif not numbers.index.is_monotonic_increasing:
        notes.append("sorted the rows by time")
    return numbers.sort_index()


def _with_index(table: pd.DataFrame, times: Times) -> pd.DataFrame:
    rest = table.drop(columns=times.columns)
    untimed = np.asarray(times.index.isna())
    lost = np.flatnonzero(untimed & rest.notna().any(axis=1).to_numpy())
    if len(lost) and not times.columns:
        raise ValueError(f"each row needs a time of its own: row {lost[0] + 1} has none")
    if len(lost):
        cells = " ".join(map(str, table[times.columns].iloc[lost[0]]))
        raise ValueError(f"{cells!r} in column {times.columns[0]!r} is not a date like the others")
    index = times.index[~untimed]
    if not isinstance(index, pd.DatetimeIndex):
        index = index.astype(np.int64)
    return rest[~untimed].set_axis(index.rename(times.columns[0]) if times.columns else index)


def _refuse_unread_times(table: pd.DataFrame, numbers: pd.DataFrame, has_times: bool) -> None:
    """Stop at text that may be the times: without them, nothing says which way the table runs."""
    for position, (name, column) in enumerate(table.items()):
        if name in numbers or column.nunique() < 2:
            continue
        labels_rows = is_named_for_time(name) and column.is_unique
        if labels_rows or (position == 0 and not has_times):
            raise ValueError(
                f"column {name!r} is not understood as times: it has {column.dropna().iloc[0]!r}. "
                "Write its dates like 2024-01-31, or remove it if the rows are evenly spaced and oldest first"
            )


def _refuse_stacked_series(table: pd.DataFrame) -> None:
    """Stop at a column of names that repeat: one named as such, or one that tells rows of the same time apart."""
    times_repeat = table.index.duplicated().mean() > _STACKED_REPEATS
    for name, column in table.items():
        is_text = not pd.api.types.is_numeric_dtype(column)
        named = str(name).lower() in (_SERIES_NAMES | _SUBJECT_NAMES if is_text else _SERIES_NAMES)
        if not named and not times_repeat:
            continue
        n_series = column.nunique()
        if not 1 < n_series <= len(column) / _MIN_ROWS_PER_SERIES:
            continue
        if named or pd.MultiIndex.from_arrays([column, table.index]).is_unique:
            examples = ", ".join(map(str, column.dropna().unique()[:3]))
            raise ValueError(
                f"the data holds {n_series:,} series, which column {name!r} names ({examples}): "
                f"forecast them all with fit(table, id={name!r}) (in the command, --id), or keep the rows of one"
            )


def _repeats_autumn_hours(times: pd.Index) -> bool:
    """Whether local times come twice just where and when clocks go back."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz or times.is_unique:
        return False
    repeated = times[times.duplicated()]
    hours = repeated.floor("h").unique()
    return bool(
        repeated.is_unique
        and hours.year.is_unique
        and hours.month.isin(_AUTUMN_MONTHS).all()
        and hours.hour.isin(_NIGHT_HOURS).all()
        and (hours.day_of_week >= 5).all()
        and (hours + pd.Timedelta(hours=1)).isin(times.floor("h")).all()
    )


def _average_repeated_times(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Average the two passes through the hour that local clocks repeat, so that each day keeps its shape."""
    first_hour = table.index[table.index.duplicated()][0].floor("h")
    notes.append(f"averaged the hour that came twice when the clocks went back, at {first_hour}")
    return table.groupby(level=0, sort=False).mean()


def _numbers(table: pd.DataFrame, decimal: str | None, notes: list[str]) -> pd.DataFrame:
    """Leave out the columns of text, and refuse text among numbers."""
    table, below_limit = _without_less_than(table)
    numbers, unreadable = tables.parse_numbers(table, decimal)
    numeric = (numbers.notna().sum() > unreadable.sum()).to_numpy()
    strays = np.argwhere(unreadable.to_numpy() & numeric)
    if len(strays):
        row, column = strays[0]
        raise ValueError(
            f"column {table.columns[column]!r} has the text {table.iloc[row, column]!r} "
            f"at {spell(table.index[row])}, among numbers"
        )
    if not numeric.any():
        raise ValueError("the data has no column of numbers")
    notes.extend(f"left out column {name!r}, which holds no numbers" for name in table.columns[~numeric])
    if n_below := below_limit[:, numeric].sum():
        notes.append(f"took {n_below:,} values such as <1 as half of their limit")
        numbers = numbers.mask(below_limit, numbers / 2)
    numbers = numbers.loc[:, numeric].replace([np.inf, -np.inf], np.nan)
    if (numbers.abs() > _MAX_VALUE).any(axis=None):
        raise ValueError("the data has numbers beyond 1e100: scale them down")
    return numbers


def _without_less_than(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Turn cells such as <1 into their limits, and return a mask of them too."""
    table = table.copy()
    below_limit = np.zeros(table.shape, bool)
    for position, (_, column) in enumerate(table.items()):
        if pd.api.types.is_numeric_dtype(column):
            continue
        text = column.astype(str)
        below_limit[:, position] = text.str.match(r"\s*<\s*[\d.,]", na=False)
        if below_limit[:, position].any():
            table.isetitem(position, column.astype(object).mask(below_limit[:, position], text.str.lstrip(" <")))
    return table, below_limit
