"""The smallest networks, made in bulk. With much noise the simplest rule that fits wins, so these are tried first."""

from itertools import product
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, START
from deap_gnp.trading.setup import Setup
from deap_gnp.trading.world import BUY, BUY_FOR, HOLD, SELL, SELL_FOR

LEVELS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
DURATIONS = (3, 5, 8, 12)

# A yes-or-no question about one indicator: `yes` has a bit for each outcome that counts as yes.
EVENT = np.dtype([("function", "u2"), ("cut", "f8"), ("yes", "u4"), ("lag", "f8"), ("rare", "?")])

# Nodes are numbered from 1. A question is (its event's slot, the node after yes, the node after no), and an action
# is (itself, the next node). Every shape also has a mirror image, in which buying and selling change places.
SHAPES: dict[str, list[tuple[int, ...]]] = {
    "threshold": [(0, 2, 3), (BUY, 1), (SELL, 1)],
    "timer": [(0, 2, 3), (BUY_FOR, 1), (HOLD, 1)],
    "latch": [(0, 3, 2), (1, 4, 5), (BUY, 1), (SELL, 1), (HOLD, 1)],
    "both": [(0, 2, 4), (1, 3, 4), (BUY, 1), (SELL, 1)],
    "armed timer": [(0, 2, 3), (HOLD, 4), (HOLD, 1), (1, 5, 2), (BUY_FOR, 1)],
    "armed": [(0, 2, 3), (SELL, 4), (SELL, 1), (1, 5, 2), (BUY, 6), (2, 3, 5)],
}
_MIRROR = {BUY: SELL, SELL: BUY, BUY_FOR: SELL_FOR, HOLD: HOLD}


def all_events(setup: Setup) -> np.ndarray:
    """Return each indicator below and above each level, and each pattern."""
    events: list[tuple[Any, ...]] = []
    for number, function in enumerate(setup.nodeset.judgments):
        if function.cuts:
            sides = product(LEVELS, (0b001, 0b110))
            events += [(number, cut, yes, 0, (cut if yes == 1 else 1 - cut) < 0.35) for cut, yes in sides]
        else:
            events += [(number, np.inf, 1 << outcome, 0, True) for outcome in range(len(function.outcomes))]
    return np.array(events, EVENT)


def fill(setup: Setup, shape: str, events: np.ndarray, mirrored: Any, durations: Any) -> np.ndarray:
    """Return the genes of a network for each row of `events`, which has a column for each slot."""
    table = setup.nodeset.vocabulary.table
    genes = np.zeros((len(events), 1 + len(SHAPES[shape]), 1), setup.nodeset.vocabulary.dtype)
    genes["kind"][:, 0], genes["links"][:, 0, 0, 0] = START, 1
    outcomes = np.arange(genes["links"].shape[-1])
    for node, (what, *targets) in zip(genes[:, 1:, 0].T, SHAPES[shape], strict=True):
        node["cuts"] = np.inf
        if len(targets) == 1:
            node["kind"], node["function"] = PROCESSING, np.where(mirrored, _MIRROR[what], what)
            node["parameter"], node["links"][:, 0] = durations if what == BUY_FOR else 0, targets[0]
        else:
            event = events[:, what]
            node["kind"], node["function"], node["parameter"] = JUDGMENT, event["function"], event["lag"]
            node["cuts"][:, :2] = event["cut"][:, None]
            links = np.where(event["yes"][:, None] >> outcomes & 1, targets[0], targets[1])
            node["links"] = links * (outcomes < table["n_links"][JUDGMENT, event["function"]][:, None])
    return genes
