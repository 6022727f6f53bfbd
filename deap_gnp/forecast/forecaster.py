"""The forecaster's interface: fit, then forecast."""

from collections.abc import Hashable
from dataclasses import fields, replace
from typing import NamedTuple, Self, overload

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.intervals import LEVEL_RANGE, Level
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.fitting import MAX_STEPS, Settings, fit_many, fit_single
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.cells import COLUMNS
from deap_gnp.forecast.many.model import SharedModel
from deap_gnp.forecast.many.reading import Target, holds_many
from deap_gnp.forecast.networks.search import Progress
from deap_gnp.forecast.networks.windows import Span
from deap_gnp.forecast.series.cycles import Season
from deap_gnp.forecast.series.gaps import Absent
from deap_gnp.forecast.series.known import Names, as_names
from deap_gnp.forecast.series.reading import Data
from deap_gnp.forecast.single import Single
from deap_gnp.support import checks, storage


class Interval(NamedTuple):
    """The bounds of each forecast value, labelled as the forecast is."""

    lower: pd.Series | np.ndarray
    upper: pd.Series | np.ndarray


class Forecaster:
    """Evolves a neural network, with its inputs, window and horizon, for one series; or networks for many to share.

    Args:
        window: How many rows back the inputs may reach, or an inclusive range to evolve that within.
        horizon: How many rows ahead the network forecasts, or a range. For many series it is the furthest step that
            networks learn, and 1 leaves that to follow from the season.
        season: The rows in a seasonal cycle, or in each of several, such as `(48, 336)`; 1 for none. By default they
            follow from the dates, or a clear pattern.
        holidays: The country whose public holidays may change the target, such as "US", or "AU-VIC" for a part.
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
        seasons_: The rows in each season that the forecast follows.
        effects_: The mean change in the target for each unit of each known column, and on "holidays".
        skipped_: Of many series, each one that has no forecast, with the reason.

    Raises:
        ValueError: If `window`, `horizon`, `season`, `holidays` or `absent` is out of range.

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
        season: Season | None = None,
        holidays: str | None = None,
        absent: Absent | None = None,
        preset: str | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        checkpoint: storage.File | None = None,
    ) -> None:
        self.window = window
        self.horizon = horizon
        self.season = season
        self.holidays = holidays
        self.preset = preset
        self.seed = seed
        self.n_jobs = n_jobs
        self.checkpoint = checkpoint
        self.absent = absent
        self._settings()  # checks them
        self._fitted: Single | SharedModel | None = None

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Give the keywords, as scikit-learn's `clone` and searches expect.

        Args:
            deep: Makes no difference, since no keyword is an estimator.

        Returns:
            Each keyword's value, by its name.
        """
        return {keyword.name: getattr(self, keyword.name) for keyword in fields(Settings)}

    def set_params(self, **params: object) -> Self:
        """Change keywords, for the next `fit`.

        Args:
            **params: Keywords of `Forecaster`.

        Returns:
            This forecaster.

        Raises:
            ValueError: If a name is no keyword, or a value is out of range. Nothing is changed then.
        """
        for name in params:
            checks.choice("a parameter", name, self.get_params())
        replace(self._settings(), **params)  # type: ignore[arg-type]  # which checks the values
        vars(self).update(params)
        return self

    def fit(
        self,
        data: Data,
        target: Target = None,
        *,
        known: Names | None = None,
        id: Hashable = None,
        time: Hashable = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit an array, a Series, or a DataFrame's `target` column; or the many series of a long or a wide table.

        Args:
            data: One series or several columns. Its times may be its index or among its columns. A table with
                `unique_id`, `ds` and `y` is many series.
            target: The column to forecast, if there are several. A list of columns makes each a series of its own.
            known: Columns whose future is known, such as prices. Rows after the target's last value may give it.
            id: A long table's column of the series' names, if it is not `unique_id`.
            time: For many series, the column of times, if it is not found by itself.
            progress: Is called with the share of the work that is done.

        Returns:
            This forecaster.

        Raises:
            ValueError: If the data are not understood, are too short, or lack many rows and `absent` is not given.
        """
        progress = progress or (lambda _: None)
        if holds_many(data, target, id):
            return self._adopt_many(fit_many(data, target, id, time, as_names(known), self._settings(), progress))
        if time is not None:
            raise ValueError("time= is for many series: name their column with id=, or list them as the target")
        return self._adopt(fit_single(data, target, as_names(known), self._settings(), progress))

    def predict(self, history: Data, future: Data | None = None) -> float:
        """Forecast from other rows than the fitted ones, without training again.

        Args:
            history: Rows with the fitted data's columns, at least `window_` of them.
            future: The known columns' values after those rows, as for `forecast`.

        Returns:
            The value `horizon_` steps after the target's last value.

        Raises:
            ValueError: If the history is too short, or lacks a column that the forecast reads.
        """
        return self.single.predict(history, future)

    @overload
    def forecast(self, steps: int, level: None = None, *, future: Data | None = None) -> pd.Series | np.ndarray: ...
    @overload
    def forecast(self, steps: int, level: Level, *, future: Data | None = None) -> pd.DataFrame: ...
    def forecast(
        self, steps: int, level: Level | None = None, *, future: Data | None = None
    ) -> pd.Series | pd.DataFrame | np.ndarray:
        """Forecast the values that follow the fitted data.

        Args:
            steps: How many values, at most `MAX_STEPS`.
            level: The probability that an interval holds each value, or a list such as `[80, 95]`.
            future: The known columns' values at those steps. Its rows are matched by time, or else taken in order.

        Returns:
            An array if the data was one, and otherwise a Series indexed by the future times. With `level`, a table
            of `forecast`, `lower` and `upper`; a list gives columns such as `lo-80` and `hi-80`. For many series it is
            always a long table, which starts with `unique_id` and `ds`.

        Raises:
            ValueError: If an argument is out of range, a known value is missing, or the forecaster is not fitted.
        """
        steps = checks.whole("steps", steps, 1, MAX_STEPS)
        if isinstance(self._fitted, SharedModel):
            if future is not None:
                raise ValueError("future= is for one series at a time: many are forecast from their own values alone")
            return self._fitted.table(steps, level)
        table = self.single.forecast(steps, level, future)
        return self._as_given(table["forecast"]) if level is None else table

    def interval(self, steps: int, level: float = 0.9, *, future: Data | None = None) -> Interval:
        """Give bounds that should hold each of `forecast`'s values with a given probability.

        Args:
            steps: How many values, at most `MAX_STEPS`.
            level: The probability.
            future: As for `forecast`.

        Returns:
            The `lower` and the `upper` bounds, each in the form of `forecast`'s result.

        Raises:
            ValueError: If an argument is out of range, or the forecaster is not fitted.
        """
        table = self.forecast(steps, checks.number("level", level, *LEVEL_RANGE), future=future)
        return Interval(self._as_given(table["lower"]), self._as_given(table["upper"]))

    def compare(self, steps: int) -> pd.DataFrame:
        """Show the test that weighs the forecast's candidates: each forecasts so many steps from earlier rows.

        Args:
            steps: How many steps, at most `MAX_STEPS`.

        Returns:
            A row for each candidate and one for their blend, with its `MAE`, its `RMSE` and its mean `weight`. Many
            series have no common unit, so they give a `relative error`, which is 1 for trend and season.

        Raises:
            ValueError: If `steps` is out of range, or the forecaster is not fitted or has no candidates.
        """
        steps = checks.whole("steps", steps, 1, MAX_STEPS)
        if isinstance(self._fitted, SharedModel):
            return self._fitted.blend_for(steps).scores(steps)
        blend = self.single.blend
        if blend is None:
            raise ValueError("this forecaster's model forecasts alone: fit it again, without preset='paper'")
        return blend.scores(steps)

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
        return self.single.backtest(data, n_rows)

    def to_text(self) -> str:
        """Write the evolved network as equations over scaled values.

        Returns:
            A line for each node, in which s(x) is x / sqrt(1 + x^2).

        Raises:
            ValueError: If the forecaster is not fitted.
        """
        return self._genes().to_text(self.columns_)

    def to_dot(self) -> str:
        """Write the evolved network as a graph.

        Returns:
            Source text for Graphviz.

        Raises:
            ValueError: If the forecaster is not fitted.
        """
        return self._genes().to_dot(self.columns_)

    def save(self, path: storage.File) -> None:
        """Write the model as JSON, with the fitted rows that `forecast` goes on from.

        Args:
            path: The file, in a folder that exists.

        Raises:
            ValueError: If there is no such folder, or the forecaster is not fitted.
        """
        if isinstance(self._fitted, SharedModel):
            storage.save("forecaster", path, {"settings": self._settings().of_search(), "many": self._fitted.to_json()})
            return
        settings = self._settings().of_search() | {"absent": self.single.absent}
        storage.save("forecaster", path, {"settings": settings, **self.single.to_json()})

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
        forecaster = cls(**saved["settings"])
        if "many" in saved:
            return forecaster._adopt_many(SharedModel.from_json(saved["many"]))
        return forecaster._adopt(Single.from_json(saved, forecaster.absent, forecaster._settings().min_window))

    @property
    def single(self) -> Single:
        """The fitted series. Before `fit`, asking for it is a `ValueError`."""
        if self._fitted is None:
            raise ValueError("the forecaster is not fitted yet: call fit first")
        if isinstance(self._fitted, SharedModel):
            raise ValueError("that is for one series, and this forecaster has many series: use forecast(steps, level)")
        return self._fitted

    @property
    def shared(self) -> SharedModel:
        """The fitted model of many series. Unless many were fitted, asking for it is a `ValueError`."""
        if not isinstance(self._fitted, SharedModel):
            raise ValueError("the forecaster is not fitted on many series")
        return self._fitted

    @property
    def model(self) -> Model:
        """The fitted networks, season and trend."""
        return self.single.model

    def _settings(self) -> Settings:
        return Settings(**{keyword.name: getattr(self, keyword.name) for keyword in fields(Settings)})

    def _adopt(self, single: Single) -> Self:
        """Take on a fitted or loaded series."""
        self._fitted = single
        self.columns_ = single.columns
        self.target_ = single.target
        self.inputs_ = single.inputs
        self.window_ = single.window
        self.horizon_ = single.model.genes.horizon
        self.trust_ = single.model.committee.trust
        self.seasons_ = single.seasons()
        self.effects_ = single.effects()
        self.skipped_: dict[Hashable, str] = {}
        return self

    def _adopt_many(self, model: SharedModel) -> Self:
        """Take on many fitted or loaded series."""
        self._fitted = model
        networks = model.blend.networks
        self.columns_ = list(COLUMNS)
        self.target_ = "y"
        self.inputs_ = list(model.inputs)
        self.window_ = max((genes.window for genes in networks), default=0)
        self.horizon_ = max((genes.horizon for genes in networks), default=0)
        self.trust_ = model.blend.networks_weight(model.blend.reach)
        self.effects_ = {}
        self.skipped_ = model.collection.skipped
        return self

    def _genes(self) -> Genes:
        return self._fitted.genes if isinstance(self._fitted, SharedModel) else self.model.genes

    def _as_given(self, values: pd.Series) -> pd.Series | np.ndarray:
        return values.rename(self.target_) if self.single.labelled else values.to_numpy(copy=True)
