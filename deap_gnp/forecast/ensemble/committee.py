"""From the fittest network to a forecast worth trusting: cross-validate it, average it, and shrink it to a line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from typing import Any, Self

import numpy as np

from deap_gnp.forecast.genome import Cell, Genes
from deap_gnp.forecast.networks.operators import with_random_weights, without_cell
from deap_gnp.forecast.series.linear import choose_order, least_squares
from deap_gnp.forecast.series.view import View
from deap_gnp.support.parallel import map_in_threads

_FOLDS = 5
_REPEATS = 4  # networks for each fold in a committee
# The squared t-statistic below which networks get no trust. A wandering series' past says less about its future.
_DOUBT = 3.0
_WANDERING_DOUBT = 15.0
_MAX_EXAMPLES = 8_000  # networks this small gain nothing from more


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
        coefficients, linear_misses = _autoregress(view, max_lags, members[0].horizon)
        starts = [start for genes in islice(cycle(members), _REPEATS) for start in _fresh(genes)]
        networks, misses = _cross_validate(starts, view, max_lags, n_threads)
        trust = _trust(
            linear_misses, misses, members[0].horizon * (_WANDERING_DOUBT if view.scaling.trend.wanders else _DOUBT)
        )
        error = _recent_rms(trust * misses + (1 - trust) * linear_misses, view)
        return cls(tuple(networks), trust, coefficients if trust < 1 else np.zeros(1), error)

    @classmethod
    def alone(cls, genes: Genes, view: View, n_training_rows: int) -> Self:
        """Return one network, as it is."""
        origins, targets = view.examples(genes.window, genes.horizon)
        misses = targets - genes.output(view.inputs(genes.cells, origins))
        return cls((genes,), 1.0, np.zeros(1), _recent_rms(misses[origins + genes.horizon >= n_training_rows], view))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        networks = tuple(map(Genes.from_json, fields["networks"]))
        return cls(networks, fields["trust"], np.array(fields["coefficients"]), fields["error"])

    @property
    def members(self) -> tuple[Genes, ...]:
        """One network from each round of folds."""
        return self.networks[::_FOLDS]

    def cells(self, target: int) -> list[Cell]:
        """Return the cells that it reads, the autoregression's first."""
        own_lags = _own_lags(target, len(self.coefficients) - 1)
        return list(dict.fromkeys([*own_lags, *(cell for genes in self.networks for cell in genes.cells)]))

    def output(self, inputs: np.ndarray, target: int) -> np.ndarray:
        """Return the forecast for each column of `inputs`: a one, and then the values of `cells`."""
        linear = self.coefficients @ inputs[: len(self.coefficients)]
        if not self.trust:
            return linear
        rows = {cell: row for row, cell in enumerate(self.cells(target), 1)}
        outputs = [genes.output(inputs[[0, *(rows[cell] for cell in genes.cells)]]) for genes in self.networks]
        return self.trust * np.mean(outputs, axis=0, dtype=float) + (1 - self.trust) * linear


def shortlist(finalists: list[Genes], view: View, max_lags: int, n_threads: int) -> list[Genes]:
    """Return the finalists worth averaging, simplified, best first.

    Evolution has by now fitted its choices to the few rows that ranked them; cross-validation asks all the rows.
    Networks with other lags of one series make each other's errors smaller, but in a table they only add false causes.
    """
    results = sorted((_simplify(genes, view, max_lags, n_threads) for genes in finalists), key=lambda pair: pair[0])
    margin = 0.3 * len(view.series) if len(view.scaled) == 1 else 0  # about a third more squared error
    return [genes for cost, genes in results if cost <= results[0][0] + margin]


def _simplify(genes: Genes, view: View, max_lags: int, n_threads: int) -> tuple[float, Genes]:
    """Drop cells and shrink weights while that cross-validates as well. Return the last cost and genes."""
    origins, targets = view.examples(max_lags, genes.horizon)
    # BIC's price of a cell, raised where there are more columns for chance to offer one from.
    price = np.log(len(targets) * len(view.scaled) ** 3)

    def tried(starts: list[Genes]) -> tuple[float, list[Genes]]:
        trained, misses = _cross_validate(starts, view, max_lags, n_threads)
        return len(misses) * np.log(np.mean(misses**2) + 1e-5) + price * len(starts[0].cells), trained

    def error_without(cell: Cell) -> float:
        pruned = [without_cell(network, cell) for network in networks]
        return sum(float(np.var(targets - each.output(view.inputs(each.cells, origins)))) for each in pruned)

    def simpler() -> Iterator[list[Genes]]:
        if len(networks[0].cells) > 1:
            weakest = min(networks[0].cells, key=error_without)
            yield [without_cell(network, weakest) for network in networks]
            yield _fresh(without_cell(networks[0], weakest))
        if networks[0].decay < 1:
            yield [replace(network, decay=5 * network.decay) for network in networks]

    cost, networks = tried(_fresh(genes))
    while better := next((pair for pair in map(tried, simpler()) if pair[0] <= cost), None):
        cost, networks = better
    return cost, networks[0]


def _fresh(genes: Genes) -> list[Genes]:
    return [with_random_weights(genes) for _ in range(_FOLDS)]


def _own_lags(target: int, order: int) -> list[Cell]:
    return [(target, lag) for lag in range(order)]


def _autoregress(view: View, max_lags: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients, and what they miss on each example when it is left out of the fit."""
    origins, targets = view.examples(max_lags, horizon)
    inputs = view.inputs(_own_lags(view.scaling.target, max_lags), origins).T.astype(float)
    targets = targets.astype(float)
    # Smoothing is the linear forecast of a series that wanders. For others AIC picks the order, if BIC sees any.
    if view.scaling.trend.wanders or not choose_order(inputs, targets, np.log(len(targets)))[0]:
        return np.zeros(1), targets
    order = choose_order(inputs, targets)[0]
    all_origins, all_targets = view.examples(order, horizon)
    all_inputs = view.inputs(_own_lags(view.scaling.target, order), all_origins).T.astype(float)
    coefficients = least_squares(all_inputs, all_targets.astype(float))
    leverage = (np.linalg.qr(all_inputs)[0] ** 2).sum(axis=1)
    return coefficients, ((all_targets - all_inputs @ coefficients) / np.maximum(1 - leverage, 0.05))[-len(origins) :]


def _cross_validate(starts: list[Genes], view: View, max_lags: int, n_threads: int) -> tuple[list[Genes], np.ndarray]:
    """Train each network without one stretch of rows, in turn. Return them, and what they miss on those stretches."""
    origins, targets = view.examples(max_lags, starts[0].horizon)
    folds = np.arange(len(targets)) * _FOLDS // len(targets)
    steps = int(np.clip(len(targets), 30, 1000))

    def train(index: int) -> tuple[Genes, np.ndarray]:
        held = folds == index % _FOLDS
        rows = np.flatnonzero(~held)[:: 1 + len(targets) // _MAX_EXAMPLES]
        inputs = partial(view.inputs, starts[index].cells)
        trained = starts[index].converged(inputs(origins[rows]), targets[rows], steps)
        return trained, trained.output(inputs(origins[held]))

    results = map_in_threads(train, list(range(len(starts))), n_threads if len(targets) > 100 else 1)
    outputs = np.concatenate([output for _, output in results]).reshape(-1, len(targets))
    return [network for network, _ in results], targets - outputs.mean(axis=0, dtype=float)


def _trust(linear_misses: np.ndarray, misses: np.ndarray, doubt: float) -> float:
    """Return the least-squares weight of the networks against the line, shrunk to 0 unless it is well beyond doubt."""
    change = linear_misses - misses
    if min(change @ change, linear_misses @ linear_misses) < 1e-12 or len(change) < 10:
        return 0.0
    weight = change @ linear_misses / (change @ change)
    variance = np.sum((change * (linear_misses - weight * change)) ** 2) / (change @ change) ** 2
    trust = weight - doubt * variance / weight if weight > 0 else 0.0
    # A narrow lead may not outlast a change in the series, and the line extrapolates more safely.
    trust = min(trust, 1 - min(1.0, misses @ misses / (linear_misses @ linear_misses)) ** 2 / 2)
    return 1.0 if trust > 0.9 else max(0.0, float(trust))


def _recent_rms(misses: np.ndarray, view: View) -> float:
    """Where a series wanders, its scale does too, and later errors say more about the next."""
    weights = np.arange(1, len(misses) + 1) if view.scaling.trend.wanders else None
    return float(np.sqrt(np.average(misses**2, weights=weights)))


def for_step(genes: Genes, target: int, step: int) -> Genes:
    """Return the network aimed at another step. Other columns' lags move, so that each cause keeps its distance."""
    shift = genes.horizon - step
    cells = tuple((column, lag if column == target else max(0, lag + shift)) for column, lag in genes.cells)
    return replace(genes, cells=cells, horizon=step)


def furthest_ahead(members: list[Genes], longest: int) -> list[Genes]:
    """Networks that ignore the latest k rows are really ones that see k steps further."""
    shift = min(longest - members[0].horizon, *(lag for genes in members for _, lag in genes.cells))
    return [
        replace(genes, cells=tuple((column, lag - shift) for column, lag in genes.cells), horizon=genes.horizon + shift)
        for genes in members
    ]
