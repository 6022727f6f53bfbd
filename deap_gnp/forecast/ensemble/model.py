"""A fitted model, and its forecasts any number of steps ahead."""

from typing import Any, Self

import numpy as np

from deap_gnp.forecast.ensemble.committee import Committee, for_step
from deap_gnp.forecast.series.view import Scaling, View
from deap_gnp.support.seeds import seeded

_PATHS = 1_000  # simulated futures, whose spread gives the intervals


class Model:
    """The evolved network, its committee, and the rows that they were fitted on.

    Args:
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

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("scaling", "committee", "max_lags", "seed")}
        return {"values": np.where(np.isnan(self.values), None, self.values), **fields}  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        parts = Scaling.from_json(fields["scaling"]), Committee.from_json(fields["committee"])
        return cls(np.array(fields["values"], float), *parts, fields["max_lags"], fields["seed"])

    def predict(self, view: View, origins: np.ndarray) -> np.ndarray:
        """Return the value one horizon after each origin, from the rows up to that origin."""
        horizon = self.genes.horizon
        adjusted = self._direct(self.committee, view, origins, horizon)
        return self._floor(view.restore(adjusted, origins - (len(view.series) - 1) + horizon))

    def forecast(self, steps: int, spreads: float = 0.0) -> np.ndarray:
        """Return the values after the fitted rows, moved by so many standard deviations of their errors."""
        last = np.array([len(self.values) - 1])
        ahead = np.arange(1, steps + 1)
        if self.genes.horizon == 1 and self.values.shape[1] == 1:
            path = self._iterate(np.zeros((steps, 1)))[:, 0]
            errors = self._simulated_errors(steps) if spreads else 0.0
        else:
            committees = [self._committee_for(step) for step in range(1, steps + 1)]
            path = np.concatenate([self._direct(c, self.view, last, step) for step, c in enumerate(committees, 1)])
            errors = self._direct_errors(committees)
        # A drift is itself an estimate, whose error grows with the distance.
        doubt = np.sqrt(1 + ahead / len(self.values)) if self.scaling.trend.wanders else 1.0
        return self._floor(self.view.restore(path + spreads * errors * doubt, ahead))

    def _floor(self, forecasts: np.ndarray) -> np.ndarray:
        """A series that has never been negative is not forecast to be."""
        return np.maximum(forecasts, 0) if np.nanmin(self.values[:, self.scaling.target]) >= 0 else forecasts

    def _direct(self, committee: Committee | None, view: View, origins: np.ndarray, step: int) -> np.ndarray:
        trend = self.scaling.trend.ahead(view.series, step)[origins]
        if committee is None:
            return trend
        target = self.scaling.target
        return trend + self.scaling.unit * committee.output(view.inputs(committee.cells(target), origins), target)

    def _committee_for(self, step: int) -> Committee | None:
        """Retrain the evolved network for another step, unless too few rows reach that far."""
        if step not in self._by_step:
            self._by_step[step] = None
            if len(self.view.examples(self.max_lags, step)[0]) >= 4:
                with seeded(self.seed + step):
                    members = [for_step(genes, self.scaling.target, step) for genes in self.committee.members]
                    self._by_step[step] = Committee.fit(members, self.view, self.max_lags, 1)
        return self._by_step[step]

    def _direct_errors(self, committees: list[Committee | None]) -> np.ndarray:
        """Return each step's own error, and at least what the trend alone implies where there are few to measure."""
        errors = self.scaling.unit * np.array([committee.error if committee else 0.0 for committee in committees])
        if not self.scaling.trend.wanders:
            return np.where(errors > 0, errors, self.scaling.unit * np.array([c is None for c in committees]))
        return np.maximum(errors, errors[0] * np.sqrt(np.cumsum(self.scaling.trend.impulse_response(len(errors)) ** 2)))

    def _simulated_errors(self, steps: int) -> np.ndarray:
        noise = np.random.default_rng(self.seed).normal(0, self.committee.error, (steps, _PATHS))
        return np.sqrt(np.mean((self._iterate(noise) - self._iterate(np.zeros((steps, 1)))) ** 2, axis=1))

    def _iterate(self, noise: np.ndarray) -> np.ndarray:
        """Feed a one-step committee its own forecasts, plus `noise`, which is steps x paths."""
        steps, n_paths = noise.shape
        scaling = self.scaling
        series = self.view.series
        paths = np.repeat(scaling.trend.future(series, steps)[:, None], n_paths, axis=1)
        response = scaling.trend.impulse_response(steps)[:, None]
        lags = np.array([lag for _, lag in self.committee.cells(0)])
        seen = np.zeros((self.max_lags + steps, n_paths), np.float32)
        seen[: self.max_lags] = self.view.scaled[0, -self.max_lags :, None]
        low = 2 * seen.dtype.type(self.view.scaled.min() - 1)
        high = 2 * seen.dtype.type(self.view.scaled.max() + 1)
        for step in range(steps):
            inputs = np.vstack([np.ones((1, n_paths), np.float32), seen[self.max_lags + step - 1 - lags]])
            surprise = scaling.unit * (self.committee.output(inputs, 0) + noise[step])
            paths[step:] += response[: steps - step] * surprise
            before = (paths[step - 1] if step else series[-1]) if scaling.trend.wanders else 0.0
            # Held near what the networks have seen, so that feedback cannot run away.
            seen[self.max_lags + step] = np.clip(scaling.scale(paths[step] - before, 0), low, high)
        return paths
