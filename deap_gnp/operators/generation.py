"""Random networks, and the random genes that mutation draws too."""

from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, MAX_NODES, MAX_SUBNODES, PROCESSING, START, Record
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw_between, draw_index
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream


def genRandom(
    nodeset: NodeSet, n_judgment_nodes: int = 20, n_processing_nodes: int = 10, n_subnodes: int = 2
) -> Network:
    """Return a network with random functions, parameters, cuts and links, and Q-values of 0."""
    check_size(n_judgment_nodes, n_processing_nodes, n_subnodes)
    vocabulary = nodeset.vocabulary
    genes = np.zeros((1 + n_judgment_nodes + n_processing_nodes, n_subnodes), vocabulary.dtype)
    seed = _fill(genes, vocabulary.table, n_judgment_nodes, stream.getrandbits(SEED_BITS))
    return Network.from_genes(genes, vocabulary, seed, nodeset.wording)


def check_size(n_judgment_nodes: int, n_processing_nodes: int, n_subnodes: int) -> None:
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
    cuts = gene.cuts
    for end in range(1, len(cuts)):
        for index in range(end, 0, -1):
            cuts[index - 1], cuts[index] = min(cuts[index - 1], cuts[index]), max(cuts[index - 1], cuts[index])


@helper
def draw_function(rng: int, gene: Record, functions: Any, node: int, n_nodes: int) -> int:
    """Give the gene a random function. It keeps the links, cuts and parameter that suit it, and draws the rest."""
    is_new = gene.links[0] == 0
    old = functions[gene.kind, gene.function]
    rng, gene.function = draw_index(rng, 0, old.n_of_kind)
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
def _fill(genes: Any, functions: Any, n_judgment_nodes: int, rng: int) -> int:
    for gene in genes[0]:
        gene.kind = START
    rng, genes[0, 0].links[0] = draw_link(rng, 0, len(genes))
    for node in range(1, len(genes)):
        for gene in genes[node]:
            gene.kind = JUDGMENT if node <= n_judgment_nodes else PROCESSING
            rng = draw_function(rng, gene, functions, node, len(genes))
    return rng
