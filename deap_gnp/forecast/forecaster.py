"""The forecaster's interface: fit, then forecast."""

from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deap_gnp.forecast.ensemble.committee import Committee
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.ensemble.shortlist import furthest_ahead, shortlist
from deap_gnp.forecast.networks.search import SEARCH_VERSION, Progress, evolve_finalists
from deap_gnp.forecast.networks.windows import MAX_HORIZON, MAX_WINDOW, Span, Windows, as_range
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.gaps import Absent, check_absent, fill, without_blank_end
from deap_gnp.forecast.series.linear import autoregression
from deap_gnp.forecast.series.reading import MIN_ROWS, Data, as_table
from deap_gnp.forecast.series.view import View
from deap_gnp.support import checks, storage, tables
from deap_gnp.support.checkpoint import open_checkpoint
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import seeded, stream

MAX_STEPS = 2_000
_LEVEL_RANGE = (0.001, 0.9999)


class Interval(NamedTuple):
    """The bounds of each forecast value, labelled as the forecast is."""

    lower: pd.Series | np.ndarray
    upper: pd.Series | np.ndarray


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
        target_: The name of the column that is forecast.
        window_: How many rows a forecast reads.
        horizon_: How many rows ahead the network forecasts.
        inputs_: The (column, lag) cells that are read; lag 0 is the latest row.
        trust_: The network's weight in the forecast. It is 0 where it showed no skill beyond trend and autoregression.

    Raises:
        ValueError: If `window`, `horizon` or `absent` is out of range.

    Example:
        >>> months = pd.date_range("2020-01", periods=24, freq="MS")
        >>> sales = pd.Series(range(100, 124), months)
        >>> Forecaster(season=1, seed=0).fit(sales).forecast(2).round()
        2022-01-01    124.0
        2022-02-01    125.0
        Name: value, dtype: float64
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

    def fit(self, data: Data, target: Hashable = None, *, progress: Progress | None = None) -> Self:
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
        search: list[object] = [SEARCH_VERSION, windows.season]
        if windows.clock:
            search.append(vars(windows.clock))
        with open_checkpoint(self.checkpoint, settings, [windows.values], search) as checkpoint, seeded(self.seed):
            finalists = evolve_finalists(windows, self.n_jobs, checkpoint, progress or (lambda _: None))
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
        labelled = isinstance(data, pd.Series | pd.DataFrame)
        return self._adopt(model, windows.columns, windows.calendar, labelled)

    def predict(self, history: Data) -> float:
        """Forecast from other rows than the fitted ones, without training again.

        Args:
            history: Rows with the fitted data's columns, at least `window_` of them.

        Returns:
            The value `horizon_` steps after the target's last value.

        Raises:
            ValueError: If the history is too short, or lacks a column that the forecast reads.
        """
        view, _ = self._view_of(history)
        return float(self.model.predict(view, np.array([len(view.series) - 1]))[0])

    def forecast(self, steps: int) -> pd.Series | np.ndarray:
        """Forecast the values that follow the fitted data.

        Args:
            steps: How many values, at most `MAX_STEPS`.

        Returns:
            An array if the data was one, and otherwise a Series indexed by the future times.

        Raises:
            ValueError: If `steps` is out of range, or the forecaster is not fitted.
        """
        return self._label(self.model.forecast(checks.whole("steps", steps, 1, MAX_STEPS)))

    def interval(self, steps: int, level: float = 0.9) -> Interval:
        """Give bounds that should hold each of `forecast`'s values with a given probability.

        Args:
            steps: How many values, at most `MAX_STEPS`.
            level: The probability.

        Returns:
            The `lower` and the `upper` bounds, each in the form of `forecast`'s result.

        Raises:
            ValueError: If an argument is out of range, or the forecaster is not fitted.
        """
        checks.whole("steps", steps, 1, MAX_STEPS)
        n_errors = len(self.model.values) - self.model.max_lags
        level = checks.number("level", level, *_LEVEL_RANGE)
        # Student's t, for which only half of the errors count: the model was chosen on those same rows.
        degrees_of_freedom = max(2, n_errors // 2)
        deviations = stdtrit(degrees_of_freedom, (1 + level) / 2)
        lower = self.model.forecast(steps, -deviations)
        upper = self.model.forecast(steps, deviations)
        return Interval(self._label(lower), self._label(upper))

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
        """Write the evolved network as equations over scaled values.

        Returns:
            A line for each node, in which s(x) is x / sqrt(1 + x^2).

        Raises:
            ValueError: If the forecaster is not fitted.
        """
        return self.model.genes.to_text(self.columns_)

    def to_dot(self) -> str:
        """Write the evolved network as a graph.

        Returns:
            Source text for Graphviz.

        Raises:
            ValueError: If the forecaster is not fitted.
        """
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
        """Read a file that `save` wrote.

        Args:
            path: The file.

        Returns:
            The fitted forecaster.

        Raises:
            ValueError: If the file is damaged, or is not a saved forecaster.
        """
        return storage.load("forecaster", path, cls._from_json)

    @classmethod
    def _from_json(cls, saved: storage.Json) -> Self:
        model = Model.from_json(saved["model"])
        calendar = Calendar(**saved["calendar"])
        return cls(**saved["settings"])._adopt(model, saved["columns"], calendar, saved["labelled"])

    @property
    def model(self) -> Model:
        """The fitted model. Before `fit`, asking for it is a `ValueError`."""
        if self._model is None:
            raise ValueError("the forecaster is not fitted yet: call fit first")
        return self._model

    def _settings(self) -> storage.Json:
        return {name: getattr(self, name) for name in ("window", "horizon", "season", "preset", "seed")}

    def _adopt(self, model: Model, columns: list[Hashable], calendar: Calendar, labelled: bool) -> Self:
        """Take on a fitted or loaded model. `labelled` says whether forecasts are Series, and not arrays."""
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
        """Return other rows as the networks see them, and as a table with the fitted columns."""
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
        if dated and (clock := model.scaling.seasons.clock):
            table = table.set_axis(clock.localise(table.index))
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
