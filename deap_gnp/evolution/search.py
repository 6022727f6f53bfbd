"""The best search we know, in one call."""

import logging
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from deap import base, tools

from deap_gnp.engine.sarsa import Sarsa
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.evolution.loops import Callback, eaClimb
from deap_gnp.evolution.toolbox import register_batches
from deap_gnp.network import Individual, Network
from deap_gnp.nodes import NodeSet
from deap_gnp.operators.generation import genRandom
from deap_gnp.operators.growth import mutBypass, mutInsert
from deap_gnp.operators.mutation import mutUnused, mutUsed
from deap_gnp.support import checks
from deap_gnp.support.seeds import seeded, stream


class Result(NamedTuple):
    best: Network
    evaluations: int  # episodes simulated
    logbook: tools.Logbook


def mutMixed(individual: Network) -> tuple[Network]:
    """The mutation of `evolve`: renew unused genes, then insert or bypass a node, or change one or more used genes."""
    mutUnused(individual)
    chance = stream.random()
    if chance < 0.1:
        return mutInsert(individual)
    if chance < 0.15:
        return mutBypass(individual)
    return mutUsed(individual, again=0.0 if chance < 0.3 else 0.75)


def evolve(
    environment: Environment,
    *,
    max_evaluations: int = 50_000,
    target: float | None = None,
    seed: int | None = None,
    objective: Objective | None = None,
    parsimony: float = 0.0,
    sarsa: Sarsa | None = None,
    population: Sequence[Network] = (),
    n_jobs: int | None = None,
    callback: Callback | None = None,
) -> Result:
    """Maximise one objective by `eaClimb` with `mutMixed`.

    Args:
        max_evaluations: The episodes that may be simulated, learning ones included.
        target: Stop at this fitness.
        objective, parsimony, sarsa, n_jobs: As for `Evaluator`.
        population: Networks to start from.
    """
    evaluator = Evaluator(environment, sarsa, objective, n_jobs, parsimony)
    target = math.inf if target is None else checks.number("target", target, -math.inf)
    n_subnodes = 2 if sarsa else 1
    max_episodes_per_network = evaluator.most_episodes
    checks.whole("max_evaluations", max_evaluations, max_episodes_per_network * max(8, len(population)))
    toolbox = base.Toolbox()
    toolbox.register("individual", _newcomer, environment.nodeset, n_subnodes)
    toolbox.register("evaluate", evaluator)
    toolbox.register("mutate", mutMixed)
    register_batches(toolbox)

    def is_done(brood: list[Any], logbook: tools.Logbook) -> bool:
        best = max([individual.fitness.values[0] for individual in brood] + [past["max"] for past in logbook[-2:-1]])
        logbook[-1].update(evaluations=evaluator.episodes, max=best)
        next_cost = max_episodes_per_network * max(8, len(brood) + 1)
        may_overspend = sarsa is not None and evaluator.episodes + next_cost > max_evaluations
        return bool(callback and callback(brood, logbook)) or best >= target or may_overspend

    with seeded(seed):
        start = [Individual(network) for network in population]
        peaks, logbook = eaClimb(toolbox, max_evaluations, verbose=False, population=start, callback=is_done)
    logbook.header += ["evaluations", "max"]
    if peaks[0].fitness.values[0] < target < math.inf and not environment.is_bundled:
        _note_short_steps(environment.nodeset)
    return Result(peaks[0], evaluator.episodes, logbook)


def _note_short_steps(nodeset: NodeSet) -> None:
    """After a missed target, tell the user if no network could have asked every question before it acted."""
    needed = 1 + sum(judgment.delay for judgment in nodeset.judgments)
    if needed > nodeset.time_limit:
        logging.getLogger("deap_gnp").warning(
            "the target was missed, and time_limit=%d ends a step before it can ask every judgment and then act: "
            "if an action depends on them all, use NodeSet(time_limit=%d)",
            nodeset.time_limit,
            needed,
        )


def _newcomer(nodeset: NodeSet, n_subnodes: int) -> Network:
    """Return a random network whose questions and actions mostly alternate."""
    # Spare nodes give mutation material to link in; but where each node has cuts to tune, few are enough.
    size = 5 if any(judgment.cuts for judgment in nodeset.judgments) else 20
    network = genRandom(nodeset, size, max(size, len(nodeset.actions)), n_subnodes)
    return mutUnused(Individual(network), 1.0)[0]
