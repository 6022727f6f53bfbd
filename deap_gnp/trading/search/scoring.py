"""The one route by which a search scores a rule, on one instrument or several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.trading.simulation.simulator import Simulator

_WORTHWHILE_EDGE = 6.0  # the t-statistic of an edge that is worth looking for
_RANDOM_RULES = (8, 100)  # the fewest and the most that measure an objective's spread
_RANDOM_RULE_CELLS = 2_000_000  # rules x bars
_RANDOM_SPELL = 10  # bars for which such a rule keeps its position
_OUTLIER = 20  # median distances from the median


class Scoring(Environment):
    """A search's training bars as one environment, whose results a checkpoint can replay.

    With the objective "growth" on one instrument, the score is a `Market`'s own "evidence". Growth adds up over
    instruments. Any other objective is averaged, and put on the same scale, so that one penalty for size serves all.
    The paper's networks pay no such penalty.
    """

    def __init__(self, simulators: Sequence[Simulator], objective: Objective, checkpoint: Checkpoint) -> None:
        self.simulators = simulators
        self.objective = objective
        self.checkpoint = checkpoint
        self.setup = simulators[0].setup
        self.nodeset = simulators[0].nodeset
        self.sarsa = simulators[0].sarsa
        self.is_deterministic = True
        self.grows_networks = simulators[0].grows_networks
        if objective == "growth":
            self.unit = 1 / len(simulators)
        else:
            self.unit = self._spread_by_luck() / _WORTHWHILE_EDGE if self.setup.bets else 1.0

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        """Play each network on each instrument in turn. See `Environment.play`."""

        def play_all() -> list[np.ndarray]:
            genes = Stack.of(networks)
            taken = np.zeros_like(genes.flat["taken"])
            scores = []
            for simulator in self.simulators:
                genes, measures = simulator.play(genes, seeds, learning, [self.objective] * len(objectives), n_threads)
                taken |= genes.flat["taken"]
                scores.append(measures)
            genes.flat["taken"] = taken
            return [genes.flat, genes.bounds, np.mean(scores, axis=0)]

        flat, bounds, scores = self.checkpoint.step(play_all)
        genes = Stack(flat.view(networks[0].dtype), bounds, networks[0].shape[1])
        penalties = self.simulators[0].complexity(genes) if self.setup.bets else 0.0
        return genes, [score / self.unit - penalties for score in scores]

    def score_positions(self, positions: Sequence[np.ndarray]) -> float:
        """Return the objective, on the scale of fitness, of one rule's positions in each instrument."""
        pairs = zip(self.simulators, positions, strict=True)
        return float(np.mean([each.measure(held[None], [self.objective]) for each, held in pairs])) / self.unit

    def _spread_by_luck(self) -> float:
        """Return the standard deviation of the objective between rules that trade at random, without costs."""
        longest = max(len(simulator.opens) for simulator in self.simulators)
        n_rules = int(np.clip(_RANDOM_RULE_CELLS // longest, *_RANDOM_RULES))
        free = replace(self.setup, terms=self.setup.terms._replace(cost=0.0, slippage=0.0))
        scores = []
        for simulator in self.simulators:
            positions = _random_timing(n_rules, len(simulator.opens), self.setup.exit_position)
            scores += Simulator(free, simulator.span, used=()).measure(positions, [self.objective])
        return float(_without_outliers(np.mean(scores, axis=0)).std()) or 1e-9


def _random_timing(n_rules: int, n_bars: int, exit_position: int) -> np.ndarray:
    is_long = np.random.default_rng(n_bars).random((n_rules, n_bars // _RANDOM_SPELL + 1)) < 0.5
    return np.where(is_long.repeat(_RANDOM_SPELL, axis=1)[:, :n_bars], 1, exit_position)


def _without_outliers(scores: np.ndarray) -> np.ndarray:
    """Leave out what is far from the rest, such as the -1e9 that a user's objective gives a rule it will not have."""
    distinct = np.unique(scores)
    distances = abs(distinct - np.median(distinct))
    return distinct[distances <= _OUTLIER * np.median(distances)]
