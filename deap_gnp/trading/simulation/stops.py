"""Stops: orders that rest with the broker, and close a position when the price reaches them.

Their levels are set before a bar opens, from the entry and from bars that have closed.
"""

from enum import IntEnum

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper
from deap_gnp.trading.simulation.account import Terms


class Exit(IntEnum):
    """What closed a trade."""

    RULE = 0
    STOP_LOSS = 1
    TRAILING_STOP = 2
    TAKE_PROFIT = 3
    RUIN = 4

    @property
    def label(self) -> str:
        """Its name in a list of trades."""
        return self.name.lower().replace("_", " ")


STOPS = (Exit.STOP_LOSS, Exit.TRAILING_STOP, Exit.TAKE_PROFIT)

# What an account remembers for its stops.
STOP_FIELDS = [
    ("entry_price", "f8"),
    ("best_price", "f8"),  # since the entry: the highest when long, and the lowest when short
    ("stopped_side", "i8"),
    ("cooldown", "i8"),  # the bars for which that side is still barred
]


@helper
def loss_level(account: Record, terms: Terms) -> tuple[float, int]:
    """Return the level and the kind of the nearer of the stop loss and the trailing stop; NaN if there is neither."""
    side = account.position
    fixed = account.entry_price * (1 - side * terms.stop_loss) if terms.stop_loss else np.nan
    trailing = account.best_price * (1 - side * terms.trailing_stop) if terms.trailing_stop else np.nan
    if not terms.trailing_stop or side * fixed >= side * trailing:
        return fixed, Exit.STOP_LOSS.value
    return trailing, Exit.TRAILING_STOP.value


@helper
def profit_level(account: Record, terms: Terms) -> float:
    """Return the level at which the profit is taken; NaN if there is none."""
    return account.entry_price * (1 + account.position * terms.take_profit) if terms.take_profit else np.nan


@helper
def stop_fill(account: Record, open_: float, worst: float, best: float, terms: Terms) -> tuple[float, int]:
    """Return the price at which a bar stops the position, or NaN if it does not; and the kind of stop.

    The open is known to come first. The order of the worst and the best price is not, so the worst is taken to.
    """
    side = account.position
    loss, kind = loss_level(account, terms)
    profit = profit_level(account, terms)
    if side * open_ <= side * loss:
        return open_, kind
    if side * open_ >= side * profit:
        return open_, Exit.TAKE_PROFIT.value
    if side * worst <= side * loss:
        return loss, kind
    if side * best >= side * profit:
        return profit, Exit.TAKE_PROFIT.value
    return np.nan, Exit.RULE.value


@helper
def after_cooldown(account: Record, wanted: float) -> float:
    """Return the position that may be taken. A stopped side is barred until the cooldown ends or the rule leaves it."""
    if account.cooldown > 0 and wanted * account.stopped_side > 0:
        account.cooldown -= 1
        return 0.0
    account.cooldown = 0
    return wanted
