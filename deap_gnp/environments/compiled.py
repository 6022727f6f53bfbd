"""Environments that run at compiled speed."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numba import TypingError

from deap_gnp.engine import batch, jit
from deap_gnp.engine.checked import NotANumber
from deap_gnp.engine.genes import Stack
from deap_gnp.engine.interpreter import walk_fields
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.stepper import Walk
from deap_gnp.engine.validation import validate
from deap_gnp.engine.world import BASE_STATE, World
from deap_gnp.environments.base import MAX_AGENTS, Environment, Objective, check_vocabulary
from deap_gnp.environments.tracing import Tracing, Visit
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks

MAX_STEPS = 10_000_000  # a world that never ends gets this far in seconds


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
        max_steps: An episode that takes more is an error, since its world probably never ends.

    Raises:
        ValueError: If `world` is not one. Playing raises it if the world indexes outside an array, gives NaN to
            `section` or as a reward, or goes past `max_steps`.
    """

    def __init__(
        self,
        nodeset: NodeSet,
        world: World,
        state: Mapping[str, object] | None = None,
        *,
        n_agents: int = 1,
        max_steps: int = MAX_STEPS,
    ) -> None:
        if not hasattr(world, "_fields") or not all(hasattr(world, name) for name in ("advance", "judge", "act")):
            raise ValueError("a world must be a NamedTuple with the methods advance, judge and act")
        self.nodeset = nodeset
        self.world = world
        self.is_bundled = jit.is_bundled(type(world))
        self.is_deterministic = self.is_bundled
        self.n_agents = checks.whole("n_agents", n_agents, 1, MAX_AGENTS)
        self.max_steps = math.inf if self.is_bundled else checks.whole("max_steps", max_steps, 1)
        self.state = {**BASE_STATE, **(state or {})}
        self.state["score"] = float(np.asarray(self.state["score"]))  # a whole number would drop fractions silently
        arrays = {name: np.asarray(value) for name, value in self.state.items()}
        fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
        self._initial = np.zeros(1, np.dtype(walk_fields(self.n_agents) + fields, align=True))
        self._initial[list(self.state)] = tuple(self.state.values())

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        """Play one episode with each network, as `Environment.play` describes."""
        episodes = self.run(networks, seeds, learning, n_threads)
        return episodes.genes, [self._measure(objective, episodes.states) for objective in objectives]

    def run(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray | None = None,
        learning: LearningRule | None = None,
        n_threads: int = 1,
        n_outputs: int = 0,
    ) -> Episodes:
        """Play one episode with each network, and return everything about how they ended.

        Args:
            networks: The genes of each, as for `play`.
            seeds: One for each network, to drive its exploration. By default 0.
            learning: The learning rule, or None for a frozen walk.
            n_threads: How many threads may be used.
            n_outputs: For so many steps, `state.output` is recorded.

        Returns:
            The `genes` afterwards, the final `states`, and the `outputs`, as episodes x steps.

        Raises:
            ValueError: If a network is invalid, or the world fails as the class describes.
        """
        episodes = self._prepare(networks, seeds, n_outputs)
        unplayed = episodes.genes if self.is_bundled else episodes.genes.copy()  # only a user's world can fail
        try:
            self._play_all(episodes, learning, n_threads)
        except (IndexError, ValueError) as error:
            if not jit.IS_DISABLED:
                self._explain_failure(self._prepare(unplayed, seeds, 0), learning)
            raise ValueError(str(error)) from error
        genes, states, _ = episodes
        if states["_failed"].any():
            state = states[states["_failed"].argmax()]
            raise self.nodeset.vocabulary.function(genes.flat[state["_last"]]).bad_outcome(int(state["_outcome"]))
        if not self.is_bundled and states["step"].max() > self.max_steps:
            raise self._endless()
        return episodes

    def trace(self, network: Network) -> list[Visit]:
        """As `Environment.trace`. The world's methods run as plain Python here, so they can be debugged."""
        check_vocabulary([network], self.nodeset)
        network.validate()
        world = Tracing(self.world, network.vocabulary, network.n_subnodes)
        self._play_in_python(world, network.genes, network.seed, None, np.zeros(0))
        return world.path

    def _prepare(self, networks: Sequence[np.ndarray], seeds: np.ndarray | None, n_outputs: int) -> Episodes:
        genes = Stack.of(networks)
        validate(genes, self.nodeset.vocabulary.table)
        genes.flat["taken"] = 0
        states = np.frombuffer(bytearray(self._initial.tobytes()) * len(genes), self._initial.dtype)
        states["_start"] = genes.bounds[:-1]
        states["_rng"] = 0 if seeds is None else seeds
        output_type = np.float64 if isinstance(self.state["output"], float) else np.int16
        return Episodes(genes, states, np.zeros((len(networks), n_outputs), output_type))

    def _play_all(self, episodes: Episodes, learning: LearningRule | None, n_threads: int) -> None:
        genes, states, outputs = episodes
        if not jit.IS_DISABLED:
            rules = self.nodeset.vocabulary.rules(genes.n_subnodes)
            batch.run(self.world, states, genes.flat, rules, learning, outputs, n_threads, self.max_steps)
            return
        for network, state, output in zip(genes, states, outputs, strict=True):
            walk = self._play_in_python(self.world, network, int(state["_rng"]), learning, output)
            network[:] = walk.result()
            for field in self.state:
                state[field] = getattr(walk.state, field)

    def _explain_failure(self, episodes: Episodes, learning: LearningRule | None) -> None:
        """Compiled code cannot say where it failed. Find the episode, and let it fail again in Python, which can."""
        for network, seed in zip(episodes.genes, episodes.states["_rng"], strict=True):
            try:
                self._play_all(self._prepare([network], seed, 0), learning, 1)
            except (IndexError, ValueError):
                with suppress(TypingError):  # the world calls a compiled function that needs a compiled state
                    self._play_in_python(self.world, network, int(seed), learning, np.zeros(0))
                return

    def _play_in_python(
        self, world: World, genes: np.ndarray, seed: int, learning: LearningRule | None, outputs: np.ndarray
    ) -> Walk:
        vocabulary = self.nodeset.vocabulary
        rules = vocabulary.rules(genes.shape[1], compiled=False)
        walk = Walk(world, deepcopy(self.state), genes, rules, learning, seed, self.n_agents)
        state = walk.state
        try:
            while walk.step():
                if state.step >= self.max_steps:
                    raise self._endless()
                if state.step < len(outputs):
                    outputs[state.step] = state.output
        except IndexError as error:
            raise ValueError(f"the world indexed outside an array at step {state.step}: {error}") from error
        except NotANumber as error:
            raise vocabulary.function(genes.flat[state._last]).bad_outcome(math.nan) from error
        if state._failed:
            raise vocabulary.function(genes.flat[state._last]).bad_outcome(state._outcome)
        return walk

    def _endless(self) -> ValueError:
        return ValueError(
            f"an episode has not ended in {self.max_steps:,} steps: make advance return DONE, or raise max_steps="
        )

    def _measure(self, objective: Objective, states: np.ndarray) -> np.ndarray:
        if callable(objective):
            return np.array([objective(state) for state in states.view(np.recarray)])
        return states[checks.choice("an objective", objective, self.state)]
