"""The forecaster's interface: fit, then forecast."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from deap import base, tools
from scipy.special import stdtrit

from deap_gnp.forecast.ensemble.committee import Committee, furthest_ahead, shortlist
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.genome import Cell, Genes, Predictor
from deap_gnp.forecast.networks.evolution import eaCycle, register
from deap_gnp.forecast.networks.operators import mutGrow
from deap_gnp.forecast.networks.windows import MAX_HORIZON, MAX_WINDOW, Span, Windows, as_range
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent, check_absent, fill, without_blank_end
from deap_gnp.forecast.series.linear import autoregression
from deap_gnp.forecast.series.reading import MIN_ROWS, Data, as_table
from deap_gnp.forecast.series.view import View
from deap_gnp.learning import Minimise
from deap_gnp.support import checks, storage, tables
from deap_gnp.support.checkpoint import Checkpoint, open_checkpoint
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import seeded, stream

MAX_STEPS = 2_000
SEARCH_VERSION = 2  # raise it with any change to the evolution, whose old checkpoints cannot then be replayed
_FINALISTS = 4  # networks that are cross-validated after evolution
_EVOLUTION_SHARE = 0.8  # of the time that `fit` takes, for reporting progress
_PAPER_POPULATION = 30
_PAPER_GENERATIONS = 30
_PAPER_SHARES = {"cxpb": 0.1, "mutpb": 0.2, "clonepb": 0.0}
_SHARES = {"cxpb": 0.1, "mutpb": 0.1, "clonepb": 0.4}
# Few rows can tell few networks apart, and a longer search would only fit their noise.
_ROWS_PER_NETWORK = 6
_POPULATION_RANGE = (8, 40)
_NETWORKS_PER_HORIZON = 8  # added for each further horizon to choose from, up to ten in all


class Interval(NamedTuple):
    """The bounds of each forecast value, labelled as the forecast is."""

    lower: pd.Series | np.ndarray
    upper: pd.Series | np.ndarray


class _Individual(Predictor):
    def __init__(self, genes: Genes) -> None:
        self.fitness = Minimise()
        super().__init__(genes)


class Forecaster:
    """Evolves a neural network, with its inputs, window and horizon, for one series or a table of several.

    Args:
        window: How many rows back the inputs may reach, or an inclusive range to evolve that within.
        horizon: How many rows ahead the network forecasts, or a range.
        season: The rows in a seasonal cycle; 1 for none. By default it follows from the dates, or a clear pattern.
        absent: What it means that a step has no row: "zero" if nothing happened, "unknown" if nothing was recorded,
            or "skip" to take the rows as consecutive. By default a few are unknown, and many are an error.
        preset: "paper" for the article's method alone: raw values, raw error, and the single fittest network.
        seed: Fixes the result. By default it is drawn from `random`.
        n_jobs: How many threads train networks; by default one for each core.
        checkpoint: A folder in which `fit` keeps the evolution's progress, and from which it resumes.

    Attributes:
        window_, horizon_: What evolved.
        inputs_: The (column, lag) cells that are read; lag 0 is the latest row.
        trust_: The network's weight in the forecast. It is 0 where it showed no skill beyond trend and autoregression.
    """

    def __init__(
        self,
        *,
        window: Span | None = None,
        horizon: Span = 1,
        season: int | None = None,
        absent: Absent | None = None,
        preset: str | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        checkpoint: storage.File | None = None,
    ) -> None:
        self.window = window
        self.horizon = horizon
        self.season = season
        self.preset = preset
        self.seed = seed
        self.n_jobs = n_jobs
        self.checkpoint = checkpoint
        self.absent = absent
        check_absent(absent)
        as_range("window", 1 if window is None else window, MAX_WINDOW)
        as_range("horizon", horizon, MAX_HORIZON)
        self._model: Model | None = None

    def fit(self, data: Data, target: Hashable = None, *, progress: Callable[[float], object] | None = None) -> Self:
        """Fit an array, a Series, or a DataFrame's `target` column.

        Args:
            data: One series or several columns. Its times may be its index or among its columns.
            target: The column to forecast, if there are several.
            progress: Is called with the share of the work that is done.

        Returns:
            This forecaster.

        Raises:
            ValueError: If the data are not understood, are too short, or lack many rows and `absent` is not given.
        """
        windows = Windows(
            data,
            target,
            window=self.window,
            horizon=self.horizon,
            season=self.season,
            absent=self.absent,
            preset=self.preset,
        )
        max_lags = windows.windows[-1]
        n_threads = count_jobs(self.n_jobs)
        settings = self._settings() | {"target": windows.target}
        search = [SEARCH_VERSION, windows.season]
        with open_checkpoint(self.checkpoint, settings, [windows.values], search) as checkpoint, seeded(self.seed):
            finalists = self._evolve(windows, checkpoint, progress or (lambda _: None))
            if windows.paper:
                view = windows.view
                committee = Committee.alone(finalists[0], view, windows.n_training_rows)
            else:
                view = View(windows.fit_scaling(len(windows.values)), windows.values)
                members = shortlist(finalists, view, max_lags, n_threads)
                if not view.scaling.trend.wanders:
                    members = furthest_ahead(members, windows.horizons[-1])
                committee = Committee.fit(members, view, max_lags, n_threads)
            model = Model(windows.values, view.scaling, committee, max_lags, stream.getrandbits(32))
        return self._adopt(model, windows.columns, windows.calendar, isinstance(data, pd.Series | pd.DataFrame))

    def predict(self, history: Data) -> float:
        """Return the value `horizon_` steps after the target's last value.

        Args:
            history: Rows with the fitted data's columns, at least `window_` of them.

        Raises:
            ValueError: If the history is too short, or lacks a column that the forecast reads.
        """
        view, _ = self._view_of(history)
        return float(self.model.predict(view, np.array([len(view.series) - 1]))[0])

    def forecast(self, steps: int) -> pd.Series | np.ndarray:
        """Return the values after the fitted data: an array if that was one, and otherwise a Series.

        Args:
            steps: How many values, at most `MAX_STEPS`.

        Raises:
            ValueError: If `steps` is out of range, or the forecaster is not fitted.
        """
        return self._label(self.model.forecast(checks.whole("steps", steps, 1, MAX_STEPS)))

    def interval(self, steps: int, level: float = 0.9) -> Interval:
        """Return bounds, like `forecast`'s values, that should hold each value with this probability.

        Args:
            steps: How many values, at most `MAX_STEPS`.
            level: The probability.

        Raises:
            ValueError: If an argument is out of range, or the forecaster is not fitted.
        """
        checks.whole("steps", steps, 1, MAX_STEPS)
        n_errors = len(self.model.values) - self.model.max_lags
        spreads = stdtrit(max(2, n_errors // 2), (1 + checks.number("level", level, 0.001, 0.9999)) / 2)
        return Interval(*(self._label(self.model.forecast(steps, side * spreads)) for side in (-1, 1)))

    def backtest(self, data: Data, n_rows: int) -> pd.DataFrame:
        """Forecast each of the last `n_rows` of `data` from the rows `horizon_` and more before it.

        Args:
            data: As for `fit`. For a fair test, its last rows were not fitted.
            n_rows: How many rows to forecast.

        Returns:
            The columns actual, forecast, naive (the last value) and linear (least squares on the target's own lags).

        Raises:
            ValueError: If the data lack a column that the forecast reads, or have too few rows.
        """
        view, table = self._view_of(data)
        target = table[self.target_]
        horizon = self.horizon_
        checks.whole("n_rows", n_rows, 1, len(table) - horizon - self.window_ + 1)
        origins = np.arange(len(table) - n_rows, len(table)) - horizon
        filled = target.ffill().bfill().to_numpy()
        columns = {
            "actual": target.iloc[-n_rows:],
            "forecast": self.model.predict(view, origins),
            "naive": filled[origins],
            "linear": autoregression(filled, len(table) - n_rows, horizon),
        }
        return pd.DataFrame(columns).dropna()

    def to_text(self) -> str:
        """Return the evolved network's equations."""
        return self.model.genes.to_text(self.columns_)

    def to_dot(self) -> str:
        """Return the evolved network as a Graphviz graph."""
        return self.model.genes.to_dot(self.columns_)

    def save(self, path: storage.File) -> None:
        """Write the model as JSON, with the fitted rows that `forecast` goes on from.

        Args:
            path: The file, in a folder that exists.

        Raises:
            ValueError: If there is no such folder, or the forecaster is not fitted.
        """
        data = {"columns": self.columns_, "calendar": self._calendar, "labelled": self._labelled}
        settings = self._settings() | {"absent": self.absent}
        storage.save("forecaster", path, {"settings": settings, "model": self.model.to_json(), **data})

    @classmethod
    def load(cls, path: storage.File) -> Self:
        """Return the forecaster that `save` wrote.

        Args:
            path: The file.

        Raises:
            ValueError: If the file is damaged, or is not a saved forecaster.
        """
        return storage.load("forecaster", path, cls._from_json)

    @classmethod
    def _from_json(cls, saved: dict[str, Any]) -> Self:
        model = Model.from_json(saved["model"])
        calendar = Calendar(**saved["calendar"])
        return cls(**saved["settings"])._adopt(model, saved["columns"], calendar, saved["labelled"])

    @property
    def model(self) -> Model:
        """The fitted model. Before `fit`, asking for it is a `ValueError`."""
        if self._model is None:
            raise ValueError("the forecaster is not fitted yet: call fit first")
        return self._model

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("window", "horizon", "season", "preset", "seed")}

    def _evolve(self, windows: Windows, checkpoint: Checkpoint, progress: Callable[[float], object]) -> list[Genes]:
        """Return the fittest network's image, and then the best others of its horizon with different inputs."""
        toolbox = base.Toolbox()
        image = tools.HallOfFame(1)
        register(toolbox, _Individual, windows, n_jobs=self.n_jobs)
        toolbox.register("select", tools.selBest)
        toolbox.evaluate.func.checkpoint = checkpoint
        if windows.paper:
            population = toolbox.population(_PAPER_POPULATION)
            ngen = _PAPER_GENERATIONS
            shares = _PAPER_SHARES
        else:
            size = int(np.clip(len(windows.values) // _ROWS_PER_NETWORK, *_POPULATION_RANGE))
            population = toolbox.population(size + _NETWORKS_PER_HORIZON * (len(windows.horizons[:10]) - 1))
            ngen = size * 2 // 3
            shares = _SHARES
            for individual in population[::2]:
                mutGrow(*mutGrow(individual))

        def report(_: object, logbook: tools.Logbook) -> None:
            progress(_EVOLUTION_SHARE * len(logbook) / (ngen + 1))

        eaCycle(population, toolbox, ngen=ngen, stats=None, halloffame=image, verbose=False, callback=report, **shares)
        finalists: dict[frozenset[Cell], Genes] = {}
        for individual in [image[0], *tools.selBest(population, len(population))]:
            if individual.genes.horizon == image[0].genes.horizon:
                finalists.setdefault(frozenset(individual.genes.cells), individual.genes)
        return list(finalists.values())[:_FINALISTS]

    def _adopt(self, model: Model, columns: list[Hashable], calendar: Calendar, labelled: bool) -> Self:
        self._model = model
        self._calendar = calendar
        self._labelled = labelled
        self.columns_ = columns
        cells = sorted(set(model.committee.cells(model.scaling.target)))
        self.target_ = columns[model.scaling.target]
        self.inputs_ = [(columns[column], lag) for column, lag in cells]
        shortest = as_range("window", self.window or 1, MAX_WINDOW)[0]
        self.window_ = max(shortest, *(lag + 1 for _, lag in cells))
        self.horizon_ = model.genes.horizon
        self.trust_ = model.committee.trust
        return self

    def _view_of(self, history: Data) -> tuple[View, pd.DataFrame]:
        model = self.model
        notes: list[str] = []
        table = as_table(history, notes, self.columns_)
        labelled = isinstance(history, pd.Series | pd.DataFrame)
        if table.shape[1] == len(self.columns_) and (not labelled or table.shape[1] == 1):
            table = table.set_axis(self.columns_, axis=1)
        needed = [self.target_, *(column for column, _ in self.inputs_)]
        missing = [name for name in needed if name not in table]
        if missing:
            raise ValueError(f"the history has no values of {missing[0]!r}, which the forecast needs")
        table = without_blank_end(table, self.target_, notes)
        if len(table) < self.window_:
            raise ValueError(f"too few rows: the history has {len(table)}, and the window is {self.window_}")
        dated = isinstance(table.index, pd.DatetimeIndex) and self._calendar.dated and self.absent != "skip"
        numbered = labelled and not self._calendar.dated and not isinstance(table.index, pd.DatetimeIndex)
        if dated or (numbered and self.absent in ("zero", "unknown")):
            table = fill(table, self.target_, self._calendar, self.absent, notes)
        table = table.reindex(columns=self.columns_)
        tables.report(self.target_, notes)
        if dated:
            first_row = len(model.values) - 1 + int(self._calendar.grid.rows(table.index[:1])[0])
        else:
            first_row = _find_first_row(table[self.target_].to_numpy(), model)
        return View(model.scaling, table.to_numpy(copy=True), first_row), table

    def _label(self, values: np.ndarray) -> pd.Series | np.ndarray:
        return pd.Series(values, self._calendar.after(len(values)), name=self.target_) if self._labelled else values


def _find_first_row(series: np.ndarray, model: Model) -> int:
    """Place undated values in the seasonal cycle: where they repeat the fitted rows, or else where they fit best."""
    if len(model.scaling.seasons.effects) == 1:
        return 0
    fitted = model.values[:, model.scaling.target]
    start = series[:MIN_ROWS]
    matches = (np.lib.stride_tricks.sliding_window_view(fitted, len(start)) == start).all(axis=1)
    return int(matches.argmax()) if matches.any() else model.scaling.seasons.find_phase(series)
