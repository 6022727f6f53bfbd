"""The rules of the GA and of GP. Each is turned into a network of fixed actions, and so is scored and traded as one.

They can say what a network can say on one bar, with the same indicators, periods, cuts and delays. They hold a
position in the same ways too: while a condition lasts, for some bars after it, or from one condition until another.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from deap_gnp.engine.genes import GRID, JUDGMENT, PROCESSING, START
from deap_gnp.network import Network
from deap_gnp.nodes import Vocabulary, Wording
from deap_gnp.trading.simulation.bets import BETS
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.sentences import in_words
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator

BUYS = tuple(number for number, bet in enumerate(BETS) if not bet.learns and bet.prior > 0)  # the surest first
SELLS = tuple(number for number, bet in enumerate(BETS) if not bet.learns and bet.prior < 0)


class Test(NamedTuple):
    """Whether an indicator was above a cut, or not, some bars ago."""

    indicator: int  # its number among the judgments
    cut: int  # in steps of the grid
    above: bool
    delay: int


class Join(NamedTuple):
    """Two conditions as one."""

    operator: str  # "and" or "or"
    first: Any  # a `Condition`
    second: Any


Condition: TypeAlias = Test | Join


class Holding(NamedTuple):
    """What a rule does when its entry condition is met."""

    buys: bool  # and so sells at other times; or the reverse
    doubt: int  # the place of its two bets in `BUYS` and `SELLS`: 0 is the surest
    duration: int  # the bars for which it keeps to that, unless it has an exit condition
    always: bool = False  # it ignores its conditions, as buy-and-hold does


class Strategy(NamedTuple):
    """A rule: enter on one condition and, if there is a second, keep the position until that is met."""

    entry: Condition
    exit: Condition | None
    holding: Holding

    @classmethod
    def from_data(cls, data: list[Any]) -> Self:
        """Return the rule that `to_data` described."""
        entry, exit_condition, holding = data
        return cls(_condition(entry), exit_condition and _condition(exit_condition), Holding(*holding))

    @property
    def bets(self) -> bool:
        """True: its output is a bet."""
        return True

    def network(self, vocabulary: Vocabulary) -> Network:
        """Return the network that trades as this rule does. Equal rules share one."""
        return _network(self, vocabulary)

    def walk(self, simulator: Simulator, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Return its bet at each bar, and its state after the last."""
        return simulator.walk(self.network(simulator.nodeset.vocabulary), state)

    def indicators(self, setup: Setup) -> set[str]:
        """Return the names of those that it reads."""
        tests = [] if self.holding.always else [*tests_in(self.entry), *tests_in(self.exit)]
        return {setup.nodeset.judgments[test.indicator].name for test in tests}

    def describe(self, setup: Setup, state: RuleState) -> str:
        """Return it in a trader's words."""
        return in_words(self.network(setup.nodeset.vocabulary), setup, state)

    def words(self, vocabulary: Vocabulary, wording: Wording) -> str:
        """Return it as its genes have it, which is what an individual prints."""
        action, opposite = ("buy", "sell") if self.holding.buys else ("sell", "buy")
        if self.holding.always:
            return f"always {action}"
        entry = _words(self.entry, vocabulary, wording)
        if self.exit is not None:
            return f"{action} when {entry}\n{opposite} when {_words(self.exit, vocabulary, wording)}"
        span = f" for {self.holding.duration} bars" if self.holding.duration > 1 else ""
        return f"{action}{span} when {entry}\notherwise {opposite}"

    def to_data(self) -> object:
        """Return itself, since JSON writes tuples as lists."""
        return self


def tests_in(condition: Condition | None) -> Iterator[Test]:
    """Yield the tests of a condition, from left to right."""
    if isinstance(condition, Join):
        yield from tests_in(condition.first)
        yield from tests_in(condition.second)
    elif condition is not None:
        yield condition


def _condition(data: list[Any]) -> Condition:
    return Join(data[0], _condition(data[1]), _condition(data[2])) if isinstance(data[0], str) else Test(*data)


def _words(condition: Condition, vocabulary: Vocabulary, wording: Wording) -> str:
    if isinstance(condition, Test):
        function = vocabulary.judgments[condition.indicator]
        side = "above" if condition.above else "up to"
        return f"{wording.title(function, condition.delay)} is {side} {wording.cut(function, condition.cut / GRID)}"
    parts = []
    for part in condition.first, condition.second:
        needs_brackets = isinstance(part, Join) and part.operator != condition.operator
        text = _words(part, vocabulary, wording)
        parts.append(f"({text})" if needs_brackets else text)
    return f" {condition.operator} ".join(parts)


_ENTERED = 1  # the numbers of the two actions
_LEFT = 2


@lru_cache(maxsize=4096)  # a child is asked for its identity, its fitness and its niche
def _network(strategy: Strategy, vocabulary: Vocabulary) -> Network:
    judgments: list[tuple[Test, int, int]] = []  # each with the next node if it is up to its cut, and if above

    def add(condition: Condition, if_met: int, if_not: int) -> int:
        """Add the judgments of a condition, and return the number of the first."""
        if isinstance(condition, Test):
            judgments.append((condition, if_not, if_met) if condition.above else (condition, if_met, if_not))
            return _LEFT + len(judgments)
        second = add(condition.second, if_met, if_not)
        is_and = condition.operator == "and"
        return add(condition.first, second, if_not) if is_and else add(condition.first, if_met, second)

    holding = strategy.holding
    waiting = _ENTERED if holding.always else add(strategy.entry, _ENTERED, _LEFT)
    has_exit = strategy.exit is not None and not holding.always
    holding_on = add(strategy.exit, _LEFT, _ENTERED) if has_exit and strategy.exit else waiting
    entered, left = (BUYS, SELLS) if holding.buys else (SELLS, BUYS)
    duration = 0 if has_exit or holding.always else holding.duration

    genes = np.zeros(1 + _LEFT + len(judgments), vocabulary.dtype)
    genes["kind"] = [START, PROCESSING, PROCESSING] + [JUDGMENT] * len(judgments)
    genes["function"] = [0, entered[holding.doubt], left[holding.doubt]] + [test.indicator for test, _, _ in judgments]
    genes["parameter"] = [0, duration, 0] + [test.delay for test, _, _ in judgments]
    genes["cuts"][1:] = np.inf
    genes["cuts"][1 + _LEFT :, 0] = [test.cut / GRID for test, _, _ in judgments]
    genes["links"][:, :2] = [(waiting, 0), (holding_on, 0), (waiting, 0)] + [links for _, *links in judgments]
    return Network.from_genes(genes[:, None], vocabulary)
