"""Mutations that keep a network's size."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Record, Records, Stack
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.recipes import Operator
from deap_gnp.engine.rng import SEED_BITS, draw, draw_between, draw_index
from deap_gnp.network import Network
from deap_gnp.operators.generation import draw_function, draw_link, sort_cuts
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

_MAX_AGAIN = 0.99  # at 1, `mutUsed` would never stop

# Where a new link leads. A step usually asks a question or two and then acts, and acting twice unasked is blind.
_JUDGMENT_AFTER_JUDGMENT = 0.4
_JUDGMENT_AFTER_ACTION = 0.95
_TRIES_FOR_KIND = 16  # there may be no node of the kind wanted
_TRIES_FOR_NEW_LINK = 8  # a tiny network may have no other node to offer

# How often each gene of a sub-node is changed, where one link has weight 1. A new function upsets the most, and
# moving a cut the least.
_FUNCTION_WEIGHT = 0.5
_PARAMETER_WEIGHT = 1.0
_CUT_WEIGHT = 2.0

_ENDLESS_GAP = 1e15  # more genes than any network has
_NUDGE_DECADES = 2  # the reach of a nudge is log-uniform over so many powers of ten, up to the whole range
_IMITATING_SHARE = 0.5  # of the links that `mutUnused` redraws


def mutUniform(individual: Network, indpb: float = 0.02) -> tuple[Network]:
    """Redraw each link, function, parameter and cut at random: the paper's mutation.

    Args:
        individual: The network, which is changed in place.
        indpb: The probability for each gene.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If `indpb` is not a probability, or the genes name a function that is not in the node set.
    """
    individual._vary(_uniform(checks.probability("indpb", indpb)), b"", stream.getrandbits(SEED_BITS))
    return (individual,)


def mutUsed(individual: Network, again: float = 0.0) -> tuple[Network]:
    """Change a gene that the scored episode used: a link that it took, or a function, a parameter or a cut.

    Most of a network is never visited, so most children of `mutUniform` behave as their parent did. Cuts and
    parameters mostly move by small steps. Before a first evaluation, all genes count as used.

    Args:
        individual: The network, which is changed in place.
        again: The probability of another change after each.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If `again` is not a probability, or the genes name a function that is not in the node set.
    """
    again = min(checks.probability("again", again), _MAX_AGAIN)
    individual.seed = _change_used(individual.genes, individual.vocabulary.table, again, stream.getrandbits(SEED_BITS))
    return (individual,)


def mutUnused(individual: Network, indpb: float = 0.1) -> tuple[Network]:
    """Redraw links and functions that the scored episode did not use.

    That changes no behaviour, but renews what later mutations can link in. Half the new links imitate: they lead
    where the same answer to the same question leads in a node in use.

    Args:
        individual: The network, which is changed in place.
        indpb: The probability for each unused link and function.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If `indpb` is not a probability, or the genes name a function that is not in the node set.
    """
    indpb = checks.probability("indpb", indpb)
    individual.seed = _renew(individual.genes, individual.vocabulary.table, indpb, stream.getrandbits(SEED_BITS))
    return (individual,)


@helper
def check_functions(genes: Records, functions: Records) -> None:
    """Stop before genes that were edited by hand send compiled code outside the table."""
    for node in range(1, len(genes)):
        for gene in genes[node]:
            if gene.kind > PROCESSING or gene.function >= functions[gene.kind, 0].n_of_kind:
                raise ValueError("invalid network: a node names a function that is not in the node set")


@helper
def is_used(genes: Records, node: int) -> bool:
    """Whether the scored episode visited this node."""
    taken = 0
    for gene in genes[node]:
        taken |= gene.taken
    return taken != 0


@helper
def draw_used_link(rng: int, genes: Records, functions: Records) -> tuple[int, int, int, int]:
    """Return the node, sub-node and outcome of a link that was taken, or the start's. If none was, any will do."""
    found = (0, 0, 0)  # the start's link
    count = 1
    for any_will_do in (False, True):
        for node in range(1, len(genes)):
            for subnode in range(genes.shape[1]):
                gene = genes[node, subnode]
                for link in range(functions[gene.kind, gene.function].n_links):
                    if any_will_do or gene.taken >> link & 1:
                        count += 1
                        rng, place = draw_index(rng, 0, count)  # reservoir sampling
                        found = (node, subnode, link) if place == 0 else found
        if count > 1:
            break
    return rng, found[0], found[1], found[2]


@helper
def draw_next(rng: int, genes: Records, functions: Records, node: int) -> tuple[int, int]:
    """Draw a node that makes sense after this one: mostly a question after an action, and an action after a question.

    One question follows another only where there is something else to ask.
    """
    first = functions[JUDGMENT, 0]
    has_other_questions = first.n_of_kind > 1 or first.n_cuts > 0 or first.low < first.high
    rng, chance = draw(rng)
    if genes[node, 0].kind == JUDGMENT:
        wants_judgment = chance < _JUDGMENT_AFTER_JUDGMENT and has_other_questions
    else:
        wants_judgment = chance < _JUDGMENT_AFTER_ACTION
    target = 1
    for _ in range(_TRIES_FOR_KIND):
        rng, target = draw_link(rng, node, len(genes))
        if (genes[target, 0].kind == JUDGMENT) == wants_judgment:
            break
    return rng, target


@helper
def change_gene(rng: int, genes: Records, functions: Records, node: int, subnode: int) -> int:
    """Change one thing in a sub-node."""
    gene = genes[node, subnode]
    rng, link = draw_index(rng, 0, functions[gene.kind, gene.function].n_links)
    return _change(rng, genes, functions, node, subnode, link)


@helper
def _change(rng: int, genes: Records, functions: Records, node: int, subnode: int, link: int) -> int:
    """Change this link, or else the function, the parameter or a cut of its sub-node."""
    gene = genes[node, subnode]
    if node > 0:
        function = functions[gene.kind, gene.function]
        # Any of the sub-node's links may have been drawn, so its other genes' weights are divided among them.
        per_link = 1 / function.n_links
        function_weight = _FUNCTION_WEIGHT * per_link if function.n_peers > 1 else 0.0
        parameter_weight = _PARAMETER_WEIGHT * per_link if function.low < function.high else 0.0
        cuts_weight = _CUT_WEIGHT * function.n_cuts * per_link
        rng, pick = draw_between(rng, 0, 1 + function_weight + parameter_weight + cuts_weight)
        if pick < function_weight:
            before = gene.function
            while gene.function == before:
                rng = draw_function(rng, gene, functions, node, len(genes))
            return rng
        if pick < function_weight + parameter_weight:
            rng, gene.parameter = _nudge(rng, gene.parameter, function.low, function.high)
            return rng
        if pick < function_weight + parameter_weight + cuts_weight:
            rng, cut = draw_index(rng, 0, function.n_cuts)
            rng, gene.cuts[cut] = _nudge(rng, gene.cuts[cut], function.cut_low, function.cut_high)
            sort_cuts(gene)
            return rng
    old = gene.links[link]
    for _ in range(_TRIES_FOR_NEW_LINK):
        rng, gene.links[link] = draw_next(rng, genes, functions, node)
        if gene.links[link] != old:
            break
    return rng


@helper
def _nudge(rng: int, value: float, low: float, high: float) -> tuple[int, float]:
    """Move a value by anything from a hundredth of its range to all of it, bouncing off the ends."""
    rng, exponent = draw_between(rng, -_NUDGE_DECADES, 0)
    rng, step = draw_between(rng, -1, 1)
    value += step * 10**exponent * (high - low)
    if value < low:
        value = 2 * low - value
    elif value > high:
        value = 2 * high - value
    return rng, min(max(value, low), high)


@kernel
def _change_used(genes: Records, functions: Records, again: float, rng: int) -> int:
    check_functions(genes, functions)
    chance = -1.0  # so that there is always a first change
    while chance < again:
        rng, node, subnode, link = draw_used_link(rng, genes, functions)
        rng = _change(rng, genes, functions, node, subnode, link)
        rng, chance = draw(rng)
    return rng


@kernel
def _renew(genes: Records, functions: Records, indpb: float, rng: int) -> int:
    check_functions(genes, functions)
    for node in range(1, len(genes)):
        for gene in genes[node]:
            rng, chance = draw(rng)
            if chance < indpb and not gene.taken:
                rng = draw_function(rng, gene, functions, node, len(genes))
            for link in range(functions[gene.kind, gene.function].n_links):
                rng, chance = draw(rng)
                if chance < indpb and not gene.taken >> link & 1:
                    rng, gene.links[link] = draw_next(rng, genes, functions, node)
                    if chance < indpb * _IMITATING_SHARE and gene.kind == JUDGMENT:
                        rng = _imitate(rng, genes, gene, link)
    return rng


@helper
def _imitate(rng: int, genes: Records, gene: Record, link: int) -> int:
    """Copy this link from a random sub-node with the same function that took it, if there is one."""
    count = 0
    for row in genes:
        for model in row:
            if model.kind == gene.kind and model.function == gene.function and model.taken >> link & 1:
                count += 1
                rng, place = draw_index(rng, 0, count)
                if place == 0:
                    gene.links[link] = model.links[link]
    return rng


@lru_cache(maxsize=16)  # so that a generation's children share one operator, and are made together
def _uniform(indpb: float) -> Operator:
    return partial(_mutate_uniformly, indpb)


def _mutate_uniformly(
    indpb: float, networks: Stack, _: Sequence[bytes], seeds: np.ndarray, functions: Records
) -> Stack:
    if indpb:
        _redraw(*networks.rows, seeds, functions, 0.0 if indpb == 1 else 1 / math.log1p(-indpb))
    return networks


@kernel
def _redraw(nodes: Records, bounds: np.ndarray, seeds: np.ndarray, functions: Records, gap_scale: float) -> None:
    """Few genes change, so draw the gaps between those that do, and not a number for every gene."""
    for network, rng in enumerate(seeds):
        genes = nodes[bounds[network] : bounds[network + 1]]
        check_functions(genes, functions)
        rng, place = _next_place(rng, -2, gap_scale)  # counted from the first gene of the sub-node at hand
        if place < 0:
            rng, genes[0, 0].links[0] = draw_link(rng, 0, len(genes))
            rng, place = _next_place(rng, place, gap_scale)
        for node in range(1, len(genes)):
            for subnode in range(genes.shape[1]):
                gene = genes[node, subnode]
                if place < _count_genes(gene, functions):
                    while place < _count_genes(gene, functions):
                        rng = _redraw_gene(rng, gene, place, functions, node, len(genes))
                        rng, place = _next_place(rng, place, gap_scale)
                    sort_cuts(gene)
                place -= _count_genes(gene, functions)


@helper
def _next_place(rng: int, place: int, gap_scale: float) -> tuple[int, int]:
    """Pass over a geometric number of genes. `gap_scale` is 1 / log(1 - the probability for each)."""
    rng, chance = draw(rng)
    return rng, place + 1 + int(min(math.log(1 - chance) * gap_scale, _ENDLESS_GAP))


@helper
def _count_genes(gene: Record, functions: Records) -> int:
    """A sub-node's genes are its function, its parameter, its cuts and its links, in that order."""
    function = functions[gene.kind, gene.function]
    return 2 + function.n_cuts + function.n_links


@helper
def _redraw_gene(rng: int, gene: Record, place: int, functions: Records, node: int, n_nodes: int) -> int:
    function = functions[gene.kind, gene.function]
    if place == 0:
        rng = draw_function(rng, gene, functions, node, n_nodes)
    elif place == 1:
        rng, gene.parameter = draw_between(rng, function.low, function.high)
    elif place < 2 + function.n_cuts:
        rng, gene.cuts[place - 2] = draw_between(rng, function.cut_low, function.cut_high)
    else:
        rng, gene.links[place - 2 - function.n_cuts] = draw_link(rng, node, n_nodes)
    return rng
