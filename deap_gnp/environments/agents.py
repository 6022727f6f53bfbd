"""Networks that are stepped from Python, with a node set's own callables."""

import math
from bisect import bisect_left
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from deap_gnp.engine.genes import PROCESSING, Record
from deap_gnp.engine.interpreter import choose, visit_action, visit_judgment
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.sarsa import Learning, rule_of
from deap_gnp.engine.stepper import Walk
from deap_gnp.engine.world import BASE_STATE, CONTINUE
from deap_gnp.environments.base import MAX_AGENTS, check_vocabulary
from deap_gnp.environments.tracing import Tracing, Visit
from deap_gnp.network import Network
from deap_gnp.nodes import Function, NodeSet
from deap_gnp.support import checks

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
        return _outcome(function, gene, value)

    def act(self, state: Record, gene: Record) -> None:
        function, call = self.actions[gene.function]
        state.result = call(*state.arguments, gene.parameter) if function.parameter else call(*state.arguments)


def _outcome(function: Function, gene: Record, value: Result) -> int:
    """Return the outcome that a judgment's value stands for."""
    try:
        if not function.cuts:
            return range(len(function.outcomes)).index(value)
        if not math.isnan(value):
            return bisect_left(gene.cuts, float(value))
    except (TypeError, ValueError):
        pass
    raise function.bad_outcome(value)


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
        self._calls = _Calls(nodeset)
        self._tracing = Tracing(self._calls, vocabulary, network.n_subnodes)
        world = self._tracing if trace else self._calls
        rules = vocabulary.rules(network.n_subnodes, compiled=False)
        n_agents = checks.whole("n_agents", n_agents, 1, MAX_AGENTS)
        self._walk = Walk(world, BASE_STATE, network._view(), rules, learning, network.seed, n_agents)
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


class _Place:
    """A node of a frozen network: its chosen sub-node, and where each of its answers so far has led."""

    __slots__ = ("acts", "call", "function", "gene", "moves")

    def __init__(self, gene: Record, function: Function, call: Callable[..., Result]) -> None:
        self.gene = gene
        self.function = function
        self.acts = gene.kind == PROCESSING
        self.moves: dict[Result, tuple[_Place, int]] = {}  # the next place, and the time that going there takes
        with_parameter = (lambda *arguments: call(*arguments, gene.parameter)) if function.parameter else call
        self.call = with_parameter
        if function.cuts:
            self.call = lambda *arguments: _outcome(function, gene, with_parameter(*arguments))


class FrozenAgent(Agent):
    """Without learning, an answer always leads to the same node. So the interpreter is asked only the first time.

    A shallow copy walks on its own, and shares what has been found out.
    """

    def __init__(self, network: Network, nodeset: NodeSet) -> None:
        super().__init__(network, nodeset, None, n_agents=1, trace=False)
        self._time_limit = network.vocabulary.time_limit
        self._places: dict[int, _Place] = {}
        self._place = self._first_place = self._current_place()

    def __call__(self, *arguments: object) -> Result:
        """Take a time step, as `Agent` does."""
        place = self._place
        time = self._time_limit
        result = None
        while time > 0:
            if place.acts:
                result = place.call(*arguments)
                answer = 0
            else:
                answer = place.call(*arguments)
            try:
                place, delay = place.moves[answer]
            except (KeyError, TypeError):
                place, delay = self._find_move(place, answer)
            time -= delay
        self._place = place
        return result

    def restart(self) -> None:
        """Return to the start node."""
        self._place = self._first_place

    def _current_place(self) -> _Place:
        """Return the place at which the interpreter stands."""
        walk = self._walk
        node = walk.state._node
        if node not in self._places:
            choose(walk.state, walk.genes, walk.rules, None)
            gene = walk.genes[walk.state._last]
            functions = self._calls.actions if gene.kind == PROCESSING else self._calls.judgments
            self._places[node] = _Place(gene, *functions[gene.function])
        return self._places[node]

    def _find_move(self, place: _Place, answer: Result) -> tuple[_Place, int]:
        """Have the interpreter visit this place in a world that only repeats the answer."""
        is_outcome = place.acts or place.function.cuts
        outcome = answer if is_outcome else _outcome(place.function, place.gene, answer)
        walk = self._walk
        walk.state._last = place.gene.index
        walk.state._time = 0
        world: Any = SimpleNamespace(judge=lambda *_: outcome, act=lambda *_: None)
        visit = visit_action if place.acts else visit_judgment
        visit(world, walk.state, walk.genes, walk.rules)
        place.moves[outcome] = (self._current_place(), -walk.state._time)
        return place.moves[outcome]


def agent_of(network: Network, nodeset: NodeSet, learning: LearningRule | None, n_agents: int, trace: bool) -> Agent:
    """Return the fastest kind of agent that serves. The arguments are those of `Agent`."""
    if learning is None and n_agents == 1 and not trace:
        return FrozenAgent(network, nodeset)
    return Agent(network, nodeset, learning, n_agents, trace)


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
    return agent_of(network, nodeset, rule_of(sarsa), n_agents, trace)
