"""The kinds of calendar. Each numbers its times as rows: 0 at its `last` time, and negative before that."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

# Durations are whole microseconds.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONDAY = pd.Timestamp("1970-01-05")


class Grid(Protocol):
    """Converts between times and row numbers."""

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row that each time belongs to."""

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""


def clock(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the microseconds since a Monday's midnight, by the local clock."""
    return dates.tz_localize(None).as_unit("us").asi8 - _MONDAY.value // 1_000


def from_clock(readings: np.ndarray, like: pd.Timestamp) -> pd.DatetimeIndex:
    """Undo `clock`, in the time zone of `like`."""
    dates = pd.DatetimeIndex(_MONDAY.to_datetime64().astype("datetime64[us]") + readings.astype("timedelta64[us]"))
    return _in_zone(dates, like)


def month_numbers(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the months since January 1970."""
    return dates.tz_localize(None).to_numpy().astype("datetime64[M]").astype(np.int64)


def days_in(months: np.ndarray, day: int | str) -> pd.DatetimeIndex:
    """Return a day of each month: a number, cut to the month's length, or a monthly pandas frequency such as BME."""
    starts = pd.DatetimeIndex(months.astype("datetime64[M]").astype("datetime64[us]"))
    if isinstance(day, int):
        return starts + (np.minimum(day, starts.days_in_month.to_numpy()) - 1).astype("timedelta64[D]")
    if day.startswith("LWOM-"):  # the last such weekday, a name that pandas 2 cannot parse
        offset = pd.offsets.LastWeekOfMonth(weekday=WEEKDAYS.index(day.removeprefix("LWOM-")))
    else:
        offset = to_offset(day)
    return pd.DatetimeIndex(starts.map(offset.rollforward))


def _in_zone(dates: pd.DatetimeIndex, like: pd.Timestamp) -> pd.DatetimeIndex:
    return dates.tz_localize(like.tz, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward")


@dataclass(frozen=True)
class NumberGrid:
    """Whole numbers, such as years."""

    last: int
    step: int

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row of each time, where `last` is row 0."""
        return (times.to_numpy(np.int64) - self.last) // self.step

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""
        return pd.Index(self.last + self.step * rows)


@dataclass(frozen=True)
class DurationGrid:
    """A fixed step. Whole days go by the local clock; shorter steps go on evenly when the clocks change."""

    last: pd.Timestamp
    step: int

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row of each time, where `last` is row 0."""
        if self.step % DAY and times.tz and self.last.tz:
            elapsed = times.as_unit("us").asi8 - pd.DatetimeIndex([self.last]).as_unit("us").asi8
        else:
            elapsed = clock(times) - clock(pd.DatetimeIndex([self.last]))
        return (elapsed + self.step // 2) // self.step

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""
        if self.step % DAY:
            return self.last + pd.TimedeltaIndex((rows * self.step).astype("timedelta64[us]"))
        return from_clock(clock(pd.DatetimeIndex([self.last])) + rows * self.step, self.last)


@dataclass(frozen=True)
class LocalClock:
    """Recounts evenly spaced rows by a zone's clock, which skips an hour in spring and repeats one in autumn.

    Attributes:
        first: The time of row 0 in ISO form, with its offset.
        step: The duration between rows.
        zone: The name of the time zone.
    """

    first: str
    step: int
    zone: str

    def recount(self, rows: np.ndarray) -> np.ndarray:
        """Return how many steps the clock shows to have passed since row 0."""
        grid = DurationGrid(pd.Timestamp(self.first).tz_convert(self.zone), self.step)
        return grid.rows(grid.times(rows).tz_localize(None))

    def localise(self, dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """Take dates that have no zone as readings of this clock."""
        return dates if dates.tz else _in_zone(dates, pd.Timestamp(self.first).tz_convert(self.zone))


@dataclass(frozen=True)
class WeekGrid:
    """The same times in every week. `open_times` are their `clock` readings in the first week, in order."""

    last: pd.Timestamp
    open_times: np.ndarray

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row of each time, where `last` is row 0."""
        return self._count(times) - self._count(pd.DatetimeIndex([self.last]))

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""
        weeks, places = np.divmod(rows + self._count(pd.DatetimeIndex([self.last])), len(self.open_times))
        return from_clock(weeks * WEEK + self.open_times[places], self.last)

    def _count(self, times: pd.Index) -> np.ndarray:
        """Number each time as the open time that is nearest to it."""
        weeks, within = np.divmod(clock(times), WEEK)
        around = np.concatenate([self.open_times[-1:] - WEEK, self.open_times, self.open_times[:1] + WEEK])
        midpoints = (around[:-1] + around[1:]) // 2
        return weeks * len(self.open_times) + np.searchsorted(midpoints, within) - 1


@dataclass(frozen=True)
class MonthGrid:
    """A step of whole months. Any date in a month belongs to that month's row, whose own date is its `day`."""

    last: pd.Timestamp
    months: int
    day: int | str

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row of each time, where `last` is row 0."""
        return (month_numbers(times) - month_numbers(pd.DatetimeIndex([self.last]))) // self.months

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""
        last = pd.DatetimeIndex([self.last])
        days = days_in(month_numbers(last) + rows * self.months, self.day)
        return from_clock(clock(days) + clock(last) % DAY, self.last)


@dataclass(frozen=True)
class FrequencyGrid:
    """Any other pandas frequency, such as twice a month."""

    last: pd.Timestamp
    frequency: str

    def rows(self, times: pd.Index) -> np.ndarray:
        """Return the row of each time, where `last` is row 0."""
        wanted = times.tz_localize(None)
        last = self.last.tz_localize(None)
        end = max(wanted.max(), last) + to_offset(self.frequency)
        grid = pd.date_range(min(wanted.min(), last), end, freq=self.frequency)
        return grid.get_indexer(wanted, method="nearest") - grid.get_indexer([last], method="nearest")

    def times(self, rows: np.ndarray) -> pd.Index:
        """Return the time of each row."""
        last = self.last.tz_localize(None)
        first = min(int(rows.min()), 0)
        start = last + first * to_offset(self.frequency) if first else last
        grid = pd.date_range(start, periods=rows.max() - first + 1, freq=self.frequency)
        return _in_zone(grid[rows - first], self.last)
