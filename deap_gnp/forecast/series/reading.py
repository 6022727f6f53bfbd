"""Users' series and tables, as evenly spaced rows of numbers with a calendar."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_gnp.support import storage, tables

MIN_ROWS = 6
MAX_CELLS = 20_000_000
_TIME_NAMES = {
    "",
    "t",
    "date",
    "datetime",
    "day",
    "ds",
    "index",
    "month",
    "period",
    "quarter",
    "time",
    "timestamp",
    "week",
    "year",
}
_COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?"
_SEASONS = {
    "MS": 12,
    "ME": 12,
    "3MS": 4,
    "3ME": 4,
    "QS": 4,
    "QE": 4,
    "W": 52,
    "7D": 52,
    "D": 7,
    "B": 5,
    "h": 24,
    "30min": 48,
}


def read_series(path: storage.File, *, dayfirst: bool | None = None, decimal: str | None = None) -> pd.DataFrame:
    """Read a table of numbers. A column of dates, or a first column of years or row numbers, becomes the index."""
    table = tables.read_table(path, decimal=decimal).reset_index(drop=True)
    first = pd.to_numeric(table.iloc[:, 0], errors="coerce")
    return _numbers(_index_by_time(table, dayfirst, counts=bool((first.diff().abs()[1:] == 1).all())), decimal)


def _index_by_time(table: pd.DataFrame, dayfirst: bool | None = None, counts: bool = False) -> pd.DataFrame:
    """Make the first column of dates the index; or the first column, if it is named for time or `counts` the rows."""
    for position, (name, column) in enumerate(table.items() if table.shape[1] > 1 else ()):
        numbers = pd.to_numeric(column.astype(str), errors="coerce")
        rest = table.iloc[:, np.arange(table.shape[1]) != position]
        if numbers.notna().mean() > 0.5:
            if position or not numbers.is_unique or not (numbers % 1 == 0).all():
                continue
            named = str(name).lower() in _TIME_NAMES
            if (named or counts) and numbers.max() < 1e5:
                return rest.set_axis(pd.Index(numbers.astype(int)))
            if not named and not numbers.astype(int).astype(str).str.fullmatch(_COMPACT_DATE).all():
                continue
        dates = tables.parse_dates(column, dayfirst)
        if dates.notna().mean() > 0.5:
            for lost in column[dates.isna() & rest.notna().any(axis=1)][:1]:
                raise ValueError(f"{lost!r} in column {name!r} is not a date like the others")
            return rest.set_axis(dates.rename(name))[dates.notna()]
    return table


def _numbers(table: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """Leave out the columns of text, and refuse text among numbers."""
    numbers, unreadable = tables.parse_numbers(table, decimal)
    numeric = (numbers.notna().sum() > unreadable.sum()).to_numpy()
    for row, column in np.argwhere(unreadable.to_numpy() & numeric)[:1]:
        cell = table.iloc[row, column]
        raise ValueError(f"column {table.columns[column]!r} has the text {cell!r} at {table.index[row]}, among numbers")
    if not numeric.any():
        raise ValueError("the data has no column of numbers")
    tables.report("left out", [f"column {name!r}, which holds no numbers" for name in table.columns[~numeric]])
    numbers = numbers.loc[:, numeric].replace([np.inf, -np.inf], np.nan)
    if (numbers.abs() > 1e100).any(axis=None):  # their squares would overflow
        raise ValueError("the data has numbers beyond 1e100: scale them down")
    return numbers


def as_table(data: Any) -> pd.DataFrame:
    """Return an array, Series or DataFrame as floats, in order of time."""
    if not isinstance(data, pd.DataFrame | pd.Series) and np.ndim(data) not in (1, 2):
        raise ValueError("the data must be an array of one or two dimensions, a Series or a DataFrame")
    table = data.to_frame("value") if isinstance(data, pd.Series) and data.name is None else pd.DataFrame(data)
    if table.empty or table.size > MAX_CELLS:
        raise ValueError(f"the data must have 1 to {MAX_CELLS:,} cells, not {table.size:,}")
    table = table.rename(columns=lambda name: name if isinstance(name, int) else str(name))
    if table.columns.has_duplicates:
        raise ValueError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}")
    if isinstance(table.index, pd.PeriodIndex):
        table = table.to_timestamp()
    elif isinstance(data, pd.DataFrame | pd.Series) and not isinstance(table.index, pd.DatetimeIndex):
        numbered = pd.api.types.is_integer_dtype(table.index)
        if not numbered or table.index[:3].astype(str).str.fullmatch(_COMPACT_DATE).all():
            table = table.reset_index(drop=pd.api.types.is_float_dtype(table.index), allow_duplicates=True)
        if table.index.name is None:
            table = _index_by_time(table)
    if table.index.hasnans or table.index.has_duplicates:
        raise ValueError(
            f"each row needs a time of its own: see {table.index[table.index.duplicated() | table.index.isna()][0]}"
        )
    return _numbers(table.sort_index(), ".")


@dataclass(frozen=True)
class Calendar:
    """When rows fall: `step` is a pandas frequency from a `last` date, or a whole number from a whole number."""

    last: str | int
    step: str | int
    zone: str | None = None

    @classmethod
    def of(cls, index: pd.Index) -> Self:
        if not isinstance(index, pd.DatetimeIndex):
            return cls(int(index[-1]), int(np.gcd.reduce(np.diff(index))) or 1)
        zone = getattr(index.tz, "key", None) or getattr(index.tz, "zone", None)  # without one, `last` has an offset
        exact = pd.DatetimeIndex(index, freq="infer").freqstr
        return cls(index[-1].isoformat(), exact or _usual_step(index), zone)

    @property
    def season(self) -> int | None:
        return _SEASONS.get(str(self.step).split("-")[0])

    def after(self, steps: int) -> pd.Index:
        if isinstance(self.last, int) and isinstance(self.step, int):
            return pd.Index(self.last + self.step * np.arange(1, steps + 1))
        if self._months and str(self.step).endswith("MS"):  # on whichever day of the month
            return pd.DatetimeIndex(
                [self._last_date + pd.DateOffset(months=self._months * i) for i in range(1, steps + 1)]
            )
        dates = pd.date_range(self._last_date, periods=steps + 1, freq=self.step)
        return dates[dates > self._last_date][:steps]

    def rows_past_last(self, label: Any) -> int:
        if isinstance(self.last, int) and isinstance(self.step, int):
            return (label - self.last) // self.step
        last, label = self._last_date.tz_localize(None), label.tz_localize(None)
        if self._months:
            return (12 * (label.year - last.year) + label.month - last.month) // self._months
        return (len(pd.date_range(*sorted([last, label]), freq=self.step)) - 1) * (1 if label > last else -1)

    def fill(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add a row of NaN for each missing time, unless the rows keep to no such grid."""
        first, last = table.index[[0, -1]]
        if len(table) < 2 or (last - first) / np.median(np.diff(table.index)) > 2 * len(table):
            return table
        dated = isinstance(table.index, pd.DatetimeIndex)
        grid = pd.date_range(first, last, freq=self.step) if dated else pd.RangeIndex(first, last + 1, self.step)
        return table.reindex(grid) if table.index.isin(grid).all() and len(grid) <= 1.5 * len(table) else table

    @property
    def _months(self) -> int:
        """The months in a step, or 0 if it is shorter."""
        start, end = pd.date_range("2000", periods=2, freq=self.step)
        return round((end - start).days / 30.4) if (end - start).days >= 28 else 0

    @property
    def _last_date(self) -> pd.Timestamp:
        return pd.Timestamp(self.last).tz_convert(self.zone) if self.zone else pd.Timestamp(self.last)


def _usual_step(dates: pd.DatetimeIndex) -> str:
    gap = pd.Series(dates).diff().median() if len(dates) > 1 else pd.Timedelta(days=1)
    if gap >= pd.Timedelta(days=28):
        return f"{round(gap.days / 30.4)}{'ME' if dates.is_month_end.all() else 'MS'}".removeprefix(
            "1" * (gap.days < 45)
        )
    if gap == pd.Timedelta(days=1):
        return "B" if (dates.day_of_week < 5).all() else "D"
    return f"{gap.days}D" if gap.seconds == 0 and gap.days else pd.tseries.frequencies.to_offset(gap).freqstr
