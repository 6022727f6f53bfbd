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
    """The read-only part of a problem. To be compiled it must be a `NamedTuple` of arrays and numbers.

    A world may also have a method `follow_up(state)`, for work that only some actions cause, such as a trade. Its `act`
    then returns whether that is to be called. This is faster than a branch in `act` that no processor could predict.
    """

    def advance(self, state: Record) -> int:
        """Begin a time step: return CONTINUE, RESTART to walk from the start node again, or DONE."""

    def judge(self, state: Record, gene: Record) -> int:
        """Return the outcome of judgment number `gene.function`."""

    def act(self, state: Record, gene: Record) -> bool | None:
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


def act(world: World, state: Record, gene: Record) -> bool:
    """Call the world's `act`, and check the reward. Return whether the world must then follow up."""
    must_follow_up = world.act(state, gene)
    check_reward(state.reward)
    return hasattr(world, "follow_up") and bool(must_follow_up)


def follow_up(world: World, state: Record) -> None:
    """Call the world's `follow_up`, and check the reward."""
    world.follow_up(state)  # type: ignore[attr-defined]
    check_reward(state.reward)


@helper
def check_reward(reward: float) -> None:
    """One NaN would spread through all the Q-values."""
    if not math.isfinite(reward):
        raise ValueError("a reward must be a finite number, not NaN or infinity")


def methods_of_world(cls: type) -> list[object]:
    """Return all the code that a walk in a world of this class is compiled from."""
    own = [getattr(cls, function.__name__, None) for function in (advance, judge, act, follow_up)]
    return [*own, _compile_advance, _compile_judge, _compile_act, _compile_follow_up]


# A call is resolved from the world's type. Passing compiled functions around instead would defeat the disk cache.
@overload(advance, strict=False, jit_options=INLINED)
def _compile_advance(world: Compiler, *_: Compiler) -> Kernel:
    return _without_gene(world.instance_class, "advance")


@overload(judge, strict=False, jit_options=INLINED)
def _compile_judge(world: Compiler, *_: Compiler) -> Kernel:
    return _with_gene(world.instance_class, "judge")


@overload(act, strict=False, jit_options=INLINED)
def _compile_act(world: Compiler, *_: Compiler) -> Kernel:
    method = _with_gene(world.instance_class, "act")
    if hasattr(world.instance_class, "follow_up"):
        return method
    register_jitable(**INLINED)(method)

    def act_alone(world: World, state: Record, gene: Record) -> bool:
        method(world, state, gene)
        return False

    return act_alone


@overload(follow_up, strict=False, jit_options=INLINED)
def _compile_follow_up(world: Compiler, *_: Compiler) -> Kernel:
    if hasattr(world.instance_class, "follow_up"):
        return _without_gene(world.instance_class, "follow_up")
    return lambda world, state: None


def _without_gene(cls: type, name: str) -> Kernel:
    """Return a method of the state. If it is a user's, its indexing and its reward are checked."""
    method = getattr(cls, name)
    if is_bundled(cls):
        return method
    register_jitable(**CHECKED)(method)

    def checked(world: World, state: Record) -> int | None:
        result = method(world, state)
        check_reward(state.reward)
        return result

    return checked


def _with_gene(cls: type, name: str) -> Kernel:
    """As `_without_gene`, for a method of the state and a gene."""
    method = getattr(cls, name)
    if is_bundled(cls):
        return method
    register_jitable(**CHECKED)(method)

    def checked(world: World, state: Record, gene: Record) -> int | None:
        result = method(world, state, gene)
        check_reward(state.reward)
        return result

    return checked


@helper
def section(gene: Record, value: float) -> int:
    """Return the section that `value` falls in, given the gene's evolved cuts."""
    outcome = 0
    for index in range(len(gene.cuts)):
        outcome += gene.cuts[index] < value
    return outcome
