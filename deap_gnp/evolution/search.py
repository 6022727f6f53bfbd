"""The best search we know, in one call."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

from deap import base, tools

from deap_gnp.engine.sarsa import Learning
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.climbing import N_STARTS, run_climbs
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.evolution.loops import Callback, Log
from deap_gnp.evolution.referee import Referee
from deap_gnp.evolution.toolbox import register_batches
from deap_gnp.network import Individual, Network
from deap_gnp.nodes import NodeSet
from deap_gnp.operators.generation import genRandom
from deap_gnp.operators.growth import mutBypass, mutInsert
from deap_gnp.operators.mutation import mutUnused, mutUsed
from deap_gnp.support import checks
from deap_gnp.support.seeds import seeded, stream

# The shares of `mutMixed`. The rest change several used genes at once, which can cross a valley that one cannot.
_INSERT_SHARE = 0.10
_BYPASS_SHARE = 0.05
_ONE_GENE_SHARE = 0.15
_ANOTHER_GENE = 0.75  # the chance of a further change after each, which makes four on average

# The nodes of each kind in a new network. Spare ones give mutation material to link in; but where each node has cuts
# to tune, few are enough.
_NODES_WITHOUT_CUTS = 20
_NODES_WITH_CUTS = 5


class Result(NamedTuple):
    """What `evolve` found.

    Attributes:
        best: The fittest network, with its `fitness`. Where episodes are random, that is its mean over fresh ones,
            which had no part in choosing it.
        evaluations: The episodes that were simulated.
        logbook: A record for each brood, with the `evaluations` so far and the `max` fitness so far. Where
            episodes are random, `max` is the current parent's mean instead, and in the last record that of `best`.
    """

    best: Network
    evaluations: int
    logbook: tools.Logbook


def mutMixed(individual: Network) -> tuple[Network]:
    """Renew unused genes, then insert or bypass a node, or change used genes: the mutation of `evolve`.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the same network, as DEAP expects.

    Raises:
        ValueError: If the genes name a function that is not in the node set.
    """
    mutUnused(individual)
    chance = stream.random()
    if chance < _INSERT_SHARE:
        return mutInsert(individual)
    if chance < _INSERT_SHARE + _BYPASS_SHARE:
        return mutBypass(individual)
    if chance < _INSERT_SHARE + _BYPASS_SHARE + _ONE_GENE_SHARE:
        return mutUsed(individual)
    return mutUsed(individual, again=_ANOTHER_GENE)


def evolve(
    environment: Environment,
    *,
    max_evaluations: int = 50_000,
    target: float | None = None,
    seed: int | None = None,
    objective: Objective | None = None,
    parsimony: float = 0.0,
    sarsa: Learning = None,
    population: Sequence[Network] = (),
    n_jobs: int | None = None,
    callback: Callback | None = None,
) -> Result:
    """Find a network that maximises one objective, by `eaClimb` with `mutMixed`.

    It finds out for itself whether episodes are random, by replaying a few of its best networks.

    Args:
        environment: The problem.
        max_evaluations: The episodes that may be simulated, learning ones included.
        target: Stop at this fitness. Where episodes are random, the mean of fresh ones must clearly reach it.
        seed: Makes the run repeatable. By default one is drawn from `random`.
        objective: One of the environment's measures, or a function of how an episode ended. By default, its own.
        parsimony: Subtracted from the fitness for each node visited.
        sarsa: How networks learn. By default they do not.
        population: Networks to start from. They are not changed.
        n_jobs: Threads for a brood; by default, one for each core.
        callback: Called with the brood and the logbook after each brood. A true result stops the search.

    Returns:
        The `best` network, the `evaluations` spent, and the `logbook`.

    Raises:
        ValueError: If an argument is out of range, or the budget cannot pay for the first networks.

    Example:
        >>> import deap_gnp as gnp
        >>> result = gnp.evolve(gnp.environments.SantaFeAnt(), target=89, seed=1)
        >>> result.best.fitness.values
        (89.0,)
    """
    evaluator = Evaluator(environment, sarsa, objective, n_jobs, parsimony)
    target = math.inf if target is None else checks.number("target", target, -math.inf)
    n_subnodes = 2 if sarsa else 1
    max_episodes_per_network = evaluator.most_episodes
    checks.whole("max_evaluations", max_evaluations, max_episodes_per_network * max(N_STARTS, len(population)))
    toolbox = base.Toolbox()
    toolbox.register("individual", _random_network, environment.nodeset, n_subnodes)
    toolbox.register("evaluate", evaluator)
    toolbox.register("mutate", mutMixed)
    register_batches(toolbox)

    referee = Referee(toolbox, max_evaluations, target, evaluator)
    best = -math.inf

    def is_done(brood: list[Network], logbook: tools.Logbook) -> bool:
        nonlocal best
        if referee.is_random:  # racing sees to the target and the budget, and puts the parent first
            logbook[-1].update(evaluations=evaluator.episodes, max=brood[0].fitness.values[0])
            return bool(callback and callback(brood, logbook))
        best = max(best, *(individual.fitness.values[0] for individual in brood))
        logbook[-1].update(evaluations=evaluator.episodes, max=best)
        next_cost = max_episodes_per_network * max(N_STARTS, len(brood) + 1)
        # `eaClimb` counts networks, and with learning each of them takes several episodes.
        may_overspend = sarsa is not None and evaluator.episodes + next_cost > max_evaluations
        return bool(callback and callback(brood, logbook)) or best >= target or may_overspend

    with seeded(seed):
        start = [Individual(network) for network in population]
        log = Log(referee, stats=None, halloffame=None, verbose=False, callback=is_done)
        peaks = run_climbs(log, start)
    log.book.header += ["evaluations", "max"]
    if peaks[0].fitness.values[0] < target < math.inf and not environment.is_bundled:
        _note_short_steps(environment.nodeset)
    return Result(peaks[0], evaluator.episodes, log.book)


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


def _random_network(nodeset: NodeSet, n_subnodes: int) -> Network:
    """Return a random network whose questions and actions mostly alternate."""
    size = _NODES_WITH_CUTS if any(judgment.cuts for judgment in nodeset.judgments) else _NODES_WITHOUT_CUTS
    network = genRandom(nodeset, size, max(size, len(nodeset.actions)), n_subnodes)
    return mutUnused(Individual(network), 1.0)[0]
