"""The forecasting problem: the cells and horizons that networks may choose from, and the rows that judge them."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.genome import Cell
from deap_gnp.forecast.networks.screening import screen
from deap_gnp.forecast.series.gaps import Absent, TooFewRows, regularise
from deap_gnp.forecast.series.reading import Data, as_table, find_target
from deap_gnp.forecast.series.view import Scaling, View
from deap_gnp.support import checks, tables

Span = int | tuple[int, int]
MAX_WINDOW = MAX_HORIZON = 1_000
MAX_CELLS = 5_000  # columns x window
_SCREENED_ROWS = 2_000  # the latest examples, among which hints are sought


class Split(NamedTuple):
    """One horizon's examples. Those from `n_training` on have later targets, and are never trained on."""

    origins: np.ndarray
    targets: np.ndarray
    n_training: int
    naive_error: float  # of repeating the last value, on the later examples


class Windows:
    """A table prepared for evolution. Its last quarter ranks the networks; all scaling is fitted on the rows before.

    Args:
        data, target: As for `Forecaster.fit`.
        window, horizon, season, absent, preset: As for `Forecaster`.

    Raises:
        ValueError: As for `Forecaster.fit`.
    """

    def __init__(
        self,
        data: Data,
        target: Hashable = None,
        *,
        window: Span | None = None,
        horizon: Span = 1,
        season: int | None = None,
        absent: Absent | None = None,
        preset: str | None = None,
    ) -> None:
        self.paper = checks.choice("preset", preset, (None, "paper")) == "paper"
        notes: list[str] = []
        table = as_table(data, notes, [target])
        target = find_target(table, target)
        table, self.calendar = regularise(table, target, absent, notes)
        self.columns = table.columns.tolist()
        self.target = self.columns.index(target)
        self.values = table.to_numpy(copy=True)
        if n_gaps := np.isnan(self.values).sum():
            notes.append(f"gaps ({n_gaps:,}) are filled with the value before, and never used as a target")
        tables.report(target, notes)

        n_rows = len(self.values)
        self.season = self.calendar.season(n_rows) if season is None else checks.whole("season", season, 1)
        self.horizons = as_range("horizon", horizon, MAX_HORIZON)
        self.windows = as_range("window", window or (1, _usual_window(n_rows, self.season)), MAX_WINDOW)
        if len(self.columns) * self.windows[-1] > MAX_CELLS:
            raise ValueError(f"columns x window may be at most {MAX_CELLS:,}: give fewer columns or a shorter window")
        known = np.flatnonzero(~np.isnan(self.values[:, self.target]))
        usable = known[known >= self.windows[-1] + self.horizons[-1] - 1]
        if len(usable) < 4:
            raise TooFewRows(
                f"too few rows: a window of {self.windows[-1]} and a horizon of {self.horizons[-1]} need "
                f"{n_rows + 4 - len(usable) if len(usable) else self.windows[-1] + self.horizons[-1] + 3}, not {n_rows}"
            )
        self.n_training_rows = int(usable[-max(2, len(usable) // 4)])
        self.view = View(self.fit_scaling(self.n_training_rows), self.values)
        self.splits = {horizon: self._split(horizon) for horizon in self.horizons}

    def fit_scaling(self, n_rows: int) -> Scaling:
        """Return the season, trend and scale of the first rows."""
        return Scaling.fit(self.values[:n_rows], self.target, self.season, raw=self.paper)

    def cells(self, window: int) -> list[Cell]:
        """Return every (column, lag) within a window."""
        return [(column, lag) for column in range(len(self.columns)) for lag in range(window)]

    @cached_property
    def hints(self) -> dict[int, list[Cell]]:
        """For each horizon, the cells that look most telling on the training rows, best first."""
        cells = self.cells(self.windows[-1])
        hints = {}
        for horizon, (origins, targets, n_training, _) in self.splits.items():
            recent = slice(max(0, n_training - _SCREENED_ROWS), n_training)
            hints[horizon] = [cells[i] for i in screen(self.view.inputs(cells, origins[recent])[1:], targets[recent])]
        return hints

    def _split(self, horizon: int) -> Split:
        origins, targets = self.view.examples(self.windows[-1], horizon)
        n_training = int(np.searchsorted(origins + horizon, self.n_training_rows))
        later = origins[n_training:]
        series = self.view.series
        naive_errors = (series[later + horizon] - series[later]) / (self.view.scaling.unit or np.inf)
        return Split(origins, targets, n_training, float(np.mean(naive_errors**2)))


def as_range(name: str, span: Span, limit: int) -> range:
    """Return a number, or an inclusive pair, as a range. The `ValueError` for one beyond `limit` gives `name`."""
    ends = span if isinstance(span, Sequence) and not isinstance(span, str) and len(span) == 2 else (span, span)
    low = checks.whole(name, ends[0], 1, limit)
    return range(low, checks.whole(f"the upper end of {name}", ends[1], low, limit) + 1)


def _usual_window(n_rows: int, season: int | None) -> int:
    """Enough for a season, and more for a longer series, but never more than a fifth of the rows."""
    return max(1, min(n_rows // 5, max(round(6 * np.log10(n_rows)), min((season or 0) + 1, 60))))
