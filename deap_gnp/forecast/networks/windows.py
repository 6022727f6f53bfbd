"""The forecasting problem: the cells and horizons that networks may choose from, and the rows that judge them."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.networks.problem import Limits
from deap_gnp.forecast.networks.screening import screen
from deap_gnp.forecast.series.gaps import Absent, RegularTable, TooFewRows, regularise
from deap_gnp.forecast.series.reading import Data, as_table, find_target
from deap_gnp.forecast.series.view import Cell, Scaling, View
from deap_gnp.support import checks, tables
from deap_gnp.support.seeds import stream

Span = int | tuple[int, int]
MAX_WINDOW = 1_000
MAX_HORIZON = 1_000
MAX_CELLS = 5_000  # columns x window
_SCREENED_ROWS = 2_000  # the latest examples, among which hints are sought
_MIN_EXAMPLES = 4
_RANKING_PARTS = 4  # the last quarter of the examples ranks the networks
_MIN_RANKING_EXAMPLES = 2
# The longest window that is tried by default.
_LAGS_PER_TENFOLD = 6  # it grows by so many lags with each tenfold of the rows
_MAX_SEASONAL_WINDOW = 60  # it covers a season, up to this
_MIN_ROWS_PER_LAG = 5
# A first-generation network draws a number from 0 to 1. Below the first limit it reads the hints, below the second the
# target's latest values, and otherwise random cells.
_HINTED_LIMIT = 0.5
_OWN_LAGS_LIMIT = 0.8
_MAX_RANDOM_CELLS = 6
# An input and a hidden node raise the error by so many examples' worth, as parameters do in AIC.
_INPUT_COST = 2
_HIDDEN_NODE_COST = 0.5
_NEGLIGIBLE_ERROR = 1e-6  # added to both errors, so that their ratio is 1 where the naive forecast is perfect


class Split(NamedTuple):
    """One horizon's examples. Those from `n_training` on have later targets, and are never trained on."""

    origins: np.ndarray
    targets: np.ndarray
    n_training: int
    naive_error: float  # of repeating the last value, on the later examples


class Windows:
    """A table prepared for evolution. Its last quarter ranks the networks; all scaling is fitted on the rows before.

    Args:
        data: One series or several columns. Its times may be its index or among its columns.
        target: The column to forecast, if there are several.
        window: How many rows back the inputs may reach, or an inclusive range to evolve that within.
        horizon: How many rows ahead networks forecast, or a range.
        season: The rows in a seasonal cycle; 1 for none. By default it follows from the dates, or a clear pattern.
        absent: What it means that a step has no row: "zero", "unknown" or "skip", as for `Forecaster`.
        preset: "paper" for the article's method, which leaves season and trend to the networks.

    Attributes:
        columns: The names of the columns of numbers.
        target: The target's place among them.
        windows: The range of windows to choose from.
        horizons: The range of horizons to choose from.
        n_training_rows: The rows from this one on rank the networks, and are never trained on.

    Raises:
        ValueError: If the data are not understood, are too short, or lack many rows and `absent` is not given.

    Example:
        >>> windows = Windows(np.sin(np.arange(100)), window=(1, 4), horizon=2)
        >>> windows.cells(2)
        [(0, 0), (0, 1)]
        >>> windows.n_training_rows
        77
    """

    limits = Limits()

    def __init__(
        self,
        data: Data | RegularTable,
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
        if not isinstance(data, RegularTable):
            table = as_table(data, notes, [target])
            target = find_target(table, target)
            data = regularise(table, target, absent, notes)
        table, self.calendar = data
        self.columns = table.columns.tolist()
        self.target = self.columns.index(target)
        self.values = table.to_numpy(copy=True)
        if n_gaps := np.isnan(self.values).sum():
            notes.append(f"gaps ({n_gaps:,}) are filled with the value before, and never used as a target")
        tables.report(target, notes)

        n_rows = len(self.values)
        self.season = self.calendar.season(n_rows) if season is None else checks.whole("season", season, 1)
        self.clock = None if absent == "skip" else self.calendar.local_clock(n_rows, self.season)
        self.horizons = as_range("horizon", horizon, MAX_HORIZON)
        self.windows = as_range("window", window or (1, usual_window(n_rows, self.season)), MAX_WINDOW)
        if len(self.columns) * self.windows[-1] > MAX_CELLS:
            raise ValueError(f"columns x window may be at most {MAX_CELLS:,}: give fewer columns or a shorter window")
        self.n_training_rows = self._count_training_rows()
        self.view = View(self.fit_scaling(self.n_training_rows), self.values)
        self.splits = {horizon: self._split(horizon) for horizon in self.horizons}

    def fit_scaling(self, n_rows: int) -> Scaling:
        """Fit the season, trend and scale.

        Args:
            n_rows: How many of the first rows to fit them on.

        Returns:
            All that is fitted before any network.
        """
        return Scaling.fit(self.values[:n_rows], self.target, self.season, self.clock, raw=self.paper)

    def cells(self, window: int) -> list[Cell]:
        """List the inputs that a network may choose from.

        Args:
            window: How many rows back they may reach.

        Returns:
            Every (column, lag) within the window.
        """
        return [(column, lag) for column in range(len(self.columns)) for lag in range(window)]

    @cached_property
    def hints(self) -> dict[int, list[Cell]]:
        """For each horizon, the cells that look most telling on the training rows, best first."""
        cells = self.cells(self.windows[-1])
        hints = {}
        for horizon, (origins, targets, n_training, _) in self.splits.items():
            recent = slice(max(0, n_training - _SCREENED_ROWS), n_training)
            cell_values = self.view.inputs(cells, origins[recent])[1:]  # without the bias
            hints[horizon] = [cells[i] for i in screen(cell_values, targets[recent])]
        return hints

    @property
    def n_rows(self) -> int:
        """How many rows the table has."""
        return len(self.values)

    def draw_cell(self, window: int) -> Cell:
        """Draw an input at random.

        Args:
            window: How many rows back it may reach.

        Returns:
            A column's number and a lag.
        """
        return stream.randrange(len(self.columns)), stream.randrange(window)

    def draw_cells(self, window: int, horizon: int) -> tuple[Cell, ...]:
        """Draw a first-generation network's inputs.

        The article draws at random. By default, most networks begin with the hints or the target's latest values.

        Args:
            window: How many rows back random ones may reach.
            horizon: The network's horizon.

        Returns:
            Distinct cells.
        """
        if not self.paper:
            draw = stream.random()
            hints = self.hints[horizon]
            if draw < _HINTED_LIMIT and hints:
                return tuple(hints[: stream.randint(1, len(hints))])
            if draw < _OWN_LAGS_LIMIT:
                return tuple((self.target, lag) for lag in range(min(window, self.limits.max_inputs)))
        cells = [self.draw_cell(window) for _ in range(stream.randint(1, _MAX_RANDOM_CELLS))]
        return tuple(dict.fromkeys(cells))

    def learn(self, genes: Genes, epochs: int) -> tuple[float, Genes]:
        """Train a network on the earlier rows, and measure it on the later ones.

        Args:
            genes: The network.
            epochs: How many steps it trains for.

        Returns:
            The error that `Evaluator` describes, and the trained network.
        """
        origins, targets, n_training, naive_error = self.splits[genes.horizon]
        genes = genes.trained(self.view.inputs(genes.cells, origins[:n_training]), targets[:n_training], epochs)
        outputs = genes.output(self.view.inputs(genes.cells, origins[n_training:]))
        residuals = (outputs - targets[n_training:]).astype(float)
        error = residuals @ residuals / len(residuals)
        if not self.paper:
            size = _INPUT_COST * len(genes.cells) + _HIDDEN_NODE_COST * genes.n_hidden
            error = (error + _NEGLIGIBLE_ERROR) / (naive_error + _NEGLIGIBLE_ERROR) * (1 + size / len(residuals))
        return error, genes

    def _count_training_rows(self) -> int:
        n_rows = len(self.values)
        window = self.windows[-1]
        horizon = self.horizons[-1]
        first_target = window + horizon - 1  # the first row that every network can forecast
        known = np.flatnonzero(~np.isnan(self.values[:, self.target]))
        targets = known[known >= first_target]
        if len(targets) < _MIN_EXAMPLES:
            n_needed = max(n_rows, first_target) + _MIN_EXAMPLES - len(targets)
            raise TooFewRows(
                f"too few rows: a window of {window} and a horizon of {horizon} need {n_needed}, not {n_rows}"
            )
        n_ranking = max(_MIN_RANKING_EXAMPLES, len(targets) // _RANKING_PARTS)
        return int(targets[-n_ranking])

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
    high = checks.whole(f"the upper end of {name}", ends[1], low, limit)
    return range(low, high + 1)


def usual_window(n_rows: int, season: int | None) -> int:
    """Enough for a season, and more for a longer series, but never more than a fifth of the rows."""
    for_length = round(_LAGS_PER_TENFOLD * np.log10(n_rows))
    for_season = min((season or 0) + 1, _MAX_SEASONAL_WINDOW)
    affordable = max(1, n_rows // _MIN_ROWS_PER_LAG)
    return min(max(for_length, for_season), affordable)
