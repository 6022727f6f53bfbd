"""Fair scores where episodes are random, and finding out whether they are."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from deap import base, tools

from deap_gnp.engine.rng import SEED_BITS
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.learning import HasFitness, clone, without_partials
from deap_gnp.network import Network
from deap_gnp.support.seeds import peek, seeded, stream

Scores: TypeAlias = np.ndarray  # weighted fitness values, as networks x episodes x objectives

# A replay that differs shows that episodes are random. Luck gathers at the top, so each new record is replayed once.
_FIRST_REPLAYS = 6  # of the first generation's best networks
_TARGET_REPLAYS = 4  # of a record that would end the search

# A hall of fame is settled between its members and the best of the last generation.
_HALL_CHALLENGERS = 16
_HALL_CHOOSING_EPISODES = 8
_HALL_REPORTING_EPISODES = 32


class Referee:
    """Gives a loop's individuals their fitness. Where episodes are random, rivals meet the same fresh ones.

    Only networks have episodes. Any other individual is evaluated once, as in DEAP's loops.

    Args:
        toolbox: With `evaluate` and `map`.
        budget: The evaluations that may be spent.
        target: The fitness at which the search will stop.
        meter: If given, the budget is in this evaluator's episodes, of which a new network may take several.

    Attributes:
        is_random: Whether episodes are known to be random.
        evaluations: How many there have been.
        checks: How many of those only served to find out whether episodes are random.
    """

    def __init__(
        self, toolbox: base.Toolbox, budget: float = math.inf, target: float = math.inf, meter: Evaluator | None = None
    ) -> None:
        self.toolbox = toolbox
        self.budget = budget
        self.target = target
        self.meter = meter
        self.is_random = False
        self.evaluations = 0
        self.checks = 0
        self._in_doubt = False
        self._has_begun = False
        self._record = -math.inf
        self._checked_at = 0

    @property
    def left(self) -> float:
        """What remains of the budget."""
        return self.budget - (self.meter.episodes if self.meter else self.evaluations)

    def score(self, rivals: Sequence[HasFitness]) -> None:
        """Evaluate those that lack a fitness; and where episodes are random, the others too, on one fresh episode."""
        newcomers = [rival for rival in rivals if not rival.fitness.valid]
        is_first = not self._has_begun
        if is_first:
            self._begin(rivals)
        if not self.is_random:
            self._evaluate(newcomers)
            if self._in_doubt and newcomers:
                self._check(_networks(newcomers))
        elif newcomers or not is_first:  # a resumed run goes on from the scores that it had
            self._meet(_networks(rivals))

    def replay(self, networks: Sequence[Network], seeds: Sequence[int]) -> Scores:
        """Score networks on these episodes. They keep their fitness, and mark the links that they took as used."""
        twins = [_twin(network, seed) for network in networks for seed in seeds]
        self._evaluate(twins)
        for index, twin in enumerate(twins):
            networks[index // len(seeds)].genes["taken"] |= twin.genes["taken"]
        return np.array([twin.fitness.wvalues for twin in twins]).reshape(len(networks), len(seeds), -1)

    def average(self, networks: Sequence[Network], n_episodes: int) -> None:
        """Make each network's fitness its mean over the same fresh episodes."""
        for network, scores in zip(networks, self.replay(networks, fresh_seeds(n_episodes)), strict=True):
            set_mean(network, scores)

    def settle(self, hall: tools.HallOfFame, population: Sequence[HasFitness]) -> None:
        """Choose a hall of fame anew, since it collects lucky scores; then score its members on other episodes."""
        with seeded(peek()):  # so that a run which is resumed from here goes on as if it had not stopped
            challengers = tools.selBest(population, _HALL_CHALLENGERS)
            for n_episodes in _HALL_CHOOSING_EPISODES, _HALL_REPORTING_EPISODES:
                candidates = [clone(network) for network in [*hall, *challengers]]
                self.average(candidates, n_episodes)
                hall.clear()
                hall.update(candidates)
                challengers = []

    def _begin(self, rivals: Sequence[HasFitness]) -> None:
        """Take note of what is known without playing."""
        self._has_begun = True
        networks = _networks(rivals)
        if len(networks) < len(rivals):
            return
        evaluator = without_partials(self.toolbox.evaluate)
        known = evaluator.is_random(networks[0]) if isinstance(evaluator, Evaluator) else None
        if known is None and any(network.has_met_chance for network in networks):
            known = True
        self.is_random = bool(known)
        self._in_doubt = known is None

    def _meet(self, networks: list[Network]) -> None:
        (seed,) = fresh_seeds(1)
        survivors = [(network, network.genes["taken"].copy()) for network in networks if network.fitness.valid]
        for network in networks:
            network.seed = seed
            network.next_seed = None
            network.has_met_chance = True
        self._evaluate(networks)
        for network, taken in survivors:
            network.genes["taken"] |= taken  # one episode need not show all that a network uses

    def _check(self, networks: list[Network]) -> None:
        """Replay the best networks on other seeds, as often as a problem that is not random can spare."""
        best = max(networks, key=height)
        is_record = height(best) > self._record
        self._record = max(self._record, height(best))
        suspects = []
        if not self.checks:
            ranked = sorted(networks, key=height, reverse=True)
            suspects += [ranked[i % len(ranked)] for i in range(_FIRST_REPLAYS)]
        elif is_record or self.evaluations >= 2 * self._checked_at:
            suspects.append(best)
        if is_record and self._record >= self.target:
            suspects += [best] * _TARGET_REPLAYS
        for suspect in suspects:
            if self.left >= 1 and not self._replays_exactly(suspect):
                self.is_random = True
                for network in networks:
                    network.has_met_chance = True
                return

    def _replays_exactly(self, network: Network) -> bool:
        self.checks += 1
        twin = _twin(network, (peek() + self.checks) % 2**SEED_BITS)  # drawing a seed would change the run
        self._evaluate([twin])
        self._checked_at = self.evaluations
        walks_alike = np.array_equal(twin.genes["taken"], network.genes["taken"])
        return walks_alike and twin.fitness.wvalues == network.fitness.wvalues

    def _evaluate(self, individuals: Sequence[HasFitness]) -> None:
        for individual, values in zip(individuals, self.toolbox.map(self.toolbox.evaluate, individuals), strict=True):
            individual.fitness.values = values
        self.evaluations += len(individuals)


def height(individual: HasFitness) -> float:
    """Return the first objective, signed so that higher is better."""
    return individual.fitness.wvalues[0]


def fresh_seeds(n_episodes: int) -> list[int]:
    """Return the seeds of so many new episodes."""
    return [stream.getrandbits(SEED_BITS) for _ in range(n_episodes)]


def set_mean(network: Network, scores: np.ndarray) -> None:
    """Make a network's fitness the mean of its weighted scores, which are episodes x objectives."""
    network.fitness.wvalues = tuple(scores.mean(axis=0).tolist())


def _networks(individuals: Sequence[HasFitness]) -> list[Network]:
    return [individual for individual in individuals if isinstance(individual, Network)]


def _twin(network: Network, seed: int) -> Network:
    """Return a copy that will play this episode. It keeps the fitness, so greedy scoring does not learn again."""
    twin = clone(network)
    twin.seed = seed
    twin.next_seed = None
    return twin
