"""Crossovers. All swap whole nodes of the same number, and parents may differ in size."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, Records
from deap_gnp.engine.jit import kernel
from deap_gnp.engine.rng import SEED_BITS, draw
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_link
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream


def cxUniform(ind1: Network, ind2: Network, indpb: float = 0.1) -> tuple[Network, Network]:
    """Swap nodes of the same number at random, Q-values and all: the paper's crossover.

    Args:
        ind1: A parent, which is changed in place.
        ind2: The other, likewise. It may have another number of nodes.
        indpb: The probability for each node.

    Returns:
        The same two networks.

    Raises:
        ValueError: If the parents differ in node set or number of sub-nodes, or `indpb` is not a probability.
    """
    return _cross(ind1, ind2, _equal_chances(checks.probability("indpb", indpb)))


def cxOnePoint(ind1: Network, ind2: Network) -> tuple[Network, Network]:
    """Swap all nodes from a random number on, as far as both parents go.

    Args:
        ind1: A parent, which is changed in place.
        ind2: The other, likewise. It may have another number of nodes.

    Returns:
        The same two networks.

    Raises:
        ValueError: If the parents differ in node set or number of sub-nodes.
    """
    last = min(len(ind1), len(ind2))
    first = stream.randint(min(2, last), last)  # from node 1, the parents would only change places
    return _swap_nodes(ind1, ind2, range(first, last + 1))


def cxSubgraph(ind1: Network, ind2: Network, size: int = 5) -> tuple[Network, Network]:
    """Swap nodes that are connected in the first parent, so that what works together moves together.

    Args:
        ind1: A parent, which is changed in place.
        ind2: The other, likewise. It may have another number of nodes.
        size: The most nodes to swap.

    Returns:
        The same two networks.

    Raises:
        ValueError: If the parents differ in node set or number of sub-nodes, or `size` is below 1.
    """
    size = checks.whole("size", size, 1)
    last = min(len(ind1), len(ind2))
    links = ind1.genes["links"]
    nodes = [stream.randint(1, last)]
    for node in nodes:  # a breadth-first search, since the list grows
        for target in links[node].ravel().tolist():
            if 0 < target <= last and target not in nodes:
                nodes.append(target)
        if len(nodes) >= size:
            break
    return _swap_nodes(ind1, ind2, nodes[:size])


def _swap_nodes(ind1: Network, ind2: Network, nodes: Sequence[int]) -> tuple[Network, Network]:
    chances = np.zeros(min(len(ind1), len(ind2)) + 1)
    chances[list(nodes)] = 1
    return _cross(ind1, ind2, chances)


@lru_cache(maxsize=16)
def _equal_chances(chance: float) -> np.ndarray:
    return np.full(MAX_NODES + 1, chance)


def _cross(ind1: Network, ind2: Network, chances: np.ndarray) -> tuple[Network, Network]:
    if ind1.vocabulary is not ind2.vocabulary or ind1.n_subnodes != ind2.n_subnodes:
        raise ValueError("parents must share a node set and a number of sub-nodes")
    ind1.seed = _swap(ind1.genes, ind2.genes, chances, stream.getrandbits(SEED_BITS))
    ind2.seed = stream.getrandbits(SEED_BITS)
    return ind1, ind2


@kernel
def _swap(first: Records, second: Records, chances: np.ndarray, rng: int) -> int:
    """Swap each node with its own probability."""
    spare = np.empty(1, first.dtype)
    for node in range(min(len(first), len(second), len(chances))):
        rng, chance = draw(rng)
        if chance >= chances[node]:
            continue
        for subnode in range(first.shape[1]):
            spare[0] = first[node, subnode]
            first[node, subnode] = second[node, subnode]
            second[node, subnode] = spare[0]
            for genes in first, second:
                links = genes[node, subnode].links
                for link in range(len(links)):
                    if links[link] >= len(genes):  # it came from the larger parent
                        rng, links[link] = draw_link(rng, node, len(genes))
    return rng
