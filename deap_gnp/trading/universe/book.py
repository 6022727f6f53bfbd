"""The account of a portfolio: many holdings in equal parts, which share one purse."""

from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import Records
from deap_gnp.engine.jit import kernel
from deap_gnp.trading.simulation.account import ACCOUNT_FIELDS, Terms, accrue, fill, fill_price, is_ruined, whole_lots
from deap_gnp.trading.simulation.ledger import YEAR
from deap_gnp.trading.universe.panel import Panel

# A holding is brought back to its equal part only once it has drifted from that by this share. Doing so on every bar
# would take an order for each holding, and would cost about a third of a percent a year.
DRIFT = 0.2
_ACCOUNT = np.dtype(ACCOUNT_FIELDS)


class Book(NamedTuple):
    """A portfolio's history."""

    shares: np.ndarray  # dates x instruments: held after the open
    weights: np.ndarray  # the same as shares of equity, at the open's prices
    equity: np.ndarray  # at each close
    traded: np.ndarray  # the value bought and sold at each open, as a share of equity
    costs: np.ndarray  # the money paid so far in costs, slippage and borrowing


def keep_book(panel: Panel, first: int, positions: np.ndarray, terms: Terms, short: bool = False) -> Book:
    """Trade a row of positions (1, 0 or -1) at each open from date number `first`. A ruined account trades no more.

    An instrument without a bar cannot be traded, and is valued at its last close. One that has been given up is
    written off at that price; if it does trade again, the account gains or loses the difference then.
    """
    book = Book(*np.zeros((2, *positions.shape)), *np.zeros((3, len(positions))))
    accounts = np.zeros(positions.shape[1], _ACCOUNT)  # one for each instrument. Their cash is the purse
    accounts["cash"][0] = terms.cash
    shares = accounts["shares"]
    written_off = np.zeros(len(accounts))
    years = np.diff(panel.dates.to_numpy()[first - 1 :]) / YEAR.to_timedelta64()
    ruined = False
    for row, date in enumerate(range(first, first + len(positions))):
        has_bar = ~np.isnan(panel.opens[date])
        last_closes = np.nan_to_num(panel.last_closes[date - 1], nan=1.0)  # any price will do for one not yet listed
        prices = np.where(has_bar, panel.opens[date], last_closes)
        is_given_up = ~has_bar & ~panel.is_listed[date - 1]
        accounts["cash"] += written_off * (prices - last_closes)
        written_off = np.where(has_bar, 0.0, written_off + shares * is_given_up)
        if terms.borrow_rate:
            _accrue_all(accounts, last_closes, years[row], terms)

        equity = accounts["cash"].sum() + shares @ prices
        ruined |= equity <= 0
        wanted = np.zeros_like(positions[row]) if ruined else positions[row]
        orders = shares_to_hold(shares, wanted, prices, has_bar | is_given_up, equity, terms, short) - shares
        _fill_all(accounts, orders, prices, terms)

        cash = accounts["cash"].sum()
        closes = np.where(has_bar, panel.closes[date], prices)
        book.shares[row] = shares
        book.costs[row] = accounts["costs"].sum()
        book.equity[row] = cash + shares @ closes
        if not ruined:
            book.weights[row] = shares * prices / (cash + shares @ prices)
            book.traded[row] = np.abs(orders) @ prices / equity
        ruined |= is_ruined(np.abs(shares) @ closes, book.equity[row], 1.0)
    return book


@kernel
def _fill_all(accounts: Records, orders: np.ndarray, prices: np.ndarray, terms: Terms) -> None:
    for number in orders.nonzero()[0]:
        fill(accounts[number], orders[number], prices[number], terms)


@kernel
def _accrue_all(accounts: Records, closes: np.ndarray, years: float, terms: Terms) -> None:
    for number in range(len(accounts)):
        accrue(accounts[number], closes[number], years, terms)


def shares_to_hold(
    shares: np.ndarray,
    wanted: np.ndarray,
    prices: np.ndarray,
    can_trade: np.ndarray,
    equity: float,
    terms: Terms,
    short: bool,
) -> np.ndarray:
    """Return the shares that put the equity in equal parts of the `wanted` positions, with few orders.

    With `short`, half of the equity is long and half short. Nothing is borrowed to buy with.
    """
    after = np.where(can_trade, 0.0, shares)
    sides = (1, -1) if short else (1,)
    for side in sides:
        held = np.maximum(side * shares, 0.0)
        sizes = _sizes(held, wanted == side, prices, can_trade, equity / len(sides), terms)
        after += side * sizes * can_trade
    return after


def _sizes(
    held: np.ndarray, is_wanted: np.ndarray, prices: np.ndarray, can_trade: np.ndarray, budget: float, terms: Terms
) -> np.ndarray:
    """Size one side. Newcomers and drifters share what the rest leave; if that is no fair part, all are resized."""
    if not is_wanted.any():
        return np.zeros_like(held)
    values = held * prices
    equal_part = budget / is_wanted.sum()
    loss = fill_price(1.0, 1, terms) * (1 + terms.cost) - 1  # of a trade's value, at the most

    def part_beside(stays: np.ndarray) -> float:
        left_over = budget - values[stays].sum() - loss * values[~stays].sum()
        return max(0.0, left_over) / max(1, (is_wanted & ~stays).sum()) / (1 + loss)

    is_stuck = ~can_trade & (held > 0)
    stays = is_stuck | (is_wanted & (np.abs(values / equal_part - 1) <= DRIFT))
    is_any_to_size = (is_wanted & ~stays & can_trade).any()
    is_any_closed = ((held > 0) & ~is_wanted & can_trade).any()
    is_fair = abs(part_beside(stays) / equal_part - 1) <= DRIFT
    if (is_any_to_size or is_any_closed) and not is_fair:
        stays = is_stuck
    sizes = whole_lots(part_beside(stays) / prices, terms)
    return np.where(stays, held, np.where(is_wanted, sizes, 0.0))
