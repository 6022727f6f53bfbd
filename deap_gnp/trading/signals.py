"""What a model wants from the next open, and the orders that bring a real account there."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from deap_gnp.support.storage import Json
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.orders import Holdings, Order, equity_of, orders_for
from deap_gnp.trading.simulation.account import Terms

# A backtest never resizes an all-in position. Neither does an order, while the holding is so near its equal part.
_DRIFT_ALLOWED = 0.5


class Signal(NamedTuple):
    """What a model wants from the next open.

    Attributes:
        position: What to hold: 1, 0 or -1; or, with a target volatility, the share of the equity.
        order: What gets there: "buy", "sell", ... or "hold". It starts from your holding if you gave your cash, and
            otherwise from the rule's present position.
        as_of: The last closed bar.
        reason: The vote, and the leading rule's last steps.
        instrument: The name of the instrument, if it is known.
        notes: What to know before acting, such as that the prices are stale.
        close: The last bar's close.
        stop: The price at which the stop loss or the trailing stop closes the position during the next bar, if any.
        take_profit: The price at which the profit is taken, if any.
        trade: The order in shares, if you gave your cash.
    """

    position: float
    order: str
    as_of: pd.Timestamp
    reason: str
    instrument: str | None = None
    notes: tuple[str, ...] = ()
    close: float | None = None
    stop: float | None = None
    take_profit: float | None = None
    trade: Order | None = None

    def to_json(self) -> Json:
        """Return the signal as `--json` prints it."""
        trade = self.trade and self.trade._asdict() | {"target": self.trade.target}
        return self._asdict() | {"trade": trade}

    def __str__(self) -> str:
        when = f"{self.instrument}, after" if self.instrument else "After"
        order = "no order" if self.order == "hold" else self.order
        lines = [f"{when} {date_text(self.as_of)}: {order}; be {position_text(self.position)} from the next open."]
        if self.trade and self.trade.shares:
            lines.append(f"Order for {self.trade}")
        levels = {"a stop": self.stop, "a take profit": self.take_profit}
        resting = " and ".join(f"{name} at {level:,.6g}" for name, level in levels.items() if level is not None)
        if resting:
            lines.append(f"For the next bar, set {resting}.")
        return "\n".join(filter(None, [*lines, self.reason, *self.notes]))


def position_text(position: float) -> str:
    """Return a position in words, such as "in cash" or "long with 60% of equity"."""
    if position == 0:
        return "in cash"
    side = "long" if position > 0 else "short"
    return side if abs(position) == 1 else f"{side} with {abs(position):.0%} of equity"


def with_orders(
    signals: Mapping[str, Signal], holdings: Holdings | None, cash: float | None, terms: Terms
) -> dict[str, Signal]:
    """Give each signal its order in shares, if an account is given. The instruments have equal parts of its equity.

    Raises:
        ValueError: If there are holdings without cash, or a holding is of none of these instruments.
    """
    if holdings is None and cash is None:
        return dict(signals)
    holdings = {} if holdings is None else holdings
    closes = {name: signal.close or 0.0 for name, signal in signals.items()}
    equity = equity_of(holdings, cash, closes)
    values = {name: holdings.get(name, 0) * closes[name] for name in signals}

    part = equity / len(signals)
    kept = [name for name, signal in signals.items() if _is_left_alone(values[name] / part, signal.position, terms)]
    orders = {name: Order(name, 0.0, float(holdings[name]), closes[name]) for name in kept}
    others = [name for name in signals if name not in kept]
    weights = {name: signals[name].position / len(others) for name in others}
    unused_equity = max(0.0, equity - sum(abs(values[name]) for name in kept))
    orders |= orders_for(weights, closes, holdings, min(unused_equity, part * len(others)), terms)
    return {name: each._replace(order=orders[name].action, trade=orders[name]) for name, each in signals.items()}


def _is_left_alone(held: float, wanted: float, terms: Terms) -> bool:
    return not terms.target_volatility and wanted != 0 and abs(held - wanted) < _DRIFT_ALLOWED
