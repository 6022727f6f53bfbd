"""The forecaster's interface: fit, then forecast."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from deap import base, tools
from scipy.special import stdtrit

from deap_gnp.forecast.ensemble.committee import Committee, furthest_ahead, shortlist
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.genome import Genes, Predictor
from deap_gnp.forecast.networks.evolution import eaCycle, register
from deap_gnp.forecast.networks.operators import mutGrow
from deap_gnp.forecast.networks.windows import MAX_HORIZON, MAX_WINDOW, Span, Windows, as_range
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent, check_absent, fill, without_blank_end
from deap_gnp.forecast.series.linear import autoregression
from deap_gnp.forecast.series.reading import as_table
from deap_gnp.forecast.series.view import View
from deap_gnp.learning import Minimise
from deap_gnp.support import checks, storage, tables
from deap_gnp.support.checkpoint import Checkpoint, open_checkpoint
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import seeded, stream

MAX_STEPS = 2_000
SEARCH_VERSION = 2  # raise it with any change to the evolution, whose old checkpoints cannot then be replayed
_FINALISTS = 4


class Interval(NamedTuple):
    lower: Any
    upper: Any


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
        self.window, self.horizon, self.season, self.preset = window, horizon, season, preset
        self.seed, self.n_jobs, self.checkpoint = seed, n_jobs, checkpoint
        self.absent = absent
        check_absent(absent)
        as_range("window", 1 if window is None else window, MAX_WINDOW)
        as_range("horizon", horizon, MAX_HORIZON)
        self._model: Model | None = None

    def fit(self, data: Any, target: Any = None, *, progress: Callable[[float], object] | None = None) -> Self:
        """Fit an array, a Series, or a DataFrame's `target` column. `progress` is called with the share done."""
        windows = Windows(
            data,
            target,
            window=self.window,
            horizon=self.horizon,
            season=self.season,
            absent=self.absent,
            preset=self.preset,
        )
        max_lags, n_threads = windows.windows[-1], count_jobs(self.n_jobs)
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

    def predict(self, history: Any) -> float:
        """Return the value `horizon_` steps after the last row of `history`."""
        view, _ = self._view_of(history)
        return float(self.model.predict(view, np.array([len(view.series) - 1]))[0])

    def forecast(self, steps: int) -> Any:
        """Return the values after the fitted data: an array if that was one, and otherwise a Series."""
        return self._label(self.model.forecast(checks.whole("steps", steps, 1, MAX_STEPS)))

    def interval(self, steps: int, level: float = 0.9) -> Interval:
        """Return bounds, like `forecast`'s values, that should hold each value with this probability."""
        checks.whole("steps", steps, 1, MAX_STEPS)
        n_errors = len(self.model.values) - self.model.max_lags
        spreads = stdtrit(max(2, n_errors // 2), (1 + checks.number("level", level, 0.001, 0.9999)) / 2)
        return Interval(*(self._label(self.model.forecast(steps, side * spreads)) for side in (-1, 1)))

    def backtest(self, data: Any, n_rows: int) -> pd.DataFrame:
        """Forecast each of the last `n_rows` of `data` from the rows `horizon_` and more before it.

        Returns:
            The columns actual, forecast, naive (the last value) and linear (least squares on the target's own lags).
        """
        view, table = self._view_of(data)
        target, horizon = table[self.target_], self.horizon_
        checks.whole("n_rows", n_rows, 1, len(table) - horizon - self.window_ + 1)
        origins, filled = np.arange(len(table) - n_rows, len(table)) - horizon, target.ffill().bfill().to_numpy()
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
        return self.model.genes.to_dot(self.columns_)

    def save(self, path: storage.File) -> None:
        """Write the model as JSON, with the fitted rows that `forecast` goes on from."""
        data = {"columns": self.columns_, "calendar": self._calendar, "labelled": self._labelled}
        settings = self._settings() | {"absent": self.absent}
        storage.save("forecaster", path, {"settings": settings, "model": self.model.to_json(), **data})

    @classmethod
    def load(cls, path: storage.File) -> Self:
        return storage.load("forecaster", path, cls._from_json)

    @classmethod
    def _from_json(cls, saved: dict[str, Any]) -> Self:
        model, calendar = Model.from_json(saved["model"]), Calendar(**saved["calendar"])
        return cls(**saved["settings"])._adopt(model, saved["columns"], calendar, saved["labelled"])

    @property
    def model(self) -> Model:
        if self._model is None:
            raise ValueError("the forecaster is not fitted yet: call fit first")
        return self._model

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("window", "horizon", "season", "preset", "seed")}

    def _evolve(self, windows: Windows, checkpoint: Checkpoint, progress: Callable[[float], object]) -> list[Genes]:
        """Return the fittest network's image, and then the best others of its horizon with different inputs."""
        toolbox, image = base.Toolbox(), tools.HallOfFame(1)
        register(toolbox, _Individual, windows, n_jobs=self.n_jobs)
        toolbox.register("select", tools.selBest)
        toolbox.evaluate.func.checkpoint = checkpoint
        if windows.paper:
            population, ngen, shares = toolbox.population(30), 30, (0.1, 0.2, 0.0)
        else:
            # Few rows can tell few networks apart, and a longer search would only fit their noise.
            size = int(np.clip(len(windows.values) // 6, 8, 40))
            population = toolbox.population(size + 8 * (len(windows.horizons[:10]) - 1))
            ngen, shares = size * 2 // 3, (0.1, 0.1, 0.4)
            for individual in population[::2]:
                mutGrow(*mutGrow(individual))

        def report(_: Any, logbook: tools.Logbook) -> None:
            progress(0.8 * len(logbook) / (ngen + 1))

        eaCycle(population, toolbox, *shares[:2], ngen, None, image, False, clonepb=shares[2], callback=report)
        finalists: dict[frozenset[Any], Genes] = {}
        for individual in [image[0], *tools.selBest(population, len(population))]:
            if individual.genes.horizon == image[0].genes.horizon:
                finalists.setdefault(frozenset(individual.genes.cells), individual.genes)
        return list(finalists.values())[:_FINALISTS]

    def _adopt(self, model: Model, columns: list[Any], calendar: Calendar, labelled: bool) -> Self:
        self._model, self.columns_, self._calendar, self._labelled = model, columns, calendar, labelled
        cells = sorted(set(model.committee.cells(model.scaling.target)))
        self.target_ = columns[model.scaling.target]
        self.inputs_ = [(columns[column], lag) for column, lag in cells]
        shortest = as_range("window", self.window or 1, MAX_WINDOW)[0]
        self.window_ = max(shortest, *(lag + 1 for _, lag in cells))
        self.horizon_, self.trust_ = model.genes.horizon, model.committee.trust
        return self

    def _view_of(self, history: Any) -> tuple[View, pd.DataFrame]:
        model = self.model
        notes: list[str] = []
        table = as_table(history, notes, self.columns_)
        labelled = isinstance(history, pd.Series | pd.DataFrame)
        if table.shape[1] == len(self.columns_) and (not labelled or table.shape[1] == 1):
            table = table.set_axis(self.columns_, axis=1)
        for name in {self.target_, *(column for column, _ in self.inputs_)} - set(table):
            raise ValueError(f"the history has no values of {name!r}, which the forecast needs")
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

    def _label(self, values: np.ndarray) -> Any:
        return pd.Series(values, self._calendar.after(len(values)), name=self.target_) if self._labelled else values


def _find_first_row(series: np.ndarray, model: Model) -> int:
    """Place undated values in the seasonal cycle: where they repeat the fitted rows, or else where they fit best."""
    if len(model.scaling.seasons.effects) == 1:
        return 0
    fitted, start = model.values[:, model.scaling.target], series[:6]
    matches = (np.lib.stride_tricks.sliding_window_view(fitted, len(start)) == start).all(axis=1)
    return int(matches.argmax()) if matches.any() else model.scaling.seasons.find_phase(series)
