"""`seed=` on top of DEAP, whose operators all draw from the global `random`."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from deap_gnp import checks

_lock = threading.RLock()


def resolve(seed: int | None) -> int:
    """Return the seed, or one drawn from `random`, so that `random.seed` reproduces a run without one."""
    return random.getrandbits(32) if seed is None else checks.whole("seed", seed, 0)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Run a block on its own stream, and give the caller's back. Blocks in other threads wait their turn."""
    with _lock:
        seed = resolve(seed)
        outside = random.getstate()
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(outside)
