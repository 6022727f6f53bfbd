"""A series' calendar: its step, and which days and hours exist. Gaps, seasons and future dates follow from it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from deap_gnp.forecast.series import grids, spacing
from deap_gnp.forecast.series.grids import DAY, HOUR, WEEK

_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12}
_MONTHLY_FREQUENCY = re.compile(r"(?P<count>\d*)(?P<business>B?)(?P<unit>[MQY])(?P<edge>[SE])(-[A-Z]{3})?")
_HALF_MONTHS = ("SMS-15", "SMS-16", "SME-15")  # the 1st and 15th; the 1st and 16th; the 15th and the last day
_HALF_MONTH_DAYS = 5  # such dates fall on no more days of the month than the 15th and the 28th to 31st
_WEEKS_IN_YEAR = 52
_MAX_SEASON = 2_016  # a week of five-minute rows. Estimating a season takes time in proportion to its length


@dataclass(frozen=True)
class Calendar:
    """When a series' rows fall.

    Attributes:
        last: The last row's time: a whole number, or a date in ISO form.
        step: The distance between rows: a whole number, or a pandas frequency.
        zone: The name of the dates' time zone. Without one, `last` may have an offset.
        day: For a step of months, the day of the month: a number, or a pandas frequency such as BME.
        open_times: If some days or hours are closed, the others, as microseconds after Monday's midnight.
    """

    last: str | int
    step: str | int
    zone: str | None = None
    day: int | str | None = None
    open_times: list[int] | None = None

    @classmethod
    def of(cls, times: pd.Index, keep_rare_times: bool = False) -> Self:
        """Learn the calendar of two or more times, which are in order.

        Args:
            times: Dates or whole numbers.
            keep_rare_times: Whether a weekday or hour counts as open if it has any row at all.
        """
        if not isinstance(times, pd.DatetimeIndex):
            return cls(int(times[-1]), int(np.gcd.reduce(np.diff(times))))
        zone = _zone_name(times)
        if months := spacing.step_in_months(times):
            return cls(times[-1].isoformat(), f"{months}MS", zone, day=spacing.day_of_month(times))
        if times.day.nunique() <= _HALF_MONTH_DAYS and len(times) == times.normalize().nunique():
            for frequency in _HALF_MONTHS:
                if all(map(to_offset(frequency).is_on_offset, times)):
                    return cls(times[-1].isoformat(), frequency, zone)

        step = spacing.usual_step(times)
        readings = spacing.snap(grids.clock(times), step)
        open_times = spacing.open_times(readings, step, keep_rare_times)
        if open_times:
            readings = readings[np.isin(readings % WEEK, open_times)]
        last = times[-1]
        if times.tz is None or open_times or step % DAY == 0:
            last = grids.from_clock(readings[-1:], last)[0]
        return cls(last.isoformat(), _frequency(step), zone, open_times=open_times)

    @classmethod
    def evenly(cls, times: pd.Index) -> Self:
        """Return the calendar that goes on from the last of `times` by their median distance."""
        if not isinstance(times, pd.DatetimeIndex):
            return cls(int(times[-1]), int(np.median(np.diff(times))))
        gap = np.quantile(np.diff(times.as_unit("us").asi8), 0.5, method="lower")
        return cls(times[-1].isoformat(), _frequency(int(gap)), _zone_name(times))

    @property
    def dated(self) -> bool:
        """Whether the times are dates, and not whole numbers."""
        return isinstance(self.last, str)

    @property
    def grid(self) -> grids.Grid:
        """What converts between times and row numbers. The last row is number 0."""
        if isinstance(self.last, int):
            return grids.NumberGrid(self.last, int(self.step))
        last = pd.Timestamp(self.last).tz_convert(self.zone) if self.zone else pd.Timestamp(self.last)
        step = str(self.step)
        if self.open_times:
            return grids.WeekGrid(last, np.array(self.open_times))
        if monthly := _MONTHLY_FREQUENCY.fullmatch(step):
            months = int(monthly["count"] or 1) * _MONTHS_IN[monthly["unit"]]
            day = last.day if step.endswith("MS") else f"{monthly['business']}M{monthly['edge']}"
            return grids.MonthGrid(last, months, self.day or day)
        if self._duration:
            return grids.DurationGrid(last, self._duration)
        return grids.FrequencyGrid(last, step)

    def season(self, n_rows: int) -> int | None:
        """Return the rows in the natural cycle of so long a series: a day, a week or a year. None if there is none."""
        grid = self.grid
        if isinstance(grid, grids.MonthGrid):
            return 12 // grid.months if grid.months < 12 and 12 % grid.months == 0 else None
        if self.step in _HALF_MONTHS:
            return 24
        if isinstance(grid, grids.WeekGrid):
            rows_by_day = np.unique(grid.open_times // DAY, return_counts=True)[1]
            days_are_alike = rows_by_day.min() == rows_by_day.max() > 1
            season = int(rows_by_day[0]) if days_are_alike else len(grid.open_times)
            return season if season <= _MAX_SEASON else None
        if 0 < self._duration < DAY and DAY % self._duration == 0:
            rows_in_day = DAY // self._duration
            return rows_in_day if rows_in_day <= min(n_rows // 2, _MAX_SEASON) else None
        return {DAY: 7, WEEK: _WEEKS_IN_YEAR}.get(self._duration)

    @property
    def rows_in_week(self) -> int | None:
        """How many rows each week has, if a row is a day or shorter."""
        if self.open_times:
            return len(self.open_times)
        return WEEK // self._duration if 0 < self._duration <= DAY and DAY % self._duration == 0 else None

    @property
    def rows_in_day(self) -> int:
        """How many rows an open day has on average; 1 if a row is longer."""
        n_days = len({time // DAY for time in self.open_times}) if self.open_times else len(grids.WEEKDAYS)
        return max(1, (self.rows_in_week or 0) // n_days)

    @property
    def is_coarser_than_days(self) -> bool:
        """Whether a row stands for more than a day."""
        return not self.open_times and not 0 < self._duration <= DAY

    def local_clock(self, n_rows: int, season: int | None) -> grids.LocalClock | None:
        """Return the clock that a season of whole days follows, if so many rows up to the last go by elapsed time."""
        if not self.zone or not season or not isinstance(self.grid, grids.DurationGrid):
            return None
        if self._duration > HOUR or season * self._duration % DAY:
            return None
        first = self.grid.times(np.array([1 - n_rows]))[0]
        return grids.LocalClock(first.isoformat(), self._duration, self.zone)

    def after(self, steps: int) -> pd.Index:
        """Return the times of so many rows after the last."""
        return self.grid.times(np.arange(1, steps + 1))

    def is_closed(self, times: pd.Index) -> np.ndarray:
        """Return whether each time falls on a day or in an hour that the calendar does not have."""
        if not self.open_times:
            return np.zeros(len(times), bool)
        nearest = self.grid.times(self.grid.rows(times))
        return np.abs(grids.clock(times) - grids.clock(nearest)) > self._duration // 2

    @property
    def _duration(self) -> int:
        """The step in microseconds, or 0 if it has no fixed length."""
        if not re.fullmatch(r"\d*(D|h|min|s|ms|us)", str(self.step)):
            return 0
        return to_offset(self.step).nanos // 1_000


def _zone_name(times: pd.DatetimeIndex) -> str | None:
    return getattr(times.tz, "key", None) or getattr(times.tz, "zone", None)  # zoneinfo's name, or pytz's


def _frequency(duration: int) -> str:
    if duration % DAY == 0:
        return f"{duration // DAY}D"
    return str(to_offset(pd.Timedelta(microseconds=duration)).freqstr)
