"""The accounting, written once: networks trade through it as they walk, and so does any list of positions."""

from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.support import checks

Numbers: TypeAlias = Any  # a number in compiled code, and a number or an array in Python

_LIMITS = {"cash": (0.01, 1e15), "cost": (0, 0.5), "slippage": (0, 0.5), "lot": (0, 1e9)}  # of each of the terms


class Terms(NamedTuple):
    """What the broker offers."""

    cash: float = 100_000.0
    cost: float = 0.001  # of the traded value, each side
    slippage: float = 0.0  # of the price, against the trader
    lot: float = 0.0  # shares are traded in multiples of this; 0 for any fraction

    def with_given(self, **given: object) -> Self:
        """Return these terms with those that are not None checked and put in."""
        changes = {
            name: checks.number(name, value, *_LIMITS[name]) for name, value in given.items() if value is not None
        }
        return self._replace(**changes)

    def __str__(self) -> str:
        lots = f"lots of {self.lot:g}" if self.lot else "fractional shares"
        costs = f"Costs {100 * self.cost:g}% a side, slippage {100 * self.slippage:g}%"
        return f"{costs}, cash {self.cash:,.0f}, {lots}"


PAPER_TERMS = Terms(cash=5_000_000.0, cost=0.0, lot=1.0)

_MAINTENANCE_MARGIN = 0.1  # of a short position's value; any less, and a small bounce would count as a vast return

ACCOUNT = np.dtype([("cash", "f8"), ("shares", "f8"), ("stake", "f8"), ("position", "i8")])  # stake: cash before entry


@helper
def trade(account: Record, position: int, price: float, terms: Terms) -> float:
    """Close what is held, go all in on `position` (1, 0 or -1), and return the profit of what was closed."""
    profit = 0.0
    if account.position != 0:
        value = account.shares * fill_price(price, -account.position, terms)
        account.cash += value - abs(value) * terms.cost
        account.shares = 0.0
        account.position = 0
        profit = account.cash - account.stake
    if position != 0:
        fill = fill_price(price, position, terms)
        size = account.cash / (fill * (1 + terms.cost))
        if terms.lot:
            size = np.floor(size / terms.lot) * terms.lot
        if size > 0:
            account.stake = account.cash
            account.shares = position * size
            account.position = position
            account.cash -= (position + terms.cost) * size * fill
    return profit


@helper
def fill_price(price: Numbers, side: Numbers, terms: Terms) -> Numbers:
    """Return what a share costs a buyer (side 1) or brings a seller (side -1), before costs."""
    return price * (1 + side * terms.slippage)


@helper
def is_ruined(shares: Numbers, equity: Numbers, close: Numbers) -> Numbers:
    """Whether a short sale has left so little that a broker would close the account."""
    return equity < -shares * close * _MAINTENANCE_MARGIN


class Ledger(NamedTuple):
    """An account's history. Each array is rules x bars."""

    shares: np.ndarray  # held after the bar's open
    equity: np.ndarray  # at its close
    closed: np.ndarray  # the profit of the trade that its open closed, after costs


def ledger(positions: np.ndarray, opens: np.ndarray, closes: np.ndarray, terms: Terms) -> Ledger:
    """Trade each row of positions, each position at its bar's open. A ruined account covers, and trades no more."""
    book = Ledger(*np.empty((3, len(positions), len(opens))))
    accounts = np.zeros(len(positions), ACCOUNT)
    _fill_ledger(book, np.ascontiguousarray(positions, np.int16), opens, closes, terms, accounts)
    return book


@kernel
def _fill_ledger(
    book: Ledger, positions: np.ndarray, opens: np.ndarray, closes: np.ndarray, terms: Terms, accounts: np.ndarray
) -> None:
    for rule, account in enumerate(accounts):
        account.cash = terms.cash
        ruined = False
        for bar in range(len(opens)):
            wanted = 0 if ruined else positions[rule, bar]
            book.closed[rule, bar] = trade(account, wanted, opens[bar], terms) if wanted != account.position else 0.0
            book.shares[rule, bar] = account.shares
            book.equity[rule, bar] = account.cash + account.shares * closes[bar]
            ruined |= is_ruined(account.shares, book.equity[rule, bar], closes[bar])
