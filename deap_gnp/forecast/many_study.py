"""What the command reports of many series: their forecasts, the test that weighed them, and a test on unseen rows."""

import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.intervals import Level
from deap_gnp.forecast.fitting import MAX_STEPS
from deap_gnp.forecast.forecaster import Forecaster
from deap_gnp.forecast.many.blend import CANDIDATES
from deap_gnp.forecast.many.collection import Collection
from deap_gnp.forecast.many.history import naive_error
from deap_gnp.forecast.many.model import SharedModel
from deap_gnp.forecast.networks.search import Progress
from deap_gnp.forecast.series.reading import MIN_ROWS
from deap_gnp.support import checks

_TESTED_LEVEL = 0.9
_OWN, _NETWORKS, _SEASONAL_NAIVE, _BLEND = CANDIDATES


class UnseenTest(NamedTuple):
    """How a whole fit that never saw the series' last rows forecast them."""

    n_series: int
    mase: dict[str, float]  # the mean absolute error over that of repeating the last cycle in the earlier rows
    coverage: float  # the share of the values that the interval held


class ManyStudy:
    """The forecasts of many series, and their tests.

    Attributes:
        future: The long table of forecasts, with their lower and upper bounds.
        scores: `Forecaster.compare` for these steps.
        test: The test on the last rows, or None if the series are too short for it.
    """

    def __init__(
        self, forecaster: Forecaster, collection: Collection, steps: int, level: Level, progress: Progress
    ) -> None:
        self.level = level
        self.steps = checks.whole("steps", steps, 1, MAX_STEPS)
        self.collection = collection
        self.forecaster = forecaster.fit(collection, progress=lambda done: progress(done / 2))
        self.model = forecaster.shared
        self.future = self.model.table(steps, level)
        self.scores = forecaster.compare(steps)
        self.test = None
        earlier, actual = collection.split(steps, 2 * MIN_ROWS)
        if len(earlier):
            unseeing = copy.copy(forecaster)
            unseeing.checkpoint = forecaster.checkpoint and Path(forecaster.checkpoint, "held-out")
            unseeing.fit(earlier, progress=lambda done: progress((1 + done) / 2))
            self.test = _test(unseeing.shared, actual)

    def summary(self) -> str:
        """Return a few lines on the series and on what evolved."""
        lengths = self.collection.lengths
        seasons = sorted(set(self.model.history.seasons) - {1})
        extremes = sorted({lengths.min(), lengths.max()})
        lines = [
            f"Series:   {len(lengths):,}, of {' to '.join(f'{length:,}' for length in extremes)} rows",
            f"Season:   {' and '.join(map(str, seasons)) + ' rows' if seasons else 'none'}",
        ]
        if n_intermittent := self.model.history.is_intermittent.sum():
            lines.append(f"Demand:   {n_intermittent:,} series are often 0, and are forecast by their smoothed mean")
        if networks := self.model.blend.networks:
            fittest = networks[0]
            lines.append(
                f"Networks: {len(networks)}; the fittest has a window of {fittest.window}, a horizon of "
                f"{fittest.horizon}, {len(fittest.cells)} inputs and {fittest.n_hidden} hidden nodes"
            )
        return "\n".join(lines)

    def verdict(self) -> str:
        """Say whether the networks are used."""
        if not self.model.blend.networks:
            return "No networks were used: the series are too short for them, or are all often 0."
        if weight := self.scores.loc[_NETWORKS, "weight"]:
            return f"The shared networks make up {weight:.0%} of the forecast."
        return "The networks were not used: on held-out rows they added nothing to each series' own trend and season."

    def scores_title(self) -> str:
        """Return a line that says what `score_table` shows."""
        return f"Forecasts up to {self.steps} ahead from rolling origins, on which the weights were chosen:"

    def score_table(self) -> pd.DataFrame:
        """Return `scores` as text."""
        return self.scores.apply({"relative error": "{:.3f}".format, "weight": "{:.0%}".format})

    def test_title(self) -> str:
        """Return a line that says what `test_table` shows, or why there is no test."""
        if self.test is None:
            return f"The series are too short, or too flat, for a test on their last {self.steps} rows."
        return (
            f"A whole fit that never saw the last {self.steps} rows of {self.test.n_series:,} series held "
            f"{self.test.coverage:.0%} of them in its {_TESTED_LEVEL:.0%} intervals. Its errors there:"
        )

    def test_table(self) -> pd.DataFrame:
        """Return the errors of the test on unseen rows, as text."""
        return pd.Series(self.test.mase if self.test else {}).map("{:.3f}".format).to_frame("MASE")

    def skipped(self) -> pd.DataFrame:
        """Return why each series that has no forecast was left out."""
        return pd.Series(self.collection.skipped, dtype=str).to_frame("reason")

    def to_json(self) -> dict[str, object]:
        """Return what the command prints with --json."""
        return {
            "series": len(self.collection),
            "skipped": self.collection.skipped,
            "trust": self.scores.loc[_NETWORKS, "weight"],
            "rolling_origins": self.scores.to_dict("index"),
            "held_out": self.test and self.test._asdict(),
            "forecast": self.future.to_dict("records"),
        }


def _test(model: SharedModel, actual: np.ndarray) -> UnseenTest | None:
    """Measure a model on the rows that follow its series. Those that never changed have no scale, and do not count."""
    season = model.history.seasons.short
    scales = np.array([naive_error(values, season) for values in model.collection])
    counted = scales > 0
    if not counted.any() or (model.blend.calibration is None and not model.history.is_intermittent.all()):
        return None
    forecasts = model.forecasts(actual.shape[1])
    by_name = {_OWN: forecasts.own, _SEASONAL_NAIVE: forecasts.seasonal_naive, _BLEND: forecasts.blended}
    mase = {}
    for name, forecast in by_name.items():
        errors = np.nanmean(np.abs(model.history.restore(forecast) - actual), axis=1)
        mase[name] = float(np.mean(errors[counted] / scales[counted]))
    bounds = model.columns(forecasts, _TESTED_LEVEL)
    is_held = (bounds["lower"] <= actual) & (actual <= bounds["upper"])
    return UnseenTest(int(counted.sum()), mase, float(is_held[counted].sum() / np.isfinite(actual[counted]).sum()))
