"""What is known of a row in advance: its place in long seasons, its holidays, and the user's own columns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import holidays
import numpy as np
import pandas as pd

from deap_gnp.forecast.series.calendar import Calendar

_MAX_HARMONICS = 12  # of a wave; for a year the shortest is then a month long
_KNOT_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)  # where a known column's effect may bend
_MIN_VALUES_TO_BEND = 5
_SATURDAY = 5


class Term(NamedTuple):
    """One column of a regression.

    | `kind` | `subject` | `number` | Its value |
    |---|---|---|---|
    | known | A known column's place | | That column's |
    | bend | The same | A knot | How far the column is above the knot |
    | sine, cosine | | A period in rows | The wave's |
    | holiday | A name, or "" for any | A shift | 1 so many days after it, or rows if those are longer |
    | weekend holiday | | | 1 on a holiday that is a Saturday or a Sunday |
    | date | 1225 for 25 December | | 1 on that date in each year |
    | weekend date | The same | | 1 in the years when it is a Saturday or a Sunday |
    | nth weekday | 1143 for November's 4th Thursday | | 1 on that day in each year |
    | last weekday | 500 for May's last Monday | | The same |
    """

    kind: str
    subject: int | str = ""
    number: float = 0

    @property
    def is_wave(self) -> bool:
        """Whether it is part of a long season."""
        return self.kind in ("sine", "cosine")

    @property
    def is_special_day(self) -> bool:
        """Whether it marks holidays or other single days."""
        return not self.is_wave and self.kind not in ("known", "bend")


@dataclass(frozen=True)
class Drivers:
    """What is known in advance of some rows.

    Attributes:
        rows: Their numbers, counted from the fitted series' first row.
        days: Their local dates, as days since 1970; None if they have no dates.
        known: Their values in the known columns, without gaps.
        calendar: The fitted series' calendar.
        country: Whose holidays count.
    """

    rows: np.ndarray
    days: np.ndarray | None
    known: np.ndarray
    calendar: Calendar
    country: str | None

    def design(self, terms: Sequence[Term]) -> np.ndarray:
        """Return a row for each row, and a column for each term."""
        design = np.empty((len(self.rows), len(terms)))
        for place, term in enumerate(terms):
            design[:, place] = self._column(term)
        return design

    def required_terms(self) -> list[Term]:
        """Return the terms that the user asked for."""
        known = [Term("known", place) for place in range(self.known.shape[1])]
        return [*known, Term("holiday")] if self.country else known

    def optional_terms(self, waves: Sequence[float]) -> list[Term]:
        """Return the terms that must earn their place."""
        terms = []
        for period in waves:
            harmonics = range(1, min(_MAX_HARMONICS, int(period / 2)) + 1)
            terms += [Term("sine", number=period / harmonic) for harmonic in harmonics]
            terms += [Term("cosine", number=period / harmonic) for harmonic in harmonics]
        for place, column in enumerate(self.known.T):
            if len(np.unique(column)) >= _MIN_VALUES_TO_BEND:
                terms += [Term("bend", place, float(knot)) for knot in np.unique(np.quantile(column, _KNOT_QUANTILES))]
        if self.country:
            terms += [Term("holiday", name, shift) for name in sorted(self._holidays) for shift in (-1, 0, 1)]
            terms.append(Term("weekend holiday"))
        return terms

    @cached_property
    def dates(self) -> pd.DatetimeIndex:
        """The rows' local dates."""
        if self.days is None:
            raise ValueError("this forecast depends on the date, so the rows need dates")
        return pd.DatetimeIndex(self.days.astype("datetime64[D]"))

    @cached_property
    def days_of_year(self) -> dict[str, np.ndarray]:
        """Each row's `subject` under each kind of term that names a day of the year; 0 if it has none."""
        dates = self.dates
        months = 100 * dates.month.to_numpy()
        days = dates.day.to_numpy()
        weekdays = dates.day_of_week.to_numpy()
        is_in_last_week = days > dates.days_in_month.to_numpy() - 7
        return {
            "date": months + days,
            "nth weekday": months + 10 * ((days + 6) // 7) + weekdays,
            "last weekday": np.where(is_in_last_week, months + weekdays, 0),
        }

    def _column(self, term: Term) -> np.ndarray:
        match term.kind:
            case "known":
                return self.known[:, int(term.subject)]
            case "bend":
                return np.maximum(self.known[:, int(term.subject)] - term.number, 0)
            case "sine":
                return np.sin(2 * np.pi * self.rows / term.number)
            case "cosine":
                return np.cos(2 * np.pi * self.rows / term.number)
            case "holiday":
                return np.isin(self._own_spans - term.number, self._holidays.get(str(term.subject), []))
            case "weekend holiday":
                return self._column(Term("holiday")) & (self.dates.day_of_week >= _SATURDAY)
            case "weekend date":
                return self._column(Term("date", term.subject)) & (self.dates.day_of_week >= _SATURDAY)
            case _:
                return self.days_of_year[term.kind] == term.subject

    @cached_property
    def _holidays(self) -> dict[str, np.ndarray]:
        """The spans in which each holiday falls. Under "" are those of all."""
        years = range(self.dates.year.min() - 1, self.dates.year.max() + 2)
        calendar = holidays_of(str(self.country), years)
        dates = defaultdict(list)
        for date in calendar:
            for name in "", *calendar.get_list(date):
                dates[name].append(date)
        return {name: self._spans(pd.DatetimeIndex(its)) for name, its in dates.items()}

    @cached_property
    def _own_spans(self) -> np.ndarray:
        return self._spans(self.dates)

    def _spans(self, dates: pd.DatetimeIndex) -> np.ndarray:
        """Number the days, or the rows if those are longer than a day."""
        return self.calendar.grid.rows(dates) if self.calendar.is_coarser_than_days else day_numbers(dates)


def day_numbers(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return local dates as days since 1970."""
    return dates.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)


def holidays_of(country: str, years: range = range(0)) -> holidays.HolidayBase:
    """Return the public holidays of a country such as "US", or of a part of one such as "AU-VIC".

    Raises:
        ValueError: If there is no such place.
    """
    code, _, part = str(country).upper().partition("-")
    if code not in holidays.list_supported_countries():
        raise ValueError(f"holidays takes a country's ISO code, such as 'US', 'GB' or 'AU-VIC', not {country!r}")
    try:
        # Names are saved with a model, so they must not follow the machine's language.
        return holidays.country_holidays(code, subdiv=part or None, years=years, language="en_US")
    except NotImplementedError:
        parts = ", ".join(holidays.list_supported_countries()[code]) or "none"
        raise ValueError(f"holidays knows no part {part!r} of {code}: it has {parts}") from None
