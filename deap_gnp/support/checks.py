"""Checks of users' arguments. A bad value raises a `ValueError` that names the argument."""

import difflib
import inspect
import math
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real
from typing import TypeVar

T = TypeVar("T")

MAX_POPULATION = 100_000


def whole(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return the value as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number {_span(low, high)}, not {value!r}")
    return int(value)


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return the value as a float, if it is a finite number from `low` to `high`."""
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number {_span(low, high)}, not {value!r}")
    return float(value)


def probability(name: str, value: float) -> float:
    """Return the value as a float, if it is from 0 to 1."""
    # Operators check on every call, so the usual case takes one comparison.
    return value if type(value) is float and 0.0 <= value <= 1.0 else number(name, value, 0, 1)


def choice(name: str, value: T, options: Collection[object]) -> T:
    """Return the value, if it is one of the options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def keywords(function: Callable[..., object], given: Iterable[str], options: Collection[str]) -> None:
    """Raise a `TypeError`, as Python does, if a function's `**` parameter was given a keyword that is no option."""
    unknown = [name for name in given if name not in options]
    if not unknown:
        return
    parameters = inspect.signature(function).parameters.values()
    known = [each.name for each in parameters if each.kind != each.VAR_KEYWORD] + list(options)
    similar = difflib.get_close_matches(unknown[0], known, n=1)
    advice = f"Did you mean {similar[0]!r}?" if similar else f"It takes {', '.join(known)}."
    raise TypeError(f"{function.__name__}() got an unexpected keyword argument {unknown[0]!r}. {advice}")


def _span(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
