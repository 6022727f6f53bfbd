"""Gymnasium tasks with discrete actions."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from operator import itemgetter
from typing import cast

import gymnasium
import numpy as np

from deap_gnp.environments.agents import Agent, FrozenAgent, compile
from deap_gnp.environments.callables import Simulation
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks

_MAX_STEPS = 100_000  # for tasks that set no limit of their own
_TIME_LIMIT = 10  # so a step may ask 9 questions before it acts
_EXPLORING_STEPS = 2_000  # of a random policy, to find the range of what is observed
_UNBOUNDED = 1e30  # tasks often write the largest float32 for infinity

# A trial is given up after at least so many episodes, if its mean is so many standard errors below the threshold.
_MIN_EPISODES = 5
_STANDARD_ERRORS = 3

_MIN_LANES = 10  # a vector environment's step costs about as much as so many single ones


class GymTask(Simulation):
    """A judgment for each number observed, with an evolved cut, and an action for each of the task's.

    The score is the mean return over `n_episodes`, which are the same for every network. So that only good networks
    cost many episodes, a trial ends early once its mean is clearly below the task's reward threshold, and is then the
    mean so far. Where a named task has a vector environment, a frozen network plays the later episodes all at once.

    Args:
        task: An environment, or its registered name.
        n_episodes: The episodes in a whole trial.

    Raises:
        ValueError: If the task is unknown, or its actions are not discrete.
    """

    is_bundled = True

    def __init__(self, task: gymnasium.Env | str, n_episodes: int = 30) -> None:
        try:
            self.task = gymnasium.make(task) if isinstance(task, str) else task
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
        actions = self.task.action_space
        if not isinstance(actions, gymnasium.spaces.Discrete):
            raise ValueError(f"the task's actions must be discrete, not {actions}")
        self.n_episodes = checks.whole("n_episodes", n_episodes, 1)
        self._threshold = getattr(self.task.spec, "reward_threshold", None)
        self._vector_task = None
        if isinstance(task, str) and self.n_episodes >= _MIN_EPISODES + _MIN_LANES:
            has_vector_form = self.task.spec is not None and self.task.spec.vector_entry_point is not None
            self._vector_task = gymnasium.make_vec(task, self.n_episodes - _MIN_EPISODES) if has_vector_form else None
        self._actions = range(actions.start, actions.start + actions.n)
        nodeset = NodeSet(time_limit=_TIME_LIMIT)
        for index, cuts in enumerate(self._ranges()):
            nodeset.add_judgment(itemgetter(index), 2, cuts=cuts, name=f"observation {index}")
        for action in self._actions:
            nodeset.add_action(partial(_choose, action), name=f"action {action}")
        super().__init__(nodeset, self._trial)

    def returns(self, network: Network, seeds: range) -> list[float]:
        """Test a network, without learning.

        Args:
            network: A network of this task's node set.
            seeds: One for each episode. Those from `n_episodes` on were not used in evolution.

        Returns:
            The total reward of each episode.

        Raises:
            ValueError: If the network is of another node set.
        """
        return list(self._episodes(compile(network, self.nodeset), seeds))

    def _trial(self, agent: Agent) -> float:
        returns = []
        for total in self._episodes(agent, range(self.n_episodes)):
            returns.append(total)
            if self._is_hopeless(returns):
                break
            if len(returns) == _MIN_EPISODES and self._vector_task is not None and isinstance(agent, FrozenAgent):
                returns += self._episodes_at_once(agent, self._vector_task)
                break
        return sum(returns) / len(returns)

    def _is_hopeless(self, returns: list[float]) -> bool:
        if self._threshold is None or len(returns) < _MIN_EPISODES:
            return False
        standard_error = np.std(returns, ddof=1) / np.sqrt(len(returns))
        return bool(np.mean(returns) + _STANDARD_ERRORS * standard_error < self._threshold)

    def _episodes(self, agent: Agent, seeds: range) -> Iterator[float]:
        for seed in seeds:
            observation, _ = self.task.reset(seed=seed)
            total = 0.0
            action = self._actions[0]
            for _ in range(_MAX_STEPS):
                chosen = agent(self._numbers(observation))
                action = action if chosen is None else chosen  # out of time: carry on as before
                observation, reward, terminated, truncated, _ = self.task.step(action)
                agent.reward(cast(float, reward))
                total += cast(float, reward)
                if terminated or truncated:
                    break
            agent.restart()
            yield total

    def _episodes_at_once(self, agent: FrozenAgent, task: gymnasium.vector.VectorEnv) -> list[float]:
        """Return the total reward of the first episode in each of the task's lanes."""
        observations, _ = task.reset(seed=_MIN_EPISODES)
        agents = [copy(agent) for _ in range(task.num_envs)]
        actions = [self._actions[0]] * task.num_envs
        totals = np.zeros(task.num_envs)
        is_playing = np.ones(task.num_envs, bool)
        for _ in range(_MAX_STEPS):
            lanes = is_playing.nonzero()[0].tolist()
            if not lanes:
                break
            rows = np.reshape(observations, (task.num_envs, -1)).tolist()
            for lane in lanes:
                chosen = agents[lane](rows[lane])
                if chosen is not None:
                    actions[lane] = chosen
            observations, rewards, terminated, truncated, _ = task.step(np.array(actions))
            totals += rewards * is_playing
            is_playing &= ~(terminated | truncated)
        return totals.tolist()

    def _numbers(self, observation: object) -> list[float]:
        if isinstance(observation, np.ndarray):
            return observation.ravel().tolist()
        return np.ravel(cast(np.ndarray, gymnasium.spaces.flatten(self.task.observation_space, observation))).tolist()

    def _ranges(self) -> list[tuple[float, float]]:
        """Return the range of each number observed: the space's bound on each side where it has one."""
        seen = self._explore()
        low, high = _bounds(self.task.observation_space)
        low = np.where(low > -_UNBOUNDED, low, seen.min(axis=0))
        high = np.where(high < _UNBOUNDED, high, seen.max(axis=0))
        return list(zip(low.tolist(), high.tolist(), strict=True))

    def _explore(self) -> np.ndarray:
        """Return what a random policy observes, since a space's own bounds are often infinite."""
        rng = np.random.default_rng(0)
        observation, _ = self.task.reset(seed=0)
        seen = [self._numbers(observation)]
        for action in rng.choice(self._actions, _EXPLORING_STEPS).tolist():
            observation, _, terminated, truncated, _ = self.task.step(action)
            seen.append(self._numbers(observation))
            if terminated or truncated:
                seen.append(self._numbers(self.task.reset()[0]))
        return np.array(seen)


def _bounds(space: gymnasium.Space) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, gymnasium.spaces.MultiDiscrete):  # observed as its numbers, which flattening would encode
        return space.start.ravel(), (space.start + space.nvec - 1).ravel()
    box = cast(gymnasium.spaces.Box, gymnasium.spaces.flatten_space(space))
    return box.low.astype(float), box.high.astype(float)


def _choose(action: int, _: object) -> int:
    return action
