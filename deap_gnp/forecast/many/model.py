"""A fitted model of many series, and their forecasts any number of steps ahead."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.intervals import Level, interval_columns
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.blend import Blend
from deap_gnp.forecast.many.cells import COLUMNS, OWN, SEASONAL_NAIVE
from deap_gnp.forecast.many.collection import Collection
from deap_gnp.forecast.many.examples import make_examples
from deap_gnp.forecast.many.history import History, SeasonLengths
from deap_gnp.forecast.many.origins import last_origins
from deap_gnp.forecast.many.search import SEARCH_VERSION, epochs_for, evolve_members
from deap_gnp.forecast.many.windows import SharedWindows, furthest_step
from deap_gnp.forecast.networks.search import Progress
from deap_gnp.forecast.networks.surgery import with_random_weights
from deap_gnp.forecast.series.intermittent import demand_bounds
from deap_gnp.forecast.series.reading import MAX_CELLS
from deap_gnp.forecast.series.trend import Trend
from deap_gnp.support import storage
from deap_gnp.support.checkpoint import open_checkpoint
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import seeded, stream

_EVOLUTION_SHARE = 0.7  # of the time that `fit` takes, for reporting progress
_RETRAINING_CYCLES = 5  # networks that are aimed further ahead train for as long as in so many generations
_FORECASTS_AT_ONCE = 200_000  # which bounds the memory that their inputs take


class Forecasts(NamedTuple):
    """Each has a row for each series and a column for each step, in the terms of `History.filled`."""

    blended: np.ndarray
    own: np.ndarray
    seasonal_naive: np.ndarray
    scales: np.ndarray


class SharedModel:
    """The evolved networks, their weights in the forecast, and the series that they were fitted on.

    Args:
        history: The series.
        lags: The lags that cells may have.
        blend: The networks and their weights, for the evolved horizons.
        seed: Fixes the training for further steps.
        n_jobs: How many threads it uses.
    """

    def __init__(self, history: History, lags: list[int], blend: Blend, seed: int, n_jobs: int | None = None) -> None:
        self.history = history
        self.collection = history.collection
        self.lags = lags
        self.blend = blend
        self.seed = seed
        self.n_jobs = n_jobs
        self._by_reach = {blend.reach: blend}

    @classmethod
    def fit(
        cls,
        windows: SharedWindows,
        settings: storage.Json,
        folder: storage.File | None,
        n_jobs: int | None,
        progress: Progress,
    ) -> Self:
        """Evolve and weigh the networks. `settings` are the user's, with a "seed", and `folder` is a checkpoint's."""
        history = windows.history
        data = [history.collection.values, history.collection.lengths]
        search = [SEARCH_VERSION, *history.seasons]
        with open_checkpoint(folder, settings, data, search) as checkpoint, seeded(settings["seed"]):
            members = evolve_members(windows, n_jobs, checkpoint, lambda done: progress(_EVOLUTION_SHARE * done))
            blend = Blend.fit(members, windows, count_jobs(n_jobs))
            return cls(history, windows.lags, blend, stream.getrandbits(32), n_jobs)

    @classmethod
    def from_json(cls, fields: storage.Json) -> Self:
        """Return the model that was saved as these fields."""
        seasons = SeasonLengths(*fields["seasons"])
        if min(seasons) < 1 or min(fields["lags"]) < 0:  # compiled code checks no bounds
            raise ValueError("the saved seasons or lags are out of range")
        history = History(Collection.from_json(fields["collection"]), seasons)
        return cls(history, fields["lags"], Blend.from_json(fields["blend"]), fields["seed"])

    def to_json(self) -> storage.Json:
        """Return the fields to save."""
        fitted = {"seasons": self.history.seasons, "lags": self.lags, "blend": self.blend, "seed": self.seed}
        return {"collection": self.collection.to_json(), **fitted}

    @property
    def genes(self) -> Genes:
        """The fittest network."""
        if not self.blend.networks:
            raise ValueError("no network was evolved: the series are too short, or are all intermittent demand")
        return self.blend.networks[0]

    @property
    def inputs(self) -> list[tuple[str, int]]:
        """The (column, lag) cells that any of the networks reads."""
        cells = sorted({cell for genes in self.blend.networks for cell in genes.cells})
        return [(COLUMNS[column], lag) for column, lag in cells]

    def table(self, steps: int, level: Level | None) -> pd.DataFrame:
        """Return the long table of forecasts, with intervals if a level is given."""
        return self.collection.long_table(self.columns(self.forecasts(steps), level))

    def forecasts(self, steps: int) -> Forecasts:
        """Forecast what follows every series."""
        n_series = len(self.collection)
        if n_series * steps > MAX_CELLS:
            raise ValueError(f"series x steps may be at most {MAX_CELLS:,}: ask for {MAX_CELLS // n_series:,} steps")
        blend = self.blend_for(steps)
        parts = []
        for series in np.array_split(np.arange(n_series), 1 + n_series * steps // _FORECASTS_AT_ONCE):
            origins = last_origins(self.history, series, steps)
            examples = make_examples(self.history, origins, self.lags, count_jobs(self.n_jobs))
            candidates = examples.candidates
            flat = np.array([blend.forecast(examples), candidates[OWN], candidates[SEASONAL_NAIVE], examples.scales])
            parts.append(flat.reshape(len(flat), steps, len(series)))
        forecasts = Forecasts(*np.concatenate(parts, axis=2).transpose(0, 2, 1))
        for number, values in self._demands():
            # The networks aim at the median, which for such a series is mostly 0. Its mean rate is of more use.
            rate = Trend.of_demand(values).future(values, 1)
            forecasts.blended[number] = forecasts.own[number] = np.sqrt(rate.clip(0))
        return forecasts

    def columns(self, forecasts: Forecasts, level: Level | None) -> dict[str, np.ndarray]:
        """Return the forecast and its bounds, in the series' own units."""
        steps = forecasts.blended.shape[1]
        calibration = self.blend_for(steps).calibration
        forecast = self.history.restore(forecasts.blended)

        def bounds(share: float) -> tuple[np.ndarray, np.ndarray]:
            if calibration is None and forecasts.scales[~self.history.is_intermittent].any():
                raise ValueError("the series are too short to measure any error, which an interval needs")
            half_widths = forecasts.scales * calibration.half_widths(share, steps) if calibration else 0.0
            lower = self.history.restore(forecasts.blended - half_widths)
            upper = self.history.restore(forecasts.blended + half_widths)
            for number, values in self._demands():
                low, high = demand_bounds(values, share)
                lower[number] = np.minimum(low, forecast[number])
                upper[number] = np.maximum(high, forecast[number])
            return lower, upper

        return {"forecast": forecast} | ({} if level is None else interval_columns(level, bounds))

    def blend_for(self, steps: int) -> Blend:
        """Return networks and weights that were tested as far ahead as this, if the series are long enough."""
        reach = max(self.blend.reach, min(steps, furthest_step(self.collection)))
        if reach not in self._by_reach:
            self._by_reach[reach] = self._retrain(self.blend.networks, reach)
        return self._by_reach[reach]

    def _retrain(self, designs: Sequence[Genes], reach: int) -> Blend:
        """Train the evolved designs for further steps. They start afresh, having seen the rows to be held out."""
        windows = SharedWindows(
            self.collection, window=self.lags[-1] + 1, horizon=reach, season=self.history.seasons, n_jobs=self.n_jobs
        )
        with seeded(self.seed + reach):
            starts = [replace(with_random_weights(genes), horizon=reach) for genes in designs]
        epochs = _RETRAINING_CYCLES * epochs_for(len(windows.training))
        members = [windows.training.trained(genes, epochs) for genes in starts]
        return Blend.fit(members, windows, count_jobs(self.n_jobs))

    def _demands(self) -> list[tuple[int, np.ndarray]]:
        """Return each intermittent series' number and known values."""
        series = list(self.collection)
        return [(i, series[i][~np.isnan(series[i])]) for i in np.flatnonzero(self.history.is_intermittent).tolist()]
