"""What every method shares: the bars, the objective, the budget, the price of complexity, and the vote."""

import heapq
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Protocol

import numpy as np

from deap_gnp.checkpoint import Checkpoint
from deap_gnp.environments.base import Objective
from deap_gnp.trading.market import Market
from deap_gnp.trading.setup import Setup

QUESTION = 5.5  # the nats that it takes to name an indicator, a level and a side
_SEATS, _CANDIDATES = 15, 400
_EVIDENCE = 6.5  # the t-statistic of an edge that is worth looking for


class Method(Protocol):
    """A kind of rule. A module provides these functions."""

    def search(self, task: "Task") -> list[tuple[Any, float]]: ...
    def positions(self, rules: Sequence[Any], market: Market) -> np.ndarray: ...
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
        options: dict[str, Any] | None = None,
        progress: Callable[[float], object] | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.checkpoint = checkpoint or Checkpoint()
        self.markets, self.objective, self.budget, self.progress = markets, objective, budget, progress
        self.setup, self.options, self.spent = markets[0].setup, options or {}, 0
        self.history: list[tuple[int, float]] = []
        self._best: list[tuple[float, int, Any]] = []
        self._seen: set[float] = set()
        self._order = count()
        rng = np.random.default_rng(0)
        luck = self.score(lambda market: np.where(_random_timing(rng, len(market.opens)), 1, self.setup.floor))
        self.nat = float(luck.std()) / _EVIDENCE or 1e-9

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def score(self, positions_in: Callable[[Market], np.ndarray]) -> np.ndarray:
        """Return the objective of each row of positions, averaged over the markets."""
        (each,) = self.checkpoint.step(
            lambda: [np.array([market.measure(positions_in(market), [self.objective])[0] for market in self.markets])]
        )
        scores = each.mean(axis=0)
        if not np.isfinite(scores).all():
            raise ValueError("the objective must be a finite number, also for a rule that never trades")
        return scores

    def note(self, individuals: Sequence[Any], episodes: int) -> bool:
        """Record evaluated individuals and what they cost. Return whether the budget is spent."""
        self.spent += episodes
        top = self.history[-1][1] if self.history else -np.inf
        for individual in individuals:
            fitness = individual.fitness.wvalues[0]
            top = max(top, fitness)
            if (len(self._best) < _CANDIDATES or fitness > self._best[0][0]) and fitness not in self._seen:
                self._seen.add(fitness)
                keep = heapq.heappush if len(self._best) < _CANDIDATES else heapq.heapreplace
                keep(self._best, (fitness, next(self._order), individual))
        self.history.append((self.spent, top))
        if self.progress:
            self.progress(min(1.0, self.spent / self.budget))
        return self.left <= 0

    def ranked(self) -> list[Any]:
        return [individual for *_, individual in sorted(self._best, reverse=True)]

    def elect(self) -> list[tuple[Any, float]]:
        """Share the committee's seats out by credibility. Return each member and its share, the largest first."""
        rules = self.ranked()
        fitness = np.array([rule.fitness.wvalues[0] for rule in rules])
        weights = np.exp((fitness - fitness[0]) / self.nat)
        marks = (np.arange(_SEATS) + 0.5) / _SEATS
        members, seats = np.unique(np.searchsorted(weights.cumsum() / weights.sum(), marks), return_counts=True)
        return [(rules[member], won / _SEATS) for member, won in zip(members, seats, strict=True)]


def _random_timing(rng: np.random.Generator, n_bars: int) -> np.ndarray:
    n_rules = int(np.clip(2_000_000 // n_bars, 8, 100))
    return (rng.random((n_rules, n_bars // 10 + 1)) < 0.5).repeat(10, axis=1)[:, :n_bars]


def latch(enter: np.ndarray, leave: np.ndarray, floor: int) -> np.ndarray:
    """Return positions that start in cash, and change only where one of the two signals is given."""
    signal = np.where(enter, 1, floor).astype(np.int16)
    latest = np.maximum.accumulate(np.where(enter | leave, np.arange(enter.shape[-1]), -1), axis=-1)
    return np.where(latest >= 0, np.take_along_axis(signal, latest, axis=-1), 0)


def vote(positions: np.ndarray, shares: Sequence[float], floor: int) -> np.ndarray:
    """Follow the majority, and stay put when there is none."""
    long, out = np.asarray(shares) @ (positions == 1), np.asarray(shares) @ (positions == floor)
    return latch(long > 0.5, out > 0.5, floor)
