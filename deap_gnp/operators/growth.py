"""Mutations that add and delete nodes."""

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, Records
from deap_gnp.engine.jit import Index, helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw, draw_index
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_function, draw_link
from deap_gnp.operators.mutation import change_gene, check_functions, draw_next, draw_used_link, is_used
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

_COPY_SHARE = 0.3  # of inserted nodes, which vary the node that they displace; the others are random


def mutInsert(individual: Network, max_nodes: int = 100) -> tuple[Network]:
    """Put a new node on a link that was in use: a random one, or an altered copy of the node that the link led to.

    It takes the place of an unused node if there is one. The network grows only when all are in use.

    Args:
        individual: The network, which is changed in place.
        max_nodes: A network of this size no longer grows.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If `max_nodes` is out of range, or the genes name a function that is not in the node set.
    """
    checks.whole("max_nodes", max_nodes, 1, MAX_NODES)
    table = individual.vocabulary.table
    individual.genes, individual.seed = _insert(individual.genes, table, max_nodes, stream.getrandbits(SEED_BITS))
    return (individual,)


def mutBypass(individual: Network) -> tuple[Network]:
    """Lead every link to one node in use on to a node after it, which leaves that one unused.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If the genes name a function that is not in the node set.
    """
    individual.seed = _bypass(individual.genes, individual.vocabulary.table, stream.getrandbits(SEED_BITS))
    return (individual,)


def mutDelete(individual: Network) -> tuple[Network]:
    """Delete a node that the scored episode did not visit, if there is one. The frozen walk stays as it was.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the same network, as DEAP expects.
    """
    if unused := _unused_nodes(individual):
        _delete(individual, [stream.choice(unused)])
    return (individual,)


def trim(network: Network) -> None:
    """Delete every node that the scored episode did not visit.

    Args:
        network: It is changed in place, unless it has not been scored.
    """
    if unused := _unused_nodes(network):
        _delete(network, unused)


def _unused_nodes(network: Network) -> list[int]:
    """Return the nodes that the scored episode did not visit. Before any episode, none counts as unused."""
    used = np.asarray(network.genes["taken"].any(axis=1))
    if not used.any():
        return []
    return [node for node in range(1, len(used)) if not used[node]]


def _delete(network: Network, nodes: list[int]) -> None:
    """Remove these nodes, and renumber the links to the others."""
    genes = np.delete(network.genes, nodes, axis=0)
    stays = ~np.isin(np.arange(len(network.genes)), nodes)
    new_numbers = np.where(stays, stays.cumsum() - 1, 0)
    for gene in genes[1:].flat:
        n_links = np.count_nonzero(gene["links"])
        gene["links"][:n_links] = _mend(new_numbers[gene["links"][:n_links]])
    start_links = genes["links"][0, 0]
    start_links[0] = new_numbers[start_links[0]] or 1
    network.genes = genes


def _mend(links: np.ndarray) -> np.ndarray:
    """Lead each broken link, a 0, where the nearest whole link of its sub-node leads, or else to node 1."""
    whole = np.flatnonzero(links)
    if len(whole) == 0:
        return np.ones_like(links)
    distances = abs(np.arange(len(links))[:, None] - whole)
    return links[whole[distances.argmin(axis=1)]]


@kernel
def _insert(old: Records, functions: Records, max_nodes: int, rng: int) -> tuple[Records, int]:
    check_functions(old, functions)
    rng, source, source_subnode, link = draw_used_link(rng, old, functions)
    target = np.int64(old[source, source_subnode].links[link])
    node = 1  # the new node's number: the first that is free, or one past the end
    while node < len(old) and (is_used(old, node) or node in (source, target)):
        node += 1
    if node > max_nodes and node == len(old):
        return old, rng
    n_subnodes = old.shape[1]
    genes = np.zeros((max(len(old), node + 1), n_subnodes), old.dtype)
    for row in range(len(old)):
        for subnode in range(n_subnodes):
            genes[row, subnode] = old[row, subnode]

    rng, chance = draw(rng)
    rng, kind = draw_index(rng, 0, 2)  # JUDGMENT or PROCESSING
    for subnode in range(n_subnodes):
        gene = genes[node, subnode]
        if chance < _COPY_SHARE and target < len(old):
            genes[node, subnode] = old[target, subnode]
            rng = change_gene(rng, genes, functions, node, subnode)
        else:
            gene.kind = kind
            rng = _draw_detour(rng, genes, functions, node, subnode, target)
        gene.taken = (1 << functions[gene.kind, gene.function].n_links) - 1  # every link counts as used
    genes[source, source_subnode].links[link] = node
    return genes, rng


@helper
def _draw_detour(rng: int, genes: Records, functions: Records, node: int, subnode: int, target: Index) -> int:
    """Draw a sub-node that leads on to `target`, save for one outcome of a judgment: an exception to the old rule."""
    gene = genes[node, subnode]
    gene.function = 0
    gene.q = 0
    for link in range(len(gene.links)):
        gene.links[link] = 0
    rng = draw_function(rng, gene, functions, node, len(genes))
    n_links = functions[gene.kind, gene.function].n_links
    rng, exception = draw_index(rng, 0, n_links)
    for outcome in range(n_links):
        if outcome != exception or n_links == 1:
            gene.links[outcome] = target
        else:
            rng, gene.links[outcome] = draw_next(rng, genes, functions, node)
    return rng


@kernel
def _bypass(genes: Records, functions: Records, rng: int) -> int:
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
