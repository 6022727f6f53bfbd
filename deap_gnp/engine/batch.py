"""The compiled driver: many episodes at once, on several threads."""

import threading
import time
from collections.abc import Iterator
from enum import Enum
from functools import cache

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Records
from deap_gnp.engine.interpreter import Rules, begin_episode, begin_step, choose, phase, visit
from deap_gnp.engine.jit import Compiler, Index, Kernel, helper, kernel, unsigned
from deap_gnp.engine.learning_rule import LearningRule, methods_of
from deap_gnp.engine.world import World, compile_as_method
from deap_gnp.support.parallel import in_threads

_LANES = 64  # episodes under way at once on a thread
_EPISODES_A_THREAD = 16  # fewer do not repay starting one

# Compiled code cannot be interrupted, so it pauses after a number of steps, which is adjusted to take about this long.
_SECONDS_BETWEEN_PAUSES = 0.05
_FIRST_PAUSE = 100_000
_MAX_GROWTH = 8  # of that number, from one pause to the next


def run(
    world: World,
    states: Records,
    genes: Records,
    rules: Rules,
    learning: LearningRule | None,
    outputs: np.ndarray,
    n_threads: int,
    max_steps: float,
) -> None:
    """Play every episode to its end, changing `states`, `genes` and `outputs` in place.

    It gives up, and leaves episodes unfinished, once one has taken more than `max_steps`.
    """
    compiled = _compile_for(tuple(_classes_in((world, learning))))
    stopped = threading.Event()

    def work(share: slice) -> None:
        queues = np.empty((2, _LANES + 1), np.uint32)
        first = share.start
        n_steps = _FIRST_PAUSE
        while not stopped.is_set():
            began = time.perf_counter()
            first = compiled(world, states, genes, rules, learning, outputs, first, share.stop, queues, n_steps)
            if first == share.stop:
                return
            if states["step"][first : first + _LANES].max() > max_steps:
                stopped.set()
            growth = min(_MAX_GROWTH, _SECONDS_BETWEEN_PAUSES / (time.perf_counter() - began))
            n_steps = 1 + int(n_steps * growth)

    in_threads(work, len(states), min(n_threads, len(states) // _EPISODES_A_THREAD), stopped)


def _classes_in(value: object) -> Iterator[type]:
    """Yield the classes of the NamedTuples and enums in a tuple, however deep they lie."""
    if isinstance(value, Enum) or hasattr(value, "_fields"):
        yield type(value)
    if isinstance(value, tuple):
        for item in value:
            if isinstance(item, tuple | Enum):
                yield from _classes_in(item)


@cache
def _compile_for(classes: tuple[Compiler, ...]) -> Kernel:
    """Return `_run` for the first of these classes, a world that holds the others."""
    world = classes[0]
    names = [(cls.__module__, cls.__qualname__) for cls in classes]
    importable = all(module != "__main__" and "<locals>" not in name for module, name in names)  # as the cache needs
    layouts = [getattr(cls, "_fields", cls) for cls in classes]
    methods = [world.advance, world.judge, world.act, compile_as_method, *map(methods_of, classes)]
    return kernel(_run, depends_on=[names, layouts, methods], cache=importable, _nrt=False)


def _run(
    world: World,
    states: Records,
    genes: Records,
    rules: Rules,
    learning: LearningRule | None,
    outputs: np.ndarray,
    first: int,
    stop: int,
    queues: np.ndarray,
    n_steps: int,
) -> int:
    """Take a block of episodes through each time step together, in a queue for each kind of node.

    Which kind of node comes next is what a processor cannot predict in a single walk. Here that is an index, not a
    branch, and each loop does one small job for episodes that do not wait for each other.

    It pauses after about `n_steps` in all, and returns the episode to go on from: `stop` if all have ended.
    """
    zero: Index = np.uint64(0)
    for block in range(first, stop, _LANES):
        episodes = range(unsigned(block), unsigned(min(block + _LANES, stop)))
        for episode in episodes:
            if states[episode].step < 0:  # and so is not going on after a pause
                begin_episode(states[episode], genes, rules)
        judging = acting = zero  # the lengths of the two queues
        while True:
            if n_steps <= 0:
                return block
            for episode in episodes:
                state = states[episode]
                if not state._finished:
                    if unsigned(state.step) < unsigned(outputs.shape[1]):
                        outputs[episode, unsigned(state.step)] = state.output
                    begin_step(world, state, genes, rules, learning)
                    judging, acting = _enqueue(queues, episode, phase(state, genes), judging, acting)
            if not judging + acting:
                break
            n_steps -= len(episodes)

            # A queue is refilled while it is read, which is safe since writing never overtakes reading.
            while judging + acting:
                while judging:
                    waiting = judging
                    judging = zero
                    for place in range(waiting):
                        choose(states[queues[JUDGMENT, place]], genes, rules, learning)
                    for place in range(waiting):
                        visit(JUDGMENT, world, states[queues[JUDGMENT, place]], genes, rules)
                    for place in range(waiting):
                        episode = queues[JUDGMENT, place]
                        judging, acting = _enqueue(queues, episode, phase(states[episode], genes), judging, acting)

                waiting = acting
                acting = zero
                for place in range(waiting):
                    choose(states[queues[PROCESSING, place]], genes, rules, learning)
                for place in range(waiting):
                    episode = queues[PROCESSING, place]
                    visit(PROCESSING, world, states[episode], genes, rules)
                    if states[episode]._time > 0:  # rare: an action usually ends the step
                        judging, acting = _enqueue(queues, episode, phase(states[episode], genes), judging, acting)
    return stop


@helper
def _enqueue(queues: np.ndarray, episode: int, kind: int, judging: Index, acting: Index) -> tuple[Index, Index]:
    """Write the episode past the end of both queues, and return their lengths with only its own queue longer."""
    queues[JUDGMENT, judging] = queues[PROCESSING, acting] = episode
    return judging + np.uint64(kind == JUDGMENT), acting + np.uint64(kind == PROCESSING)
