"""The rolling-origin test: every candidate forecasts from earlier rows, as it will from the last."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_gnp.forecast.ensemble import candidates
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.series.changing import fit_seasons
from deap_gnp.forecast.series.effects import Effects
from deap_gnp.forecast.series.history import History
from deap_gnp.forecast.series.view import Scaling, View

NETWORKS = "networks"
SMOOTHING = "smoothing"
LOCAL_MEANS = "local means"
RECENT_MEAN = "recent mean"

_MAX_ORIGINS = 24
_MAX_TESTED_ROWS = 20_000  # origins lie among so many of the latest rows
_MIN_TESTED_ROWS = 4  # and among at least so many, or half a season


@dataclass(frozen=True)
class RollingTest:
    """The candidates' forecasts from several origins in the later half of the rows.

    Attributes:
        origins: The last row that each forecast saw.
        actual: The values that followed, with a row for each origin and a column for each step; NaN if unknown.
        forecasts: Each candidate's forecasts of those.
    """

    origins: np.ndarray
    actual: np.ndarray
    forecasts: dict[str, np.ndarray]

    @classmethod
    def run(cls, history: History, model: Model, steps: int) -> Self:
        """Fit effects, season and trend anew at each origin. Networks are those that were not trained near it."""
        origins = choose_origins(history)
        rows = origins[:, None] + np.arange(1, steps + 1)
        actual = np.append(history.values, np.full(steps, np.nan))[rows]
        corrections = model.corrections(origins, steps) if model.committee.trust else None
        by_origin = []
        for place, origin in enumerate(origins):
            n_rows = origin + 1
            effects = history.effects_until(n_rows)
            view = _view_until(n_rows, history, effects, model)
            design = history.design.take(rows[place], axis=0, mode="clip")
            correction = None if corrections is None else corrections[place]
            by_origin.append(forecast_all(history, view, effects, design, model.max_lags, correction))
        return cls(origins, actual, {name: np.array([each[name] for each in by_origin]) for name in by_origin[0]})

    @property
    def n_tested_rows(self) -> int:
        """How many rows the origins span."""
        return int(np.ptp(self.origins)) + 1

    def first(self, steps: int) -> Self:
        """Return the test of so many steps."""
        forecasts = {name: each[:, :steps] for name, each in self.forecasts.items()}
        return type(self)(self.origins, self.actual[:, :steps], forecasts)


def forecast_all(
    history: History, view: View, effects: Effects, design: np.ndarray, max_lags: int, correction: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return each candidate's forecast of the rows after the view's.

    Args:
        history: Only the view's rows of it are read.
        view: The rows so far, without their effects.
        effects: Those effects.
        design: The value of their terms at each step.
        max_lags: The longest window that is allowed.
        correction: What the networks add to smoothing at each step; None if they are not trusted.
    """
    steps = len(design)
    paths = {
        SMOOTHING: candidates.smoothing(view, max_lags, steps),
        LOCAL_MEANS: candidates.local_means(view.series, steps),
        RECENT_MEAN: candidates.recent_mean(view.series, steps, min(history.cycles.nested, default=1)),
    }
    if correction is not None:
        paths = {NETWORKS: paths[SMOOTHING] + correction} | paths
    ahead = np.arange(1, steps + 1)
    forecasts = {name: effects.restore(view.restore(path, ahead), design) for name, path in paths.items()}

    values = history.values[: len(view.series)]
    lags = [lag for lag in history.cycles.lags() if 1 < lag <= _fewest_rows(history)]
    for lag in lags or [1]:
        name = f"seasonal naive ({lag})" if lag > 1 else "naive"
        if history.drivers.required_terms():  # or it would repeat last week's promotion, and miss the next
            adjusted = effects.remove(values, history.design[: len(values)])
            repeated = candidates.seasonal_naive(adjusted, lag, steps, history.clock)
            forecasts[f"{name} with effects"] = effects.restore(repeated, design)
        else:
            forecasts[name] = candidates.seasonal_naive(values, lag, steps, history.clock)
    return {name: keep_sign(forecast, values) for name, forecast in forecasts.items()}


def keep_sign(forecasts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A series that has never been negative is not forecast to be."""
    return np.maximum(forecasts, 0) if np.nanmin(values) >= 0 else forecasts


def choose_origins(history: History) -> np.ndarray:
    """Return rows to forecast from, each of which is followed by a value."""
    rows = np.arange(_fewest_rows(history) - 1, len(history.values) - 1)
    rows = rows[~np.isnan(history.values[rows + 1])]
    return rows[candidates.spread_rows(0, len(rows), _MAX_ORIGINS)]


def _fewest_rows(history: History) -> int:
    """Return how many rows the first origin sees: half of them, or enough for the seasons if that leaves a test."""
    n_rows = len(history.values)
    half = max(n_rows // 2, n_rows - _MAX_TESTED_ROWS)
    needed = history.cycles.rows_needed()
    leaves_a_test = n_rows - needed >= max(_MIN_TESTED_ROWS, (history.cycles.longest or 1) // 2)
    return max(half, needed) if leaves_a_test else half


def _view_until(n_rows: int, history: History, effects: Effects, model: Model) -> View:
    target = model.scaling.target
    values = model.values[:n_rows].copy()
    values[:, target] = effects.remove(history.values[:n_rows], history.design[:n_rows])
    seasons = fit_seasons(values[:, target], history.cycles.nested_within(n_rows), history.clock)
    return View(Scaling.around(seasons, values, target), values)
