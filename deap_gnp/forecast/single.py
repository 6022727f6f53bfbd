"""One fitted series: its model, and the way from users' tables to it and back."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.blend import Blend
from deap_gnp.forecast.ensemble.intervals import Level, interval_columns
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.ensemble.rolling import keep_sign
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent, fill, without_blank_end
from deap_gnp.forecast.series.history import History
from deap_gnp.forecast.series.known import known_ahead, known_values
from deap_gnp.forecast.series.linear import autoregression
from deap_gnp.forecast.series.reading import MIN_ROWS, Data, as_table, period_frequency
from deap_gnp.forecast.series.view import View
from deap_gnp.support import checks, tables
from deap_gnp.support.storage import Json


@dataclass(frozen=True)
class Single:
    """What `Forecaster` keeps of one series.

    Attributes:
        model: The networks, season and trend, fitted to the rows without their effects.
        columns: The names of the model's columns.
        calendar: When the rows fall.
        labelled: Whether forecasts are Series, and not arrays.
        absent: What a step without a row means.
        min_window: The fewest rows that the user allowed a forecast to read.
        history: The target as it was given, with its effects. Without one, the model forecasts alone.
        known: The names of the columns whose future is known.
        planned: Their values in the rows that followed the target's last value.
        periods: The frequency of the periods that the times were given as, if they were.
    """

    model: Model
    columns: list[Hashable]
    calendar: Calendar
    labelled: bool
    absent: Absent | None
    min_window: int
    history: History | None = None
    known: list[Hashable] = field(default_factory=list)
    planned: pd.DataFrame = field(default_factory=pd.DataFrame)
    periods: str | None = None

    def to_json(self) -> Json:
        """Return the fields to save."""
        return {
            "model": self.model.to_json(),
            "history": self.history.to_json() if self.history else None,
            "planned": self.planned.to_numpy(object, na_value=None),
            **{name: getattr(self, name) for name in ("columns", "calendar", "labelled", "known", "periods")},
        }

    @classmethod
    def from_json(cls, fields: Json, absent: Absent | None, min_window: int) -> Self:
        """Return the series that was saved as these fields, with these settings."""
        calendar = Calendar(**fields["calendar"])
        return cls(
            Model.from_json(fields["model"]),
            fields["columns"],
            calendar,
            fields["labelled"],
            absent,
            min_window,
            history=History.from_json(fields["history"], calendar) if fields["history"] else None,
            known=fields["known"],
            planned=pd.DataFrame(fields["planned"], columns=fields["known"], dtype=float),
            periods=fields["periods"],
        )

    @property
    def target(self) -> Hashable:
        """The name of the column that is forecast."""
        return self.columns[self.model.scaling.target]

    @cached_property
    def inputs(self) -> list[tuple[Hashable, int]]:
        """The (column, lag) cells that the networks and the autoregression read."""
        cells = sorted(self.model.committee.cells(self.model.scaling.target))
        return [(self.columns[column], lag) for column, lag in cells]

    @property
    def window(self) -> int:
        """How many rows they read."""
        return max(self.min_window, *(lag + 1 for _, lag in self.inputs))

    @cached_property
    def blend(self) -> Blend | None:
        """What weighs the model against simpler forecasts."""
        return Blend(self.history, self.model) if self.history else None

    def seasons(self) -> list[float]:
        """Return the rows in each season that was found, shortest first."""
        pattern = self.model.scaling.seasons.effects
        if self.history is None:
            return [len(pattern)] if pattern.any() else []
        nested = self.history.cycles.nested if pattern.any() else []
        waves = self.history.cycles.waves if self.history.effects.has_waves else []
        return sorted([*nested, *waves])

    def effects(self) -> dict[Hashable, float]:
        """Return the mean change in the target for each unit of each known column, and on a holiday."""
        if self.history is None:
            return {}
        effects = {name: self.history.unit_effect(place) for place, name in enumerate(self.known)}
        if self.history.drivers.country:
            effects.setdefault("holidays", self.history.holiday_effect())
        return effects

    def forecast(self, steps: int, level: Level | None, future: Data | None) -> pd.DataFrame:
        """Return the forecast, and the columns of any intervals, indexed by the future times."""
        times = self.calendar.after(steps)
        known = self._known_ahead(future, self.planned, self.calendar, steps)
        if self.history is None or self.blend is None:
            values = self.model.forecast(steps)
        else:
            rows = len(self.history.values) + np.arange(steps)
            values = self.blend.forecast(self.history.design_of(rows, times, known))
        columns = {"forecast": values}
        if level is not None:
            columns |= interval_columns(level, self.blend.bounds(values) if self.blend else self.model.bounds(steps))
        return pd.DataFrame(columns, _as_periods(times, self.periods))

    def predict(self, data: Data, future: Data | None) -> float:
        """Return the model's forecast, one horizon after the target's last value in other rows."""
        table, later = self._read(data)
        view, _ = self._view_of(table)
        origin = len(table) - 1
        horizon = self.model.genes.horizon
        adjusted = self.model.predict(view, np.array([origin]))
        if self.history is None:
            return float(adjusted[0])
        calendar = self._calendar_from(table.index)
        known = self._known_ahead(future, later, calendar, horizon)
        rows = view.first_row + origin + np.arange(1, horizon + 1)
        return float(self._restore(adjusted, self.history.design_of(rows, calendar.after(horizon), known)[-1:])[0])

    def backtest(self, data: Data, n_rows: int) -> pd.DataFrame:
        """Return the last rows' values, beside the model's, naive and linear forecasts from one horizon before."""
        table, _ = self._read(data)
        view, design = self._view_of(table)
        target = table[self.target]
        horizon = self.model.genes.horizon
        checks.whole("n_rows", n_rows, 1, len(table) - horizon - self.window + 1)
        origins = np.arange(len(table) - n_rows, len(table)) - horizon
        filled = target.ffill().bfill().to_numpy()
        columns = {
            "actual": target.iloc[-n_rows:],
            "forecast": self._restore(self.model.predict(view, origins), design[-n_rows:]),
            "naive": filled[origins],
            "linear": autoregression(filled, len(table) - n_rows, horizon),
        }
        test = pd.DataFrame(columns).dropna()
        return test.set_axis(_as_periods(test.index, period_frequency(data)))

    def _known_ahead(self, future: Data | None, planned: pd.DataFrame, calendar: Calendar, steps: int) -> np.ndarray:
        fitted = self.history.drivers.known if self.history else np.zeros((0, 0))
        return known_ahead(future, planned, fitted, calendar, steps, self.absent)

    def _restore(self, adjusted: np.ndarray, design: np.ndarray) -> np.ndarray:
        if self.history is None:
            return adjusted
        return keep_sign(self.history.effects.restore(adjusted, design), self.history.values)

    def _read(self, data: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return other rows with the fitted columns, up to the target's last value; and the known columns after it."""
        notes: list[str] = []
        names = [*self.columns, *self.known]
        table = as_table(data, notes, names)
        labelled = isinstance(data, pd.Series | pd.DataFrame)
        if table.shape[1] == len(self.columns) and (not labelled or table.shape[1] == 1):
            table = table.set_axis(self.columns, axis=1)
        needed = [self.target, *(column for column, _ in self.inputs), *self.known]
        missing = [name for name in needed if name not in table]
        if missing:
            raise ValueError(f"the history has no values of {missing[0]!r}, which the forecast needs")
        past = without_blank_end(table, self.target, [] if self.known else notes)
        if len(past) < self.window:
            raise ValueError(f"too few rows: the history has {len(past)}, and the window is {self.window}")
        later = table[self.known].iloc[len(past) :]
        dated = self._is_on_calendar(past.index)
        numbered = labelled and not self.calendar.dated and not isinstance(past.index, pd.DatetimeIndex)
        if dated and (clock := self.model.scaling.seasons.clock):
            past = past.set_axis(clock.localise(past.index))
        if dated or (numbered and self.absent in ("zero", "unknown")):
            past = fill(past, self.target, self.calendar, self.absent, notes)
        tables.report(self.target, notes)
        return past.reindex(columns=names), later

    def _view_of(self, table: pd.DataFrame) -> tuple[View, np.ndarray]:
        """Return other rows as the networks see them, and the value of the effects' terms in each."""
        first_row = self._first_row(table)
        values = table[self.columns].to_numpy(copy=True)
        design = np.zeros((len(table), 0))
        if self.history:
            rows = first_row + np.arange(len(table))
            design = self.history.design_of(rows, table.index, known_values(table, self.known))
            target = self.model.scaling.target
            values[:, target] = self.history.effects.remove(values[:, target], design)
        return View(self.model.scaling, values, first_row), design

    def _first_row(self, table: pd.DataFrame) -> int:
        """Place rows among the fitted ones: by their dates, where they repeat those, or where the season fits best."""
        scaling = self.model.scaling
        if self._is_on_calendar(table.index):
            return len(self.model.values) - 1 + int(self.calendar.grid.rows(table.index[:1])[0])
        fitted = self.history.values if self.history else self.model.values[:, scaling.target]
        series = table[self.target].to_numpy()
        start = series[:MIN_ROWS]
        matches = (np.lib.stride_tricks.sliding_window_view(fitted, len(start)) == start).all(axis=1)
        if matches.any():
            return int(matches.argmax())
        if self.history and self.history.effects.has_waves:
            raise ValueError("to be placed in its long season, the history needs dates, or to start among fitted rows")
        return scaling.seasons.find_phase(series)

    def _is_on_calendar(self, times: pd.Index) -> bool:
        return isinstance(times, pd.DatetimeIndex) and self.calendar.dated and self.absent != "skip"

    def _calendar_from(self, times: pd.Index) -> Calendar:
        """Return the calendar that goes on from the last of these times."""
        if isinstance(times, pd.DatetimeIndex) and self.calendar.dated:
            return replace(self.calendar, last=times[-1].isoformat(), zone=self.calendar.zone if times.tz else None)
        if isinstance(times, pd.DatetimeIndex) or self.calendar.dated:
            return Calendar(len(times) - 1, 1)
        return replace(self.calendar, last=int(times[-1]))


def _as_periods(times: pd.Index, frequency: str | None) -> pd.Index:
    return times.to_period(frequency) if frequency and isinstance(times, pd.DatetimeIndex) else times
