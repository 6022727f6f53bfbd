"""The GA's and GP's rules as release 0.1.0 saved them. They trade as they did; no search makes them."""

import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from deap import gp

from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.positions import latch
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator

_OPERATORS: dict[str, tuple[Any, int]] = {
    "and": (operator.and_, 2),
    "or": (operator.or_, 2),
    "not": (operator.invert, 1),
}


class Genome(list[float]):
    """A weight for each indicator's IMX, and then an entry and an exit threshold for their weighted mean."""

    bets = False

    def walk(self, simulator: Simulator, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Return its position at each bar, and its state after the last."""
        weights = np.array(self[:-2])
        imx = simulator.cells["imx"][: len(simulator.opens)]
        total = np.zeros(len(imx))
        for indicator in np.flatnonzero(weights):
            total += weights[indicator] * imx[:, indicator]
        leave, enter = np.sort(self[-2:]) * np.abs(weights).sum()
        positions = latch(total > enter, total < leave, simulator.setup.exit_position, state.get("position", 0))
        return positions, {"position": int(positions[-1])}

    def indicators(self, setup: Setup) -> set[str]:
        """Return the names of those with a weight."""
        return set(self._weights(setup))

    def describe(self, setup: Setup, state: RuleState) -> str:
        """Return the weighted mean and its thresholds."""
        total = sum(map(abs, self[:-2]))
        terms = [f"{weight / total:+.2f} x IMX of {name}" for name, weight in self._weights(setup).items()]
        leave, enter = sorted(self[-2:])
        return f"score = {' '.join(terms) or 0}\nbuy above {enter:+.2f}, sell below {leave:+.2f}"

    def to_data(self) -> object:
        """Return its numbers."""
        return list(self)

    def _weights(self, setup: Setup) -> dict[str, float]:
        return {each.name: weight for each, weight in zip(setup.features.indicators, self, strict=False) if weight}


class Tree(gp.PrimitiveTree):
    """And, or and not, over leaves of (indicator, level or pattern, above). It holds while it is true."""

    bets = False

    @classmethod
    def from_data(cls, data: list[Any]) -> Self:
        """Return the tree that `to_data` described."""
        return cls(
            gp.Primitive(item, [object] * _OPERATORS[item][1], object)
            if isinstance(item, str)
            else gp.Terminal(tuple(item), False, object)
            for item in data
        )

    def walk(self, simulator: Simulator, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Return its position at each bar. It remembers nothing."""
        cells = simulator.cells[: len(simulator.opens)]

        def value(nodes: Iterator[Any]) -> np.ndarray:
            node = next(nodes)
            if node.arity:
                return _OPERATORS[node.name][0](*[value(nodes) for _ in range(node.arity)])
            indicator, level, above = node.value
            if isinstance(level, float):
                return (cells["level"][:, indicator] > level) == above
            return (cells["section"][:, indicator] == level) == above

        return np.where(value(iter(self)), 1, simulator.setup.exit_position), {}

    def indicators(self, setup: Setup) -> set[str]:
        """Return the names of those in its leaves."""
        return {setup.features.indicators[node.value[0]].name for node in self if not node.arity}

    def describe(self, setup: Setup, state: RuleState) -> str:
        """Return its condition in words."""

        def words(nodes: Iterator[Any]) -> str:
            node = next(nodes)
            if node.arity:
                return f"not {words(nodes)}" if node.arity == 1 else f"({words(nodes)} {node.name} {words(nodes)})"
            number, level, above = node.value
            indicator = setup.features.indicators[number]
            if indicator.patterns:
                return f"{indicator.name} is {'' if above else 'not '}{indicator.patterns[level][0]}"
            return f"{indicator.name} {'above' if above else 'up to'} {setup.features.value_text(number, level)}"

        return f"hold while {words(iter(self))}"

    def to_data(self) -> object:
        """Return its nodes, in prefix order."""
        return [node.name if node.arity else node.value for node in self]


def random_test(n_patterns: list[int]) -> None:
    """Stand where pickled trees look for the maker of their leaves. A loaded leaf keeps its saved value."""
