"""Mutations that keep a network's size."""

import random
from typing import Any

from deap_gnp import checks
from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw, draw_between
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_function, draw_link, sort_cuts


def mutUniform(individual: Network, indpb: float = 0.02) -> tuple[Network]:
    """The paper's mutation: redraw each link, function, parameter and cut with probability `indpb`."""
    indpb = checks.probability("indpb", indpb)
    individual.seed = _redraw(individual.genes, individual.vocabulary.table, indpb, random.getrandbits(SEED_BITS))
    return (individual,)


@helper
def check_function(gene: Record, functions: Any) -> None:
    """Stop before a gene that was edited by hand sends compiled code outside the table."""
    if gene.kind >= functions.shape[0] or gene.function >= functions.shape[1]:
        raise ValueError("invalid network: a node names a function that is not in the node set")


@kernel
def _redraw(genes: Any, functions: Any, indpb: float, rng: int) -> int:
    n_nodes = len(genes)
    rng, chance = draw(rng)
    if chance < indpb:
        rng, genes[0, 0].links[0] = draw_link(rng, 0, n_nodes)
    for node in range(1, n_nodes):
        for subnode in range(genes.shape[1]):
            gene = genes[node, subnode]
            check_function(gene, functions)
            rng, chance = draw(rng)
            if chance < indpb:
                rng = draw_function(rng, gene, functions, node, n_nodes)
            function = functions[gene.kind, gene.function]
            rng, chance = draw(rng)
            if chance < indpb:
                rng, gene.parameter = draw_between(rng, function.low, function.high)
            for cut in range(function.n_cuts):
                rng, chance = draw(rng)
                if chance < indpb:
                    rng, gene.cuts[cut] = draw_between(rng, function.cut_low, function.cut_high)
            sort_cuts(gene)
            for link in range(function.n_links):
                rng, chance = draw(rng)
                if chance < indpb:
                    rng, gene.links[link] = draw_link(rng, node, n_nodes)
    return rng
