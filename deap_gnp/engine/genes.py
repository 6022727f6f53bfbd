"""The memory layout of a network: an array of nodes x sub-nodes, whose row 0 is the start node."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias, overload

import numpy as np

# One element of a structured array. It has attribute access in compiled code, and the Python driver imitates that.
Record: TypeAlias = Any
Records: TypeAlias = Any  # the whole array; in the Python driver, a list

# The kinds of node.
JUDGMENT = 0  # asks a question, and follows the link of its outcome
PROCESSING = 1  # takes an action, and follows its one link
START = 2  # only points to the first node

MAX_NODES = 10_000
MAX_SUBNODES = 16
MAX_OUTCOMES = 32  # the bits of a gene's `taken`
GRID = 64  # the graph operators move cuts, and parameters that are not whole, in so many steps across their range

# Each type of gene is compiled for separately, so all have at least this much room, and the usual ones are alike.
_MIN_LINKS = 8
_MIN_CUTS = 2
_LINKS_PER_WORD = 4  # links fill whole 8-byte words, since padding would spoil comparison by bytes

# What the engine and the operators know of a function; a table of these is indexed by [kind, function].
FUNCTION = np.dtype(
    [
        ("low", "f8"),  # the range of the parameter
        ("high", "f8"),
        ("cut_low", "f8"),  # the range of the cuts
        ("cut_high", "f8"),
        ("step", "f8"),  # the least change of the parameter that the graph operators make
        ("period", "f8"),
        ("weight", "f8"),
        ("n_cuts", "i4"),
        ("n_links", "i4"),  # 0 pads the table's shorter row
        ("delay", "i4"),
        ("n_of_kind", "i4"),  # how many functions the row holds
        ("first_peer", "i4"),  # the functions that mutation may put in its place are numbered from this one
        ("n_peers", "i4"),
        ("family", "i4"),  # the number of the first function of its family
        ("is_whole", "?"),
        ("learns", "?"),
    ],
    align=True,
)


@cache
def gene_dtype(n_links: int, n_cuts: int) -> np.dtype:
    """Return the type of a sub-node with room for so many links and cuts."""
    n_links = math.ceil(max(n_links, _MIN_LINKS) / _LINKS_PER_WORD) * _LINKS_PER_WORD
    n_cuts = max(n_cuts, _MIN_CUTS)
    fields = [
        ("q", "f8"),  # Sarsa's estimate of the reward to come; a frozen walk takes the sub-node with the highest
        ("experience", "f8"),  # how much a rule whose steps shrink has learnt here in this episode
        ("parameter", "f8"),
        ("cuts", "f8", (n_cuts,)),  # ascending; the spare ones are infinite
        ("taken", "u4"),  # a bit for each link that the scored episode followed
        ("function", "u2"),  # its number among the functions of its kind
        ("kind", "u2"),
        ("links", "u2", (n_links,)),  # the next node for each outcome; the spare ones are 0
    ]
    return np.dtype(fields, align=True)


class Layout(NamedTuple):
    """What it takes to read genes that are *packed*: kept as bytes, which cannot change and so can be shared."""

    dtype: np.dtype
    n_subnodes: int

    def unpack(self, packed: bytes | bytearray) -> np.ndarray:
        """Return a view of the bytes as nodes x sub-nodes."""
        return np.frombuffer(packed, self.dtype).reshape(-1, self.n_subnodes)


class Stack(Sequence[np.ndarray]):
    """The genes of many networks in one `flat` array of sub-nodes, with the `bounds` between networks."""

    def __init__(self, flat: np.ndarray, bounds: np.ndarray, n_subnodes: int) -> None:
        self.flat = flat
        self.bounds = bounds
        self.n_subnodes = n_subnodes

    @classmethod
    def of(cls, networks: Sequence[np.ndarray]) -> "Stack":
        """Return a stack as it is, and a copy of any other networks."""
        if isinstance(networks, Stack):
            return networks
        layout = Layout(networks[0].dtype, networks[0].shape[1])
        return cls.unpack([network.tobytes() for network in networks], layout)

    @classmethod
    def unpack(cls, networks: Sequence[bytes], layout: Layout) -> Self:
        """Return a copy of these packed networks."""
        ends = np.fromiter(map(len, [b"", *networks]), np.int64).cumsum()
        flat = np.frombuffer(bytearray().join(networks), layout.dtype)
        return cls(flat, ends // layout.dtype.itemsize, layout.n_subnodes)

    def copy(self) -> "Stack":
        """Return a copy. It is made by bytes, since NumPy would copy a field at a time."""
        return Stack(self.flat.view(np.uint8).copy().view(self.flat.dtype), self.bounds, self.n_subnodes)

    def pack(self) -> list[bytes]:
        """Return the bytes of each network."""
        memory = self.flat.view(np.uint8).data
        ends = (self.bounds * self.flat.itemsize).tolist()
        return [memory[start:stop].tobytes() for start, stop in pairwise(ends)]

    @property
    def layout(self) -> Layout:
        """That of each network."""
        return Layout(self.flat.dtype, self.n_subnodes)

    @property
    def rows(self) -> tuple[Records, np.ndarray]:
        """The arguments by which a kernel takes a stack: all the nodes x sub-nodes, and the bounds between networks."""
        return self.flat.reshape(-1, self.n_subnodes), self.bounds // self.n_subnodes

    @classmethod
    def from_rows(cls, nodes: Records, bounds: np.ndarray) -> Self:
        """Return the stack that has these `rows`. Any nodes after the last bound are left out."""
        return cls(np.asarray(nodes[: bounds[-1]]).reshape(-1), bounds * nodes.shape[1], nodes.shape[1])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...

    @overload
    def __getitem__(self, index: slice) -> list[np.ndarray]: ...

    def __getitem__(self, index: int | slice) -> np.ndarray | list[np.ndarray]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        start = self.bounds[:-1][index]
        stop = self.bounds[1:][index]
        return self.flat[start:stop].reshape(-1, self.n_subnodes)

    def __iter__(self) -> Iterator[np.ndarray]:
        nodes, bounds = self.rows
        return iter([nodes[start:stop] for start, stop in pairwise(bounds.tolist())])
