"""Keeping Python's garbage collector out of a search's way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

_BLOCKS_PER_COLLECTION = 10  # or searches that follow each other closely would never let old garbage be found
_blocks = count(1)


@contextmanager
def old_objects_set_aside() -> Iterator[None]:
    """Run a block in which the collector looks only at objects that are newer than the block.

    The individuals of a search set off a full collection every hundred generations or so. Each would go through all
    that the libraries have loaded, which adds a fifth to the search's time.
    """
    if gc.get_freeze_count():  # by the user, or by another search
        yield
        return
    if next(_blocks) % _BLOCKS_PER_COLLECTION == 0:
        gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
