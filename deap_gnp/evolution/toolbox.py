"""Putting GNP in a user's toolbox."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial

from deap import base, tools

from deap_gnp.engine.sarsa import DEFAULT_SARSA, Sarsa
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.learning import batch_map, clone
from deap_gnp.network import Network
from deap_gnp.operators.crossover import cxUniform
from deap_gnp.operators.generation import check_size, genRandom
from deap_gnp.operators.mutation import mutUniform
from deap_gnp.support import checks


def register(
    toolbox: base.Toolbox,
    cls: type[Network],
    environment: Environment,
    *,
    n_judgment_nodes: int = 20,
    n_processing_nodes: int = 10,
    n_subnodes: int | None = None,
    sarsa: Sarsa | None = DEFAULT_SARSA,
    objectives: Objective | Sequence[Objective] | None = None,
    n_jobs: int | None = None,
) -> None:
    """Register `individual`, `population`, `evaluate`, `mate`, `mutate` and, unless set, `map` and `clone`.

    Args:
        toolbox: The DEAP toolbox to fill. Register `select` yourself.
        cls: The class from `creator.create(name, gnp.Network, fitness=...)`.
        environment: The problem.
        n_judgment_nodes: How many nodes of a new network ask a question.
        n_processing_nodes: How many take an action.
        n_subnodes: The alternatives in each node. By default 2, or 1 where `sarsa` is None and nothing would choose.
        sarsa: How networks learn, or None for classic GNP, which does not.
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
    evaluator = Evaluator(environment, sarsa, objectives, n_jobs)
    if n_subnodes is None:
        n_subnodes = 2 if sarsa else 1
    size = (n_judgment_nodes, n_processing_nodes, n_subnodes)
    check_size(*size)

    toolbox.register("individual", tools.initIterate, cls, partial(genRandom, environment.nodeset, *size))
    toolbox.register("evaluate", evaluator)
    toolbox.register("mate", cxUniform)
    toolbox.register("mutate", mutUniform)
    register_batches(toolbox)


def register_batches(toolbox: base.Toolbox) -> None:
    """Register `population`, from the toolbox's `individual`; and a faster `map` and `clone`, in place of DEAP's."""
    toolbox.register("population", _population, toolbox.individual)
    for name, stock, faster in ("map", map, batch_map), ("clone", deepcopy, clone):
        registered = getattr(toolbox, name)
        if registered is stock or getattr(registered, "func", None) is stock:  # `register` wraps in a partial
            toolbox.register(name, faster)


def _population(individual: Callable[[], object], n: int) -> list[object]:
    return [individual() for _ in range(checks.whole("the population size", n, 0, checks.MAX_POPULATION))]
