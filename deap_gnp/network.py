"""The GNP individual."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from types import ModuleType
from typing import Any, Self, cast

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, MAX_SUBNODES, Layout, Stack
from deap_gnp.engine.recipes import STEP_LENGTH, Operator, Recipe, follow
from deap_gnp.engine.validation import validate
from deap_gnp.learning import Learner, Maximise, Score
from deap_gnp.nodes import PLAIN, Vocabulary, Wording
from deap_gnp.packed_wording import pack_wording, unpack_wording

_SCRAMBLE = 0x9E3779B9  # makes an episode's seed of an operator's, so that the two draw different numbers
_LONGEST_RECIPE = 8 * STEP_LENGTH  # so that a network which is never evaluated does not hoard mates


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
    # Clones share a recipe. Once someone has asked for `genes`, and may change them, the network has its own array.
    _genes: Recipe | np.ndarray
    _layout: Layout
    _shared = Learner._shared | {"vocabulary", "seed", "next_seed", "has_met_chance", "wording", "_genes", "_layout"}

    def __init__(self, source: "Network") -> None:
        super().__init__()
        self.vocabulary = source.vocabulary
        self.seed = source.seed
        self.wording = source.wording
        self._layout = source._layout
        self._genes = source._recipe()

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
        source.genes = genes
        return cls(source)

    @property
    def genes(self) -> np.ndarray:
        """The array of nodes x sub-nodes. It may be changed in place; one that is assigned is copied."""
        if isinstance(self._genes, tuple):
            self._genes = self._layout.unpack(bytearray(self._packed()))
        return self._genes

    @genes.setter
    def genes(self, genes: np.ndarray) -> None:
        dtype = self.vocabulary.dtype
        if genes.ndim != 2 or not genes.shape[1] or (genes.dtype is not dtype and genes.dtype != dtype):
            raise ValueError("genes must be an array of nodes x sub-nodes, of the node set's own type")
        self._layout = Layout(dtype, genes.shape[1])
        self._genes = (genes.tobytes(),)

    def _view(self) -> np.ndarray:
        """Return the genes for reading, which leaves them shared."""
        return self._layout.unpack(self._packed())

    def _packed(self) -> bytes:
        """Return the genes as they now are."""
        recipe = self._genes
        if not isinstance(recipe, tuple):
            return recipe.tobytes()
        if len(recipe) > 1:
            recipe = self._genes = tuple(follow([recipe], self._layout, self.vocabulary.table).pack())
        return recipe[0]

    def _recipe(self) -> Recipe:
        genes = self._genes
        return genes if isinstance(genes, tuple) else (genes.tobytes(),)

    def _vary(self, operator: Operator, mate: bytes, seed: int) -> None:
        """Have an operator change the genes by the time that anyone looks, and renew the episode's seed."""
        self.seed = seed ^ _SCRAMBLE
        genes = self._genes
        if isinstance(genes, tuple):
            self._genes = genes + (operator, mate, seed)  # noqa: RUF005  # twice as fast as unpacking
            if len(genes) > _LONGEST_RECIPE:
                self._packed()
            return
        (child,) = follow([(genes.tobytes(), operator, mate, seed)], self._layout, self.vocabulary.table)
        if child.shape == genes.shape:
            genes.view(np.uint8)[:] = child.view(np.uint8)  # in place, since someone may hold the array
        else:
            self._genes = child

    @property
    def n_subnodes(self) -> int:
        """How many alternatives each node has, between which Sarsa chooses."""
        return self._layout.n_subnodes

    @property
    def episode_seed(self) -> int:
        """The seed of the episode that scores it: the one that earned its fitness, or else the one that it awaits."""
        return self.seed if self.next_seed is None or self.fitness.valid else self.next_seed

    def _on_fitness(self, score: Score | None, is_first: bool) -> None:
        if type(score) is _PackedScore and score.layout == self._layout:
            self._genes = (score.packed,)
        else:
            super()._on_fitness(score, is_first)
        if is_first and self.next_seed is not None:
            self.seed = self.next_seed
            self.next_seed = None

    def validate(self) -> None:
        """Check the genes, as is wise after changing them by hand.

        Raises:
            ValueError: If they are not a network. The message names the node.
        """
        if not (0 < len(self) <= MAX_NODES and 0 < self.n_subnodes <= MAX_SUBNODES):
            raise ValueError(f"a network has 1 to {MAX_NODES:,} nodes of 1 to {MAX_SUBNODES} sub-nodes")
        validate(Stack.unpack([self._packed()], self._layout), self.vocabulary.table)

    def __len__(self) -> int:
        """The number of nodes, the start node aside."""
        return len(self._packed()) // (self._layout.dtype.itemsize * self._layout.n_subnodes) - 1

    def __eq__(self, other: object) -> bool:
        """Networks are equal when their genes are, Q-values included."""
        if not isinstance(other, Network):
            return NotImplemented
        if self.vocabulary is not other.vocabulary or self.n_subnodes != other.n_subnodes:
            return False
        own = self._view()
        others = other._view()
        heritable = ("links", "q", "parameter", "cuts", "function", "kind")
        return all(own[field].tobytes() == others[field].tobytes() for field in heritable)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = Learner.__deepcopy__(self, memo)
        if type(self._genes) is not tuple:
            twin._genes = self._recipe()
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        rebuild, arguments, attributes = super().__reduce__()
        state = {name: value for name, value in attributes.items() if name not in ("wording", "_layout")}
        genes = state["_genes"] = self._view()
        if type(self.wording) is not Wording:
            state["packed_wording"] = pack_wording(self.wording, self.vocabulary, genes)
        return rebuild, arguments, state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        genes = saved = state["_genes"]
        if "experience" not in saved.dtype.names:  # release 0.1.0 had no such field
            genes = np.zeros(saved.shape, self.vocabulary.dtype)
            for field in saved.dtype.names:
                genes[field] = saved[field]
        self.genes = genes
        if packed := vars(self).pop("packed_wording", None):
            self.wording = unpack_wording(packed, self.vocabulary, genes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} nodes of {self.n_subnodes} sub-nodes>"

    def __str__(self) -> str:
        return _formats().to_text(self)

    def _repr_svg_(self) -> str | None:
        """Return the picture for a notebook, or None for a network that is too large to draw."""
        formats = _formats()
        return formats.to_svg(self) if formats.can_draw(self) else None


class _PackedScore(Score):
    """A network's score, whose genes stay packed unless someone asks for them."""

    packed: bytes
    layout: Layout

    @property
    def genes(self) -> np.ndarray:  # type: ignore[override]
        return self.layout.unpack(self.packed)


def in_batches(networks: Iterable[Network]) -> list[list[Network]]:
    """Split networks into runs that can be stacked: those of one node set and one number of sub-nodes."""
    return [list(batch) for _, batch in groupby(networks, attrgetter("vocabulary", "_layout"))]


def stack_of(networks: Sequence[Network]) -> Stack:
    """Return a copy of the genes of one batch, with all that operators have done to them."""
    first = networks[0]
    return follow([network._recipe() for network in networks], first._layout, first.vocabulary.table)


def settled_stack_of(networks: Sequence[Network]) -> Stack:
    """As `stack_of`, and let the networks keep the result, so that their recipes need not be followed again."""
    stack = stack_of(networks)
    for network, packed in zip(networks, stack.pack(), strict=True):
        if isinstance(network._genes, tuple):
            network._genes = (packed,)
    return stack


def scores_of(networks: Sequence[Network], values: Iterable[Iterable[float]], genes: Iterable[bytes]) -> list[Score]:
    """Do what `scored` does, for a batch of networks and their packed genes."""
    scores = list(map(_PackedScore, values))
    for network, score, packed in zip(networks, scores, genes, strict=True):
        score.packed = packed
        score.layout = network._layout
        network._expect(score)
    return cast(list[Score], scores)


def _formats() -> ModuleType:
    """The package's one upward import: formats are built on networks, yet Python asks a network to show itself."""
    from deap_gnp import formats

    return formats


class Individual(Network):
    """A network with one fitness to maximise, as `creator.create` would make it."""

    def __init__(self, source: Network) -> None:
        self.fitness = Maximise()
        super().__init__(source)
