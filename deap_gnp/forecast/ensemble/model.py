"""A fitted model, and its forecasts any number of steps ahead."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from deap_gnp.forecast.ensemble.committee import Committee
from deap_gnp.forecast.ensemble.intervals import Bounds
from deap_gnp.forecast.ensemble.validation import N_FOLDS
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.series.view import Scaling, View
from deap_gnp.support.seeds import seeded
from deap_gnp.support.storage import Json

_PATHS = 1_000  # simulated futures, whose spread gives the intervals
_MAX_FURTHER_STEPS = 12  # beyond the evolved horizon, for which networks that are not iterated are trained
_MIN_EXAMPLES = 4  # to train networks for a step; with fewer, the trend forecasts it alone


class Model:
    """The evolved network, its committee, and the rows that they were fitted on.

    Args:
        values: The fitted rows, with NaN for gaps.
        scaling: Their season, trend and scale.
        committee: Forecasts what the trend misses, at the evolved horizon.
        max_lags: The longest window that was allowed.
        seed: Fixes the training for other steps, and the simulation of errors.
    """

    def __init__(self, values: np.ndarray, scaling: Scaling, committee: Committee, max_lags: int, seed: int) -> None:
        self.values = values
        self.scaling = scaling
        self.committee = committee
        self.max_lags = max_lags
        self.seed = seed
        self.genes = committee.networks[0]
        self.view = View(scaling, values)
        self._by_step: dict[int, Committee | None] = {self.genes.horizon: committee}

    def to_json(self) -> Json:
        """Return the fields to save."""
        values = self.values.astype(object)
        values[np.isnan(self.values)] = None  # JSON has no NaN
        return {
            "values": values,
            "scaling": self.scaling,
            "committee": self.committee,
            "max_lags": self.max_lags,
            "seed": self.seed,
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the model that was saved as these fields."""
        scaling = Scaling.from_json(fields["scaling"])
        committee = Committee.from_json(fields["committee"])
        return cls(np.array(fields["values"], float), scaling, committee, fields["max_lags"], fields["seed"])

    def predict(self, view: View, origins: np.ndarray) -> np.ndarray:
        """Return the value one horizon after each origin, from the rows up to that origin."""
        horizon = self.genes.horizon
        adjusted = self._direct(self.committee, view, origins, horizon)
        last_row = len(view.series) - 1
        return self._keep_sign(view.restore(adjusted, origins + horizon - last_row))

    def forecast(self, steps: int, deviations: float = 0.0) -> np.ndarray:
        """Return the values after the fitted rows, moved by so many standard deviations of their errors.

        A one-step model of a single series is fed its own forecasts. Any other needs a committee for each step.
        """
        ahead = np.arange(1, steps + 1)
        if self._is_iterated:
            path = self._iterate(np.zeros((steps, 1)))[:, 0]
            errors = self._simulated_errors(steps) if deviations else 0.0
        else:
            last_row = np.array([len(self.values) - 1])
            committees = [self._committee_for(step) for step in range(1, steps + 1)]
            path = np.concatenate(
                [self._direct(committee, self.view, last_row, step) for step, committee in enumerate(committees, 1)]
            )
            errors = self._direct_errors(committees)
        # A drift is itself an estimate, whose error grows with the distance.
        widening = np.sqrt(1 + ahead / len(self.values)) if self.scaling.trend.wanders else 1.0
        return self._keep_sign(self.view.restore(path + deviations * errors * widening, ahead))

    def bounds(self, steps: int) -> Bounds:
        """Return what gives the intervals that follow from the model's own assumptions."""
        # Student's t, for which only half of the errors count: the model was chosen on those same rows.
        degrees_of_freedom = max(2, (len(self.values) - self.max_lags) // 2)

        def at(level: float) -> tuple[np.ndarray, np.ndarray]:
            deviations = stdtrit(degrees_of_freedom, (1 + level) / 2)
            return self.forecast(steps, -deviations), self.forecast(steps, deviations)

        return at

    def trusts(self, steps: int) -> np.ndarray:
        """Return the networks' weight against the autoregression at each step."""
        if self._is_iterated or not self.committee.trust:
            return np.full(steps, self.committee.trust)
        trusts = np.zeros(steps)
        horizon = self.genes.horizon
        for step in range(1, min(steps, horizon + _MAX_FURTHER_STEPS) + 1):
            committee = self._committee_for(step)
            trusts[step - 1] = committee.trust if committee else 0.0
            if step > horizon and not trusts[step - 1]:
                break  # each step costs a training, and what helps no longer will not help further on
        return trusts

    def corrections(self, origins: np.ndarray | None, steps: int) -> np.ndarray:
        """Return what the networks add to the trend and autoregression, by origin and step, without the season.

        Args:
            origins: Fitted rows, from each of which only networks that were not trained there forecast. With None,
                all networks forecast from the last row.
            steps: How many steps.
        """
        if origins is None:
            return self._corrections(np.array([len(self.values) - 1]), steps, None).T
        examples, _ = self.view.examples(self.max_lags, self.genes.horizon)
        folds = np.minimum(np.searchsorted(examples, origins) * N_FOLDS // len(examples), N_FOLDS - 1)
        corrections = np.zeros((len(origins), steps))
        for fold in np.unique(folds):
            corrections[folds == fold] = self._corrections(origins[folds == fold], steps, fold).T
        return corrections

    def _corrections(self, origins: np.ndarray, steps: int, fold: int | None) -> np.ndarray:
        def held_out(committee: Committee) -> Committee:
            return committee if fold is None else committee.without_fold(fold)

        zeros = np.zeros((steps, len(origins)))
        linear = iterate(self._linear, self.view, origins, zeros)
        if self._is_iterated:
            return iterate(held_out(self.committee), self.view, origins, zeros) - linear
        paths = linear.copy()
        for step, trust in enumerate(self.trusts(steps), 1):
            if trust and (committee := self._committee_for(step)):
                paths[step - 1] = self._direct(held_out(committee), self.view, origins, step)
        return paths - linear

    @property
    def _is_iterated(self) -> bool:
        return self.genes.horizon == 1 and self.view.n_columns == 1

    @cached_property
    def _linear(self) -> Committee:
        return Committee.linear(self.view, self.max_lags)

    def _keep_sign(self, forecasts: np.ndarray) -> np.ndarray:
        """A series that has never been negative is not forecast to be."""
        was_never_negative = np.nanmin(self.values[:, self.scaling.target]) >= 0
        return np.maximum(forecasts, 0) if was_never_negative else forecasts

    def _direct(self, committee: Committee | None, view: View, origins: np.ndarray, step: int) -> np.ndarray:
        """Return the forecast `step` rows after each origin, without its season."""
        trend = self.scaling.trend.ahead(view.series, step)[origins]
        if committee is None:
            return trend
        target = self.scaling.target
        inputs = view.inputs(committee.cells(target), origins)
        return trend + self.scaling.unit * committee.output(inputs, target)

    def _committee_for(self, step: int) -> Committee | None:
        if step not in self._by_step:
            self._by_step[step] = self._retrain(step)
        return self._by_step[step]

    def _retrain(self, step: int) -> Committee | None:
        """Train the committee's designs for another step, unless too few rows reach that far."""
        origins, _ = self.view.examples(self.max_lags, step)
        if len(origins) < _MIN_EXAMPLES:
            return None
        members = [_aimed_at(step, genes, self.scaling.target) for genes in self.committee.members]
        with seeded(self.seed + step):
            return Committee.fit(members, self.view, self.max_lags, n_threads=1)

    def _direct_errors(self, committees: list[Committee | None]) -> np.ndarray:
        """Return each step's own error, and at least what the trend alone implies where there are few to measure."""
        trend = self.scaling.trend
        unmeasured = 0.0 if trend.wanders else 1.0  # the mean misses by the series' own standard deviation
        errors = self.scaling.unit * np.array(
            [committee.error if committee else unmeasured for committee in committees]
        )
        if not trend.wanders:
            return errors
        growth = np.sqrt(np.cumsum(trend.impulse_response(len(errors)) ** 2))
        return np.maximum(errors, errors[0] * growth)

    def _simulated_errors(self, steps: int) -> np.ndarray:
        """Return the root mean squared distance, at each step, of noisy futures from the forecast."""
        noise = np.random.default_rng(self.seed).normal(0, self.committee.error, (steps, _PATHS))
        distances = self._iterate(noise) - self._iterate(np.zeros((steps, 1)))
        return np.sqrt(np.mean(distances**2, axis=1))

    def _iterate(self, noise: np.ndarray) -> np.ndarray:
        return iterate(self.committee, self.view, np.array([len(self.values) - 1]), noise)


def iterate(committee: Committee, view: View, origins: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Feed a one-step committee its own forecasts, plus `noise`, which is steps x paths.

    The paths start from one origin, or each from its own. They have no season.
    """
    steps, n_paths = noise.shape
    scaling = view.scaling
    series = view.series
    trends = [scaling.trend.future(series[: origin + 1], steps) for origin in origins]
    paths = np.transpose(trends) + np.zeros(noise.shape)
    response = np.trim_zeros(scaling.trend.impulse_response(steps), "b")[:, None]
    lags = np.array([lag for _, lag in committee.cells(scaling.target)], int)
    n_lags = lags.max(initial=0) + 1
    bias = np.ones((1, n_paths), np.float32)

    # The networks' inputs: the rows up to the origin, and then each path's own.
    history = np.zeros((n_lags + steps, n_paths), np.float32)
    history[:n_lags] = view.scaled[scaling.target].take(origins + np.arange(1 - n_lags, 1)[:, None], mode="clip")
    # They are held near what the networks have seen, so that feedback cannot run away.
    low = 2 * (view.scaled.min() - 1)
    high = 2 * (view.scaled.max() + 1)

    previous = series[origins]
    for step in range(steps):
        row = n_lags + step
        inputs = np.vstack([bias, history[row - 1 - lags]])
        surprise = scaling.unit * (committee.output(inputs, scaling.target) + noise[step])
        paths[step : step + len(response)] += response[: steps - step] * surprise
        seen = paths[step] - previous if scaling.trend.wanders else paths[step]
        history[row] = np.clip(scaling.scale(seen, scaling.target), low, high)
        previous = paths[step]
    return paths


def _aimed_at(step: int, genes: Genes, target: int) -> Genes:
    """Return the network aimed at another step. Other columns' lags move, so that each cause keeps its distance."""
    shift = genes.horizon - step
    cells = tuple((column, lag if column == target else max(0, lag + shift)) for column, lag in genes.cells)
    return replace(genes, cells=cells, horizon=step)
