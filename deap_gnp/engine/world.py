"""What the interpreter asks of a problem, and how it calls the same methods from Python and from compiled code."""

import math
from typing import Protocol

from numba.extending import overload, register_jitable

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import CHECKED, INLINED, Compiler, Kernel, helper, is_bundled

CONTINUE = 0
"""What a world's `advance` returns to let the walk go on from its current node."""
RESTART = 1
"""What a world's `advance` returns to settle the last reward and walk from the start node again."""
DONE = 2
"""What a world's `advance` returns to end the episode."""

# The fields that every episode's state has, with their first values. A world adds its own.
BASE_STATE = {
    "step": -1,  # the time step under way, counted by the interpreter
    "reward": 0.0,  # a world adds to it, and Sarsa collects it
    "output": 0,  # a number that is recorded after each step, when asked for
    "score": 0.0,
}


class World(Protocol):
    """The read-only part of a problem. To be compiled it must be a `NamedTuple` of arrays and numbers."""

    def advance(self, state: Record) -> int:
        """Begin a time step: return CONTINUE, RESTART to walk from the start node again, or DONE."""

    def judge(self, state: Record, gene: Record) -> int:
        """Return the outcome of judgment number `gene.function`."""

    def act(self, state: Record, gene: Record) -> None:
        """Carry out action number `gene.function`."""


def advance(world: World, state: Record) -> int:
    """Call the world's `advance`, and check the reward."""
    signal = world.advance(state)
    check_reward(state.reward)
    return signal


def judge(world: World, state: Record, gene: Record) -> int:
    """Call the world's `judge`, and check the reward."""
    outcome = world.judge(state, gene)
    check_reward(state.reward)
    return outcome


def act(world: World, state: Record, gene: Record) -> None:
    """Call the world's `act`, and check the reward."""
    world.act(state, gene)
    check_reward(state.reward)


@helper
def check_reward(reward: float) -> None:
    """One NaN would spread through all the Q-values."""
    if not math.isfinite(reward):
        raise ValueError("a reward must be a finite number, not NaN or infinity")


def compile_as_method(function: Kernel) -> None:
    """Resolve a call from the world's type. Passing compiled functions around instead would defeat the disk cache."""

    @overload(function, strict=False, jit_options=INLINED)
    def resolve(world: Compiler, *_: Compiler) -> Kernel:
        method = getattr(world.instance_class, function.__name__)
        if is_bundled(world.instance_class):
            return method
        register_jitable(**CHECKED)(method)

        def without_gene(world: World, state: Record) -> int:
            signal = method(world, state)
            check_reward(state.reward)
            return signal

        def with_gene(world: World, state: Record, gene: Record) -> int | None:
            outcome = method(world, state, gene)
            check_reward(state.reward)
            return outcome

        return without_gene if function is advance else with_gene


for _function in (advance, judge, act):
    compile_as_method(_function)


@helper
def section(gene: Record, value: float) -> int:
    """Return the section that `value` falls in, given the gene's evolved cuts."""
    outcome = 0
    for index in range(len(gene.cuts)):
        outcome += gene.cuts[index] < value
    return outcome
