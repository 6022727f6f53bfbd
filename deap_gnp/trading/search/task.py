"""What every method shares: the bars, the objective, the budget, the price of complexity, and the vote."""

import heapq
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from deap_gnp.engine.sarsa import Sarsa
from deap_gnp.environments.base import Objective
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.world import RuleState

_SEATS, _CANDIDATES = 15, 1_000
_EVIDENCE = 6.0  # the t-statistic of an edge that is worth looking for
_CELLS = 500_000  # rules x bars in memory at once

Positions = Callable[[Any, Market], np.ndarray]  # of some rules, in a market


class Method(Protocol):
    """A kind of rule. A module provides these functions."""

    def search(self, task: "Task") -> list[tuple[Any, float]]: ...
    def positions(self, rules: Sequence[Any], market: Market) -> np.ndarray: ...
    def walk(self, rule: Any, market: Market, state: RuleState) -> tuple[np.ndarray, RuleState]: ...
    def describe(self, rule: Any, setup: Setup) -> str: ...
    def indicators(self, rule: Any, setup: Setup) -> set[str]: ...
    def to_data(self, rule: Any) -> Any: ...
    def from_data(self, data: Any, setup: Setup) -> Any: ...


class Task:
    """One search's markets and its record of the best rules so far.

    Attributes:
        nat: The gain in the objective that makes a rule e times more credible. Fitness is the objective less this
            much for each nat that it takes to describe the rule: so a bigger rule must earn its size.
        history: The best fitness after each generation, and the episodes spent by then.
    """

    def __init__(
        self,
        markets: Sequence[Market],
        objective: Objective,
        budget: int,
        sarsa: Sarsa | None = None,
        n_jobs: int | None = None,
        progress: Callable[[float], object] | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.checkpoint = checkpoint or Checkpoint()
        self.markets, self.objective, self.budget, self.progress = markets, objective, budget, progress
        self.setup, self.sarsa, self.n_jobs, self.spent = markets[0].setup, sarsa, n_jobs, 0
        self.history: list[tuple[int, float]] = []
        self._best: list[tuple[float, int, Any]] = []
        self._seen: set[float] = set()
        self._order = count()
        n_rules = int(np.clip(2_000_000 // max(len(market.opens) for market in markets), 8, 100))
        self._free_markets = [market.without_costs() for market in markets]
        luck = _without_penalties(self.score(range(n_rules), _random_timing, self._free_markets))
        self._luck, self.nat = float(luck.mean()), float(luck.std()) / _EVIDENCE or 1e-9

    @property
    def left(self) -> int:
        return self.budget - self.spent

    @property
    def _bar(self) -> float:
        """The fitness that a rule must beat to be a candidate."""
        return self._best[0][0] if len(self._best) == _CANDIDATES else -np.inf

    def score(self, rules: Sequence[Any], positions: Positions, markets: Sequence[Market] = ()) -> np.ndarray:
        """Return the objective of each rule, averaged over the markets."""

        def score_in(market: Market) -> np.ndarray:
            size = max(1, _CELLS // len(market.opens))
            parts = (positions(rules[first : first + size], market) for first in range(0, len(rules), size))
            return np.concatenate([market.measure(part, [self.objective])[0] for part in parts])

        (scores,) = self.checkpoint.step(
            lambda: [np.mean([score_in(each) for each in markets or self.markets], axis=0)]
        )
        return scores

    def contenders(self, fitness: np.ndarray) -> list[int]:
        """Return the places of the values that could make a rule a candidate."""
        best = np.argsort(-fitness, kind="stable")[:_CANDIDATES]
        return best[fitness[best] > self._bar].tolist()

    def note(self, individuals: Sequence[Any], episodes: int) -> bool:
        """Record evaluated individuals and what they cost. Return whether the budget is spent."""
        self.spent += episodes
        top = self.history[-1][1] if self.history else -np.inf
        for individual in individuals:
            fitness = individual.fitness.wvalues[0]
            top = max(top, fitness)
            if fitness > self._bar and fitness not in self._seen:
                self._seen.add(fitness)
                keep = heapq.heappush if len(self._best) < _CANDIDATES else heapq.heapreplace
                keep(self._best, (fitness, next(self._order), individual))
        self.history.append((self.spent, top))
        if self.progress:
            self.progress(min(1.0, self.spent / self.budget))
        return self.left <= 0

    def ranked(self) -> list[Any]:
        return [individual for *_, individual in sorted(self._best, reverse=True)]

    def elect(self, positions: Positions) -> list[tuple[Any, float]]:
        """Share the committee's seats out by credibility. Return each member and its share."""
        rules = self.ranked()
        credibility = (np.array([rule.fitness.wvalues[0] for rule in rules]) - self._luck) / self.nat
        if self.setup.terms.cost or self.setup.terms.slippage:
            # Costs say nothing about which rule is true, so where an edge is likely they are left out of that question.
            # Where it is not, they are the one thing that is certain.
            net = self.score(rules, positions)
            costs = self.score(rules, positions, self._free_markets) - net
            before_costs = credibility + np.minimum(costs, net - self._luck).clip(0) / self.nat
            if np.logaddexp.reduce(before_costs) > _EVIDENCE**2 / 2:
                credibility = before_costs
        order = np.argsort(-credibility, kind="stable")
        weights = np.exp(credibility[order] - credibility.max()).cumsum()
        marks = (np.arange(_SEATS) + 0.5) / _SEATS
        members, seats = np.unique(order[np.searchsorted(weights / weights[-1], marks)], return_counts=True)
        elected, shares = [rules[member] for member in members], seats / _SEATS

        def together(_: Any, market: Market) -> np.ndarray:
            return vote(positions(elected, market), shares, self.setup.exit_position)[None]

        # A majority can lack what each member has, such as the exposure that a user's objective asks for.
        least = max(self.score(elected, positions) @ shares - 2 * self.nat, rules[0].fitness.wvalues[0])
        if self.score([elected], together)[0] < least:
            return [(rules[0], 1.0)]
        return list(zip(elected, shares.tolist(), strict=True))


def _random_timing(seeds: Sequence[int], market: Market) -> np.ndarray:
    n_bars = len(market.opens)
    held = np.array([np.random.default_rng([seed, n_bars]).random(n_bars // 10 + 1) < 0.5 for seed in seeds])
    return np.where(held.repeat(10, axis=1)[:, :n_bars], 1, market.setup.exit_position)


def _without_penalties(scores: np.ndarray) -> np.ndarray:
    """Leave out what is far from the rest, such as the -1e9 that a user's objective gives a rule it will not have."""
    distinct = np.unique(scores)
    distances = abs(distinct - np.median(distinct))
    return distinct[distances <= 20 * np.median(distances)]


def latch(enter: np.ndarray, leave: np.ndarray, exit_position: int, held: float = 0) -> np.ndarray:
    """Return positions that start as `held`, and change only where one of the two signals is given."""
    signal = np.where(enter, 1, exit_position).astype(np.int16)
    latest = np.maximum.accumulate(np.where(enter | leave, np.arange(enter.shape[-1]), -1), axis=-1)
    return np.where(latest >= 0, np.take_along_axis(signal, latest, axis=-1), int(held))


def vote(positions: np.ndarray, shares: ArrayLike, exit_position: int, held: float = 0) -> np.ndarray:
    """Follow the majority, and stay put when there is none."""
    long, out = np.asarray(shares) @ (positions == 1), np.asarray(shares) @ (positions == exit_position)
    return latch(long > 0.5, out > 0.5, exit_position, held)
