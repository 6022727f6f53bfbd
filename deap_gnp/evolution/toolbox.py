"""Putting GNP in a user's toolbox."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial

from deap import base, tools

from deap_gnp.engine.sarsa import Learning, Sarsa, chooses_subnodes
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.evaluation import USUAL, Evaluator
from deap_gnp.learning import Item, batch_map, clone
from deap_gnp.network import Network
from deap_gnp.operators.crossover import cxUniform
from deap_gnp.operators.generation import check_size, genRandom
from deap_gnp.operators.graph.kinship import identity, niche
from deap_gnp.operators.graph.variation import cxQuestion, genSmall, mutGraph
from deap_gnp.operators.mutation import mutUniform
from deap_gnp.support import checks
from deap_gnp.support.seeds import peek

_JUDGMENT_NODES = 20
_PROCESSING_NODES = 10


def register(
    toolbox: base.Toolbox,
    cls: type[Network],
    environment: Environment,
    *,
    n_judgment_nodes: int | None = None,
    n_processing_nodes: int | None = None,
    n_subnodes: int | None = None,
    sarsa: Learning = USUAL,
    objectives: Objective | Sequence[Objective] | None = None,
    n_jobs: int | None = None,
) -> None:
    """Register `individual`, `population`, `evaluate`, `mate`, `mutate` and, unless set, `map` and `clone`.

    For a market, networks grow from the smallest, by `genSmall`, `mutGraph` and `cxQuestion`. For other problems, for
    the paper's preset, or if you give a number of nodes, they keep their size, and the operators are the paper's:
    `genRandom`, `mutUniform` and `cxUniform`. It also registers `identity` and `niche`, for `eaNiches`.

    Where episodes are random, the networks of one `population` call meet the same ones. So do the children of one
    generation of `eaSimple`, and each generation's are fresh.

    Args:
        toolbox: The DEAP toolbox to fill. Register `select` yourself.
        cls: The class from `creator.create(name, gnp.Network, fitness=...)`.
        environment: The problem.
        n_judgment_nodes: How many nodes of a new network ask a question; by default 20.
        n_processing_nodes: How many take an action; by default 10.
        n_subnodes: The alternatives in each node. By default 2, or 1 where no learning would choose between them.
        sarsa: How networks learn, as for `Evaluator`: by default in the environment's own way.
        objectives: What `evaluate` returns, in order: the environment's measures, and "size", the nodes visited.
        n_jobs: Threads for a generation; by default, one for each core.

    Raises:
        ValueError: If `cls` is not such a class, `environment` is not one, or a size is out of range.

    Example:
        >>> from deap import base, creator
        >>> import deap_gnp as gnp
        >>> creator.create("MostFood", base.Fitness, weights=(1.0,))
        >>> creator.create("Forager", gnp.Network, fitness=creator.MostFood)
        >>> toolbox = base.Toolbox()
        >>> gnp.register(toolbox, creator.Forager, gnp.environments.SantaFeAnt())
        >>> toolbox.individual()
        <Forager: 30 nodes of 2 sub-nodes>
    """
    if not (isinstance(cls, type) and issubclass(cls, Network)) or cls is Network:
        raise ValueError("cls must come from creator.create(name, gnp.Network, fitness=...)")
    grows = getattr(environment, "grows_networks", False) and n_judgment_nodes is None and n_processing_nodes is None
    if sarsa is USUAL and (not grows or n_subnodes not in (None, 1)):
        sarsa = Sarsa()  # such networks learn by choosing between their sub-nodes
    evaluator = Evaluator(environment, sarsa, objectives, n_jobs)
    if n_subnodes is None:
        n_subnodes = 2 if chooses_subnodes(evaluator.sarsa) else 1
    size = (
        _JUDGMENT_NODES if n_judgment_nodes is None else n_judgment_nodes,
        _PROCESSING_NODES if n_processing_nodes is None else n_processing_nodes,
        n_subnodes,
    )
    check_size(*size)

    if grows:
        actions_learn = evaluator.sarsa is not None and not chooses_subnodes(evaluator.sarsa)
        generate = partial(genSmall, environment.nodeset, n_subnodes, actions_learn)
    else:
        generate = partial(genRandom, environment.nodeset, *size)
    toolbox.register("individual", tools.initIterate, cls, generate)
    toolbox.register("evaluate", evaluator)
    toolbox.register("mate", cxQuestion if grows else cxUniform)
    toolbox.register("mutate", mutGraph if grows else mutUniform)
    toolbox.register("identity", identity)
    toolbox.register("niche", niche)
    register_batches(toolbox)
    if evaluator.world_may_be_random:
        toolbox.register("population", _population_of_rivals, toolbox.individual)
        if getattr(toolbox.clone, "func", None) is clone:
            toolbox.register("clone", _clone_as_rival)


def register_batches(toolbox: base.Toolbox) -> None:
    """Register `population`, from the toolbox's `individual`; and a faster `map` and `clone`, in place of DEAP's."""
    toolbox.register("population", _population, toolbox.individual)
    for name, stock, faster in ("map", map, batch_map), ("clone", deepcopy, clone):
        registered = getattr(toolbox, name)
        if registered is stock or getattr(registered, "func", None) is stock:  # `register` wraps in a partial
            toolbox.register(name, faster)


def _population(individual: Callable[[], Item], n: int) -> list[Item]:
    return [individual() for _ in range(checks.whole("the population size", n, 0, checks.MAX_POPULATION))]


def _population_of_rivals(individual: Callable[[], Network], n: int) -> list[Network]:
    networks = _population(individual, n)
    seed = peek()
    for network in networks:
        network.next_seed = seed
    return networks


def _clone_as_rival(individual: Item) -> Item:
    """Copy a network, and name the episode that it will play if it is changed.

    `eaSimple` copies a whole generation with no random draw in between, so all its children get the same seed. That
    travels with each of them, and so reaches any process.
    """
    twin = clone(individual)
    if isinstance(twin, Network):
        twin.next_seed = peek()
    return twin
