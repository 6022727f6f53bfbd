"""The evening's question for a universe: what to hold from the next open, and the orders that get there."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.support.storage import Json
from deap_gnp.trading import clock
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.orders import Holdings, Order, action, equity_of, tradable
from deap_gnp.trading.universe.book import shares_to_hold
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.panel import LONGEST_HALT, Panel
from deap_gnp.trading.universe.peers import WINDOW
from deap_gnp.trading.universe.rule import UniverseRule

_NAMES_SHOWN = 12


class UniverseSignal(NamedTuple):
    """What a `Trader(top=)` wants from the next open.

    Attributes:
        positions: The instruments to hold, the best first: 1 for long and -1 for short.
        changes: For each instrument that joins or leaves those, the order in words: "buy", "sell", and so on.
        as_of: The last closed date.
        leads: The return by which each instrument is expected to lead the others, the best first.
        orders: The orders in shares, those that raise cash first, if you gave your cash.
        notes: What to know before acting, such as that the prices are stale.
    """

    positions: pd.Series
    changes: dict[str, str]
    as_of: pd.Timestamp
    leads: pd.Series
    orders: tuple[Order, ...] = ()
    notes: tuple[str, ...] = ()

    def to_json(self) -> Json:
        """Return the signal as `--json` prints it."""
        orders = [order._asdict() | {"target": order.target} for order in self.orders]
        return self._asdict() | {"positions": self.positions.to_dict(), "leads": self.leads.to_dict(), "orders": orders}

    def __str__(self) -> str:
        lines = [f"After {date_text(self.as_of)}, for the next open:"]
        if self.orders:
            lines += map(str, self.orders)
        elif self.changes:
            for words in sorted(set(self.changes.values()), reverse=True):
                names = [name for name, change in self.changes.items() if change == words]
                lines.append(f"{words.capitalize()}: {', '.join(names)}")
        else:
            lines.append("No order: no swap is expected to repay its costs.")
        for side, words in (1, "Then hold"), (-1, "And be short of"):
            names = self.positions.index[self.positions == side].tolist()
            if names:
                lines.append(f"{words} these {len(names)} in equal parts: {', '.join(names)}")
        return "\n".join([*lines, *self.notes])


def universe_signal(
    rule: UniverseRule, panel: Panel, holdings: Holdings | None, cash: float | None, closed: bool
) -> UniverseSignal:
    """Start from the user's account if there is one, or else from all the dates since training. See `Trader.signal`."""
    rule.check_bar_size(panel)
    notes = clock.staleness(pd.DataFrame(index=panel.dates))
    if not closed:
        panel, open_notes = panel.closed()
        notes += [f"{note} If it has, pass closed=True (in the command, --closed)." for note in open_notes]
    has_account = holdings is not None or cash is not None
    first = len(panel.dates) - 1 if has_account else _last_trained_date(rule, panel)
    _check_history(rule, panel, first)
    rule.mandate.first_with_choice(panel, len(panel.dates) - 1)
    leads = rule.expected_leads(panel, first)
    last_leads = leads.iloc[-1].rename("lead")

    shares = None
    if has_account:
        equity = equity_of(holdings or {}, cash, dict(zip(panel.names, panel.last_closes[-1], strict=True)))
        shares = pd.Series(holdings or {}, dtype=float).reindex(panel.names, fill_value=0.0).to_numpy()
        held = np.sign(shares).astype(np.int8)
    else:
        earlier = rule.mandate.positions(leads.to_numpy()[:-1], panel.is_listed[first:-1])
        held = earlier[-1] if len(earlier) else np.zeros(len(panel.names), np.int8)
    wanted = rule.mandate.next_positions(held, last_leads.to_numpy(), panel.is_listed[-1])
    orders = () if shares is None else _orders(rule.mandate, panel, shares, wanted, equity)

    best_first = last_leads.sort_values(ascending=False, kind="stable")
    positions = pd.Series(wanted.astype(int), panel.names, name="position")[best_first.index]
    changes = {name: action(old, new) for name, old, new in zip(panel.names, held, wanted, strict=True) if old != new}
    notes += _missing_bars(panel, held)
    return UniverseSignal(positions[positions != 0], changes, panel.dates[-1], best_first.dropna(), orders, (*notes,))


def _last_trained_date(rule: UniverseRule, panel: Panel) -> int:
    if not panel.dates[0] <= rule.last_trained <= panel.dates[-1]:
        raise ValueError(
            f"what the rule holds follows from every date since training ended, on {date_text(rule.last_trained)}, and "
            f"the prices run from {date_text(panel.dates[0])} to {date_text(panel.dates[-1])}: give those dates too, "
            "or your holdings= and cash= (in the command, --holdings and --cash)"
        )
    return int(panel.dates.searchsorted(rule.last_trained, "right")) - 1


def _check_history(rule: UniverseRule, panel: Panel, first: int) -> None:
    if first < WINDOW and panel.dates[0] > rule.first_trained:
        raise ValueError(
            f"the indicators need {WINDOW} bars before {date_text(panel.dates[first])}, and the prices have {first}"
        )


def _orders(mandate: Mandate, panel: Panel, shares: np.ndarray, wanted: np.ndarray, equity: float) -> tuple[Order, ...]:
    closes = panel.last_closes[-1]
    can_trade = ~np.isnan(panel.closes[-1]) | ~panel.is_listed[-1]
    targets = shares_to_hold(shares, wanted, closes, can_trade, equity, mandate.terms, mandate.short)
    orders = []
    for number in (targets != shares).nonzero()[0]:
        held = float(shares[number])
        change = tradable(targets[number], mandate.terms) - held
        if change:
            orders.append(Order(panel.names[number], change, held, float(closes[number])))
    return tuple(sorted(orders, key=lambda order: order.shares > 0))


def _missing_bars(panel: Panel, held: np.ndarray) -> list[str]:
    """Return notes on the instruments that have no bar on the last date, whose files may only be out of date."""
    is_missing = np.isnan(panel.closes[-1])
    is_halted = is_missing & panel.is_listed[-1]
    is_given_up = is_missing & ~is_halted & (held != 0)
    groups = {
        f"have no bar on {date_text(panel.dates[-1])}, so they are taken as halted": is_halted,
        f"have had no bar for {LONGEST_HALT} dates, so they are given up": is_given_up,
    }
    notes = []
    for words, is_member in groups.items():
        names = panel.names[is_member].tolist()
        if names:
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            notes.append(f"These {words}: {', '.join(names[:_NAMES_SHOWN])}{more}.")
    return notes
