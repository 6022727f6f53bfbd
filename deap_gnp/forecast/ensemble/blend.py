"""The forecast itself: the candidates, weighed at each step by their errors on rolling origins."""

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.candidates import least_error_weights
from deap_gnp.forecast.ensemble.intervals import Bounds, Calibration
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.ensemble.rolling import NETWORKS, SMOOTHING, RollingTest, forecast_all, keep_sign
from deap_gnp.forecast.series.history import History
from deap_gnp.forecast.series.intermittent import demand_bounds, is_intermittent
from deap_gnp.forecast.series.linear import TINY

BLEND = "blend"

# Weights are drawn towards the default candidate, by this much over the root of the number of rows that were tested.
_SHRINKAGE = 2.5
_MIN_GAIN = 0.2  # a blend that cuts the loss by less than this share of that pull may do so by chance
_NEGLIGIBLE_WEIGHT = 0.05
_PROPORTION_MARGIN = 1.05  # errors usually grow with the level, so that wins a near tie
_WEIGHED_STEPS = np.unique(np.round(2 ** np.arange(0, 12, 0.25)).astype(int))  # others keep the weights before them


class Blend:
    """Weighs the networks, smoothing, local means and the seasonal naive forecast.

    A step's weights rest on the errors at that step and at those down to half as far, so asking for more steps never
    changes the first ones.
    """

    def __init__(self, history: History, model: Model) -> None:
        self.history = history
        self.model = model
        self._intermittent = is_intermittent(history.values, history.cycles.longest or 1)
        self._test: RollingTest | None = None

    def test(self, steps: int) -> RollingTest:
        """Return the rolling-origin test of so many steps."""
        if self._test is None or self._test.actual.shape[1] < steps:
            self._test = RollingTest.run(self.history, self.model, steps)
        return self._test.first(steps)

    def weights(self, steps: int) -> dict[str, np.ndarray]:
        """Return each candidate's weight at each step."""
        test = self.test(steps)
        errors = np.stack(list(test.forecasts.values()), axis=-1) - test.actual[..., None]
        names = np.array(list(test.forecasts))
        last_measured = np.flatnonzero(np.isfinite(test.actual).any(axis=0))[-1] + 1
        shrinkage = _SHRINKAGE / np.sqrt(test.n_tested_rows)
        trusts = self.model.trusts(steps)
        weights = np.empty((len(names), steps))
        for step in _WEIGHED_STEPS[steps >= _WEIGHED_STEPS]:
            default = (names == (NETWORKS if trusts[step - 1] else SMOOTHING)).astype(float)
            end = min(step, last_measured)
            band = errors[:, (end - 1) // 2 : end].reshape(-1, len(names))
            # One step ahead, cross-validation on all the rows has already chosen.
            chosen = default if step == 1 else _weigh(band, default, shrinkage, self._intermittent)
            weights[:, step - 1 :] = chosen[:, None]
        return dict(zip(test.forecasts, weights, strict=True))

    def networks_share(self, steps: int) -> float:
        """Return the networks' mean weight in so many steps of the forecast."""
        weights = self.weights(steps).get(NETWORKS, 0.0)
        return float(np.mean(weights * self.model.trusts(steps)))

    def forecast(self, design: np.ndarray) -> np.ndarray:
        """Return the values after the fitted rows, given the value of the effects' terms at each step."""
        model = self.model
        steps = len(design)
        correction = model.corrections(None, steps)[0] if model.committee.trust else None
        forecasts = forecast_all(self.history, model.view, self.history.effects, design, model.max_lags, correction)
        return self._mix(forecasts, steps)

    def bounds(self, forecast: np.ndarray) -> Bounds:
        """Return what gives this forecast's interval at any level, from the blend's errors on the rolling origins."""
        values = self.history.values
        steps = len(forecast)
        test = self.test(steps)
        blended = self._mix(test.forecasts, steps)
        errors = test.actual - blended
        # The test cannot show how wrong the drift will turn out, which matters more the further the step.
        scale = np.sqrt(1 + np.arange(1, steps + 1) / len(values))
        if min(np.nanmin(values), blended.min(), forecast.min()) > 0 and _grow_with(errors, blended):
            errors = errors / blended
            scale *= forecast
        calibration = Calibration.fit(errors, _count_independent(test))

        def at(level: float) -> tuple[np.ndarray, np.ndarray]:
            if self._intermittent and not self.history.effects.terms:
                lower, upper = demand_bounds(values, level)
                return np.minimum(forecast, lower), np.maximum(forecast, upper)
            half_widths = scale * calibration.half_widths(level, steps)
            return keep_sign(forecast - half_widths, values), forecast + half_widths

        return at

    def scores(self, steps: int) -> pd.DataFrame:
        """Return the errors of each candidate and of the blend on the rolling origins, and the mean weights."""
        test = self.test(steps)
        weights = self.weights(steps)
        scores = {}
        for name, forecasts in (test.forecasts | {BLEND: self._mix(test.forecasts, steps)}).items():
            errors = test.actual - forecasts
            weight = weights[name].mean() if name in weights else 1.0
            scores[name] = {"MAE": np.nanmean(np.abs(errors)), "RMSE": np.sqrt(np.nanmean(errors**2)), "weight": weight}
        return pd.DataFrame.from_dict(scores, orient="index")

    def _mix(self, forecasts: dict[str, np.ndarray], steps: int) -> np.ndarray:
        return np.sum([weights * forecasts[name] for name, weights in self.weights(steps).items()], axis=0)


def _weigh(errors: np.ndarray, default: np.ndarray, shrinkage: float, squared: bool) -> np.ndarray:
    """Return the weights whose blend errs least, with a penalty for leaving the default ones.

    Args:
        errors: A row for each forecast value, NaN if it is unknown, and a column for each candidate.
        default: The weights without any evidence.
        shrinkage: The penalty on the weights' squared distance from those, as a share of the best candidate's loss.
        squared: Whether large errors count in full. Intermittent demand needs that, or a forecast of 0 would win.
    """
    errors = errors[np.isfinite(errors).all(axis=1)]
    if not squared:
        errors = errors / np.sqrt(np.abs(errors).mean(axis=1, keepdims=True) + TINY)  # squares then grow as sizes do
    least = np.linalg.norm(errors, axis=0).min()
    if not errors[:, default > 0].any():
        return default
    penalty = least * np.sqrt(shrinkage) * (np.eye(len(default)) - default[:, None])
    weights = least_error_weights(np.vstack([errors, penalty]))
    gain = 1 - np.sum((errors @ weights) ** 2) / np.sum((errors @ default) ** 2)
    if gain < _MIN_GAIN * shrinkage:
        return default
    weights[weights < _NEGLIGIBLE_WEIGHT] = 0
    return weights / weights.sum()


def _grow_with(errors: np.ndarray, forecasts: np.ndarray) -> bool:
    """Return whether errors in proportion to the forecast are likelier than errors of one size."""
    measured = np.isfinite(errors)
    distances = np.abs(errors[measured])
    scales = forecasts[measured]
    return bool(np.mean(distances / scales) * np.exp(np.log(scales).mean()) < _PROPORTION_MARGIN * np.mean(distances))


def _count_independent(test: RollingTest) -> np.ndarray:
    """Return how many of each step's errors are independent. Forecasts whose steps overlap err together."""
    steps = np.arange(1, test.actual.shape[1] + 1)
    return np.minimum(np.isfinite(test.actual).sum(axis=0), test.n_tested_rows / np.sqrt(steps))
