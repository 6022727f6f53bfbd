"""Crossovers. All swap whole nodes of the same number, and parents may differ in size."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, Records, Stack
from deap_gnp.engine.jit import kernel
from deap_gnp.engine.recipes import Operator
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
    return _cross(ind1, ind2, _uniform(checks.probability("indpb", indpb)))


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
    links = ind1._view()["links"]
    nodes = [stream.randint(1, last)]
    for node in nodes:  # a breadth-first search, since the list grows
        for target in links[node].ravel().tolist():
            if 0 < target <= last and target not in nodes:
                nodes.append(target)
        if len(nodes) >= size:
            break
    return _swap_nodes(ind1, ind2, nodes[:size])


def check_parents(ind1: Network, ind2: Network) -> None:
    """Raise a `ValueError` unless these networks can be crossed."""
    if ind1.vocabulary is not ind2.vocabulary or ind1._layout != ind2._layout:
        raise ValueError("parents must share a node set and a number of sub-nodes")


def _swap_nodes(ind1: Network, ind2: Network, nodes: Sequence[int]) -> tuple[Network, Network]:
    chances = np.zeros(min(len(ind1), len(ind2)) + 1)
    chances[list(nodes)] = 1
    return _cross(ind1, ind2, partial(_take_nodes, chances))


@lru_cache(maxsize=16)  # so that a generation's children share one operator, and are made together
def _uniform(chance: float) -> Operator:
    return partial(_take_nodes, np.full(MAX_NODES + 1, chance))


def _cross(ind1: Network, ind2: Network, operator: Operator) -> tuple[Network, Network]:
    """Each parent takes nodes from the other. They have one seed, and so take the same ones."""
    check_parents(ind1, ind2)
    first = ind1._packed()
    second = ind2._packed()
    seed = stream.getrandbits(SEED_BITS)
    ind1._vary(operator, second, seed)
    ind2._vary(operator, first, seed)
    return ind1, ind2


def _take_nodes(chances: np.ndarray, networks: Stack, mates: Sequence[bytes], seeds: np.ndarray, _: Records) -> Stack:
    _copy_from_mates(*networks.rows, *Stack.unpack(mates, networks.layout).rows, seeds, chances)
    return networks


@kernel
def _copy_from_mates(
    nodes: Records, bounds: np.ndarray, mates: Records, mate_bounds: np.ndarray, seeds: np.ndarray, chances: np.ndarray
) -> None:
    """Give each network its mate's node of the same number, with that node's own probability."""
    for network, rng in enumerate(seeds):
        genes = nodes[bounds[network] : bounds[network + 1]]
        mate = mates[mate_bounds[network] : mate_bounds[network + 1]]
        link_rng = 2**SEED_BITS - 1 - rng  # a generator of its own, since the two children draw different links
        for node in range(min(len(genes), len(mate), len(chances))):
            rng, chance = draw(rng)
            if chance >= chances[node]:
                continue
            for subnode in range(genes.shape[1]):
                genes[node, subnode] = mate[node, subnode]
                links = genes[node, subnode].links
                for link in range(len(links)):
                    if links[link] >= len(genes):  # it came from a larger mate
                        link_rng, links[link] = draw_link(link_rng, node, len(genes))
