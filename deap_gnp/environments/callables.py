"""Problems written as plain Python functions."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from deap_gnp.engine.checked import section
from deap_gnp.engine.genes import Record
from deap_gnp.engine.interpreter import Rates
from deap_gnp.engine.stepper import Walk
from deap_gnp.engine.world import BASE_STATE, CONTINUE
from deap_gnp.environments.base import MAX_AGENTS, Environment, Objective, check_vocabulary
from deap_gnp.environments.tracing import Tracing, Visit
from deap_gnp.evolution.evaluation import Sarsa
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks
from deap_gnp.support.seeds import seeded_globally


class _Calls:
    """The world of a node set's own callables, which are given the arguments of the step."""

    def __init__(self, nodeset: NodeSet) -> None:
        if nameless := [name for name, call in nodeset.callables.items() if call is None]:
            raise ValueError(f"{nameless[0]!r} was added by name alone, so it runs only in its compiled environment")
        self.judgments: list[Any] = [(each, nodeset.callables[each.name]) for each in nodeset.judgments]
        self.actions: list[Any] = [(each, nodeset.callables[each.name]) for each in nodeset.actions]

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


class Agent:
    """A network that is stepped by calling it. It works on a copy, and remembers its node between calls."""

    def __init__(self, network: Network, nodeset: NodeSet, rates: Rates | None, n_agents: int, trace: bool) -> None:
        check_vocabulary([network], nodeset)
        network.validate()
        self._network, vocabulary = network, network.vocabulary
        self._tracing = Tracing(_Calls(nodeset), vocabulary, network.n_subnodes)
        world = self._tracing if trace else self._tracing.world
        rules, n_agents = (
            vocabulary.rules(network.n_subnodes, compiled=False),
            checks.whole("n_agents", n_agents, 1, MAX_AGENTS),
        )
        self._walk = Walk(world, BASE_STATE, network.genes, rules, rates, network.seed, n_agents)
        self._state = self._walk.state

    def __call__(self, *arguments: Any) -> Any:
        """Take a time step, passing `arguments` to each function. Return the last action's result, or None."""
        self._state.arguments = arguments
        self._walk.step()
        return self._state.result

    def reward(self, amount: float) -> None:
        """Reward the step just taken, by a finite amount."""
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
    network: Network, nodeset: NodeSet, sarsa: Sarsa | None = None, *, n_agents: int = 1, trace: bool = False
) -> Agent:
    """The counterpart of `gp.compile`. With `sarsa` the agent explores and learns from its rewards.

    With `n_agents`, successive calls are the turns of so many agents, each at a node of its own.
    """
    return Agent(network, nodeset, sarsa.rates if sarsa else None, n_agents, trace)


class Simulation(Environment):
    """An environment made of the user's own loop.

    Args:
        episode: Takes an `Agent`, steps it, and returns the "score": a number, or a sequence with one for each case.
            It may instead return a dict, whose keys are then the objectives. While it runs, `random` is seeded from
            the network, so that a score can be replayed in any process.
    """

    def __init__(self, nodeset: NodeSet, episode: Callable[[Agent], Any], *, n_agents: int = 1) -> None:
        self.nodeset, self.episode, self.n_agents = nodeset, episode, n_agents

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        learnt, results = [], []
        for genes, seed in zip(networks, seeds.tolist(), strict=True):
            agent, result = self._play(Network.from_genes(genes, self.nodeset.vocabulary, seed), rates, trace=False)
            learnt.append(agent.genes)
            results.append(result)
        return learnt, [
            np.array([_measure(objective, result) for result in results], float) for objective in objectives
        ]

    def trace(self, network: Network) -> list[Visit]:
        return self._play(network, None, trace=True)[0].path

    def _play(self, network: Network, rates: Rates | None, trace: bool) -> tuple[Agent, Any]:
        agent = Agent(network, self.nodeset, rates, self.n_agents, trace)
        with seeded_globally(network.seed):
            result = self.episode(agent)
        agent.restart()
        return agent, result


def _measure(objective: Objective, result: Any) -> Any:
    if callable(objective):
        return objective(result)
    measures = result if isinstance(result, Mapping) else {"score": result}
    return measures[checks.choice("an objective", objective, measures)]
