"""A betting network without its jumps: for each place where a bar's walk can begin, which conditions lead to what.

Such a place is a stage. It is all that the walk remembers, besides the time that a timed action has left.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.formats.outline import frozen_genes
from deap_gnp.network import Network
from deap_gnp.trading.indicators.features import Features, threshold
from deap_gnp.trading.simulation.imx_world import RuleState


class Reading(NamedTuple):
    """An indicator, by its number, as it was some bars ago."""

    indicator: int
    lag: int


class Band(NamedTuple):
    """The values above `low` and up to `high`."""

    low: float = -math.inf
    high: float = math.inf


class Outcome(NamedTuple):
    """How a bar's walk ends."""

    action: int | None  # the node; None if the time ran out among the questions, which leaves the bet as it was
    stage: int  # the node at which the next bar begins


Condition: TypeAlias = dict[Reading, Band]  # all must hold
Stage: TypeAlias = dict[Outcome, list[Condition]]  # any one of an outcome's conditions leads to it


def as_trained(network: Network, state: RuleState) -> Network:
    """Return a network of one sub-node, whose Q-values are what a walk in this state adds to the actions' priors."""
    genes = network.genes.copy()
    genes["q"] = state.get("q", genes["q"])
    chosen = frozen_genes(Network.from_genes(genes, network.vocabulary))
    chosen[0] = genes[0, 0]
    chosen["q"] *= state.get("polarity", 1.0)
    return Network.from_genes(chosen[:, None], network.vocabulary)


def stages(network: Network, features: Features, most_ways: int) -> dict[int, Stage] | None:
    """Return the stages of a network of one sub-node, the first one first; or None if it has too many ways through."""
    genes = network.genes[:, 0]
    thresholds = {
        number: threshold(features.quantiles[network.vocabulary.function(gene).name], gene["cuts"][0])
        for number, gene in enumerate(genes)
        if gene["kind"] == JUDGMENT and network.vocabulary.function(gene).name in features.quantiles
    }
    found: dict[int, Stage] = {}
    queue = [int(genes["links"][0, 0])]
    n_ways = 0
    for node in queue:  # which grows
        if node in found:
            continue
        ways = list(_ways(genes, thresholds, node, {}, network.vocabulary.time_limit))
        n_ways += len(ways)
        if n_ways > most_ways:
            return None
        found[node] = _simplified(ways)
        queue += [outcome.stage for outcome in found[node]]
    return found


def _ways(
    genes: np.ndarray, thresholds: dict[int, float], node: int, condition: Condition, time_left: int
) -> Iterator[tuple[Outcome, Condition]]:
    """Yield each way from a node to the end of the bar, except those whose answers contradict each other."""
    gene = genes[node]
    if time_left == 0:
        yield Outcome(None, node), condition
    elif gene["kind"] != JUDGMENT:
        yield Outcome(node, int(gene["links"][0])), condition
    else:
        reading = Reading(int(gene["function"]), max(0, int(gene["parameter"])))
        low, high = condition.get(reading, Band())
        answers = Band(low, min(high, thresholds[node])), Band(max(low, thresholds[node]), high)
        for target, band in zip(gene["links"].tolist(), answers, strict=False):
            if band.low < band.high:
                yield from _ways(genes, thresholds, target, condition | {reading: band}, time_left - 1)


def _simplified(ways: list[tuple[Outcome, Condition]]) -> Stage:
    """Group ways by their outcome, without the bounds and the ways that make no difference to it."""
    stage: Stage = defaultdict(list)
    for outcome, condition in ways:
        rivals = [other for other_outcome, other in ways if other_outcome != outcome]
        widest = _widened(condition, rivals)
        if not any(_contains(kept, widest) for kept in stage[outcome]):
            stage[outcome] = [*(kept for kept in stage[outcome] if not _contains(widest, kept)), widest]
    return dict(stage)


def _widened(condition: Condition, rivals: list[Condition]) -> Condition:
    """Drop each bound without which the condition still shares no case with a rival."""
    for reading in list(condition):
        for bound, unbounded in Band()._asdict().items():
            wider = condition | {reading: condition[reading]._replace(**{bound: unbounded})}
            if not any(_overlap(wider, rival) for rival in rivals):
                condition = wider
    return {reading: band for reading, band in condition.items() if band != Band()}


def _overlap(first: Condition, second: Condition) -> bool:
    shared = [(band, second[reading]) for reading, band in first.items() if reading in second]
    return all(max(one.low, other.low) < min(one.high, other.high) for one, other in shared)


def _contains(outer: Condition, inner: Condition) -> bool:
    pairs = [(band, inner.get(reading, Band())) for reading, band in outer.items()]
    return all(wide.low <= narrow.low and narrow.high <= wide.high for wide, narrow in pairs)
