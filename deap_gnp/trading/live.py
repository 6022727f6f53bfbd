"""The evening's question: what to hold from the next open."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.formats.export import outline
from deap_gnp.network import Network
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.market import Market

if TYPE_CHECKING:
    from deap_gnp.trading.trader import Trader

_ORDERS = {
    (0, 1): "buy",
    (1, 0): "sell",
    (0, -1): "sell short",
    (-1, 0): "cover",
    (1, -1): "sell and sell short",
    (-1, 1): "cover and buy",
}
_HOLDINGS = {1: "long", 0: "in cash", -1: "short"}


class Signal(NamedTuple):
    position: int  # to hold from the next open
    order: str  # what gets there from the position now held: "buy", "sell", ... or "hold"
    as_of: pd.Timestamp  # the last bar, which must have closed
    reason: str

    def __str__(self) -> str:
        order = "no order" if self.order == "hold" else self.order
        return (
            f"After {date_text(self.as_of)}: {order}; be {_HOLDINGS[self.position]} from the next open.\n{self.reason}"
        )


def next_signal(trader: "Trader", prices: pd.DataFrame) -> Signal:
    setup, prices = trader.setup, trader.setup.clean(prices)
    warm_up, end = setup.signals.warm_up, date_text(setup.last_trained)
    first = prices.index.searchsorted(setup.last_trained, "right")
    if first < warm_up or prices.index[-1] < setup.last_trained:
        raise ValueError(
            f"the rule has memory, and needs the {warm_up} bars up to the end of training ({end}) and all since; "
            f"the prices run from {date_text(prices.index[0])} to {date_text(prices.index[-1])}"
        )
    gaps = prices.index[first - warm_up :].to_series().diff()
    if not 2 / 3 < gaps.median() / setup.usual_gap < 3 / 2:
        raise ValueError(f"the rule was trained on bars {setup.usual_gap} apart, and these are {gaps.median()} apart")
    if gaps.max() > max(11 * setup.usual_gap, 2 * setup.longest_gap):  # longer than any holiday
        raise ValueError(f"the prices lack the bars of the {gaps.max()} before {date_text(gaps.idxmax())}")

    # One more bar stands for the coming one. A decision reads only the bars before it, so any prices will do.
    coming = prices.iloc[[-1]].set_axis(prices.index[-1:] + gaps.median())
    market = Market.under(setup, pd.concat([prices.iloc[first - warm_up :], coming.assign(open=coming["close"])]))
    wanted, votes = trader.decide(market)
    record, shares = market.record(wanted), np.array([share for _, share in trader.members_])
    now, then = np.append(0, record.positions)[-2:].tolist()
    support = votes[:, -1] == wanted[-1]
    lines = [f"{shares @ support:.0%} of the vote is for being {_HOLDINGS[wanted[-1]]}."] if len(shares) > 1 else []
    lines += _last_step(trader.members_[int(support.argmax())][0], market) + record.mishaps
    return Signal(then, _ORDERS.get((now, then), "hold"), prices.index[-1], "\n".join(lines))


def _last_step(rule: object, market: Market) -> list[str]:
    """Return what a network asked and did on the last bar."""
    if not isinstance(rule, Network):
        return []
    nodes, genes = outline(rule, market.setup), rule.genes
    steps = []
    for visit in (visit for visit in market.trace(rule) if visit.step == len(market.opens) - 1):
        node = nodes[visit.node]
        target = genes["links"][visit.node, visit.subnode, visit.outcome or 0]
        answers = " or ".join(label for label, to in node.branches if to == target)
        steps.append(f"{node.title}: {answers}" if node.is_judgment else node.title)
    return [f"Its leading rule went: {' -> '.join(steps)}."]
