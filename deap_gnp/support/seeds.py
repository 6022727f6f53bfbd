"""`seed=` for searches that share their process with other threads.

Seeding the global `random` is not enough, since any other thread may draw from it too, as those of a Dask worker do.
So this package's operators draw from `stream`, which is the global `random` except inside a `seeded` block of the same
thread. DEAP's random operators always draw from the global one, so a seeded search must not use them.
"""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from deap_gnp.support import checks

_SEED_BITS = 32


class _Stream(threading.local):
    """The functions of `random`, which each thread can exchange for those of a generator of its own."""

    def __init__(self) -> None:
        vars(self).update(_methods_of(random))


def _methods_of(generator: object) -> dict[str, object]:
    return {name: getattr(generator, name) for name in random.__all__ if hasattr(random.Random, name)}


stream = cast(random.Random, _Stream())
_global_random_lock = threading.RLock()


def _renew_lock() -> None:
    """A forked child has none of its parent's other threads, so a lock that one of them held would never be freed."""
    global _global_random_lock
    _global_random_lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_renew_lock)


def resolve(seed: int | None) -> int:
    """Return the seed, or one drawn from `random`, so that `random.seed` reproduces a run without one."""
    return stream.getrandbits(_SEED_BITS) if seed is None else checks.whole("seed", seed, 0)


def peek() -> int:
    """Return a seed that stays the same until `stream` is next drawn from, without drawing from it."""
    _, words, _ = stream.getstate()
    return hash(words) % 2**_SEED_BITS  # the hash of whole numbers is the same in every process


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Run a block in which `stream` is a generator of its own."""
    generator = random.Random(resolve(seed))
    outside = vars(stream).copy()
    vars(stream).update(_methods_of(generator))
    try:
        yield
    finally:
        vars(stream).update(outside)


@contextmanager
def borrowed_random() -> Iterator[None]:
    """Run a block that seeds the global `random`, and give the caller's state back. Other threads' blocks wait."""
    with _global_random_lock:
        outside = random.getstate()
        try:
            yield
        finally:
            random.setstate(outside)
