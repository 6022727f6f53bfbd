"""Crossovers. All swap whole nodes of the same number, and parents may differ in size."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from deap_gnp.engine.genes import MAX_NODES
from deap_gnp.engine.jit import kernel
from deap_gnp.engine.rng import SEED_BITS, draw
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_link
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream


def cxUniform(ind1: Network, ind2: Network, indpb: float = 0.1) -> tuple[Network, Network]:
    """The paper's crossover: swap each node, Q-values and all, with probability `indpb`."""
    return _cross(ind1, ind2, _all_alike(checks.probability("indpb", indpb)))


def cxOnePoint(ind1: Network, ind2: Network) -> tuple[Network, Network]:
    """Swap all nodes from a random number on, as far as both parents go."""
    size = min(len(ind1), len(ind2))
    return _swap_nodes(ind1, ind2, range(stream.randint(min(2, size), size), size + 1))


def cxSubgraph(ind1: Network, ind2: Network, size: int = 5) -> tuple[Network, Network]:
    """Swap up to `size` nodes that are connected in the first parent, so that what works together moves together."""
    limit, links = min(len(ind1), len(ind2)), ind1.genes["links"]
    nodes = [stream.randint(1, limit)]
    for node in nodes:
        nodes += [to for to in dict.fromkeys(links[node].ravel().tolist()) if 0 < to <= limit and to not in nodes]
        if len(nodes) >= size:
            break
    return _swap_nodes(ind1, ind2, nodes[: checks.whole("size", size, 1)])


def _swap_nodes(ind1: Network, ind2: Network, nodes: Sequence[int]) -> tuple[Network, Network]:
    chances = np.zeros(min(len(ind1), len(ind2)) + 1)
    chances[list(nodes)] = 1
    return _cross(ind1, ind2, chances)


@lru_cache(maxsize=16)
def _all_alike(chance: float) -> np.ndarray:
    return np.full(MAX_NODES + 1, chance)


def _cross(ind1: Network, ind2: Network, chances: np.ndarray) -> tuple[Network, Network]:
    first, second = ind1.genes, ind2.genes
    if ind1.vocabulary is not ind2.vocabulary or first.shape[1] != second.shape[1]:
        raise ValueError("parents must share a node set and a number of sub-nodes")
    ind1.seed = _swap(first, second, chances, stream.getrandbits(SEED_BITS))
    ind2.seed = stream.getrandbits(SEED_BITS)
    return ind1, ind2


@kernel
def _swap(first: Any, second: Any, chances: Any, rng: int) -> int:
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
