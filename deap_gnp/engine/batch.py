"""The compiled driver: many episodes at once, on several threads."""

from functools import cache
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING
from deap_gnp.engine.interpreter import Rules, begin_episode, begin_step, choose, phase, visit
from deap_gnp.engine.jit import helper, kernel, unsigned
from deap_gnp.engine.world import World
from deap_gnp.support.parallel import in_threads

_LANES = 64  # episodes under way at once on a thread
_EPISODES_A_THREAD = 16  # fewer do not repay starting one


def run(world: World, states: Any, genes: Any, rules: Rules, rates: Any, outputs: Any, n_threads: int) -> None:
    """Play every episode to its end, changing `states`, `genes` and `outputs` in place."""
    compiled = _compile_for(type(world))

    def work(share: slice) -> None:
        queues = np.empty((2, _LANES + 1), np.uint32)
        compiled(world, states, genes, rules, rates, outputs, share.start, share.stop, queues)

    in_threads(work, len(states), min(n_threads, len(states) // _EPISODES_A_THREAD))


@cache
def _compile_for(cls: Any) -> Any:
    importable = cls.__module__ != "__main__" and "<locals>" not in cls.__qualname__  # the cache finds it by name
    return kernel(_run, methods=(cls.advance, cls.judge, cls.act), cache=importable, _nrt=False)


def _run(
    world: World, states: Any, genes: Any, rules: Rules, rates: Any, outputs: Any, first: int, stop: int, queues: Any
) -> None:
    """Take a block of episodes through each time step together, in a queue for each kind of node.

    Which kind of node comes next is what a processor cannot predict in a single walk. Here that is an index, not a
    branch, and each loop does one small job for episodes that do not wait for each other.
    """
    zero = np.uint64(0)
    for block in range(first, stop, _LANES):
        episodes = range(unsigned(block), unsigned(min(block + _LANES, stop)))
        for episode in episodes:
            begin_episode(states[episode], genes, rules)
        judging = acting = zero
        while True:
            for episode in episodes:
                state = states[episode]
                if not state._finished:
                    if unsigned(state.step) < unsigned(outputs.shape[1]):
                        outputs[episode, unsigned(state.step)] = state.output
                    begin_step(world, state, genes, rules, rates)
                    judging, acting = _enqueue(queues, episode, phase(state, genes), judging, acting)
            if not judging + acting:
                break

            # A queue is refilled while it is read, which is safe since writing never overtakes reading.
            while judging + acting:
                while judging:
                    waiting, judging = judging, zero
                    for place in range(waiting):
                        choose(states[queues[JUDGMENT, place]], genes, rules, rates)
                    for place in range(waiting):
                        visit(JUDGMENT, world, states[queues[JUDGMENT, place]], genes, rules)
                    for place in range(waiting):
                        episode = queues[JUDGMENT, place]
                        judging, acting = _enqueue(queues, episode, phase(states[episode], genes), judging, acting)

                waiting, acting = acting, zero
                for place in range(waiting):
                    choose(states[queues[PROCESSING, place]], genes, rules, rates)
                for place in range(waiting):
                    episode = queues[PROCESSING, place]
                    visit(PROCESSING, world, states[episode], genes, rules)
                    if states[episode]._time > 0:  # rare: an action usually ends the step
                        judging, acting = _enqueue(queues, episode, phase(states[episode], genes), judging, acting)


@helper
def _enqueue(queues: Any, episode: int, kind: int, judging: Any, acting: Any) -> tuple[Any, Any]:
    """Write the episode past the end of both queues, and return their lengths with only its own queue longer."""
    queues[JUDGMENT, judging] = queues[PROCESSING, acting] = episode
    return judging + np.uint64(kind == JUDGMENT), acting + np.uint64(kind == PROCESSING)
