"""What training settles besides the rule, and what a rule therefore needs in order to trade other bars."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from deap_gnp.export import Wording
from deap_gnp.nodes import Function, NodeSet
from deap_gnp.trading.account import Terms
from deap_gnp.trading.prices import date_text, locate
from deap_gnp.trading.signals import WARM_UP, Signals
from deap_gnp.trading.world import ACTIONS


@dataclass(frozen=True)
class Setup(Wording):
    """The signals, the broker's terms and the dates of training. It holds no prices."""

    signals: Signals
    terms: Terms
    paper: bool
    first_trained: pd.Timestamp
    last_trained: pd.Timestamp

    @cached_property
    def nodeset(self) -> NodeSet:
        nodeset = NodeSet()
        self.signals.add_judgments(nodeset)
        for name in ACTIONS:
            nodeset.add_action(name, parameter=(-1, 1))
        return nodeset

    def bars_to_test(self, prices: pd.DataFrame, start: Any) -> pd.DataFrame:
        """Return the bars from `start`, by default the first after training, behind their warm-up."""
        if start is not None:
            return bars_from(prices, locate(prices, start), 1)
        if prices.index[-1] <= self.last_trained:
            raise ValueError(
                f"the prices have no bar after training, which ended on {date_text(self.last_trained)}: "
                "give later prices, or a start date"
            )
        return bars_from(prices, prices.index.searchsorted(self.last_trained, "right"), 1)

    def title(self, function: Function, parameter: float) -> str:
        if function.name not in ACTIONS:
            return function.name
        return f"{function.name} if mean IMX {'>=' if function.name == 'buy' else '<'} {parameter:+.2f}"

    def cut(self, function: Function, cut: float) -> str:
        return self.signals.value_text(function.name, cut)


def bars_from(prices: pd.DataFrame, first: int, at_least: int) -> pd.DataFrame:
    """Return the bars from number `first`, or as soon after as the warm-up allows, behind their warm-up."""
    bars = prices.iloc[max(first - WARM_UP, 0) :]
    if len(bars) < WARM_UP + at_least:
        raise ValueError(
            f"too few bars: {len(bars)}, where {WARM_UP + at_least} are needed "
            f"({WARM_UP} to warm up the indicators and {at_least} to trade)"
        )
    return bars
