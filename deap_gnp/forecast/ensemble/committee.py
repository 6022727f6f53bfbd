"""From the fittest network to a forecast worth trusting: cross-validate it, average it, and shrink it to a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Self

import numpy as np

from deap_gnp.forecast.ensemble.validation import N_FOLDS, cross_validate, fresh_starts
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.series.linear import least_squares, order_by_aic, order_by_bic
from deap_gnp.forecast.series.view import Cell, View
from deap_gnp.support.storage import Json

_ROUNDS = 4  # of cross-validation, so networks for each fold
# The squared t-statistic, for each step ahead, below which networks get no trust.
_CRITICAL_VALUE = 3.0
_WANDERING_CRITICAL_VALUE = 15.0  # a wandering series' past says less about its future
_MIN_EXAMPLES_FOR_TRUST = 10
_NEARLY_FULL_TRUST = 0.9  # above this the autoregression is dropped, and with it the lags that only it reads
_NEGLIGIBLE_SQUARES = 1e-12  # a sum of squares that is only rounding error
_ROWS_PER_LAG = 2  # at least, for an autoregression of some of the rows
_MIN_RESIDUAL_SHARE = 0.05  # of 1 - leverage, so that an outlying example's residual stays finite


@dataclass(frozen=True)
class Committee:
    """Forecasts what the trend misses at one horizon, in scaled units.

    Attributes:
        networks: The best networks' inputs and topologies, trained on different rows from different weights.
        trust: The weight of their mean. The rest goes to the autoregression.
        coefficients: The autoregression's constant, and then a factor for each lag of the target.
        error: The root mean squared error on rows that were not trained on.
    """

    networks: tuple[Genes, ...]
    trust: float
    coefficients: np.ndarray
    error: float

    @classmethod
    def fit(cls, members: Sequence[Genes], view: View, max_lags: int, n_threads: int) -> Self:
        """Train a committee with the members' designs, and weigh it against autoregression."""
        horizon = members[0].horizon
        coefficients, linear_residuals = _autoregress(view, max_lags, horizon)
        designs = islice(cycle(members), _ROUNDS)
        starts = [start for genes in designs for start in fresh_starts(genes)]
        networks, residuals = cross_validate(starts, view, max_lags, n_threads)
        critical_value = _WANDERING_CRITICAL_VALUE if view.scaling.trend.wanders else _CRITICAL_VALUE
        trust = _trust(linear_residuals, residuals, horizon * critical_value)
        error = _recent_rms(trust * residuals + (1 - trust) * linear_residuals, view)
        if trust == 1:
            coefficients = np.zeros(1)
        return cls(tuple(networks), trust, coefficients, error)

    @classmethod
    def alone(cls, genes: Genes, view: View, n_training_rows: int) -> Self:
        """Return one network, as it is."""
        origins, targets = view.examples(genes.window, genes.horizon)
        residuals = targets - genes.output(view.inputs(genes.cells, origins))
        held_out = origins + genes.horizon >= n_training_rows
        return cls((genes,), trust=1.0, coefficients=np.zeros(1), error=_recent_rms(residuals[held_out], view))

    @classmethod
    def linear(cls, view: View, max_lags: int) -> Self:
        """Return the one-step autoregression, without any network."""
        max_lags = min(max_lags, max(1, int(view.observed.sum()) // _ROWS_PER_LAG))
        coefficients = _autoregress(view, max_lags, 1)[0] if view.observed[max_lags:].any() else np.zeros(1)
        return cls((), trust=0.0, coefficients=coefficients, error=0.0)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the committee that was saved as these fields."""
        networks = tuple(map(Genes.from_json, fields["networks"]))
        return cls(networks, fields["trust"], np.array(fields["coefficients"]), fields["error"])

    @property
    def members(self) -> tuple[Genes, ...]:
        """One network from each round of folds."""
        return self.networks[::N_FOLDS]

    def without_fold(self, fold: int) -> Self:
        """Return the committee of those networks that were not trained on this fold."""
        return replace(self, networks=self.networks[fold::N_FOLDS])

    def cells(self, target: int) -> list[Cell]:
        """Return the cells that it reads, the autoregression's first."""
        own_lags = _own_lags(target, len(self.coefficients) - 1)
        network_cells = [cell for genes in self.networks for cell in genes.cells]
        return list(dict.fromkeys(own_lags + network_cells))

    def output(self, inputs: np.ndarray, target: int) -> np.ndarray:
        """Return the forecast for each column of `inputs`: a one, and then the values of `cells`."""
        linear = self.coefficients @ inputs[: len(self.coefficients)]
        if not self.trust:
            return linear
        row_of = {cell: row for row, cell in enumerate(self.cells(target), 1)}
        outputs = []
        for genes in self.networks:
            rows = [0, *(row_of[cell] for cell in genes.cells)]
            outputs.append(genes.output(inputs[rows]))
        return self.trust * np.mean(outputs, axis=0, dtype=float) + (1 - self.trust) * linear


def _own_lags(target: int, order: int) -> list[Cell]:
    return [(target, lag) for lag in range(order)]


def _lagged_examples(view: View, order: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an autoregression's inputs, with a row for each example, and its targets."""
    origins, targets = view.examples(order, horizon)
    inputs = view.inputs(_own_lags(view.scaling.target, order), origins)
    return inputs.T.astype(float), targets.astype(float)


def _autoregress(view: View, max_lags: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients, and the residual of each of the networks' examples when it is left out of the fit."""
    inputs, targets = _lagged_examples(view, max_lags, horizon)
    n_examples = len(targets)
    # Smoothing is the linear forecast of a series that wanders. For others AIC picks the order, if BIC sees any.
    if view.scaling.trend.wanders or order_by_bic(inputs, targets).order == 0:
        return np.zeros(1), targets
    order = order_by_aic(inputs, targets).order
    inputs, targets = _lagged_examples(view, order, horizon)  # fewer lags leave more examples
    coefficients = least_squares(inputs, targets)
    leverage = (np.linalg.qr(inputs).Q ** 2).sum(axis=1)
    residuals = (targets - inputs @ coefficients) / np.maximum(1 - leverage, _MIN_RESIDUAL_SHARE)
    return coefficients, residuals[-n_examples:]


def _trust(linear_residuals: np.ndarray, residuals: np.ndarray, critical_value: float) -> float:
    """Return the networks' least-squares weight against the line's, shrunk to 0 unless it is clearly significant."""
    correction = linear_residuals - residuals  # what the networks add to the line's forecast
    correction_squares = correction @ correction
    linear_squares = linear_residuals @ linear_residuals
    if min(correction_squares, linear_squares) < _NEGLIGIBLE_SQUARES or len(residuals) < _MIN_EXAMPLES_FOR_TRUST:
        return 0.0
    weight = correction @ linear_residuals / correction_squares
    if not weight > 0:
        return 0.0
    unexplained = linear_residuals - weight * correction
    variance = np.sum((correction * unexplained) ** 2) / correction_squares**2  # White's, which allows uneven noise
    shrunk = weight - critical_value * variance / weight
    # A narrow lead may not outlast a change in the series, and the line extrapolates more safely.
    error_ratio = min(1.0, residuals @ residuals / linear_squares)
    trust = min(shrunk, 1 - error_ratio**2 / 2)
    return 1.0 if trust > _NEARLY_FULL_TRUST else max(0.0, float(trust))


def _recent_rms(residuals: np.ndarray, view: View) -> float:
    """Return the root mean square. Where a series wanders its scale does too, so later residuals weigh more."""
    weights = np.arange(1, len(residuals) + 1) if view.scaling.trend.wanders else None
    return float(np.sqrt(np.average(residuals**2, weights=weights)))
