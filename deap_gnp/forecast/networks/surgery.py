"""Changing a network's shape while keeping what it has learnt. `training` describes the matrix of weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.series.view import Cell
from deap_gnp.support.seeds import stream

_LINEAR_GAIN = 0.5  # a parent's output enters the squashing function this small, where it is nearly straight
_FAINT_BIAS = 1e-6  # as good as 0, which would mean no connection and never be trained
# New nodes and inputs start with weights of these standard deviations, so that the output hardly changes.
_NEW_NODE_SPREAD = 0.02
_NEW_INPUT_SPREAD = 0.05


def random_weights(connected: np.ndarray) -> np.ndarray:
    """Return a weight wherever `connected` is not 0. A node with more sources gets smaller ones."""
    weights = np.zeros(connected.shape, np.float32)
    weights[connected > 0] = [stream.gauss(0, 1) for _ in range(np.count_nonzero(connected))]
    n_sources = np.maximum(connected.sum(axis=1, keepdims=True), 1)
    return weights / np.sqrt(n_sources, dtype=np.float32)


def with_random_weights(genes: Genes) -> Genes:
    """Return the same topology with new weights."""
    return replace(genes, weights=random_weights(genes.weights != 0))


def cells_by_strength(genes: Genes) -> list[Cell]:
    """Return the network's cells, those with the largest weights first."""
    strengths = np.abs(genes.weights[:, 1 : genes.first_hidden]).sum(axis=0)
    return [genes.cells[i] for i in np.argsort(-strengths)]


def with_cells(genes: Genes, cells: Sequence[Cell]) -> Genes:
    """Keep the weights of the cells that stay, and connect new ones weakly to every node."""
    cells = tuple(dict.fromkeys(cells))
    input_weights = dict(zip(genes.cells, genes.weights.T[1:], strict=False))
    first_hidden = 1 + len(input_weights)
    for cell in cells:
        if cell not in input_weights:
            input_weights[cell] = [stream.gauss(0, _NEW_INPUT_SPREAD) for _ in genes.weights]
    columns = [genes.weights[:, 0], *(input_weights[cell] for cell in cells), genes.weights[:, first_hidden:]]
    weights = np.ascontiguousarray(np.column_stack(columns), np.float32)
    window = max(genes.window, *(lag + 1 for _, lag in cells))
    return replace(genes, window=window, cells=cells, weights=weights)


def without_cell(genes: Genes, cell: Cell) -> Genes:
    """Return the network without one of its inputs."""
    return with_cells(genes, [other for other in genes.cells if other != cell])


def with_new_nodes(genes: Genes, n_new: int) -> Genes:
    """Put hidden nodes before the others. They read every input, and the output reads them faintly."""
    first_new = genes.first_hidden
    first_old = first_new + n_new
    n_nodes, n_sources = genes.weights.shape
    weights = np.zeros((n_nodes + n_new, n_sources + n_new), np.float32)
    weights[n_new:, :first_new] = genes.weights[:, :first_new]
    weights[n_new:, first_old:] = genes.weights[:, first_new:]
    weights[:n_new, :first_new] = random_weights(np.ones((n_new, first_new)))
    weights[-1, first_new:first_old] = [stream.gauss(0, _NEW_NODE_SPREAD) for _ in range(n_new)]
    return replace(genes, weights=weights)


def without_weakest_node(genes: Genes) -> Genes:
    """Cut the hidden node that is read least. Its readers take over its sources, as if it had been straight."""
    strengths = np.abs(genes.weights[:, genes.first_hidden :]).sum(axis=0)
    row = int(strengths.argmin())
    column = genes.first_hidden + row
    bypass = np.outer(genes.weights[:, column], genes.weights[row]) * np.float32(_LINEAR_GAIN)
    weights = np.delete(genes.weights + bypass, row, axis=0)
    weights = np.delete(weights, column, axis=1)
    return replace(genes, weights=np.ascontiguousarray(weights))


def stack(first: Genes, second: Genes, first_share: float) -> tuple[tuple[Cell, ...], np.ndarray]:
    """Return the cells and weights of a network that holds both parents, and whose output mixes theirs."""
    cells = tuple(dict.fromkeys(first.cells + second.cells))
    first_hidden = 1 + len(cells)
    n_hidden = len(first.weights) + len(second.weights)
    weights = np.zeros((n_hidden + 1, first_hidden + n_hidden), np.float32)
    weights[-1, 0] = _FAINT_BIAS
    first_row = 0
    for parent, share in (first, first_share), (second, 1 - first_share):
        output_row = first_row + parent.n_hidden
        input_columns = [1 + cells.index(cell) for cell in parent.cells]
        hidden_columns = range(first_hidden + first_row, first_hidden + output_row)
        weights[first_row : output_row + 1, [0, *input_columns, *hidden_columns]] = parent.weights
        weights[output_row] *= _LINEAR_GAIN
        weights[-1, first_hidden + output_row] = share / _LINEAR_GAIN
        first_row = output_row + 1
    return cells, weights
