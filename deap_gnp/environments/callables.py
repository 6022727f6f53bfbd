"""Problems written as plain Python functions."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from deap_gnp.engine.checked import section
from deap_gnp.engine.genes import Record
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.rng import SEED_BITS
from deap_gnp.engine.sarsa import Learning, rule_of
from deap_gnp.engine.stepper import Walk
from deap_gnp.engine.world import BASE_STATE, CONTINUE
from deap_gnp.environments.base import MAX_AGENTS, Environment, Objective, check_vocabulary
from deap_gnp.environments.tracing import Tracing, Visit
from deap_gnp.network import Network
from deap_gnp.nodes import Function, NodeSet
from deap_gnp.support import checks
from deap_gnp.support.seeds import borrowed_random

Result: TypeAlias = Any  # whatever a function of the user's returns


class _Calls:
    """The world of a node set's own callables, which are given the arguments of the step."""

    def __init__(self, nodeset: NodeSet) -> None:
        self.judgments = _with_callables(nodeset.judgments, nodeset)
        self.actions = _with_callables(nodeset.actions, nodeset)

    def advance(self, state: Record) -> int:
        state.result = None
        return CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        function, call = self.judgments[gene.function]
        value = call(*state.arguments, gene.parameter) if function.parameter else call(*state.arguments)
        try:
            outcome = section(gene, float(value)) if function.cuts else range(len(function.outcomes)).index(value)
        except (TypeError, ValueError):
            raise function.bad_outcome(value) from None
        return outcome

    def act(self, state: Record, gene: Record) -> None:
        function, call = self.actions[gene.function]
        state.result = call(*state.arguments, gene.parameter) if function.parameter else call(*state.arguments)


def _with_callables(functions: list[Function], nodeset: NodeSet) -> list[tuple[Function, Callable[..., Result]]]:
    pairs = []
    for function in functions:
        call = nodeset.callables[function.name]
        if call is None:
            raise ValueError(f"{function.name!r} was added by name alone, so it runs only in its compiled environment")
        pairs.append((function, call))
    return pairs


class Agent:
    """A network that is stepped by calling it. It works on a copy, and remembers its node between calls.

    `compile` makes one, and a `Simulation` gives one to its episode.

    Args:
        network: The network to run.
        nodeset: Its node set, which holds the callables.
        learning: The learning rule, or None to neither explore nor learn.
        n_agents: Successive calls are the turns of so many agents.
        trace: Whether to record the `path`.

    Raises:
        ValueError: If the network is invalid or of another node set, or a function was added by name alone.
    """

    def __init__(
        self, network: Network, nodeset: NodeSet, learning: LearningRule | None, n_agents: int, trace: bool
    ) -> None:
        check_vocabulary([network], nodeset)
        network.validate()
        self._network = network
        vocabulary = network.vocabulary
        self._tracing = Tracing(_Calls(nodeset), vocabulary, network.n_subnodes)
        world = self._tracing if trace else self._tracing.world
        rules = vocabulary.rules(network.n_subnodes, compiled=False)
        n_agents = checks.whole("n_agents", n_agents, 1, MAX_AGENTS)
        self._walk = Walk(world, BASE_STATE, network.genes, rules, learning, network.seed, n_agents)
        self._state = self._walk.state

    def __call__(self, *arguments: object) -> Result:
        """Take a time step.

        Args:
            *arguments: Passed to each judgment and action that the step visits.

        Returns:
            The last action's result, or None if the step ran out of time before any action.

        Raises:
            ValueError: If a judgment returns something that is not one of its outcomes.
        """
        self._state.arguments = arguments
        self._walk.step()
        return self._state.result

    def reward(self, amount: float) -> None:
        """Reward the step just taken.

        Args:
            amount: Added to any earlier reward for the same step.

        Raises:
            ValueError: If it is not finite.
        """
        if not math.isfinite(amount):
            raise ValueError(f"a reward must be a finite number, not {amount}")
        self._state.reward += amount

    def restart(self) -> None:
        """End the episode, which settles its last reward, and return to the start node."""
        self._walk.restart()

    @property
    def seed(self) -> int:
        """The network's seed. `random.Random(agent.seed)` is a generator that no other thread can disturb."""
        return self._network.seed

    @property
    def path(self) -> list[Visit]:
        """Every visit so far, if the agent was compiled with `trace=True`."""
        return self._tracing.path

    @property
    def genes(self) -> np.ndarray:
        """The network's genes with what has been learnt. Assign them to `network.genes` to keep that."""
        return self._walk.result()


def compile(
    network: Network, nodeset: NodeSet, sarsa: Learning = None, *, n_agents: int = 1, trace: bool = False
) -> Agent:
    """Turn a network into something to call: the counterpart of `gp.compile`.

    Args:
        network: The network to run.
        nodeset: Its node set, which holds the callables.
        sarsa: With this, the agent explores and learns from its rewards.
        n_agents: Successive calls are the turns of so many agents, each at a node of its own.
        trace: Whether to record each visit in the agent's `path`.

    Returns:
        An agent, which takes one time step at each call.

    Raises:
        ValueError: If the network is invalid or of another node set, or a function was added by name alone.

    Example:
        >>> import deap_gnp as gnp
        >>> nodeset = gnp.NodeSet()
        >>> nodeset.add_judgment(lambda x: x > 0, name="positive")
        >>> nodeset.add_action(lambda x: 2 * x, name="double")
        >>> agent = gnp.compile(gnp.genRandom(nodeset, 1, 1), nodeset)
        >>> agent(21)
        42
    """
    return Agent(network, nodeset, rule_of(sarsa), n_agents, trace)


class Simulation(Environment):
    """An environment made of the user's own loop.

    Args:
        nodeset: The judgments and actions, as Python callables.
        episode: Takes an `Agent`, steps it, and returns the "score": a number, or a sequence with one for each case.
            It may instead return a dict, whose keys are then the objectives. While it runs, `random` and NumPy's global
            generator are seeded from the network, so that rivals can meet the same episode, in any process.
        n_agents: Successive calls of the agent are the turns of so many agents, each at a node of its own.

    Example:
        >>> import deap_gnp as gnp
        >>> nodeset = gnp.NodeSet()
        >>> nodeset.add_judgment(lambda x: x > 0, name="positive")
        >>> nodeset.add_action(lambda x: 2 * x, name="double")
        >>> simulation = gnp.Simulation(nodeset, lambda agent: agent(1) + agent(2))
        >>> gnp.Evaluator(simulation)(gnp.genRandom(nodeset, 1, 1))
        (6.0,)
    """

    def __init__(self, nodeset: NodeSet, episode: Callable[[Agent], Result], *, n_agents: int = 1) -> None:
        self.nodeset = nodeset
        self.episode = episode
        self.n_agents = n_agents

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        """Play one episode with each network, as `Environment.play` describes, on one thread."""
        learnt = []
        results = []
        with _borrowed_generators():
            for genes, seed in zip(networks, seeds.tolist(), strict=True):
                network = Network.from_genes(genes, self.nodeset.vocabulary, seed)
                agent, result = self._play(network, learning, trace=False)
                learnt.append(agent.genes)
                results.append(result)
        measures = [np.array([_measure(objective, result) for result in results], float) for objective in objectives]
        return learnt, measures

    def trace(self, network: Network) -> list[Visit]:
        """Return the visits of one frozen episode, as `Environment.trace` describes."""
        with _borrowed_generators():
            agent, _ = self._play(network, None, trace=True)
        return agent.path

    def _play(self, network: Network, learning: LearningRule | None, trace: bool) -> tuple[Agent, Result]:
        agent = Agent(network, self.nodeset, learning, self.n_agents, trace)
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
