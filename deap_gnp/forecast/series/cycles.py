"""Which seasons a series has: those that the user names, or else the day, the week and the year of its dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.support import checks

Season = int | Sequence[float]

MAX_FITTED_ROWS = 100_000  # seasons and effects are learnt from so many of the latest rows
_MAX_SEASONS = 5
_WEEKS_IN_YEAR = 365.2425 / 7
_YEAR_TOLERANCE = 0.005  # a season that is so close to a year, such as 365 days, is the year
_MAX_ROWS_IN_WEEK = 2_016
_MIN_WAVE_CYCLES = 1.95  # two years, give or take a few days
_MIN_NESTED_CYCLES = 2.5  # the moving average that a pattern is measured against takes up one of them


@dataclass(frozen=True)
class Cycles:
    """A series' seasons, in rows.

    Attributes:
        nested: Those that have a value for each of their rows, shortest first. Each is a multiple of the one before.
            If there is none, one may still be found in the values.
        waves: The others, which are smooth curves.
        yearly: Whether one of the waves is the year.
    """

    nested: Sequence[int]
    waves: Sequence[float] = ()
    yearly: bool = False

    @classmethod
    def of(cls, calendar: Calendar, n_rows: int, season: Season | None, consecutive: bool = False) -> Self:
        """Return the seasons that so many rows can show. `consecutive` rows have gaps closed, and so no long ones."""
        week = None if consecutive else calendar.rows_in_week
        year = week * _WEEKS_IN_YEAR if week else None
        if season is None:
            natural = (calendar.season(n_rows), week if week and week <= _MAX_ROWS_IN_WEEK else None, year)
            periods = sorted({period for period in natural if period})
        else:
            periods = check_season(season)

        nested: list[int] = []
        waves: list[float] = []
        for period in periods:
            if year and len(periods) > 1 and abs(period / year - 1) < _YEAR_TOLERANCE:
                waves.append(year)
            elif period % (nested[-1] if nested else 1) == 0:
                nested.append(int(period))
            else:
                waves.append(period)
        if season is not None and not nested:
            nested = [1]  # so that none is sought
        waves = [period for period in waves if min(n_rows, MAX_FITTED_ROWS) >= _MIN_WAVE_CYCLES * period]
        return cls(cls(nested).nested_within(n_rows), waves, year in waves)

    @property
    def longest(self) -> int | None:
        """The longest of the nested seasons."""
        return self.nested[-1] if self.nested else None

    def nested_within(self, n_rows: int) -> list[int]:
        """Return the shortest nested season, and those others that so many rows can show."""
        return [*self.nested[:1], *(period for period in self.nested[1:] if n_rows >= _MIN_NESTED_CYCLES * period)]

    def rows_needed(self) -> int:
        """Return how many rows show all the nested seasons."""
        if len(self.nested) > 1:
            return int(_MIN_NESTED_CYCLES * self.nested[-1]) + 1
        return 2 * (self.longest or 1) + 2

    def lags(self) -> list[int]:
        """Return how far back each season repeats. A year of days is 364, so that the weekdays match too."""
        unit = self.longest or 1
        return sorted({*self.nested, *(unit * max(1, round(period / unit)) for period in self.waves)})


def check_season(season: Season) -> list[float]:
    """Return one season or several as a list, shortest first, or raise a `ValueError`."""
    if not isinstance(season, list | tuple):
        return [checks.whole("season", season, 1)]
    if not 1 <= len(season) <= _MAX_SEASONS:
        raise ValueError(f"season takes 1 to {_MAX_SEASONS} numbers of rows, not {len(season)}")
    return sorted({checks.number("each season", period, 1) for period in season})
