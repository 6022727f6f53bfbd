"""Putting GNP in a user's toolbox."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from deap import base, tools

from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.evaluation import DEFAULT_SARSA, Evaluator, Sarsa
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
        cls: The class from `creator.create(name, gnp.Network, fitness=...)`.
        n_subnodes: By default 2, or 1 where `sarsa` is None and nothing would choose between them.
        sarsa, objectives, n_jobs: As for `Evaluator`.
    """
    if not (isinstance(cls, type) and issubclass(cls, Network)) or cls is Network:
        raise ValueError("cls must come from creator.create(name, gnp.Network, fitness=...)")
    evaluator = Evaluator(environment, sarsa, objectives, n_jobs)
    size = n_judgment_nodes, n_processing_nodes, (2 if sarsa else 1) if n_subnodes is None else n_subnodes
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
        if getattr(toolbox, name) is stock or getattr(getattr(toolbox, name), "func", None) is stock:
            toolbox.register(name, faster)


def _population(individual: Any, n: int) -> list[Any]:
    return [individual() for _ in range(checks.whole("the population size", n, 0, checks.MAX_POPULATION))]
