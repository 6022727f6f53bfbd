"""Crossovers. All swap whole nodes of the same number, and parents may differ in size."""

import random
from typing import Any

import numpy as np

from deap_gnp import checks
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_link


def cxUniform(ind1: Network, ind2: Network, indpb: float = 0.1) -> tuple[Network, Network]:
    """The paper's crossover: swap each node, Q-values and all, with probability `indpb`."""
    _check_match(ind1, ind2)
    indpb = checks.probability("indpb", indpb)
    ind1.seed = _swap_at_random(ind1.genes, ind2.genes, indpb, random.getrandbits(SEED_BITS))
    ind2.seed = random.getrandbits(SEED_BITS)
    return ind1, ind2


def _check_match(ind1: Network, ind2: Network) -> None:
    if ind1.vocabulary is not ind2.vocabulary or ind1.n_subnodes != ind2.n_subnodes:
        raise ValueError("parents must share a node set and a number of sub-nodes")


@helper
def _swap(rng: int, first: Any, second: Any, node: int, spare: Any) -> int:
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


@kernel
def _swap_at_random(first: Any, second: Any, indpb: float, rng: int) -> int:
    spare = np.empty(1, first.dtype)
    for node in range(min(len(first), len(second))):
        rng, chance = draw(rng)
        if chance < indpb:
            rng = _swap(rng, first, second, node, spare)
    return rng
