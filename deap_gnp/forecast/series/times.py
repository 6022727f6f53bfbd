"""Finding the columns that say when each row of a table is."""

import re
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.forecast.series import periods
from deap_gnp.support import tables

_YEAR_NAMES = {"year", "yr", "fiscal year", "jahr", "année", "annee", "año", "ano", "anno", "jaar", "år", "rok", "年"}
_PERIOD_MARKS = {
    **dict.fromkeys(("month", "mo", "monat", "mois", "mes", "mês", "mese", "maand", "月"), "m"),
    **dict.fromkeys(("quarter", "qtr", "quartal", "trimestre"), "q"),
    **dict.fromkeys(("week", "woche", "kw", "semaine", "semana"), "w"),
}
_DAY_NAMES = {"day", "tag", "jour", "día", "dia", "日", "dy", "dd"}
_DAY_OF_YEAR_NAMES = {"doy", "day of year", "dayofyear", "yday"}
_HOUR_NAMES = {"hour", "hr", "hour ending", "stunde", "heure", "hora", "hh"}
_MINUTE_NAMES = {"minute", "minuto"}
_CLOCK_NAMES = {"time", "zeit", "uhrzeit"}
_DATE_NAMES = {"date", "datetime", "ds", "timestamp", "datum", "fecha"}
_DATE_WORD = re.compile(r"date\b|datum|fecha|time ?stamp|\bepoch\b|\bunix|yyyy")  # as in "Order Date"
_COUNTER_NAMES = {"", "t", "index", "period", "time"}
_TIME_NAMES = {*_YEAR_NAMES, *_PERIOD_MARKS, *_DAY_NAMES, *_DATE_NAMES, *_COUNTER_NAMES}

_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d(?:[0-2]\d(?:[0-5]\d){0,2})?)?"
_MAX_COUNTER = 1e5  # larger numbers in a column of times are dates such as 202401, or seconds since 1970
_MAX_COMPACT_DATE = 1e14  # fourteen digits
_UNIX_SECONDS = (3e8, 4e9)  # 1979 to 2096
_LAST_PERIODS = {"m": (12,), "q": (4,), "w": (52, 53)}
_MIN_REGULAR_STEPS = 2 / 3  # the share of a counter's steps that must be equal
_SAMPLE_SIZE = 200
_CLOCK_CHANGE = pd.Timedelta(hours=1)


class Times(NamedTuple):
    """A time for each row, missing where it cannot be read, and the columns that it was read from."""

    index: pd.Index
    columns: list[Hashable]
    clocks_went_back: bool = False  # whether offsets show that this is why some times come twice


def find_times(table: pd.DataFrame, dayfirst: bool | None, values: Collection[Hashable] = ()) -> Times | None:
    """Return the rows' dates, or else their years or row numbers; None if no column gives them.

    Args:
        table: Its columns have distinct names.
        dayfirst: How to read 01/02/2024, where that is in doubt.
        values: Columns that are known to hold values, however much they look like times.
    """
    if table.shape[1] < 2:
        return None
    first = table.columns[0]
    known_values = {_word(name) for name in values}
    table = table.drop(columns=[name for name in table.columns if _word(name) in known_values])
    numbers = {name: _as_numbers(column) for name, column in table.items() if _holds_numbers(column)}
    times = (
        _from_numbered_periods(table)
        or _from_text(table.drop(columns=list(numbers)), dayfirst)
        or _from_year_and_period(table, numbers)
        or _from_numbers(numbers, first)
    )
    if times is None:
        return None
    times = _with_time_of_day(times, table)
    if first in numbers and first not in times.columns and _counts_rows(numbers[first]):
        times.columns.append(first)  # row numbers beside the dates, as pandas writes them
    return times


def is_named_for_time(name: Hashable) -> bool:
    """Return whether a column's name says that it holds times."""
    return _word(name) in _TIME_NAMES


def _from_numbered_periods(table: pd.DataFrame) -> Times | None:
    """Only its column's name tells the week 2023-05 from the month."""
    for name, column in table.items():
        mark = _PERIOD_MARKS.get(_word(name))
        if mark in ("w", "q") and column.is_unique:
            dates = periods.parse_numbered_periods(column, mark)
            if dates is not None:
                return Times(dates, [name])
    return None


def _from_text(table: pd.DataFrame, dayfirst: bool | None) -> Times | None:
    # A date that never changes may be that of the download, so it is the last resort.
    for name, column in sorted(table.items(), key=lambda item: item[1].nunique() == 1):
        if isinstance(column.dtype, pd.PeriodDtype):
            return Times(pd.PeriodIndex(column).to_timestamp(), [name])
        if pd.api.types.is_timedelta64_dtype(column) and name == table.columns[0] and column.is_unique:
            return Times(pd.Index(column.rank() - 1), [name])  # durations give the order of the rows
        years = periods.parse_fiscal_years(column)
        if years is not None:
            return Times(years, [name])
        dates = None if pd.api.types.is_datetime64_any_dtype(column) else periods.parse_periods(column)
        times = _from_dates(column, dayfirst) if dates is None else Times(dates, [name])
        if times.index.notna().mean() > 0.5:
            return times
    return None


def _from_dates(column: pd.Series, dayfirst: bool | None) -> Times:
    """Keep times of day local where the column says how, since opening hours and daily seasons go by that clock."""
    dates = tables.parse_dates(column, dayfirst)  # in UTC, if they have a zone and are finer than days
    as_read = Times(dates, [column.name])
    if not tables.has_zone(column) or dates.dropna().normalize().is_unique or _are_days(dates):
        return as_read
    if pd.api.types.is_datetime64_any_dtype(column):
        return Times(pd.DatetimeIndex(column), [column.name])
    local = tables.parse_dates(column, dayfirst, local=True)
    offsets = local - dates
    if offsets.max() - offsets.min() > _CLOCK_CHANGE:  # several places' clocks, which only UTC puts in order
        return as_read
    return Times(local, [column.name], clocks_went_back=local.dropna().has_duplicates and dates.dropna().is_unique)


def _are_days(dates: pd.DatetimeIndex) -> bool:
    """Whether all have the same time of day."""
    return (dates - dates.normalize()).nunique() <= 1


def _from_year_and_period(table: pd.DataFrame, numbers: dict[Hashable, pd.Series]) -> Times | None:
    """Read a column of years, in which they repeat, with one of months, quarters or weeks, and perhaps one of days."""
    for year_name, years in numbers.items():
        named = _word(year_name) in _YEAR_NAMES
        if not (named or year_name in table.columns[:2]) or not _are_within(years, periods.YEARS):
            continue
        years = years.ffill()  # a spreadsheet often gives the year only where it changes
        if years.nunique() > len(years) / 2:
            continue
        for name in numbers:
            if _word(name) in _DAY_OF_YEAR_NAMES:
                new_years = periods.first_days(years, pd.Series(1, years.index), "m")
                return Times(new_years + pd.to_timedelta(numbers[name].to_numpy() - 1, unit="D"), [year_name, name])
        place = table.columns.get_loc(year_name)
        neighbours = [*table.columns[place + 1 : place + 2], *table.columns[max(0, place - 1) : place]]
        by_name = [name for word in _PERIOD_MARKS for name in table.columns if _word(name) == word]
        for name in by_name or neighbours:
            dates = periods.join_year_and_period(years, table[name], _PERIOD_MARKS.get(_word(name)))
            if dates is not None:
                return _with_day_of_month(Times(dates, [year_name, name]), numbers)
    return None


def _with_day_of_month(times: Times, numbers: dict[Hashable, pd.Series]) -> Times:
    name = next((name for name in numbers if _word(name) in _DAY_NAMES), None)
    if name is None or not times.index.has_duplicates:
        return times
    dates = times.index + pd.to_timedelta(numbers[name].to_numpy() - 1, unit="D")
    return Times(dates.where(dates.month == times.index.month), [*times.columns, name])


def _with_time_of_day(times: Times, table: pd.DataFrame) -> Times:
    """Where dates repeat, add a column of clock times, or one of numbered hours."""
    if not isinstance(times.index, pd.DatetimeIndex) or not times.index.has_duplicates or not _are_days(times.index):
        return times
    for name, column in table.drop(columns=times.columns).items():
        if _word(name) in _HOUR_NAMES and _holds_numbers(column):
            hours = _as_numbers(column)
            start_of_hour = hours - 1 if hours.max() == 24 else hours  # hours 1 to 24 are named by their ends
            dates = times.index + pd.to_timedelta(start_of_hour.to_numpy(), unit="h")
            return _with_minutes(Times(dates, [*times.columns, name]), table)
        if _word(name) in _CLOCK_NAMES or _sample(column).astype(str).str.match(r"\s*\d\d?:\d\d").mean() > 0.5:
            days = pd.Series(times.index.strftime("%Y-%m-%d"), table.index)
            dates = tables.parse_dates(tables.join_date_and_time(days, column))
            if dates.nunique() > times.index.nunique():
                return Times(dates, [*times.columns, name])
    return times


def _with_minutes(times: Times, table: pd.DataFrame) -> Times:
    name = next((name for name in table.columns if _word(name) in _MINUTE_NAMES), None)
    if name is None:
        return times
    return Times(times.index + pd.to_timedelta(_as_numbers(table[name]).to_numpy(), unit="min"), [*times.columns, name])


def _from_numbers(numbers: dict[Hashable, pd.Series], first: Hashable) -> Times | None:
    """Read a column that is named for time, or a first column that looks like dates, years or row numbers."""
    candidates = []
    for name, column in numbers.items():
        if name == first:
            is_time = is_named_for_time(name) or _counts_rows(column) or _looks_like_dates(column)
        elif _word(name) in _DATE_NAMES | _YEAR_NAMES:
            is_time = _word(name) == "ds" or _are_within(column, periods.YEARS) or _looks_like_dates(column)
        elif is_named_for_time(name) or _DATE_WORD.search(_word(name)):
            is_time = _counts_rows(column) or _looks_like_dates(column)
        else:
            is_time = False
        if is_time:
            candidates.append(name)
    if not candidates:
        return None
    # Row numbers say less than dates or years beside them: they count up however the rows are ordered.
    name = next((name for name in candidates if numbers[name].min() > 1 and numbers[name].is_unique), candidates[0])
    return Times(_read_numbers(numbers[name], _word(name)), [name])


def _read_numbers(column: pd.Series, word: str) -> pd.Index:
    known = column.dropna()
    dated_by_name = word in _TIME_NAMES - _COUNTER_NAMES or _DATE_WORD.search(word)
    if known.max() >= _MAX_COUNTER and (dated_by_name or not _counts_rows(column) or _looks_like_dates(column)):
        return tables.parse_dates(column)
    if _are_within(column, _SPREADSHEET_DAYS) and (dated_by_name or _looks_like_dates(column)):
        return tables.parse_dates(column)
    if (known % 1 == 0).all():
        return pd.Index(_past_new_year(column, _PERIOD_MARKS.get(word)))
    dates = periods.parse_dotted_periods(column)
    if dates is not None:
        return dates
    return pd.Index(column.rank(method="dense") - 1)  # fractions give the order of the rows, and no more


def _past_new_year(column: pd.Series, mark: str | None) -> pd.Series:
    """Count on where weeks or months without a year start again, as in 51, 52, 1, 2. Sorting would put them first."""
    steps = column.diff()
    last = column.max()
    restarts = steps.abs() > last / 2
    if mark is None or last not in _LAST_PERIODS[mark] or restarts.sum() != 1 or not column.is_unique:
        return column
    counted = column - last * np.sign(steps).where(restarts, 0).cumsum()
    if counted.min() < 1:  # newest first
        counted += last
    return counted if _counts_rows(counted) and not _counts_rows(column) else column


def _counts_rows(column: pd.Series) -> bool:
    """Whether whole numbers run one way, mostly by ones; or by fives or tens, if they may be years."""
    steps = column.dropna().diff().dropna()
    if steps.empty or not (column.dropna() % 1 == 0).all() or not ((steps > 0).all() or (steps < 0).all()):
        return False
    usual_steps = (1, 2, 4, 5, 10) if _are_within(column, periods.YEARS) else (1,)
    return any((steps.abs() == step).mean() > _MIN_REGULAR_STEPS for step in usual_steps)


def _looks_like_dates(column: pd.Series) -> bool:
    """Whether all are like 20240131, are Unix times, or are a spreadsheet's days a week, month or year apart."""
    known = column.dropna()
    if _are_unix_times(known):
        return True
    if not (known % 1 == 0).all() or known.abs().max() > _MAX_COMPACT_DATE:
        return False
    if _are_within(known, _SPREADSHEET_DAYS):
        days = tables.parse_dates(known)
        return bool(
            known.is_unique and (days.day.nunique() == 1 or days.is_month_end.all() or (known % 7).nunique() == 1)
        )
    are_compact = _sample(known).astype(np.int64).astype(str).str.fullmatch(_COMPACT_DATE).all()
    return bool(are_compact and (known.is_unique or _runs_one_way(known)))


def _are_unix_times(column: pd.Series) -> bool:
    """Whether they count seconds since 1970, or fractions of them, and mostly go by whole minutes."""
    for per_second in 1, 1e3, 1e6, 1e9:
        seconds = column / per_second
        if seconds.between(*_UNIX_SECONDS).all() and _runs_one_way(seconds):
            return bool((seconds.diff().dropna().round() % 60 == 0).mean() > _MIN_REGULAR_STEPS)
    return False


def _runs_one_way(column: pd.Series) -> bool:
    return column.nunique() > 2 and (column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _are_within(column: pd.Series, limits: tuple[int, int]) -> bool:
    return bool(column.dropna().between(*limits).all())


def _holds_numbers(column: pd.Series) -> bool:
    return bool(column.notna().any() and _as_numbers(_sample(column.dropna())).notna().mean() > 0.5)


def _as_numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    return pd.to_numeric(column.astype(str), errors="coerce").astype(float)


def _sample(column: pd.Series) -> pd.Series:
    return column.iloc[:: len(column) // _SAMPLE_SIZE + 1]


def _word(name: Hashable) -> str:
    return str(name).strip().lower().replace("_", " ")
