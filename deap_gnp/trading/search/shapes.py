"""The smallest networks, made in bulk. A plan is a shape with an event in each of its slots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, START, Stack
from deap_gnp.nodes import Vocabulary
from deap_gnp.trading.search.notches import REACH
from deap_gnp.trading.simulation.world import Action

# A yes-or-no question. Side 0 is up to the notch and side 1 above it; with patterns, the side is the pattern's number.
EVENT = np.dtype([("function", "i2"), ("side", "i2"), ("notch", "i2")])
# In a mirrored plan, buying and selling change places.
PLAN = np.dtype([("shape", "i2"), ("mirrored", "i2"), ("lag", "i2"), ("duration", "i2"), ("events", EVENT, 3)])

# Nodes are numbered from 1. A question is (its slot, the node after yes, the node after no), and an action is
# (itself, the next node).
ALWAYS, NEVER, THRESHOLD, TIMER, LATCH, BOTH, ARMED_TIMER, ARMED = range(8)
_NODES: dict[int, list[tuple[int, ...]]] = {
    ALWAYS: [(Action.BUY, 1)],
    NEVER: [(Action.HOLD, 1)],
    THRESHOLD: [(0, 2, 3), (Action.BUY, 1), (Action.SELL, 1)],
    TIMER: [(0, 2, 3), (Action.BUY_FOR, 1), (Action.HOLD, 1)],
    LATCH: [(0, 3, 2), (1, 4, 5), (Action.BUY, 1), (Action.SELL, 1), (Action.HOLD, 1)],
    BOTH: [(0, 2, 4), (1, 3, 4), (Action.BUY, 1), (Action.SELL, 1)],
    ARMED_TIMER: [(0, 2, 3), (Action.HOLD, 4), (Action.HOLD, 1), (1, 5, 2), (Action.BUY_FOR, 1)],
    ARMED: [(0, 2, 3), (Action.SELL, 4), (Action.SELL, 1), (1, 5, 2), (Action.BUY, 6), (2, 3, 5)],
}
N_SLOTS = {shape: sum(len(node) == 3 for node in nodes) for shape, nodes in _NODES.items()}
_MIRROR: dict[int, int] = {
    Action.BUY: Action.SELL,
    Action.SELL: Action.BUY,
    Action.BUY_FOR: Action.SELL_FOR,
    Action.HOLD: Action.HOLD,
}


def negated(events: np.ndarray) -> np.ndarray:
    others = events.copy()
    others["side"] = 1 - others["side"]
    return others


def opposite(events: np.ndarray) -> np.ndarray:
    """Return the events as far on the other side of neutral: an RSI above 70% for one up to 30%."""
    others = negated(events)
    others["notch"] *= -1
    return others


def make(shape: int, *events: Any, mirrored: Any = 0, lag: Any = 0, duration: Any = 0) -> np.ndarray:
    """Return a plan for each way to combine these. The events are broadcast together, and the rest with everything."""
    events = np.broadcast_arrays(*events)
    mirrored, lag, duration = np.ix_(*map(np.atleast_1d, (mirrored, lag, duration)))
    plans = np.zeros((events[0].size if events else 1, mirrored.size, lag.size, duration.size), PLAN)
    plans["shape"], plans["mirrored"], plans["lag"], plans["duration"] = shape, mirrored, lag, duration
    for slot, event in enumerate(events):
        plans["events"][..., slot] = event.reshape(-1, 1, 1, 1)
    return plans.ravel()


def build(plans: np.ndarray, levels: np.ndarray, vocabulary: Vocabulary) -> Stack:
    """Return the networks of plans that have one shape."""
    nodes = _NODES[plans["shape"][0]]
    genes = np.zeros((len(plans), 1 + len(nodes)), vocabulary.dtype)
    genes["kind"][:, 0], genes["links"][:, 0, 0] = START, 1
    for node, (what, *targets) in zip(genes.T[1:], nodes, strict=True):
        if len(targets) == 2:
            node[:] = questions(plans["events"][:, what], targets, levels, vocabulary)
            node["parameter"] = plans["lag"]
        else:
            node["kind"], node["function"] = PROCESSING, np.where(plans["mirrored"], _MIRROR[what], what)
            node["parameter"], node["cuts"] = plans["duration"] if what == Action.BUY_FOR else 0, np.inf
            node["links"][:, 0] = targets[0]
    return Stack(genes.ravel(), np.arange(len(plans) + 1) * genes.shape[1], 1)


def questions(events: np.ndarray, targets: Sequence[int], levels: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Return a gene for each event, which leads to the first target if it happens and otherwise to the second."""
    genes = np.zeros(len(events), vocabulary.dtype)
    function, side, notch = (events[field][:, None] for field in ("function", "side", "notch"))
    genes["kind"], genes["function"], genes["cuts"] = JUDGMENT, events["function"], np.inf
    cut = genes["cuts"][:, :2] = levels[function, REACH + notch]
    outcomes = np.arange(genes["links"].shape[-1])
    yes = np.where(np.isinf(cut), outcomes == side, (outcomes > 0) == side)
    genes["links"] = np.where(yes, *targets) * (outcomes < vocabulary.table["n_links"][JUDGMENT, function])
    return genes
