"""From episodes to fitness, a generation at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_gnp.engine.genes import Records, Stack
from deap_gnp.engine.jit import kernel
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.sarsa import Learning, chooses_subnodes, rule_of, scoring_of
from deap_gnp.environments.base import Environment, Objective, check_vocabulary
from deap_gnp.learning import BatchEvaluator, Score
from deap_gnp.network import Network, in_batches, scores_of, stack_of
from deap_gnp.support import checks
from deap_gnp.support.parallel import count_jobs

USUAL: Any = "as the environment has it"  # tells a `sarsa` that was left out from one that is None
_GREEDY_EPISODES = 3  # score, learn, and score again


class Evaluator(BatchEvaluator):
    """A toolbox's `evaluate`: a pure function of a network's genes and seed.

    Under greedy scoring a network that holds a valid fitness is replayed without learning, and so gives it again.

    Args:
        environment: The problem.
        sarsa: How networks learn: a `Sarsa`, another `LearningRule`, or None for classic GNP, which does not. By
            default it is the environment's own: `Sarsa()`, or `trading.FullFeedback()` for a market.
        objectives: What to return, in order: the environment's measures, and "size", the number of nodes visited.
        n_jobs: Threads for a batch; by default, one for each core.
        parsimony: Subtracted from the first objective for each node visited. Make it negative when minimising.

    Attributes:
        episodes: How many this process has played.
        most_episodes: How many one evaluation may take.

    Raises:
        ValueError: If an argument is of the wrong type or out of range.
    """

    def __init__(
        self,
        environment: Environment,
        sarsa: Learning = USUAL,
        objectives: Objective | Sequence[Objective] | None = None,
        n_jobs: int | None = None,
        parsimony: float = 0.0,
    ) -> None:
        if not isinstance(environment, Environment):
            raise ValueError(f"expected an environment such as trading.Market, not {type(environment).__name__}")
        if isinstance(objectives, str) or callable(objectives):
            objectives = [objectives]
        self.environment = environment
        self.sarsa = environment.sarsa if sarsa is USUAL else sarsa
        actions_learn = any(action.learns for action in environment.nodeset.actions)
        if getattr(self.sarsa, "teaches_actions", False) and not actions_learn:
            raise ValueError(
                f"{type(self.sarsa).__name__} teaches actions what to bet, and these do not: use gnp.Sarsa"
            )
        self._learning = rule_of(self.sarsa)
        self._scoring = scoring_of(self.sarsa)
        self.objectives = tuple(objectives or environment.objectives)
        self.n_threads = count_jobs(n_jobs)
        self.parsimony = checks.number("parsimony", parsimony, -np.inf)
        self.episodes = 0
        self.most_episodes = _GREEDY_EPISODES if self._scoring == "greedy" else 1

    @property
    def world_may_be_random(self) -> bool:
        """Whether episodes or objectives run a user's code, which may draw random numbers."""
        return not self.environment.is_deterministic or any(map(callable, self.objectives))

    def is_random(self, network: Network) -> bool | None:
        """Tell whether a network's score depends on chance.

        Args:
            network: A network of the environment's node set.

        Returns:
            None if only playing can tell.
        """
        if self._scoring == "online" and chooses_subnodes(self.sarsa) and network.n_subnodes > 1:
            return True
        return None if self.world_may_be_random else False

    def batch(self, individuals: Sequence[Network]) -> list[Score]:
        """Evaluate many networks at once.

        Args:
            individuals: Networks of the environment's node set.

        Returns:
            A score for each. Setting it as the network's `fitness.values` also keeps what the network learnt.

        Raises:
            ValueError: If a network is invalid or of another node set, an objective is not finite, or the fitness
                does not have a weight for each value.
        """
        for kind in set(map(type, individuals)):
            if not issubclass(kind, Network):
                raise ValueError(f"expected a network, not {kind.__name__}")
        scores: list[Score] = []
        for networks in in_batches(individuals):
            evaluator = self._for(self.environment.for_vocabulary(networks[0].vocabulary))
            check_vocabulary(networks[:1], evaluator.environment.nodeset)
            genes, values = evaluator._evaluate(networks)
            scores += scores_of(networks, zip(*values.T.tolist(), strict=True), genes)
        return scores

    def _for(self, environment: Environment) -> "Evaluator":
        """Return an evaluator of the same settings for another environment, whose defaults replace this one's."""
        if environment is self.environment:
            return self
        sarsa = USUAL if self.sarsa == self.environment.sarsa else self.sarsa
        objectives = None if self.objectives == self.environment.objectives else self.objectives
        return Evaluator(environment, sarsa, objectives, self.n_threads, self.parsimony)

    def _evaluate(self, networks: list[Network]) -> tuple[list[bytes], np.ndarray]:
        """Return the packed genes to keep for each network, and a row of its objectives."""
        seeds = np.array([network.episode_seed for network in networks])
        online_rule = self._learning if self._scoring == "online" else None
        played, values = self._score(stack_of(networks), seeds, online_rule)
        genes = played.pack()
        fitness = getattr(networks[0], "fitness", None)
        weights = (1.0,) * values.shape[1] if fitness is None else fitness.weights
        if len(weights) != values.shape[1]:
            raise ValueError(f"the fitness has {len(weights)} weights, but objectives= gives {values.shape[1]} values")
        if self._scoring != "greedy" or played.n_subnodes == 1:
            return genes, values
        learners = [i for i, network in enumerate(networks) if fitness is None or not network.fitness.valid]
        if not learners:
            return genes, values
        scored = Stack.unpack([genes[i] for i in learners], played.layout)
        own_seeds = np.array([networks[i].seed for i in learners])
        for learner, new_genes, new_values in self._learn(scored, own_seeds, seeds[learners]):
            index = learners[learner]
            improvement = (new_values[0] - values[index, 0]) * weights[0]
            if improvement > 0:
                genes[index] = new_genes
                values[index] = new_values
        return genes, values

    def _learn(self, scored: Stack, own_seeds: np.ndarray, seeds: np.ndarray) -> list[tuple[int, bytes, np.ndarray]]:
        """Return the number, genes and values of each network whose frozen walk an episode of learning has changed."""
        explored, _ = self._play(scored.copy(), own_seeds, self._learning, ())
        changed = np.flatnonzero(_walks_differ(*scored.rows, explored.rows[0])).tolist()
        if not changed:
            return []
        genes = explored.pack()
        played, values = self._score(Stack.unpack([genes[i] for i in changed], scored.layout), seeds[changed], None)
        return list(zip(changed, played.pack(), values, strict=True))

    def _score(self, genes: Stack, seeds: np.ndarray, learning: LearningRule | None) -> tuple[Stack, np.ndarray]:
        """Play an episode with each network, and return its genes afterwards and a row of its objectives."""
        measured = [objective for objective in self.objectives if objective != "size"]
        played, measures = self._play(genes, seeds, learning, measured)
        columns = [count_visited(played) if objective == "size" else measures.pop(0) for objective in self.objectives]
        for objective, column in zip(self.objectives, columns, strict=True):
            if not np.isfinite(column).all():  # NaN would corrupt DEAP's archives and can hang its selections
                raise ValueError(f"the objective {getattr(objective, '__name__', objective)!r} is not a finite number")
        values = np.column_stack(columns).astype(float)
        if self.parsimony:
            values[:, 0] -= self.parsimony * count_visited(played)
        return played, values

    def _play(
        self, genes: Stack, seeds: np.ndarray, learning: LearningRule | None, objectives: Sequence[Objective]
    ) -> tuple[Stack, list[np.ndarray]]:
        played, measures = self.environment.play(genes, seeds, learning, objectives, self.n_threads)
        self.episodes += len(genes)
        return Stack.of(played), measures


def count_visited(networks: Stack) -> np.ndarray:
    """Return the number of nodes that each network's scored episode visited."""
    nodes, bounds = networks.rows
    return np.add.reduceat(nodes["taken"].any(axis=1), bounds[:-1], dtype=int)


@kernel
def _walks_differ(scored: Records, bounds: np.ndarray, explored: Records) -> np.ndarray:
    """Return whether, in each network, learning changed the choice at any node that the scored walk visited."""
    differs = np.zeros(len(bounds) - 1, np.bool_)
    for network in range(len(differs)):
        for node in range(bounds[network] + 1, bounds[network + 1]):
            before = np.argmax(scored[node]["q"])
            if scored[node, before].taken and before != np.argmax(explored[node]["q"]):
                differs[network] = True
    return differs
