"""Problems written as plain Python functions."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.rng import SEED_BITS
from deap_gnp.engine.validation import validate
from deap_gnp.environments.agents import Agent, Result, agent_of
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.environments.replays import Replays
from deap_gnp.environments.tracing import Visit
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks
from deap_gnp.support.seeds import borrowed_random


class Simulation(Environment):
    """An environment made of the user's own loop.

    Args:
        nodeset: The judgments and actions, as Python callables.
        episode: Takes an `Agent`, steps it, and returns the "score": a number, or a sequence with one for each case.
            It may instead return a dict, whose keys are then the objectives. While it runs, `random` and NumPy's global
            generator are seeded from the network, so that rivals can meet the same episode, in any process.
        n_agents: Successive calls of the agent are the turns of so many agents, each at a node of its own.
        deterministic: Promise that a network always scores the same: the episode draws no random numbers, and its data
            never change. A child that would behave as its parent did is then not played again.

    Example:
        >>> import deap_gnp as gnp
        >>> nodeset = gnp.NodeSet()
        >>> nodeset.add_judgment(lambda x: x > 0, name="positive")
        >>> nodeset.add_action(lambda x: 2 * x, name="double")
        >>> simulation = gnp.Simulation(nodeset, lambda agent: agent(1) + agent(2))
        >>> gnp.Evaluator(simulation)(gnp.genRandom(nodeset, 1, 1))
        (6.0,)
    """

    def __init__(
        self, nodeset: NodeSet, episode: Callable[[Agent], Result], *, n_agents: int = 1, deterministic: bool = False
    ) -> None:
        self.nodeset = nodeset
        self.episode = episode
        self.n_agents = n_agents
        self.is_deterministic = deterministic
        self._replays = Replays[Result]()

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        """Play one episode with each network, as `Environment.play` describes, on one thread."""
        validate(Stack.of(networks), self.nodeset.vocabulary.table)
        is_exact = self.is_deterministic and learning is None
        learnt = []
        results = []
        with _borrowed_generators():
            for genes, seed in zip(networks, seeds.tolist(), strict=True):
                result = self._replays.find(genes) if is_exact else None
                if result is None:
                    network = Network.from_genes(genes, self.nodeset.vocabulary, seed)
                    agent, result = self._play(network, learning, trace=False)
                    genes = agent.genes
                    if is_exact:
                        self._replays.add(genes, result)
                learnt.append(genes)
                results.append(result)
        measures = [np.array([_measure(objective, result) for result in results], float) for objective in objectives]
        return learnt, measures

    def trace(self, network: Network) -> list[Visit]:
        """Return the visits of one frozen episode, as `Environment.trace` describes."""
        with _borrowed_generators():
            agent, _ = self._play(network, None, trace=True)
        return agent.path

    def _play(self, network: Network, learning: LearningRule | None, trace: bool) -> tuple[Agent, Result]:
        agent = agent_of(network, self.nodeset, learning, self.n_agents, trace)
        random.seed(network.seed)
        np.random.seed(network.seed % 2**SEED_BITS)  # the user's episode may draw from it
        result = self.episode(agent)
        agent.restart()
        return agent, result


@contextmanager
def _borrowed_generators() -> Iterator[None]:
    """Give the caller's states of `random` and of NumPy's global generator back after a block that seeds them."""
    with borrowed_random():
        outside = np.random.get_state(legacy=False)
        try:
            yield
        finally:
            np.random.set_state(outside)


def _measure(objective: Objective, result: Result) -> Result:
    if callable(objective):
        return objective(result)
    measures = result if isinstance(result, Mapping) else {"score": result}
    return measures[checks.choice("an objective", objective, measures)]
