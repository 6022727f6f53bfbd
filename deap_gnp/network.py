"""The GNP individual."""

from types import ModuleType
from typing import Self

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, MAX_SUBNODES, Stack
from deap_gnp.engine.validation import validate
from deap_gnp.learning import Learner, Maximise
from deap_gnp.nodes import PLAIN, Vocabulary, Wording
from deap_gnp.packed_wording import pack_wording, unpack_wording


class Network(Learner):
    """A graph program, to be used as a base in `creator.create`. It prints as rules, and draws itself in a notebook.

    Args:
        source: The network to copy, as from `genRandom` or `build`.

    Attributes:
        genes: A structured array of nodes x sub-nodes. Row 0 is the start node, whose one link is the first node.
        vocabulary: The functions that the genes refer to by number.
        seed: Drives exploration, and whatever else is random in this network's episodes. Operators renew it.
        next_seed: That of an episode which it shares with its rivals. It replaces `seed` once that is scored.
        has_met_chance: Whether a loop found its episodes, or an ancestor's, to be random. A resumed run goes by this.
        wording: How the genes are put into words: that of the node set which the network was made from.

    Example:
        >>> import deap_gnp as gnp
        >>> gnp.Network(gnp.genRandom(gnp.environments.SantaFeAnt().nodeset, 3, 2))
        <Network: 5 nodes of 2 sub-nodes>
    """

    vocabulary: Vocabulary
    seed: int
    next_seed: int | None = None
    has_met_chance = False
    wording: Wording = PLAIN
    _shared = frozenset({"vocabulary", "seed", "next_seed", "has_met_chance", "wording", "_genes"})

    def __init__(self, source: "Network") -> None:
        super().__init__()
        self.vocabulary = source.vocabulary
        self.seed = source.seed
        self.wording = source.wording
        self.genes = source.genes

    @classmethod
    def from_genes(cls, genes: np.ndarray, vocabulary: Vocabulary, seed: int = 0, wording: Wording = PLAIN) -> Self:
        """Make a network from an array.

        Args:
            genes: Nodes x sub-nodes, of the type `vocabulary.dtype`.
            vocabulary: A node set's `vocabulary`.
            seed: Drives exploration.
            wording: The node set's `wording`.

        Returns:
            A network with a copy of the genes. Call `validate` to check their values.

        Raises:
            ValueError: If the array has another shape or type.
        """
        source = object.__new__(Network)
        source.vocabulary = vocabulary
        source.seed = seed
        source.wording = wording
        source._genes = genes
        return cls(source)

    @property
    def genes(self) -> np.ndarray:
        """The array of nodes x sub-nodes. It may be changed in place; one that is assigned is copied."""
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
        """How many alternatives each node has, between which Sarsa chooses."""
        return self._genes.shape[1]

    @property
    def episode_seed(self) -> int:
        """The seed of the episode that scores it: the one that earned its fitness, or else the one that it awaits."""
        return self.seed if self.next_seed is None or self.fitness.valid else self.next_seed

    def _on_first_fitness(self) -> None:
        if self.next_seed is not None:
            self.seed = self.next_seed
            self.next_seed = None

    def validate(self) -> None:
        """Check the genes, as is wise after changing them by hand.

        Raises:
            ValueError: If they are not a network. The message names the node.
        """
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

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = super().__deepcopy__(memo)
        genes = self._genes
        twin._genes = np.ndarray(genes.shape, genes.dtype, bytearray(genes.tobytes()))
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        rebuild, arguments, attributes = super().__reduce__()
        state = {name: value for name, value in attributes.items() if name != "wording"}
        if type(self.wording) is not Wording:
            state["packed_wording"] = pack_wording(self.wording, self.vocabulary, self._genes)
        return rebuild, arguments, state

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state)
        saved_fields = self._genes.dtype.names or ()
        if "experience" not in saved_fields:  # release 0.1.0 had no such field
            saved = self._genes
            self._genes = np.zeros(saved.shape, self.vocabulary.dtype)
            for field in saved_fields:
                self._genes[field] = saved[field]
        self.genes = self._genes  # an unpickled array may be read-only, and has a dtype that numba must look up anew
        if packed := vars(self).pop("packed_wording", None):
            self.wording = unpack_wording(packed, self.vocabulary, self._genes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} nodes of {self.n_subnodes} sub-nodes>"

    def __str__(self) -> str:
        return _formats().to_text(self)

    def _repr_svg_(self) -> str | None:
        """Return the picture for a notebook, or None for a network that is too large to draw."""
        formats = _formats()
        return formats.to_svg(self) if formats.can_draw(self) else None


def _formats() -> ModuleType:
    """The package's one upward import: formats are built on networks, yet Python asks a network to show itself."""
    from deap_gnp import formats

    return formats


class Individual(Network):
    """A network with one fitness to maximise, as `creator.create` would make it."""

    def __init__(self, source: Network) -> None:
        self.fitness = Maximise()
        super().__init__(source)
