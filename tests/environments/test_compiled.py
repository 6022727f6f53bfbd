import _thread
import math
import signal
import threading
from typing import NamedTuple

import numpy as np
import pytest

import deap_gnp as gnp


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
