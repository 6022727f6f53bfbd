"""Episodes that need not be played, since a network that behaves in the same way has played them."""

from collections import OrderedDict
from hashlib import blake2b
from typing import Generic, TypeVar

import numpy as np

from deap_gnp.engine.genes import Records
from deap_gnp.engine.jit import kernel

Outcome = TypeVar("Outcome")

_REMEMBERED = 2_000  # behaviours: those of several generations


class Replays(Generic[Outcome]):
    """How the latest frozen episodes of an exact problem ended, by the genes that each used.

    A child keeps its parent's `taken` bits. If the genes that they mark are as they were in an episode, then each step
    of that episode would come out the same again.
    """

    def __init__(self) -> None:
        self._outcomes = OrderedDict[bytes, Outcome]()

    def find(self, genes: np.ndarray) -> Outcome | None:
        """Return the outcome of an episode that these genes would repeat, if there is one."""
        return self._outcomes.get(_behaviour(genes))

    def add(self, played: np.ndarray, outcome: Outcome) -> None:
        """Remember how the episode of these genes ended."""
        self._outcomes[_behaviour(played)] = outcome
        if len(self._outcomes) > _REMEMBERED:
            self._outcomes.popitem(last=False)


def _behaviour(genes: np.ndarray) -> bytes:
    used = np.zeros(genes.shape, genes.dtype)
    size = _copy_used(genes, used)
    return blake2b(used[:size].tobytes(), digest_size=16).digest()


@kernel
def _copy_used(genes: Records, used: Records) -> int:
    """Copy the nodes that have a link taken to the first rows of `used`, with all else blank. Return how many."""
    used[0, 0].links[0] = genes[0, 0].links[0]
    size = 1
    for node in range(1, len(genes)):
        is_visited = False
        for subnode in range(genes.shape[1]):
            gene = genes[node, subnode]
            if gene.taken:
                is_visited = True
                used[size, subnode] = gene
                copy = used[size, subnode]
                copy.q = subnode == np.argmax(genes[node]["q"])  # all that a frozen walk asks of it
                copy.experience = node  # links name nodes by their numbers
                for link in range(len(gene.links)):
                    copy.links[link] *= gene.taken >> link & 1
        size += is_visited
    return size
