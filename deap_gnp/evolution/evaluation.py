"""From episodes to fitness, a generation at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from deap_gnp.engine.interpreter import Rates
from deap_gnp.engine.jit import kernel
from deap_gnp.environments.base import Environment, Objective, check_vocabulary
from deap_gnp.learning import BatchEvaluator, Score
from deap_gnp.network import Network
from deap_gnp.operators.mutation import is_used
from deap_gnp.support import checks
from deap_gnp.support.parallel import count_jobs


@dataclass(frozen=True)
class Sarsa:
    """How networks learn which sub-node to use.

    Args:
        alpha: The step size.
        gamma: The discount from one node to the next.
        epsilon: The chance of a random sub-node while learning.
        scoring: "greedy" scores the frozen policy, learns for an episode, scores again, and keeps the new Q-values
            only if the first weighted objective improved. "online" is the paper's: the exploring episode is the score.
    """

    alpha: float = 0.1
    gamma: float = 0.3
    epsilon: float = 0.1
    scoring: str = "greedy"

    def __post_init__(self) -> None:
        for name in Rates._fields:
            checks.number(name, getattr(self, name), 0, 1)
        checks.choice("scoring", self.scoring, ("greedy", "online"))

    @property
    def rates(self) -> Rates:
        return Rates(float(self.alpha), float(self.gamma), float(self.epsilon))


DEFAULT_SARSA = Sarsa()


class Evaluator(BatchEvaluator):
    """A toolbox's `evaluate`: a pure function of a network's genes and seed.

    Under greedy scoring a network that holds a valid fitness is replayed without learning, and so gives it again.

    Args:
        sarsa: None for classic GNP, without learning.
        objectives: What to return, in order: the environment's measures, and "size", the number of nodes visited.
        n_jobs: Threads for a batch; by default, one for each core.
        parsimony: Subtracted from the first objective for each node visited. Make it negative when minimising.

    Attributes:
        episodes: How many this process has played.
        most_episodes: How many one evaluation may take.
    """

    def __init__(
        self,
        environment: Environment,
        sarsa: Sarsa | None = DEFAULT_SARSA,
        objectives: Objective | Sequence[Objective] | None = None,
        n_jobs: int | None = None,
        parsimony: float = 0.0,
    ) -> None:
        if not isinstance(environment, Environment):
            raise ValueError(f"expected an environment such as trading.Market, not {type(environment).__name__}")
        if sarsa is not None and not isinstance(sarsa, Sarsa):
            raise ValueError(f"sarsa must be a gnp.Sarsa or None, not {sarsa!r}")
        if isinstance(objectives, str) or callable(objectives):
            objectives = [objectives]
        self.environment, self.sarsa = environment, sarsa
        self.objectives = tuple(objectives or environment.objectives)
        self.n_threads = count_jobs(n_jobs)
        self.parsimony = checks.number("parsimony", parsimony, -np.inf)
        self.episodes, self.most_episodes = 0, 3 if sarsa and sarsa.scoring == "greedy" else 1

    def batch(self, individuals: Sequence[Network]) -> list[Score]:
        check_vocabulary(individuals, self.environment.nodeset)
        scores: list[Score] = []
        for _, group in groupby(individuals, attrgetter("n_subnodes")):
            networks = list(group)
            genes, values = self._evaluate(networks)
            scores += map(Network.scored, networks, values.tolist(), genes)
        return scores

    def _evaluate(self, networks: list[Network]) -> tuple[list[np.ndarray], np.ndarray]:
        genes, seeds = [network.genes for network in networks], np.array([network.seed for network in networks])
        online = self.sarsa.rates if self.sarsa and self.sarsa.scoring == "online" else None
        genes, values = self._score(genes, seeds, online)
        fitness = getattr(networks[0], "fitness", None)
        weights = (1.0,) * values.shape[1] if fitness is None else fitness.weights
        if len(weights) != values.shape[1]:
            raise ValueError(f"the fitness has {len(weights)} weights, but objectives= gives {values.shape[1]} values")
        if self.sarsa and not online and networks[0].n_subnodes > 1:
            learners = [i for i, network in enumerate(networks) if fitness is None or not network.fitness.valid]
            for index, learnt, scored in self._learn(learners, genes, seeds, self.sarsa.rates):
                if (scored[0] - values[index, 0]) * weights[0] > 0:
                    genes[index], values[index] = learnt, scored
        return genes, values

    def _learn(
        self, learners: list[int], genes: list[np.ndarray], seeds: np.ndarray, rates: Rates
    ) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Return the index, genes and values of each learner whose frozen walk an episode of learning has changed."""
        if not learners:
            return []
        explored, _ = self.environment.play([genes[i] for i in learners], seeds[learners], rates, (), self.n_threads)
        self.episodes += len(learners)
        changed = {i: new for i, new in zip(learners, explored, strict=True) if _walk_differs(genes[i], new)}
        if not changed:
            return []
        return list(zip(changed, *self._score(list(changed.values()), seeds[list(changed)], None), strict=True))

    def _score(
        self, genes: list[np.ndarray], seeds: np.ndarray, rates: Rates | None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        measured = [objective for objective in self.objectives if objective != "size"]
        played, measures = self.environment.play(genes, seeds, rates, measured, self.n_threads)
        genes = list(played)
        self.episodes += len(genes)
        columns = [
            [count_visited(network) for network in genes] if objective == "size" else measures.pop(0)
            for objective in self.objectives
        ]
        for objective, column in zip(self.objectives, columns, strict=True):
            if not np.isfinite(column).all():  # NaN would corrupt DEAP's archives and can hang its selections
                raise ValueError(f"the objective {getattr(objective, '__name__', objective)!r} is not a finite number")
        values = np.column_stack(columns).astype(float)
        if self.parsimony:
            values[:, 0] -= self.parsimony * np.array([count_visited(network) for network in genes])
        return genes, values


@kernel
def _walk_differs(scored: Any, explored: Any) -> bool:
    """Whether learning changed the choice at any node that the scored walk visited."""
    for node in range(1, len(scored)):
        before = np.argmax(scored[node]["q"])
        if scored[node, before].taken and before != np.argmax(explored[node]["q"]):
            return True
    return False


@kernel
def count_visited(genes: Any) -> int:
    count = 0
    for node in range(len(genes)):
        count += is_used(genes, node)
    return count
