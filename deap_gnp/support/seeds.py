"""`seed=` on top of DEAP, whose operators all draw from the global `random`.

Seeding that is not enough, since any other thread may draw from it too, as those of a Dask worker do. So operators draw
from `stream`, which is the global `random` except inside a `seeded` block of the same thread.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from deap import gp
from deap.tools import crossover, selection

from deap_gnp.support import checks


class _Stream(threading.local):
    def __init__(self) -> None:
        vars(self).update(vars(random))


_lock = threading.RLock()
stream = cast(random.Random, _Stream())
for _module in gp, crossover, selection:  # those of DEAP that this package's own searches use
    _module.random = stream


def resolve(seed: int | None) -> int:
    """Return the seed, or one drawn from `random`, so that `random.seed` reproduces a run without one."""
    return stream.getrandbits(32) if seed is None else checks.whole("seed", seed, 0)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Run a block on a generator of its own."""
    own, outside = random.Random(resolve(seed)), vars(stream).copy()
    vars(stream).update({name: getattr(own, name) for name in random.__all__ if hasattr(own, name)})
    try:
        yield
    finally:
        vars(stream).update(outside)


@contextmanager
def seeded_globally(seed: int) -> Iterator[None]:
    """Seed the global `random` for a user's own code, and give the caller's state back. Other threads' blocks wait."""
    with _lock:
        outside = random.getstate()
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(outside)
