"""Choosing a committee's members among the networks that evolution leaves."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.ensemble.validation import cross_validate, fresh_starts
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.networks.surgery import without_cell
from deap_gnp.forecast.series.view import Cell, View

_BIC_MARGIN_PER_ROW = 0.3  # a member may be this far behind the best: about a third more squared error
_COLUMN_EXPONENT = 3  # more columns give chance more cells to offer, so a cell's penalty rises with their number
_NEGLIGIBLE_ERROR = 1e-5  # mean squared errors below this are all as good as none
_DECAY_FACTOR = 5  # weight decay is raised so many times at each try...
_STRONG_DECAY = 1  # ...until it has reached this


class _Candidate(NamedTuple):
    bic: float  # the Bayesian information criterion of the cross-validated error; lower is better
    networks: list[Genes]  # one design, as trained for each fold


def shortlist(finalists: list[Genes], view: View, max_lags: int, n_threads: int) -> list[Genes]:
    """Return the finalists worth averaging, simplified, best first.

    Evolution has by now fitted its choices to the few rows that ranked them; cross-validation asks all the rows.
    Networks with other lags of one series make each other's errors smaller, but in a table they only add false causes.
    """
    candidates = [_simplify(genes, view, max_lags, n_threads) for genes in finalists]
    candidates.sort(key=attrgetter("bic"))
    margin = _BIC_MARGIN_PER_ROW * len(view.series) if view.n_columns == 1 else 0
    return [candidate.networks[0] for candidate in candidates if candidate.bic <= candidates[0].bic + margin]


def furthest_ahead(members: list[Genes], max_horizon: int) -> list[Genes]:
    """Return networks that all ignore the latest k rows as what they really are: ones that see k steps further."""
    least_lag = min(lag for genes in members for _, lag in genes.cells)
    shift = min(least_lag, max_horizon - members[0].horizon)

    def shifted(genes: Genes) -> Genes:
        cells = tuple((column, lag - shift) for column, lag in genes.cells)
        return replace(genes, cells=cells, horizon=genes.horizon + shift)

    return [shifted(genes) for genes in members]


def _simplify(genes: Genes, view: View, max_lags: int, n_threads: int) -> _Candidate:
    """Drop cells and shrink weights for as long as that cross-validates as well."""
    origins, targets = view.examples(max_lags, genes.horizon)
    cell_penalty = np.log(len(targets) * view.n_columns**_COLUMN_EXPONENT)

    def validate(starts: list[Genes]) -> _Candidate:
        networks, residuals = cross_validate(starts, view, max_lags, n_threads)
        misfit = len(residuals) * np.log(np.mean(residuals**2) + _NEGLIGIBLE_ERROR)
        return _Candidate(misfit + cell_penalty * len(starts[0].cells), networks)

    def error_without(cell: Cell, networks: list[Genes]) -> float:
        pruned = [without_cell(network, cell) for network in networks]
        outputs = [network.output(view.inputs(network.cells, origins)) for network in pruned]
        return sum(float(np.var(targets - output)) for output in outputs)

    def simplifications(networks: list[Genes]) -> Iterator[list[Genes]]:
        design = networks[0]
        if len(design.cells) > 1:
            weakest = min(design.cells, key=lambda cell: error_without(cell, networks))
            yield [without_cell(network, weakest) for network in networks]
            yield fresh_starts(without_cell(design, weakest))
        if design.decay < _STRONG_DECAY:
            yield [replace(network, decay=_DECAY_FACTOR * network.decay) for network in networks]

    best = validate(fresh_starts(genes))
    while True:
        for starts in simplifications(best.networks):
            candidate = validate(starts)
            if candidate.bic <= best.bic:
                best = candidate
                break
        else:
            return best
