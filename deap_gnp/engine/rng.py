"""A random generator whose state is a plain integer, so that compiled and Python code draw the same numbers."""

from deap_gnp.engine.jit import helper

SEED_BITS = 32
_STATES = 2**SEED_BITS
_MULTIPLIER = 1664525
_INCREMENT = 1013904223


@helper
def draw(state: int) -> tuple[int, float]:
    """Return the next state and a number in [0, 1), from the linear congruential generator of Numerical Recipes."""
    state = (state * _MULTIPLIER + _INCREMENT) & (_STATES - 1)
    return state, state / _STATES


@helper
def draw_between(state: int, low: float, high: float) -> tuple[int, float]:
    """Return the next state and a number in [low, high)."""
    state, fraction = draw(state)
    return state, low + fraction * (high - low)


@helper
def draw_index(state: int, low: int, high: int) -> tuple[int, int]:
    """Return the next state and a member of range(low, high)."""
    state, fraction = draw(state)
    return state, low + int(fraction * (high - low))
