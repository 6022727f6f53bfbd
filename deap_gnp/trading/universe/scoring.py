"""The fitness of a network in a universe: the evidence that its bets add to those of the networks before it.

An action learns the mean of what those networks left unexplained in its cells. The score is then that of one market:
the sum of bet x lead - bet² / 2, less the cost of the trading that the bets add. But cells are not independent, since
instruments move together and horizons overlap. So the score is divided by how much more its sum varies between blocks
of dates than independent cells would make it. A bet on a whole sector thus counts as one bet, and not as thirty.
"""

import threading
from collections.abc import Sequence

import numpy as np

from deap_gnp.engine.genes import Records, Stack
from deap_gnp.engine.jit import helper, kernel, unsigned
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.support.parallel import in_threads
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.simulation.bets import FullFeedback
from deap_gnp.trading.simulation.complexity import complexity, indicator_penalties
from deap_gnp.trading.universe.sample import Sample
from deap_gnp.trading.universe.world import ranking_nodeset, walk

_CAUTION = 500.0  # the cells of evidence that an action's first bet, of 0, is worth
# The holding rule follows only those changes of a bet that repay their cost, so not each is charged in full. At 0.5,
# searches on real shares passed over quick edges that paid after costs.
_TRADED_SHARE = 0.15
_OUTPUT_CELLS = 40_000_000  # networks x cells in memory at once
_LEAST_BATCH = 32  # networks. Fewer would walk more slowly, and on one thread


class UniverseScoring(Environment):
    """Training cells as an environment, whose results a checkpoint can replay.

    Args:
        indicators: Those of the sample's levels.
        sample: The cells.
        checkpoint: Logs each generation's results.
    """

    objectives = ("evidence",)
    sarsa = FullFeedback()
    grows_networks = True
    is_deterministic = True

    def __init__(self, indicators: Sequence[Indicator], sample: Sample, checkpoint: Checkpoint) -> None:
        self.nodeset = ranking_nodeset(indicators)
        self.sample = sample
        self.checkpoint = checkpoint
        self._penalties = indicator_penalties(indicators, sample.levels)
        self.build_on(np.zeros(len(sample.leads)))

    def build_on(self, bets: np.ndarray) -> None:
        """From here on, score what a network adds to these bets, of which there is one for each cell."""
        steps = self.sample.steps
        means = np.bincount(steps, bets) / np.maximum(np.bincount(steps), 1)
        self._unexplained = self.sample.leads - (bets - means[steps])
        self._changes = bets - bets[self.sample.earlier]

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        """Walk each network through the cells, and teach its actions. See `Environment.play`."""

        def play_all() -> list[np.ndarray]:
            size = max(_LEAST_BATCH, _OUTPUT_CELLS // len(self.sample.leads))
            listed = list(networks)
            parts = [listed[first : first + size] for first in range(0, len(networks), size)]
            taught, scores = zip(*(self._teach(part, n_threads) for part in parts), strict=True)
            genes = Stack.of([network for part in taught for network in part])
            return [genes.flat, genes.bounds, np.concatenate(scores)]

        flat, bounds, scores = self.checkpoint.step(play_all)
        genes = Stack(flat.view(networks[0].dtype), bounds, n_subnodes=1)
        return genes, [scores - complexity(genes, self._penalties)]

    def _teach(self, networks: Sequence[np.ndarray], n_threads: int) -> tuple[Stack, np.ndarray]:
        genes, _, actions = walk(self.nodeset, self.sample.levels, networks, n_threads)
        scores = np.zeros(len(genes))
        variance = float(self._unexplained.var())

        def work(share: slice) -> None:
            for number in range(share.start, share.stop):
                own = genes.flat[genes.bounds[number] : genes.bounds[number + 1]]
                scores[number] = _evidence(
                    own, actions[number], self.sample, self._unexplained, self._changes, variance
                )

        in_threads(work, len(genes), n_threads, threading.Event())
        return genes, scores


@kernel
def _evidence(
    genes: Records, actions: np.ndarray, sample: Sample, unexplained: np.ndarray, changes: np.ndarray, variance: float
) -> float:
    """Set each action's Q-value, and return the score. `actions` has the node that each cell came to."""
    sums = np.zeros((int(sample.blocks[-1]) + 1, len(genes)))
    counts = np.zeros(len(genes))
    for cell in range(len(actions)):
        sums[sample.blocks[cell], unsigned(actions[cell])] += unexplained[cell]
        counts[unsigned(actions[cell])] += 1
    bets = sums.sum(axis=0) / (counts + _CAUTION)
    bets[0] = 0.0  # the start node stands for the cells that came to no action
    for node in range(len(genes)):
        genes[node].q = bets[node]

    gains = (sums * bets).sum(axis=1)
    squares = (counts * bets**2).sum()
    if squares * variance == 0:
        return 0.0
    growth = gains.sum() - squares / 2 - _TRADED_SHARE * _added_costs(bets, actions, sample, changes)
    observed_variance = gains.var() * len(gains) / squares
    return growth / max(variance, observed_variance)


@helper
def _added_costs(bets: np.ndarray, actions: np.ndarray, sample: Sample, changes: np.ndarray) -> float:
    """Return how much more it costs to follow all the bets with these among them. It can be less."""
    total = 0.0
    for cell in range(len(actions)):
        change = bets[unsigned(actions[cell])] - bets[unsigned(actions[sample.earlier[cell]])]
        total += sample.costs[cell] * (abs(changes[cell] + change) - abs(changes[cell]))
    return total
