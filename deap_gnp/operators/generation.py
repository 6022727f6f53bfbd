"""Random networks, and the random genes that mutation draws too."""

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, MAX_NODES, MAX_SUBNODES, PROCESSING, START, Record, Records
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw_between, draw_index
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream


def genRandom(
    nodeset: NodeSet, n_judgment_nodes: int = 20, n_processing_nodes: int = 10, n_subnodes: int = 2
) -> Network:
    """Make a network with random functions, parameters, cuts and links, and Q-values of 0.

    Args:
        nodeset: The judgments and actions to draw from.
        n_judgment_nodes: How many nodes ask a question.
        n_processing_nodes: How many take an action.
        n_subnodes: The alternatives in each node, between which Sarsa learns to choose.

    Returns:
        A network without a fitness. Pass it to your `creator` class for one.

    Raises:
        ValueError: If a size is below 1, or there are over 10,000 nodes or 16 sub-nodes.

    Example:
        >>> import deap_gnp as gnp
        >>> gnp.genRandom(gnp.environments.SantaFeAnt().nodeset, 4, 3)
        <Network: 7 nodes of 2 sub-nodes>
    """
    check_size(n_judgment_nodes, n_processing_nodes, n_subnodes)
    vocabulary = nodeset.vocabulary
    genes = np.zeros((1 + n_judgment_nodes + n_processing_nodes, n_subnodes), vocabulary.dtype)
    seed = _fill(genes, vocabulary.table, n_judgment_nodes, stream.getrandbits(SEED_BITS))
    return Network.from_genes(genes, vocabulary, seed, nodeset.wording)


def check_size(n_judgment_nodes: int, n_processing_nodes: int, n_subnodes: int) -> None:
    """Raise a `ValueError` unless a network can have this size."""
    checks.whole("n_judgment_nodes", n_judgment_nodes, 1, MAX_NODES - 1)
    checks.whole("n_processing_nodes", n_processing_nodes, 1, MAX_NODES - n_judgment_nodes)
    checks.whole("n_subnodes", n_subnodes, 1, MAX_SUBNODES)


@helper
def draw_link(rng: int, node: int, n_nodes: int) -> tuple[int, int]:
    """Draw a node other than the start and, where there is a choice, this one."""
    if node == 0 or n_nodes == 2:
        return draw_index(rng, 1, n_nodes)
    rng, target = draw_index(rng, 1, n_nodes - 1)
    return rng, target + (target >= node)


@helper
def sort_cuts(gene: Record) -> None:
    """Put the cuts in ascending order, by an insertion sort, which allocates nothing."""
    cuts = gene.cuts
    for end in range(1, len(cuts)):
        for index in range(end, 0, -1):
            cuts[index - 1], cuts[index] = min(cuts[index - 1], cuts[index]), max(cuts[index - 1], cuts[index])


@helper
def draw_function(rng: int, gene: Record, functions: Records, node: int, n_nodes: int) -> int:
    """Give the gene a random function. It keeps the links, cuts and parameter that suit it, and draws the rest."""
    is_new = gene.links[0] == 0
    old = functions[gene.kind, gene.function]
    rng, gene.function = draw_index(rng, old.first_peer, old.first_peer + old.n_peers)
    new = functions[gene.kind, gene.function]

    if is_new or new.low != old.low or new.high != old.high:
        rng, gene.parameter = draw_between(rng, new.low, new.high)
    if is_new or new.n_cuts != old.n_cuts or new.cut_low != old.cut_low or new.cut_high != old.cut_high:
        for cut in range(len(gene.cuts)):
            gene.cuts[cut] = np.inf
            if cut < new.n_cuts:
                rng, gene.cuts[cut] = draw_between(rng, new.cut_low, new.cut_high)
        sort_cuts(gene)
    for link in range(len(gene.links)):
        if link >= new.n_links:
            gene.links[link] = 0
        elif gene.links[link] == 0:
            rng, gene.links[link] = draw_link(rng, node, n_nodes)
    return rng


@kernel
def _fill(genes: Records, functions: Records, n_judgment_nodes: int, rng: int) -> int:
    """Fill zeroed genes at random, and return the generator's state."""
    for gene in genes[0]:
        gene.kind = START
    rng, genes[0, 0].links[0] = draw_link(rng, 0, len(genes))
    for node in range(1, len(genes)):
        for gene in genes[node]:
            gene.kind = JUDGMENT if node <= n_judgment_nodes else PROCESSING
            rng = draw_function(rng, gene, functions, node, len(genes))
    return rng
