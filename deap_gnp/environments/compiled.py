"""Environments that run at compiled speed."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from deap_gnp.engine import batch
from deap_gnp.engine.genes import Stack
from deap_gnp.engine.interpreter import Rates, walk_fields
from deap_gnp.engine.stepper import Walk
from deap_gnp.engine.validation import validate
from deap_gnp.engine.world import BASE_STATE, World
from deap_gnp.environments.base import MAX_AGENTS, Environment, Objective, check_vocabulary
from deap_gnp.environments.tracing import Tracing, Visit
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks


class Episodes(NamedTuple):
    """How a batch of episodes ended."""

    genes: Stack
    states: np.ndarray
    outputs: np.ndarray  # episodes x steps


class CompiledEnvironment(Environment):
    """A problem whose rules are the methods of a `NamedTuple`, compiled by numba.

    Args:
        nodeset: The names of the judgments and actions, in the order that the world numbers them.
        world: The data that no episode changes, with the methods `advance`, `judge` and `act`.
        state: What an episode changes: each field's name and first value, a number or an array. Any field can be an
            objective, and so can a function of the final state.
        n_agents: So many agents share the network and take steps in turn, each with its own current node.
    """

    def __init__(
        self, nodeset: NodeSet, world: World, state: Mapping[str, Any] | None = None, *, n_agents: int = 1
    ) -> None:
        if not hasattr(world, "_fields") or not all(hasattr(world, name) for name in ("advance", "judge", "act")):
            raise ValueError("a world must be a NamedTuple with the methods advance, judge and act")
        self.nodeset, self.world = nodeset, world
        self.n_agents = checks.whole("n_agents", n_agents, 1, MAX_AGENTS)
        self.state = {**BASE_STATE, **(state or {})}
        self.state["score"] = float(self.state["score"])  # a whole number here would drop fractions without a word
        fields = [(name, np.asarray(value).dtype, np.shape(value)) for name, value in self.state.items()]
        self._initial = np.zeros(1, np.dtype(walk_fields(self.n_agents) + fields, align=True))
        self._initial[list(self.state)] = tuple(self.state.values())

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        episodes = self.run(networks, seeds, rates, n_threads)
        return episodes.genes, [self._measure(objective, episodes.states) for objective in objectives]

    def run(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray | None = None,
        rates: Rates | None = None,
        n_threads: int = 1,
        n_outputs: int = 0,
    ) -> Episodes:
        """Play the episodes, and record `state.output` for the first `n_outputs` steps."""
        vocabulary, genes = self.nodeset.vocabulary, Stack.of(networks)
        validate(genes, vocabulary.table)
        genes.flat["taken"] = 0
        states = self._initial.repeat(len(networks))
        states["_start"], states["_rng"] = genes.bounds[:-1], 0 if seeds is None else seeds
        outputs = np.zeros((len(networks), n_outputs), np.int16)
        batch.run(self.world, states, genes.flat, vocabulary.rules(genes.n_subnodes), rates, outputs, n_threads)
        for state in states[np.flatnonzero(states["_failed"])[:1]]:
            raise vocabulary.function(genes.flat[state["_last"]]).bad_outcome(int(state["_outcome"]))
        return Episodes(genes, states, outputs)

    def trace(self, network: Network) -> list[Visit]:
        """The world's methods run as plain Python here, so they can be debugged, and their indexing is checked."""
        check_vocabulary([network], self.nodeset)
        network.validate()
        world = Tracing(self.world, network.vocabulary, network.n_subnodes)
        rules = network.vocabulary.rules(network.n_subnodes, compiled=False)
        walk = Walk(world, deepcopy(self.state), network.genes, rules, None, network.seed, self.n_agents)
        while walk.step():
            pass
        if walk.state._failed:
            raise network.vocabulary.function(network.genes.flat[walk.state._last]).bad_outcome(walk.state._outcome)
        return world.path

    def _measure(self, objective: Objective, states: np.ndarray) -> np.ndarray:
        if callable(objective):
            return np.array([objective(state) for state in states.view(np.recarray)])
        return states[checks.choice("an objective", objective, self.state)]
