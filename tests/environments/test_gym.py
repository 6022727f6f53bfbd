import gymnasium
import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp.environments import GymTask


def test_a_gymnasium_task_is_learnt():
    task = GymTask("CartPole-v1", n_episodes=3)
    assert np.mean(task.returns(gnp.evolve(task, seed=0, target=200).best, range(100, 105))) > 80
    with pytest.raises(ValueError, match="discrete"):
        GymTask("Pendulum-v1")


def test_a_vector_environment_gives_the_returns_of_single_episodes_from_the_same_starts():
    task = GymTask("CartPole-v1", n_episodes=20)
    ask = {"function": "observation 3", "cuts": [0.0], "next": ["push left", "push right"]}
    network = gnp.build(task.nodeset, {1: ask, "push left": ("action 0", 1), "push right": ("action 1", 1)})
    lanes = gymnasium.make_vec("CartPole-v1", 15)
    lanes.reset(seed=5)
    expected = []
    for start in lanes.state.T:
        single = gymnasium.make("CartPole-v1")
        single.reset()
        observation = single.unwrapped.state = start.copy()
        n_steps = 0
        is_over = False
        while not is_over:
            observation, _, terminated, truncated, _ = single.step(int(observation[3] > 0))
            is_over = terminated or truncated
            n_steps += 1
        expected.append(n_steps)
    task._threshold = None
    first_five = task.returns(network, range(5))
    assert gnp.Evaluator(task, sarsa=None)(network) == pytest.approx((np.mean(first_five + expected),))


class Lottery(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(np.float32([-7, -np.inf]), np.float32([9, np.finfo("f4").max]))
    action_space = gymnasium.spaces.Discrete(2)
    spec = gymnasium.envs.registration.EnvSpec("Lottery-v0", reward_threshold=0.7)

    def __init__(self, prizes):
        self.prizes, self.resets = prizes, 0

    def reset(self, seed=None):
        self.prize, self.resets = self.prizes[(seed or 0) % len(self.prizes)], self.resets + 1
        return np.float32([0, 1]), {}

    def step(self, action):
        return np.float32([1, 2]), self.prize, True, False, {}


@pytest.mark.parametrize(("prizes", "mean", "n_played"), [([0, 1, 1, 1, 1], 0.8, 30), ([0.25], 0.25, 5)])
def test_a_gym_threshold_applies_to_the_mean_and_cuts_span_the_bounds(prizes, mean, n_played):
    task = GymTask(Lottery(prizes))
    assert [judgment.cuts for judgment in task.nodeset.judgments] == [(-7, 9), (1, 2)]
    task.task.resets = 0
    assert gnp.Evaluator(task, sarsa=None)(gnp.genRandom(task.nodeset)) == pytest.approx((mean,))
    assert task.task.resets == n_played
