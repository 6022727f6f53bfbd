"""The forecasting individual."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from deap_gnp.forecast import training
from deap_gnp.learning import Learner
from deap_gnp.support.dot import digraph

Cell = tuple[int, int]  # a column's number, and a lag: 0 is the latest row


@dataclass(frozen=True, eq=False)
class Genes:
    """Never changed in place, so that copies of an individual can share them.

    Attributes:
        window: Every cell's lag is less than this.
        weights: The topology and the weights, laid out as `training` describes.
        rate, momentum, tolerance, decay: The parameters of `training.train`.
    """

    window: int
    cells: tuple[Cell, ...]
    horizon: int
    weights: np.ndarray
    rate: float
    momentum: float
    tolerance: float
    decay: float

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        cells = tuple(map(tuple, fields["cells"]))
        weights = np.array(fields["weights"], np.float32)
        return replace(cls(**fields), cells=cells, weights=weights)

    @property
    def n_hidden(self) -> int:
        """The number of hidden nodes."""
        return len(self.weights) - 1

    def trained(self, inputs: np.ndarray, targets: np.ndarray, steps: int) -> Self:
        """Return the network after a learning cycle, with its own rate and momentum."""
        parameters = self.rate, self.momentum, self.decay, self.tolerance
        return replace(self, weights=training.train(self._fitting(inputs), inputs, targets, steps, *parameters))

    def converged(self, inputs: np.ndarray, targets: np.ndarray, steps: int) -> Self:
        """Return the network trained for use."""
        weights = training.converge(self._fitting(inputs), inputs, targets, steps, self.decay, self.tolerance)
        return replace(self, weights=weights)

    def output(self, inputs: np.ndarray) -> np.ndarray:
        """Return the output for each column of `inputs`, whose rows are a one and then each cell's value."""
        return training.output(self._fitting(inputs), inputs)

    def _fitting(self, inputs: np.ndarray) -> np.ndarray:
        if self.weights.shape[1] != len(inputs) + self.n_hidden:  # compiled code checks no bounds
            raise ValueError("the weights do not fit the network's inputs")
        return np.ascontiguousarray(self.weights)

    def to_text(self, columns: Sequence[Hashable] | None = None) -> str:
        """Return an equation for each node, over scaled values. s(x) is x / sqrt(1 + x^2).

        Args:
            columns: The columns' names; by default x0, x1 and so on.
        """
        names = self._names(columns)
        lines = []
        for name, row in zip(names[-len(self.weights) :], self.weights, strict=True):
            terms = " ".join(f"{row[i]:+.3g} {names[i]}".strip() for i in np.flatnonzero(row))
            lines.append(f"{name} = {terms}" if name == names[-1] else f"{name} = s({terms})")
        return "\n".join(lines)

    def graph(self, columns: Sequence[Hashable] | None = None) -> tuple[dict[int, str], list[tuple[int, int, str]]]:
        """Return the label of each node, and the edges with their weights. Biases are left out."""
        names = self._names(columns)
        first = 1 + len(self.cells)
        links = np.argwhere(self.weights).tolist()
        edges = [(source, first + node, f"{self.weights[node, source]:+.2f}") for node, source in links if source]
        return dict(enumerate(names[1:], 1)), edges

    def to_dot(self, columns: Sequence[Hashable] | None = None) -> str:
        """Return the network as a Graphviz graph.

        Args:
            columns: The columns' names; by default x0, x1 and so on.
        """
        return digraph(*self.graph(columns), boxes=range(1, 1 + len(self.cells)))

    def _names(self, columns: Sequence[Hashable] | None) -> list[str]:
        inputs = [
            f"{f'x{column}' if columns is None else columns[column]}[t{f'-{lag}' if lag else ''}]"
            for column, lag in self.cells
        ]
        return ["", *inputs, *(f"h{node + 1}" for node in range(self.n_hidden)), f"output[t+{self.horizon}]"]


class Predictor(Learner):
    """A neural network with its inputs and horizon, to be used as a base in `creator.create`.

    Args:
        genes: The network, as from `genPerceptron`.
    """

    genes: Genes
    _shared = frozenset({"genes"})

    def __init__(self, genes: Genes) -> None:
        super().__init__()
        self.genes = genes

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Predictor):
            return NotImplemented
        return all(np.array_equal(value, getattr(other.genes, name)) for name, value in vars(self.genes).items())

    def __str__(self) -> str:
        return self.genes.to_text()
