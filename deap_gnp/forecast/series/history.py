"""The fitted rows of a target, with all that is known of them in advance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.cycles import Cycles
from deap_gnp.forecast.series.drivers import Drivers, Term, day_numbers
from deap_gnp.forecast.series.effects import Effects
from deap_gnp.forecast.series.grids import LocalClock
from deap_gnp.forecast.series.seasons import Seasons
from deap_gnp.support.storage import Json

_NUDGE = 0.1  # of a known column's standard deviation, over which its effect is measured


@dataclass(frozen=True)
class History:
    """A target as it was given, its seasons, and the effects that are taken out before any model sees it.

    Attributes:
        values: The target, with NaN for gaps.
        drivers: What was known of each row in advance.
        cycles: The seasons.
        clock: The clock by which their phases are counted.
        effects: What the drivers do to the target.
    """

    values: np.ndarray
    drivers: Drivers
    cycles: Cycles
    clock: LocalClock | None
    effects: Effects

    @classmethod
    def fit(cls, values: np.ndarray, drivers: Drivers, cycles: Cycles, clock: LocalClock | None) -> Self:
        """Find the drivers' effects."""
        history = cls(values, drivers, cycles, clock, Effects((), np.zeros(0)))
        return replace(history, effects=Effects.fit(values, drivers, cycles, history.phases))

    def to_json(self) -> Json:
        """Return the fields to save."""
        return {
            "values": np.where(np.isnan(self.values), np.array(None), self.values),  # JSON has no NaN
            "days": self.drivers.days if self.effects.terms else None,
            "known": self.drivers.known.T,
            "country": self.drivers.country,
            "cycles": self.cycles,
            "clock": self.clock,
            "effects": self.effects,
        }

    @classmethod
    def from_json(cls, fields: Json, calendar: Calendar) -> Self:
        """Return the history that was saved as these fields."""
        values = np.array(fields["values"], float)
        days = None if fields["days"] is None else np.array(fields["days"])
        known = np.reshape(fields["known"], (-1, len(values))).T
        drivers = Drivers(np.arange(len(values)), days, known, calendar, fields["country"])
        clock = LocalClock(**fields["clock"]) if fields["clock"] else None
        return cls(values, drivers, Cycles(**fields["cycles"]), clock, Effects.from_json(fields["effects"]))

    @cached_property
    def design(self) -> np.ndarray:
        """The value of each of the effects' terms in each row."""
        return self.drivers.design(self.effects.terms)

    @cached_property
    def phases(self) -> np.ndarray:
        """Each row's place in the nested seasons."""
        return Seasons.fit(self.values, self.cycles.longest, self.clock).phases(self.drivers.rows)

    def design_of(self, rows: np.ndarray, times: pd.Index, known: np.ndarray) -> np.ndarray:
        """Return the terms' values in other rows, given their numbers, their times and their known columns."""
        days = day_numbers(times) if isinstance(times, pd.DatetimeIndex) else None
        return replace(self.drivers, rows=rows, days=days, known=known).design(self.effects.terms)

    def effects_until(self, n_rows: int) -> Effects:
        """Return the effects as the first rows alone show them."""
        return self.effects.refit(self.values[:n_rows], self.design[:n_rows], self.phases[:n_rows])

    def unit_effect(self, place: int) -> float:
        """Return the mean change in the target for each unit of a known column."""
        known = self.drivers.known
        column = known[:, place]
        if np.ptp(column) == 0:
            return 0.0
        low = known.copy()
        high = known.copy()
        if len(np.unique(column)) == 2:  # a switch, whose effect is that of turning it on
            low[:, place] = column.min()
            high[:, place] = column.max()
        else:
            high[:, place] += _NUDGE * column.std()
        designs = [replace(self.drivers, known=each).design(self.effects.terms) for each in (low, high)]
        return float(np.nanmean(self._difference(*designs)) / (high[0, place] - low[0, place]))

    def holiday_effect(self) -> float:
        """Return the mean change in the target on a holiday."""
        is_ordinary = [not term.is_special_day for term in self.effects.terms]
        on_holidays = (self.drivers.design([Term("holiday")])[:, 0] > 0) & ~np.isnan(self.values)
        differences = self._difference(self.design * is_ordinary, self.design)[on_holidays]
        return float(differences.mean()) if len(differences) else 0.0

    def _difference(self, design: np.ndarray, other: np.ndarray) -> np.ndarray:
        adjusted = self.effects.remove(self.values, self.design)
        return self.effects.restore(adjusted, other) - self.effects.restore(adjusted, design)
