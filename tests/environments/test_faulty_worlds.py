import _thread
import math
import os
import signal
import threading
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp.environments import GymTask, SantaFeAnt
from tests.helpers import python


@gnp.helper
def look_up(values, place):
    return values[place]


class Tape(NamedTuple):
    readings: np.ndarray
    rewards: np.ndarray
    n_steps: int
    stride: int

    def advance(self, state):
        return gnp.DONE if state.step == self.n_steps else gnp.CONTINUE

    def judge(self, state, gene):
        return gnp.section(gene, self.readings[state.step * self.stride])

    def act(self, state, gene):
        state.reward += look_up(self.rewards, state.step * self.stride)
        state.score += 1


def play(readings=(0, 0, 0), rewards=(0, 0, 0), n_steps=3, stride=1, n_networks=1, **options):
    nodeset = gnp.NodeSet()
    nodeset.add_judgment("reading", cuts=(0, 1))
    nodeset.add_action("collect")
    network = gnp.build(nodeset, {1: {"function": "reading", "cuts": [0.5], "next": [2, 2]}, 2: ("collect", 1)})
    world = Tape(np.array(readings, float), np.array(rewards, float), n_steps, stride)
    return gnp.Evaluator(gnp.CompiledEnvironment(nodeset, world, **options), n_jobs=2).batch([network] * n_networks)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"readings": (0, 0)}, "outside an array at step 2: index 2"),
        ({"rewards": (0,)}, "outside an array at step 1"),
        ({"stride": 10**9}, "outside an array at step 1"),
        ({"readings": (0, math.nan, 0)}, "the judgment 'reading' returned nan"),
        ({"rewards": (0, 0, math.nan)}, "a reward must be a finite number"),
        ({"n_steps": -1, "stride": 0, "max_steps": 50_000}, "has not ended in 50,000 steps"),
        ({"max_steps": 2}, "has not ended in 2 steps"),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_networks", [1, 200])
def test_a_fault_in_a_compiled_world_is_named(fault, message, n_networks):
    with pytest.raises(ValueError, match=message):
        play(n_networks=n_networks, **fault)


def test_episodes_go_on_across_pauses_and_may_use_every_step():
    assert play(n_steps=20_000, stride=0, n_networks=150, max_steps=20_000) == [(20_000,)] * 150


def test_an_endless_world_can_be_interrupted(request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores Ctrl-C
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    play()
    before = threading.active_count()
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        play(n_steps=-1, stride=0, n_networks=64, max_steps=10**8)
    timer.join()
    assert threading.active_count() <= before


def test_nan_in_a_python_world_is_refused():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(float, cuts=(0, 1))
    nodeset.add_action(str)
    network = gnp.build(nodeset, {1: {"function": "float", "cuts": [0.5], "next": [2, 2]}, 2: ("str", 1)})
    agent = gnp.compile(network, nodeset)
    assert agent(math.inf) == "inf"
    with pytest.raises(ValueError, match="finite number, not nan"):
        agent.reward(math.nan)
    with pytest.raises(ValueError, match="'float' returned nan"):
        agent(math.nan)


def test_without_numba_the_results_are_the_same():
    run = "gnp.evolve(SantaFeAnt(40), seed=0, max_evaluations=60, sarsa=gnp.Sarsa()).best"
    code = f"import deap_gnp as gnp; from deap_gnp.environments import SantaFeAnt; print(gnp.to_json({run}))"
    expected = gnp.evolve(SantaFeAnt(40), seed=0, max_evaluations=60, sarsa=gnp.Sarsa()).best
    assert python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) == gnp.to_json(expected)


def parity(time_limit):
    nodeset = gnp.NodeSet(time_limit)
    nodes = {}
    for bit in range(5):
        nodeset.add_judgment(lambda bits, bit=bit: bits >> bit & 1, name=f"bit {bit}")
        nodes |= {(bit, odd): (f"bit {bit}", (bit + 1, odd), (bit + 1, 1 - odd)) for odd in (0, 1)}
    for odd in 0, 1:
        nodeset.add_action(lambda bits, odd=odd: odd, name=f"say {odd}")
        nodes[5, odd] = (f"say {odd}", (0, 0))
    return nodeset, nodes


def count_right(agent):
    return sum(agent.restart() or agent(bits) == bits.bit_count() % 2 for bits in range(32))


@pytest.mark.parametrize(("time_limit", "right"), [(5, 0), (6, 32)])
def test_the_user_is_told_when_steps_end_before_their_action(time_limit, right, caplog):
    nodeset, nodes = parity(time_limit)
    assert count_right(gnp.compile(gnp.build(nodeset, nodes), nodeset)) == right
    assert ("NodeSet(time_limit=6)" in caplog.text) == (right == 0)
    caplog.clear()
    gnp.evolve(gnp.Simulation(nodeset, count_right), seed=0, target=32, max_evaluations=20)
    assert ("NodeSet(time_limit=6)" in caplog.text) == (right == 0)


def test_healthy_runs_and_waiting_loops_are_not_remarked_on(caplog):
    nodeset, _ = parity(5)
    gnp.build(nodeset, {1: ("bit 0", 1, 2), 2: ("say 1", 1)})
    gnp.evolve(gnp.Simulation(nodeset, count_right), seed=0, target=16)
    assert not caplog.text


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
