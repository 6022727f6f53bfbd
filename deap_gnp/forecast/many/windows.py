"""The problem of many series: the cells and horizons that networks may choose from, and the rows that judge them."""

from collections.abc import Hashable

import pandas as pd

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.cells import COLUMNS, cells_of
from deap_gnp.forecast.many.collection import Collection
from deap_gnp.forecast.many.examples import make_examples
from deap_gnp.forecast.many.history import History, find_seasons
from deap_gnp.forecast.many.origins import first_held_out_rows, sample_origins
from deap_gnp.forecast.many.reading import Target, collect
from deap_gnp.forecast.networks.problem import Limits
from deap_gnp.forecast.networks.windows import MAX_HORIZON, MAX_WINDOW, Span, as_range
from deap_gnp.forecast.series.cycles import Season
from deap_gnp.forecast.series.gaps import Absent
from deap_gnp.forecast.series.view import Cell
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import stream

# However many series there are, a generation learns from so many forecasts and is judged on so many.
_MAX_TRAINING_EXAMPLES = 150_000
_MAX_HELD_OUT_EXAMPLES = 80_000
_NEAR_LAGS = 6  # every lag below this may be read. Further ones lie ever further apart...
_LAG_RATIO = 1.45  # ...by this ratio
_USUAL_WINDOW = (12, 4)  # so many rows, or so many cycles if that is more
_USUAL_REACH = 8  # networks learn up to so many steps by default, or two cycles, or one long one
_MAX_TWO_CYCLES = 60
# A first-generation network reads one of these sets of columns. What describes a series lets a network tell kinds of
# series apart, but also learn the luck of each, so some start without it.
_DESCRIPTIONS = {"gain", "length", "unrest", "persistence", "high", "low"}
_FIRST_COLUMNS = (set(COLUMNS), set(COLUMNS), set(COLUMNS) - _DESCRIPTIONS, {"value", "step"})
_LEAST_CELL_SHARE = 0.8  # it gets at least this share of their cells
_NEGLIGIBLE_ERROR = 1e-6  # added to both errors, so that their ratio is 1 where smoothing is perfect


class SharedWindows:
    """Many series prepared for evolution. Networks learn to correct each series' own forecast, any step ahead.

    The last rows of every series are held out, and rank the networks.

    Args:
        data: A long table or a wide one, as for `Forecaster.fit`.
        target: A long table's column of values, by default `y`; or a list of a wide table's columns.
        id: A long table's column of the series' names, by default `unique_id`.
        time: The column of times, by default `ds` or the one that holds dates.
        window: How many rows back the inputs may reach, or an inclusive range to evolve that within.
        horizon: The furthest step that a network learns, or a range. By default it follows from the season.
        season: The rows in a seasonal cycle, or in several; 1 for none.
        absent: What it means that a step has no row, as for `Forecaster`.
        n_jobs: How many threads prepare the examples; by default one for each core.

    Attributes:
        columns: The names of what cells read.
        windows: The range of windows to choose from.
        horizons: The range of horizons to choose from.

    Raises:
        ValueError: If the table is not understood, or none of its series can be forecast.

    Example:
        >>> import numpy as np
        >>> import pandas as pd
        >>> wide = pd.DataFrame({"north": np.arange(60.0), "south": np.arange(60.0) % 7})
        >>> windows = SharedWindows(wide, ["north", "south"], window=(2, 6), horizon=(3, 5))
        >>> windows.horizons
        range(3, 6)
    """

    columns = COLUMNS
    paper = False
    limits = Limits(max_hidden=32, max_inputs=48, log_rate=(-2.4, -1.7), log_decay=(0.5, 1.8))

    def __init__(
        self,
        data: pd.DataFrame | Collection,
        target: Target = None,
        *,
        id: Hashable = None,
        time: Hashable = None,
        window: Span | None = None,
        horizon: Span | None = None,
        season: Season | None = None,
        absent: Absent | None = None,
        n_jobs: int | None = None,
    ) -> None:
        collection = collect(data, target, id, time, absent)
        self.history = History(collection, find_seasons(collection, season))
        self.windows = as_range("window", window or self._usual_windows(), MAX_WINDOW)
        asked = self._usual_horizons() if horizon is None else as_range("horizon", horizon, MAX_HORIZON)
        reach = min(asked[-1], furthest_step(collection))
        self.horizons = range(min(asked[0], reach), reach + 1)
        self.lags = _lags_within(self.windows[-1])

        n_threads = count_jobs(n_jobs)
        cuts = first_held_out_rows(self.history, reach)
        earlier = sample_origins(self.history, 0, cuts, reach, _MAX_TRAINING_EXAMPLES)
        later = sample_origins(self.history, cuts, collection.lengths, reach, _MAX_HELD_OUT_EXAMPLES)
        self.training = make_examples(self.history, earlier, self.lags, n_threads)
        self.held_out = make_examples(self.history, later, self.lags, n_threads)
        self.n_training_rows = int(cuts[~self.history.is_intermittent].sum())
        self.n_rows = len(collection.values)
        self.hints = {horizon: cells_of(lags=[]) for horizon in self.horizons}

    def cells(self, window: int) -> list[Cell]:
        """List the inputs that a network may choose from.

        Args:
            window: How many rows back they may reach.

        Returns:
            Every (column, lag) within the window.
        """
        return cells_of([lag for lag in self.lags if lag < window])

    def draw_cell(self, window: int) -> Cell:
        """Draw an input at random.

        Args:
            window: How many rows back it may reach.

        Returns:
            A column's number and a lag.
        """
        return stream.choice(self.cells(window))

    def draw_cells(self, window: int, horizon: int) -> tuple[Cell, ...]:
        """Draw a first-generation network's inputs. Many series can train many weights, so it gets most of them.

        Args:
            window: How many rows back they may reach.
            horizon: The network's horizon, which makes no difference here.

        Returns:
            Distinct cells.
        """
        columns = stream.choice(_FIRST_COLUMNS)
        cells = [(column, lag) for column, lag in self.cells(window) if COLUMNS[column] in columns]
        n_cells = min(round(len(cells) * stream.uniform(_LEAST_CELL_SHARE, 1)), self.limits.max_inputs)
        return tuple(sorted(stream.sample(cells, n_cells)))

    def learn(self, genes: Genes, epochs: int) -> tuple[float, Genes]:
        """Train a network on the earlier rows, and measure it on the held-out ones, at every step up to the furthest.

        Args:
            genes: The network.
            epochs: How many steps it trains for.

        Returns:
            The error that `Evaluator` describes, and the trained network.
        """
        genes = self.training.trained(genes, epochs)
        error = self.held_out.losses(self.held_out.corrections([genes])).sum() + _NEGLIGIBLE_ERROR
        return float(error / (self.held_out.losses(0.0).sum() + _NEGLIGIBLE_ERROR)), genes

    def _usual_windows(self) -> tuple[int, int]:
        n_rows, n_cycles = _USUAL_WINDOW
        longest = min(max(n_rows, n_cycles * self.history.seasons.short), self.history.collection.usual_length)
        longest = min(longest, MAX_WINDOW)
        return max(1, longest // n_cycles), longest

    def _usual_horizons(self) -> range:
        season = self.history.seasons.short
        reach = max(_USUAL_REACH, season, min(2 * season, _MAX_TWO_CYCLES))
        return up_to(min(reach, MAX_HORIZON, furthest_step(self.history.collection)))


def furthest_step(collection: Collection) -> int:
    """Return how far ahead the series are long enough to show anything."""
    return min(max(1, collection.usual_length // 2), MAX_HORIZON)


def up_to(reach: int) -> range:
    """Return the horizons among which networks evolve that are to forecast so many steps: the last quarter."""
    return range(reach - reach // 4, reach + 1)


def _lags_within(window: int) -> list[int]:
    lags = list(range(min(window, _NEAR_LAGS)))
    while lags[-1] < window - 1:
        lags.append(min(int(lags[-1] * _LAG_RATIO), window - 1))
    return lags
