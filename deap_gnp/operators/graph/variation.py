"""The graph operators, with DEAP's spelling and contracts.

Each returns its network in canonical form: without nodes that cannot be reached or that decide nothing, and numbered
from the start. A child always differs from its parent, unless the operator finds nothing that it can change.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache

import numpy as np
from numba.extending import register_jitable

from deap_gnp.engine.genes import JUDGMENT, MAX_NODES, MAX_SUBNODES, PROCESSING, START, Records
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import SEED_BITS, draw, draw_between
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.operators.graph import edits, tuning
from deap_gnp.operators.graph.drafts import canonical, draft_of, may_never_act
from deap_gnp.operators.mutation import check_functions
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

USUAL_MAX_NODES = 15
_MAX_TRIES = 20  # to find an edit that changes the network and leaves it sound
ONE_ACTION = 0.02  # the share of a first generation that asks nothing, so that doing one thing always competes


class Edit(IntEnum):
    """The kinds of change that `mutGraph` chooses from.

    Attributes:
        INSERT: Put a new judgment on a link. One of its outcomes leads to an action, which may be new too.
        MEMORY: Give an action its own copy of the judgment after it, with another cut or question. What the network
            asks then depends on what it did last.
        CUT: Move a cut, mostly a little, with the cuts that repeat or mirror it.
        PERIOD: Ask over a slightly longer or shorter period, or ask another family's question over about the same.
        PARAMETER: Give a node a parameter, such as a delay or a duration; move it a little; or take it away.
        QUESTION: Let a judgment ask something else.
        ACTION: Let an action do something else, or learn in another way.
        LINK: Lead a link elsewhere.
        REMOVE: Bypass a judgment, or merge two actions.
    """

    INSERT = 0
    MEMORY = 1
    CUT = 2
    PERIOD = 3
    PARAMETER = 4
    QUESTION = 5
    ACTION = 6
    LINK = 7
    REMOVE = 8


USUAL_EDITS: Mapping[Edit, float] = {
    Edit.INSERT: 4.5,
    Edit.MEMORY: 3.5,
    Edit.CUT: 2.0,
    Edit.PERIOD: 2.5,
    Edit.PARAMETER: 1.5,
    Edit.QUESTION: 2.0,
    Edit.ACTION: 0.8,
    Edit.LINK: 1.0,
    Edit.REMOVE: 1.5,
}


def genSmall(nodeset: NodeSet, n_subnodes: int = 1, learning: bool = False) -> Network:
    """Return one of the smallest networks: a judgment between two actions, or now and then an action alone.

    Args:
        nodeset: The problem's judgments and actions.
        n_subnodes: The sub-nodes of each node.
        learning: Begin with actions that learn what to do, such as a market's bets, and not with fixed ones.

    Returns:
        The network.

    Raises:
        ValueError: If the node set has no action of that sort.
    """
    vocabulary = nodeset.vocabulary
    actions = [number for number, action in enumerate(vocabulary.actions) if action.learns == learning]
    if not actions:
        raise ValueError(f"the node set has no action that {'learns' if learning else 'is fixed'}")
    genes = np.zeros((2, checks.whole("n_subnodes", n_subnodes, 1, MAX_SUBNODES)), vocabulary.dtype)
    genes["kind"][0] = START
    genes["links"][0, 0, 0] = 1
    for gene in genes[1]:
        gene["kind"] = PROCESSING
        gene["function"] = stream.choice(actions)
        gene["parameter"] = vocabulary.table["low"][PROCESSING, gene["function"]]
        gene["cuts"] = np.inf
        gene["links"][0] = 1
    network = Network.from_genes(genes, vocabulary, stream.getrandbits(SEED_BITS), nodeset.wording)
    if stream.random() >= ONE_ACTION:
        mutGraph(network, {Edit.INSERT: 1.0}, again=0.0)
    return network


def mutGraph(
    individual: Network, edits: Mapping[Edit, float] = USUAL_EDITS, again: float = 0.2, max_nodes: int = USUAL_MAX_NODES
) -> tuple[Network]:
    """Make one meaningful change to a network, or a few.

    Args:
        individual: The network, which is changed in place.
        edits: The kinds of change to choose from, each with its weight. With one kind, this is that operator alone.
        again: The probability of another change after each. More than 0.9 counts as 0.9.
        max_nodes: The network does not grow past this.

    Returns:
        A tuple of the network.

    Raises:
        ValueError: If a weight is negative, none is positive, or another argument is out of range.

    Example:
        >>> import deap_gnp as gnp
        >>> from deap_gnp.environments import SantaFeAnt
        >>> network = gnp.genSmall(SantaFeAnt().nodeset)
        >>> (larger,) = gnp.mutGraph(gnp.Network(network), {gnp.Edit.INSERT: 1}, again=0.0)
        >>> len(larger) > len(network)
        True
    """
    ladder = _USUAL_LADDER if edits is USUAL_EDITS else _ladder(tuple(edits.items()))
    again = min(checks.probability("again", again), 0.9)
    if max_nodes != USUAL_MAX_NODES:
        checks.whole("max_nodes", max_nodes, 1, MAX_NODES)
    functions = individual.vocabulary.table
    rng = stream.getrandbits(SEED_BITS)
    individual.genes, individual.seed = _mutated(individual.genes, functions, ladder, again, max_nodes, rng)
    return (individual,)


def cxQuestion(ind1: Network, ind2: Network, max_nodes: int = USUAL_MAX_NODES) -> tuple[Network, Network]:
    """Give the fitter parent one of the other's questions, with its period, cuts and parameter.

    The question takes the place of one of its own, or goes on a link. So two networks that have each found part of a
    rule can have a child with both parts. That child replaces the less fit parent. The fitter is returned as it was,
    so that a loop without elitism, such as `eaSimple`, does not lose its best. Without a fitness, the first counts as
    the fitter.

    Args:
        ind1: A parent.
        ind2: The other. The less fit of the two is changed in place.
        max_nodes: The child does not grow past this.

    Returns:
        The two networks.

    Raises:
        ValueError: If the parents differ in their node set or their number of sub-nodes.
    """
    if ind1.vocabulary is not ind2.vocabulary or ind1.n_subnodes != ind2.n_subnodes:
        raise ValueError("parents must share a node set and a number of sub-nodes")
    fitter, donor = (ind2, ind1) if _weighted_fitness(ind2) > _weighted_fitness(ind1) else (ind1, ind2)
    rng = stream.getrandbits(SEED_BITS)
    donor.genes, donor.seed = _crossed(fitter.genes, donor.genes, fitter.vocabulary.table, max_nodes, rng)
    return ind1, ind2


def canonical_genes(network: Network) -> np.ndarray:
    """Return a network's genes in canonical form."""
    return _canonical(network.genes, network.vocabulary.table)


def _weighted_fitness(network: Network) -> tuple[float, ...]:
    return network.fitness.wvalues if hasattr(network, "fitness") else ()


@cache
def _ladder(weights: tuple[tuple[Edit, float], ...]) -> np.ndarray:
    """Return the running sum of the weights, in the order of `Edit`: a uniform draw falls between two rungs."""
    rungs = np.zeros(len(Edit))
    for edit, weight in weights:
        rungs[checks.choice("an edit", edit, list(Edit))] = checks.number("an edit's weight", weight, 0)
    if not rungs.any():
        raise ValueError("at least one edit needs a weight above 0")
    return rungs.cumsum()


_USUAL_LADDER = _ladder(tuple(USUAL_EDITS.items()))


@kernel
def _canonical(genes: Records, functions: Records) -> Records:
    _check(genes, functions)
    return canonical(draft_of(genes), functions)


@kernel
def _mutated(
    parent: Records, functions: Records, ladder: np.ndarray, again: float, max_nodes: int, rng: int
) -> tuple[Records, int]:
    _check(parent, functions)
    original = canonical(draft_of(parent), functions)
    genes = original
    n_tries = 0
    while n_tries < _MAX_TRIES:
        draft = draft_of(genes)
        rng = _edit(rng, draft, len(genes), functions, ladder)
        child = canonical(draft, functions)
        if not (_is_acceptable(child, genes, max_nodes) and _differs(child, original)):  # one edit may undo another
            n_tries += 1
            continue
        genes = child
        rng, chance = draw(rng)
        if chance >= again:
            break
    return genes, rng


@kernel
def _crossed(parent: Records, donor: Records, functions: Records, max_nodes: int, rng: int) -> tuple[Records, int]:
    _check(parent, functions)
    _check(donor, functions)
    genes = canonical(draft_of(parent), functions)
    if _asks(donor):
        for _ in range(_MAX_TRIES):
            draft = draft_of(genes)
            rng = edits.adopt_question(rng, draft, len(genes), functions, donor)
            child = canonical(draft, functions)
            if _is_acceptable(child, genes, max_nodes):
                return child, rng
    return genes, rng


@helper
def _check(genes: Records, functions: Records) -> None:
    """Stop before genes that were edited by hand send an edit outside its arrays."""
    check_functions(genes, functions)
    for node in range(len(genes)):
        for subnode, gene in enumerate(genes[node]):
            is_astray = gene.links[0] == 0 and (node > 0 or subnode == 0)
            for target in gene.links:
                is_astray |= target >= len(genes)
            if is_astray:
                raise ValueError("invalid network: a node links to one that does not exist, or to the start")


@helper
def _edit(rng: int, draft: Records, size: int, functions: Records, ladder: np.ndarray) -> int:
    rng, pick = draw_between(rng, 0, ladder[-1])
    edit = 0
    while pick >= ladder[edit]:
        edit += 1
    if edit == Edit.INSERT:
        return edits.insert_judgment(rng, draft, size, functions)
    if edit == Edit.PARAMETER:
        return tuning.nudge_parameter(rng, draft, size, functions)
    if edit == Edit.ACTION:
        return tuning.change_action(rng, draft, size, functions)
    if edit == Edit.REMOVE:
        return edits.remove_node(rng, draft, size, functions)
    if not _asks(draft[:size]):  # the rest need a judgment
        return rng
    if edit == Edit.MEMORY:
        return edits.add_memory(rng, draft, size, functions)
    if edit == Edit.CUT:
        return tuning.nudge_cut(rng, draft, size, functions)
    if edit == Edit.PERIOD:
        return tuning.nudge_period(rng, draft, size, functions)
    if edit == Edit.QUESTION:
        return edits.change_question(rng, draft, size, functions)
    return edits.change_link(rng, draft, size, functions)


@helper
def _asks(genes: Records) -> bool:
    n_judgments = 0
    for node in range(1, len(genes)):
        n_judgments += genes[node, 0].kind == JUDGMENT
    return n_judgments > 0


@register_jitable
def _is_acceptable(child: Records, parent: Records, max_nodes: int) -> bool:
    """Whether the child is new, and is no worse than its parent in size or in the risk of never acting."""
    if len(child) > max(1 + max_nodes, len(parent)) or (may_never_act(child) and not may_never_act(parent)):
        return False
    return _differs(child, parent)


@register_jitable
def _differs(child: Records, parent: Records) -> bool:
    if len(child) != len(parent):
        return True
    child_bytes = child.ravel().view(np.uint8)
    parent_bytes = parent.ravel().view(np.uint8)
    n_differences = 0
    for place in range(len(child_bytes)):
        n_differences += child_bytes[place] != parent_bytes[place]
    return n_differences > 0
