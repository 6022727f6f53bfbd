"""The compiled driver: many episodes at once, on several threads."""

from functools import cache
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING
from deap_gnp.engine.interpreter import BETWEEN, Rules, begin_step, restart_team, visit
from deap_gnp.engine.jit import helper, in_threads, kernel, unsigned
from deap_gnp.engine.world import World

_LANES = 64  # episodes under way at once on a thread
_EPISODES_A_THREAD = 16  # fewer do not repay starting one


def run(
    world: World, states: Any, walkers: Any, genes: Any, rules: Rules, rates: Any, outputs: Any, n_threads: int
) -> None:
    """Play every episode to its end, changing `states`, `walkers`, `genes` and `outputs` in place."""
    compiled = _compile_for(type(world))

    def work(share: slice) -> None:
        queues = np.empty((3, _LANES + 1), np.uint32)
        compiled(world, states, walkers, genes, rules, rates, outputs, share.start, share.stop, queues)

    in_threads(work, len(states), min(n_threads, len(states) // _EPISODES_A_THREAD))


@cache
def _compile_for(cls: Any) -> Any:
    importable = cls.__module__ != "__main__" and "<locals>" not in cls.__qualname__  # the cache finds it by name
    return kernel(_run, methods=(cls.advance, cls.judge, cls.act), cache=importable, _nrt=False)


def _run(
    world: World,
    states: Any,
    walkers: Any,
    genes: Any,
    rules: Rules,
    rates: Any,
    outputs: Any,
    first: int,
    stop: int,
    queues: Any,
) -> None:
    """Sort walkers into a queue for each phase, and empty the queues in turn.

    Which kind of node comes next is what a processor cannot predict in a single walk. Here that is an index, not a
    branch, and each loop does one kind of work on walkers that do not wait for each other.
    """
    zero = np.uint64(0)
    for block in range(first, stop, _LANES):
        judging = acting = between = zero
        for episode in range(block, min(block + _LANES, stop)):
            last_agent = (episode + 1) * rules.n_agents - 1
            restart_team(walkers[last_agent], walkers, genes, rules, rates)
            judging, acting, between = _enqueue(queues, last_agent, BETWEEN, judging, acting, between)

        # A queue is refilled while it is read, which is safe since writing never overtakes reading.
        while judging + acting + between:
            waiting, between = between, zero
            for place in range(waiting):
                walker = walkers[queues[BETWEEN, unsigned(place)]]
                state = states[walker.episode]
                if 0 <= state.step < outputs.shape[1]:
                    outputs[walker.episode, state.step] = state.output
                phase = begin_step(world, state, walker, walkers, genes, rules, rates)
                judging, acting, between = _enqueue(queues, walker.teammate, phase, judging, acting, between)

            while judging:
                waiting, judging = judging, zero
                for place in range(waiting):
                    index = queues[JUDGMENT, unsigned(place)]
                    phase = visit(JUDGMENT, world, states[walkers[index].episode], walkers[index], genes, rules, rates)
                    judging, acting, between = _enqueue(queues, index, phase, judging, acting, between)

            waiting, acting = acting, zero
            for place in range(waiting):
                index = queues[PROCESSING, unsigned(place)]
                phase = visit(PROCESSING, world, states[walkers[index].episode], walkers[index], genes, rules, rates)
                judging, acting, between = _enqueue(queues, index, phase, judging, acting, between)


@helper
def _enqueue(queues: Any, walker: int, phase: int, judging: Any, acting: Any, between: Any) -> tuple[Any, Any, Any]:
    """Write the walker past the end of every queue, and return their lengths with only its own queue longer."""
    queues[JUDGMENT, judging] = queues[PROCESSING, acting] = queues[BETWEEN, between] = walker
    return (
        judging + np.uint64(phase == JUDGMENT),
        acting + np.uint64(phase == PROCESSING),
        between + np.uint64(phase == BETWEEN),
    )
