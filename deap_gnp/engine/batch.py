"""The compiled driver: many episodes at once, on several threads."""

import threading
import time
from collections.abc import Iterator
from enum import Enum
from functools import cache

import numpy as np

from deap_gnp.engine import lanes
from deap_gnp.engine.genes import Records
from deap_gnp.engine.interpreter import Rules
from deap_gnp.engine.jit import Compiler, Kernel, kernel
from deap_gnp.engine.learning_rule import LearningRule, methods_of
from deap_gnp.engine.world import World, methods_of_world
from deap_gnp.support.parallel import in_threads

_EPISODES_A_THREAD = 16  # fewer do not repay starting one

# Compiled code cannot be interrupted, so it pauses after a number of steps, which is adjusted to take about this long.
_SECONDS_BETWEEN_PAUSES = 0.05
_FIRST_PAUSE = 250_000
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
        queues = np.empty(1, lanes.QUEUES)
        first = share.start
        n_steps = _FIRST_PAUSE
        while not stopped.is_set():
            began = time.perf_counter()
            first = compiled(world, states, genes, rules, learning, outputs, first, share.stop, queues, n_steps)
            if first == share.stop:
                return
            if states["step"][first : first + lanes.MAX_LANES].max() > max_steps:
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
    """Return the walk for the first of these classes, a world that holds the others."""
    world = classes[0]
    names = [(cls.__module__, cls.__qualname__) for cls in classes]
    importable = all(module != "__main__" and "<locals>" not in name for module, name in names)  # as the cache needs
    layouts = [getattr(cls, "_fields", cls) for cls in classes]
    methods = [methods_of_world(world), *map(methods_of, classes)]
    return kernel(lanes.walk, depends_on=[names, layouts, methods], cache=importable, _nrt=False)
