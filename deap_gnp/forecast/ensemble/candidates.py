"""The forecasts that compete with the networks. Each is made from the rows that it is given, and from no others."""

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from deap_gnp.forecast.ensemble.committee import Committee
from deap_gnp.forecast.ensemble.model import iterate
from deap_gnp.forecast.series.grids import LocalClock
from deap_gnp.forecast.series.seasons import phases_of
from deap_gnp.forecast.series.view import View

_SPAN_FACTOR = 4  # each local mean looks back so many times as far as the one before
_STEPS_PER_RECENT_ROW = 6  # so a forecast a year ahead averages two months
_MAX_EXAMPLES = 1_000  # on which the local means are weighed
_MAX_STEP_SHARE = 1 / 3  # of the rows: further steps have too few examples, and take the weights of the last


def smoothing(view: View, max_lags: int, steps: int) -> np.ndarray:
    """Continue the trend, or else the autoregression of a series that returns to its mean. It has no season."""
    if view.scaling.trend.wanders:
        return view.scaling.trend.future(view.series, steps)
    last_row = np.array([len(view.series) - 1])
    return iterate(Committee.linear(view, max_lags), view, last_row, np.zeros((steps, 1)))[:, 0]


def local_means(series: np.ndarray, steps: int) -> np.ndarray:
    """Average the latest value and ever longer means, with the weights that did best so many steps ahead.

    Such a forecast cannot drift, and it forgets a passing disturbance as fast as the series does.
    """
    values = pd.Series(series)
    spans = _SPAN_FACTOR ** np.arange(np.log(len(series)) / np.log(_SPAN_FACTOR))
    means = np.column_stack([*(values.ewm(alpha=1 / span).mean() for span in spans), values.expanding().mean()])
    furthest = max(1, min(2 * steps - 1, _MAX_STEP_SHARE * len(series)))
    fitted_steps = 2 ** np.arange(int(np.log2(furthest)) + 1)
    forecasts = []
    for step in fitted_steps.tolist():
        origins = spread_rows(0, len(series) - step, _MAX_EXAMPLES)
        forecasts.append(means[-1] @ least_error_weights(means[origins] - series[origins + step, None]))
    return np.interp(np.log(np.arange(1, steps + 1)), np.log(fitted_steps), forecasts)


def recent_mean(series: np.ndarray, steps: int, season: int) -> np.ndarray:
    """Average the latest rows: a season of them, or more for a step that is far ahead. Nothing in it is fitted."""
    windows = np.clip(np.arange(1, steps + 1) // _STEPS_PER_RECENT_ROW, season, len(series))
    return np.cumsum(series[::-1])[windows - 1] / windows


def seasonal_naive(values: np.ndarray, lag: int, steps: int, clock: LocalClock | None) -> np.ndarray:
    """Repeat the latest value of each phase of a cycle. A phase that has none takes its neighbour's."""
    phases = phases_of(np.arange(len(values) + steps), lag, clock)
    latest = pd.Series(values).groupby(phases[: len(values)]).last()
    return latest.reindex(range(lag)).ffill().bfill().to_numpy()[phases[len(values) :]]


def spread_rows(start: int, stop: int, count: int) -> np.ndarray:
    """Return up to `count` rows, spread evenly but in step with no season. The last is always among them."""
    if stop - start <= count:
        return np.arange(start, stop)
    golden_ratio = (1 + np.sqrt(5)) / 2
    shares = np.arange(count) * golden_ratio % 1
    return np.unique(stop - 1 - (shares * (stop - start)).astype(int))


def least_error_weights(errors: np.ndarray) -> np.ndarray:
    """Return the weights, none negative and 1 in all, with which the columns of errors have the least squares."""
    errors = errors / (np.linalg.norm(errors, axis=0).max() or 1)
    # One more equation asks for a sum of 1. However far it is met, the weights are in the right proportions.
    equations = np.vstack([errors, np.ones(errors.shape[1])])
    weights = lsq_linear(equations, np.append(np.zeros(len(errors)), 1), bounds=(0, np.inf), method="bvls").x
    return weights / weights.sum()
