"""The forecasting individual."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deap_gnp.forecast import training
from deap_gnp.forecast.series.view import Cell
from deap_gnp.learning import Learner
from deap_gnp.support.dot import digraph
from deap_gnp.support.storage import Json


@dataclass(frozen=True, eq=False)
class Genes:
    """A network's inputs, horizon, weights and training parameters.

    They are never changed in place, so that copies of an individual can share them: use `dataclasses.replace`.

    Args:
        window: How many rows back the inputs may reach. Every cell's lag is less than this.
        cells: The inputs, as pairs of a column's number and a lag. Lag 0 is the latest row.
        horizon: How many rows ahead the network forecasts.
        weights: A row for each hidden node, and a last one for the output. The columns are the bias, the cells and the
            hidden nodes. A node reads only earlier ones, and a weight of 0 is no connection.
        rate: The learning rate of `trained`.
        momentum: The share of the mean gradient that lasts from one of its steps to the next.
        tolerance: The mean squared error at which training stops.
        decay: The weight of the squared weights against the sum of squared errors.

    Example:
        >>> weights = np.float32([[0.5, 2.0]])
        >>> genes = Genes(2, ((0, 1),), 1, weights, rate=0.05, momentum=0.9, tolerance=0.0, decay=0.0)
        >>> print(genes.to_text(["sales"]))
        output[t+1] = +0.5 +2 sales[t-1]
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
    def from_json(cls, fields: Json) -> Self:
        """Rebuild saved genes.

        Args:
            fields: Each field's value, in JSON's types.

        Returns:
            The genes.
        """
        cells = tuple(map(tuple, fields["cells"]))
        weights = np.array(fields["weights"], np.float32)
        return replace(cls(**fields), cells=cells, weights=weights)

    @property
    def n_hidden(self) -> int:
        """The number of hidden nodes."""
        return len(self.weights) - 1

    @property
    def first_hidden(self) -> int:
        """The column of `weights` at which the hidden nodes start, after the bias and the cells."""
        return 1 + len(self.cells)

    def trained(
        self, inputs: np.ndarray, targets: np.ndarray, steps: int, importances: np.ndarray | None = None
    ) -> Self:
        """Train by Adam, with the network's own rate and momentum, as each generation does.

        Args:
            inputs: As for `output`.
            targets: The wanted output for each example.
            steps: The most steps to take.
            importances: How much each example counts. With them the absolute error is minimised, and not the squared.

        Returns:
            The same genes with new weights.

        Raises:
            ValueError: If `inputs` has the wrong number of rows.
        """
        start = self._weights_for(inputs)
        if importances is None:
            importances = np.empty(0, inputs.dtype)
        elif len(importances) != len(targets):
            raise ValueError("each example needs one importance")
        controls = (self.rate, self.momentum, self.decay, self.tolerance)
        weights = training.train(start, inputs, targets, steps, *controls, importances)
        return replace(self, weights=weights)

    def converged(self, inputs: np.ndarray, targets: np.ndarray, steps: int) -> Self:
        """Train by L-BFGS, as is done for use.

        Args:
            inputs: As for `output`.
            targets: The wanted output for each example.
            steps: The most steps to take.

        Returns:
            The same genes with new weights.

        Raises:
            ValueError: If `inputs` has the wrong number of rows.
        """
        weights = training.converge(self._weights_for(inputs), inputs, targets, steps, self.decay, self.tolerance)
        return replace(self, weights=weights)

    def output(self, inputs: np.ndarray) -> np.ndarray:
        """Run the network.

        Args:
            inputs: A column for each example: a one, and then each cell's scaled value.

        Returns:
            The output for each example.

        Raises:
            ValueError: If `inputs` has the wrong number of rows.
        """
        return training.output(self._weights_for(inputs), inputs)

    def to_text(self, columns: Sequence[Hashable] | None = None) -> str:
        """Write the network as equations over scaled values.

        Args:
            columns: The columns' names; by default x0, x1 and so on.

        Returns:
            A line for each node, in which s(x) is x / sqrt(1 + x^2).
        """
        names = self._names(columns)
        lines = []
        for name, row in zip(names[-len(self.weights) :], self.weights, strict=True):
            terms = " ".join(f"{row[i]:+.3g} {names[i]}".strip() for i in np.flatnonzero(row))
            is_output = name == names[-1]
            lines.append(f"{name} = {terms}" if is_output else f"{name} = s({terms})")
        return "\n".join(lines)

    def graph(self, columns: Sequence[Hashable] | None = None) -> tuple[dict[int, str], list[tuple[int, int, str]]]:
        """List the network's nodes and edges, without the biases.

        Args:
            columns: The columns' names; by default x0, x1 and so on.

        Returns:
            Each node's label by its number, and the edges as (source, reader, weight as text).
        """
        labels = dict(enumerate(self._names(columns)[1:], 1))
        edges = [
            (source, self.first_hidden + node, f"{self.weights[node, source]:+.2f}")
            for node, source in np.argwhere(self.weights).tolist()
            if source > 0
        ]
        return labels, edges

    def to_dot(self, columns: Sequence[Hashable] | None = None) -> str:
        """Write the network as a graph.

        Args:
            columns: The columns' names; by default x0, x1 and so on.

        Returns:
            Source text for Graphviz.
        """
        return digraph(*self.graph(columns), boxes=range(1, self.first_hidden))

    def _weights_for(self, inputs: np.ndarray) -> np.ndarray:
        if self.weights.shape[1] != len(inputs) + self.n_hidden:  # compiled code checks no bounds
            raise ValueError("the weights do not fit the network's inputs")
        return np.ascontiguousarray(self.weights)

    def _names(self, columns: Sequence[Hashable] | None) -> list[str]:
        """Name each column of the weights, and then the output."""
        names = [""]  # the bias
        for column, lag in self.cells:
            name = f"x{column}" if columns is None else columns[column]
            names.append(f"{name}[t-{lag}]" if lag else f"{name}[t]")
        names += [f"h{node + 1}" for node in range(self.n_hidden)]
        return [*names, f"output[t+{self.horizon}]"]


class Predictor(Learner):
    """A neural network with its inputs and horizon, to be used as a base in `creator.create`.

    Args:
        genes: The network, as from `genPerceptron`.
    """

    genes: Genes
    _shared = Learner._shared | {"genes"}

    def __init__(self, genes: Genes) -> None:
        super().__init__()
        self.genes = genes

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Predictor):
            return NotImplemented
        return all(np.array_equal(value, getattr(other.genes, name)) for name, value in vars(self.genes).items())

    def __str__(self) -> str:
        return self.genes.to_text()
