"""Checks of users' arguments. Each returns the value or raises a `ValueError` that names it."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

MAX_POPULATION = 100_000


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number {_span(low, high)}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number {_span(low, high)}, not {value!r}")
    return float(value)


def probability(name: str, value: float) -> float:
    # Operators check on every call, so the usual case takes one comparison.
    return value if type(value) is float and 0.0 <= value <= 1.0 else number(name, value, 0, 1)


def choice(name: str, value: Any, options: Collection[Any]) -> Any:
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def _span(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
