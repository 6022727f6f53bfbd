"""What it takes to describe a trading network, in nats: the log of how many others are as simple."""

from typing import Any

import numpy as np

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.jit import kernel
from deap_gnp.trading.search.notches import IS_ROUND, REACH
from deap_gnp.trading.search.shapes import N_SLOTS, opposite

_NEUTRAL, _PATTERN = 1.4, 2.0  # a cut at the neutral value; one of an indicator's patterns
_NOTCH = 0.8  # choosing a round notch or a fine one, before choosing which
_MORE, _AGAIN, _OPPOSITE = 0.8, 1.3, -0.3  # a later question: on a new indicator; the same; an earlier one's opposite
_LAG, _TIMER = 3.3, 3.3
_EDIT = 4.0  # each gene that evolution changes


def cut_nats(levels: np.ndarray) -> np.ndarray:
    """Return the price of each cut. The few round ones share as much credit as the many fine ones."""
    n_round, n_fine = (np.isfinite(levels[:, part]).sum(axis=1, keepdims=True) for part in (IS_ROUND, ~IS_ROUND))
    nats = _NOTCH + np.log(np.where(IS_ROUND, n_round, n_fine).clip(1))
    nats[:, REACH] = np.where(np.isinf(levels[:, REACH]), _PATTERN, _NEUTRAL)
    return nats


def plan_nats(plans: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Return the price of plans that have one shape, given that of the `cuts`."""
    total = _LAG * (plans["lag"] > 0) + _TIMER * (plans["duration"] > 0)
    events = plans["events"].T[: N_SLOTS[plans["shape"][0]]]
    for slot, event in enumerate(events):
        cut = cuts[event["function"], REACH + event["notch"]]
        nats = np.log(2 * len(cuts)) + cut + _MORE * (slot > 0)
        for earlier in events[:slot]:
            nats = np.where(event["function"] == earlier["function"], np.minimum(nats, _AGAIN + cut), nats)
        if slot == len(events) - 1 > 0:
            nats = np.where((event == opposite(events[0])) & (event["notch"] != 0), _OPPOSITE, nats)
        total = total + nats
    return total


def edit_nats(networks: Stack, origin: np.ndarray) -> np.ndarray:
    """Return the price of the genes in use that are not those of `origin`, which has one sub-node for each node."""
    return _EDIT * _count_edits(networks.flat, networks.bounds, networks.n_subnodes, origin.ravel())


@kernel
def _count_edits(genes: Any, bounds: Any, n_subnodes: int, origin: Any) -> Any:
    edits = np.zeros(len(bounds) - 1)
    for network in range(len(edits)):
        edits[network] = genes[bounds[network]].links[0] != origin[0].links[0]  # the start is never marked as taken
        for index, gene in enumerate(genes[bounds[network] : bounds[network + 1]]):
            node = index // n_subnodes
            old = origin[node if node < len(origin) else 0]  # a new node has nothing in common with the start
            if gene.taken:
                edits[network] += (gene.kind, gene.function) != (old.kind, old.function)
                edits[network] += max(0, gene.parameter // 1) != old.parameter
                for cut in range(len(gene.cuts)):
                    is_another = gene.cuts[cut] < np.inf and (cut == 0 or gene.cuts[cut] > gene.cuts[cut - 1])
                    edits[network] += is_another and gene.cuts[cut] != old.cuts[cut]
                for link in range(len(gene.links)):
                    edits[network] += (gene.taken >> link & 1) * (gene.links[link] != old.links[link]) / 2
    return edits
