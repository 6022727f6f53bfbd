"""Mutations that add and delete nodes."""

from typing import Any

import numpy as np

from deap_gnp.engine.genes import MAX_NODES
from deap_gnp.engine.jit import kernel
from deap_gnp.engine.rng import SEED_BITS, draw, draw_index
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_function, draw_link
from deap_gnp.operators.mutation import change_gene, check_functions, draw_next, draw_used_link, is_used
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream


def mutInsert(individual: Network, max_nodes: int = 100) -> tuple[Network]:
    """Put a new node on a link that was in use: a random one, or an altered copy of the node that the link led to.

    It takes the place of an unused node if there is one. The network grows only when all are in use.
    """
    checks.whole("max_nodes", max_nodes, 1, MAX_NODES)
    table = individual.vocabulary.table
    individual.genes, individual.seed = _insert(individual.genes, table, max_nodes, stream.getrandbits(SEED_BITS))
    return (individual,)


def mutBypass(individual: Network) -> tuple[Network]:
    """Lead every link to one node in use on to a node after it, which leaves that one unused."""
    individual.seed = _bypass(individual.genes, individual.vocabulary.table, stream.getrandbits(SEED_BITS))
    return (individual,)


def mutDelete(individual: Network) -> tuple[Network]:
    """Delete a node that the scored episode did not visit, if there is one. The frozen walk stays as it was."""
    used: Any = individual.genes["taken"].any(axis=1)
    unused = [node for node in range(1, len(used)) if not used[node]]
    if used.any() and unused:
        _delete(individual, [stream.choice(unused)])
    return (individual,)


def trim(network: Network) -> None:
    """Delete every node that the scored episode did not visit."""
    used: Any = network.genes["taken"].any(axis=1)
    if used.any():
        _delete(network, [node for node in range(1, len(used)) if not used[node]])


def _delete(network: Network, nodes: list[int]) -> None:
    """A link to a deleted node goes where the nearest link of the same sub-node goes."""
    genes = np.delete(network.genes, nodes, axis=0)
    stays = ~np.isin(np.arange(len(network.genes)), nodes)
    numbers = stays * (stays.cumsum() - 1)
    for gene in genes[1:].flat:
        links = numbers[gene["links"][: np.count_nonzero(gene["links"])]]
        kept = np.flatnonzero(links)
        gene["links"][: len(links)] = links[kept[abs(kept - np.c_[: len(links)]).argmin(axis=1)]] if len(kept) else 1
    genes["links"][0, 0, 0] = numbers[genes["links"][0, 0, 0]] or 1
    network.genes = genes


@kernel
def _insert(old: Any, functions: Any, max_nodes: int, rng: int) -> tuple[Any, int]:
    check_functions(old, functions)
    rng, source, subnode, link = draw_used_link(rng, old, functions)
    target = np.int64(old[source, subnode].links[link])
    node = 1
    while node < len(old) and (is_used(old, node) or node in (source, target)):
        node += 1
    if node > max_nodes and node == len(old):
        return old, rng
    genes = np.zeros((max(len(old), node + 1), old.shape[1]), old.dtype)
    for row in range(len(old)):
        for column in range(old.shape[1]):
            genes[row, column] = old[row, column]

    rng, chance = draw(rng)
    rng, kind = draw_index(rng, 0, 2)
    for column in range(old.shape[1]):
        gene = genes[node, column]
        if chance < 0.3 and target < len(old):
            genes[node, column] = old[target, column]
            rng = change_gene(rng, genes, functions, node, column)
        else:
            gene.kind, gene.function, gene.q = kind, 0, 0
            gene.links[:] = 0
            rng = draw_function(rng, gene, functions, node, len(genes))
            # Most outcomes lead on as before, so the new node makes one exception to the old behaviour.
            n_links = functions[kind, gene.function].n_links
            rng, exception = draw_index(rng, 0, n_links)
            for outcome in range(n_links):
                if outcome != exception or n_links == 1:
                    gene.links[outcome] = target
                else:
                    rng, gene.links[outcome] = draw_next(rng, genes, functions, node)
        gene.taken = (1 << functions[gene.kind, gene.function].n_links) - 1
    genes[source, subnode].links[link] = node
    return genes, rng


@kernel
def _bypass(genes: Any, functions: Any, rng: int) -> int:
    check_functions(genes, functions)
    rng, node, subnode, link = draw_used_link(rng, genes, functions)
    successor = genes[node, subnode].links[link]
    if node == 0 or successor == node:
        rng, genes[node, subnode].links[link] = draw_link(rng, node, len(genes))
        return rng
    for row in genes:
        for gene in row:
            for outcome in range(len(gene.links)):
                if gene.links[outcome] == node:
                    gene.links[outcome] = successor
    for gene in genes[node]:
        gene.taken = 0
    return rng
