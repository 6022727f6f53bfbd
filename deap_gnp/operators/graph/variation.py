"""The graph operators, with DEAP's spelling and contracts.

Each returns its network in canonical form: without nodes that cannot be reached or that decide nothing, and numbered
from the start. A child always differs from its parent, unless the operator finds nothing that it can change.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

import numpy as np

from deap_gnp.engine.genes import MAX_NODES, MAX_SUBNODES, PROCESSING, START, Records, Stack
from deap_gnp.engine.recipes import Operator
from deap_gnp.engine.rng import SEED_BITS
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.operators.crossover import check_parents
from deap_gnp.operators.graph.breeding import Edit, breed
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

USUAL_MAX_NODES = 15
_MAX_AGAIN = 0.9
ONE_ACTION = 0.02  # the share of a first generation that asks nothing, so that doing one thing always competes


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
    weights = None if edits is USUAL_EDITS else tuple(edits.items())
    operator = _mutation(weights, checks.probability("again", again), max_nodes)
    individual._vary(operator, b"", stream.getrandbits(SEED_BITS))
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
    check_parents(ind1, ind2)
    fitter, donor = (ind2, ind1) if _weighted_fitness(ind2) > _weighted_fitness(ind1) else (ind1, ind2)
    donor._vary(_crossover(max_nodes), fitter._packed(), stream.getrandbits(SEED_BITS))
    return ind1, ind2


def _weighted_fitness(network: Network) -> tuple[float, ...]:
    return network.fitness.wvalues if hasattr(network, "fitness") else ()


@lru_cache(maxsize=64)  # so that a generation's children share one operator, and are made together
def _mutation(weights: tuple[tuple[Edit, float], ...] | None, again: float, max_nodes: int) -> Operator:
    rungs = np.zeros(len(Edit))
    for edit, weight in USUAL_EDITS.items() if weights is None else weights:
        rungs[checks.choice("an edit", edit, list(Edit))] = checks.number("an edit's weight", weight, 0)
    if not rungs.any():
        raise ValueError("at least one edit needs a weight above 0")
    return partial(_mutate, rungs.cumsum(), min(again, _MAX_AGAIN), checks.whole("max_nodes", max_nodes, 1, MAX_NODES))


def _mutate(
    ladder: np.ndarray,
    again: float,
    max_nodes: int,
    networks: Stack,
    _: Sequence[bytes],
    seeds: np.ndarray,
    functions: Records,
) -> Stack:
    return breed(networks, functions, seeds, max_nodes, ladder=ladder, again=again)


@lru_cache(maxsize=16)
def _crossover(max_nodes: int) -> Operator:
    return partial(_cross, checks.whole("max_nodes", max_nodes, 1, MAX_NODES))


def _cross(max_nodes: int, donors: Stack, fitter: Sequence[bytes], seeds: np.ndarray, functions: Records) -> Stack:
    return breed(Stack.unpack(fitter, donors.layout), functions, seeds, max_nodes, donors=donors)
