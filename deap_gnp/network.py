"""The GNP individual."""

from typing import Any, Self

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, MAX_SUBNODES, Stack
from deap_gnp.engine.validation import validate
from deap_gnp.learning import Learner, Maximise
from deap_gnp.nodes import Vocabulary


class Network(Learner):
    """A graph program, to be used as a base in `creator.create`. `Network(source)` copies another network.

    Attributes:
        genes: A structured array of nodes x sub-nodes. Row 0 is the start node, whose one link is the first node.
        vocabulary: The functions that the genes refer to by number.
        seed: Drives exploration in this network's learning episode. Operators renew it.
    """

    vocabulary: Vocabulary
    seed: int
    _shared = frozenset({"vocabulary", "seed", "_genes"})

    def __init__(self, source: "Network") -> None:
        super().__init__()
        self.vocabulary, self.seed = source.vocabulary, source.seed
        self.genes = source.genes

    @classmethod
    def from_genes(cls, genes: np.ndarray, vocabulary: Vocabulary, seed: int = 0) -> Self:
        source = object.__new__(Network)
        source.vocabulary, source.seed, source._genes = vocabulary, seed, genes
        return cls(source)

    @property
    def genes(self) -> np.ndarray:
        return self._genes

    @genes.setter
    def genes(self, genes: np.ndarray) -> None:
        dtype = self.vocabulary.dtype
        if genes.ndim != 2 or (genes.dtype is not dtype and genes.dtype != dtype):
            raise ValueError("genes must be an array of nodes x sub-nodes, of the node set's own type")
        # A copy by bytes: NumPy would copy a field at a time, which is five times slower.
        self._genes = np.ndarray(genes.shape, dtype, bytearray(genes.tobytes()))

    @property
    def n_subnodes(self) -> int:
        return self._genes.shape[1]

    def validate(self) -> None:
        """Raise a `ValueError` that names the node, if the genes are not a network."""
        if not (0 < len(self) <= MAX_NODES and 0 < self.n_subnodes <= MAX_SUBNODES):
            raise ValueError(f"a network has 1 to {MAX_NODES:,} nodes of 1 to {MAX_SUBNODES} sub-nodes")
        validate(Stack.of([self._genes]), self.vocabulary.table)

    def __len__(self) -> int:
        """The number of nodes, the start node aside."""
        return len(self._genes) - 1

    def __eq__(self, other: object) -> bool:
        """Networks are equal when their genes are, Q-values included."""
        if not isinstance(other, Network):
            return NotImplemented
        if self.vocabulary is not other.vocabulary or self._genes.shape != other._genes.shape:
            return False
        heritable = ("links", "q", "parameter", "cuts", "function", "kind")
        return all(self._genes[field].tobytes() == other._genes[field].tobytes() for field in heritable)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin, genes = super().__deepcopy__(memo), self._genes
        twin._genes = np.ndarray(genes.shape, genes.dtype, bytearray(genes.tobytes()))
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.genes = self._genes  # an unpickled array may be read-only, and has a dtype that numba must look up anew

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} nodes of {self.n_subnodes} sub-nodes>"

    def __str__(self) -> str:
        from deap_gnp.formats.export import to_text  # which imports this module

        return to_text(self)


class Individual(Network):
    """A network with one fitness to maximise, as `creator.create` would make it."""

    def __init__(self, source: Network) -> None:
        self.fitness = Maximise()
        super().__init__(source)
