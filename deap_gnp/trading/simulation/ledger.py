"""An account's history: positions traded bar by bar, with the stops and the rates that the terms set."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from deap_gnp.engine.genes import Record, Records
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.trading.simulation.account import ACCOUNT_FIELDS, Numbers, Terms, accrue, fill_price, is_ruined, trade
from deap_gnp.trading.simulation.stops import STOP_FIELDS, after_cooldown, loss_level, profit_level, stop_fill

YEAR = pd.Timedelta(days=365.25)

_ACCOUNT = np.dtype([*ACCOUNT_FIELDS, *STOP_FIELDS, ("entry_bar", "i8"), ("is_ruined", "?")], align=True)

# What happened in one bar, in more detail than a search needs.
_JOURNAL = np.dtype(
    [
        ("position", "f8"),  # as ordered for the open, or 0 if that could not be had
        ("stake", "f8"),
        ("costs", "f8"),  # so far
        ("interest", "f8"),
        ("loss_level", "f8"),  # NaN where there is none, as for the next two
        ("profit_level", "f8"),
        ("stop_price", "f8"),  # at which a stop closed the position, before slippage
        ("stop_kind", "i8"),
        ("is_ruined", "?"),
    ],
    align=True,
)


class Quotes(NamedTuple):
    """Bars as an account meets them."""

    opens: np.ndarray
    highs: np.ndarray
    lows: np.ndarray
    closes: np.ndarray
    years: np.ndarray  # since the bar before, by the calendar

    @classmethod
    def of(cls, bars: pd.DataFrame) -> Self:
        """Return the quotes of a table of prices."""
        opens = bars["open"].to_numpy(float, copy=True)
        closes = bars["close"].to_numpy(float, copy=True)
        highs = np.array(bars.get("high", np.maximum(opens, closes)), float)
        lows = np.array(bars.get("low", np.minimum(opens, closes)), float)
        return cls(opens, highs, lows, closes, years_between(bars.index))


def years_between(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the years by the calendar since the date before each, and 0 for the first."""
    times = dates.values
    return np.diff(times, prepend=times[:1]) / YEAR.to_timedelta64()


class Ledger(NamedTuple):
    """The history of each rule's account. All but the last are rules x bars."""

    shares: np.ndarray  # held after the order at the bar's open
    equity: np.ndarray  # at its close
    closed: np.ndarray  # the profit after costs of the trade that began at this bar, if it has been closed
    unrealised: Numbers = 0.0  # for each rule, the profit of a trade that is still open at the last close


def ledger(positions: np.ndarray, quotes: Quotes, terms: Terms) -> Ledger:
    """Trade each row of positions, each position at its bar's open. A ruined account closes, and trades no more."""
    return _traded(positions, quotes, terms, np.zeros(0, _JOURNAL))


def ledger_with_journal(positions: np.ndarray, quotes: Quotes, terms: Terms) -> tuple[Ledger, Records]:
    """Return the ledger of one rule's positions, and the details of each bar."""
    journal = np.zeros(len(positions), _JOURNAL)
    for name in "loss_level", "profit_level", "stop_price":
        journal[name] = np.nan
    return _traded(positions[None], quotes, terms, journal), journal


def _traded(positions: np.ndarray, quotes: Quotes, terms: Terms, journal: Records) -> Ledger:
    shares, equity = np.empty((2, *positions.shape))
    book = Ledger(shares, equity, np.zeros(positions.shape), np.zeros(len(positions)))
    accounts = np.zeros(len(positions), _ACCOUNT)
    _fill_ledger(book, journal, np.array(positions, float, order="C"), quotes, terms, terms.has_stops, accounts)
    return book


@kernel
def _fill_ledger(
    book: Ledger,
    journal: Records,
    positions: np.ndarray,
    quotes: Quotes,
    terms: Terms,
    has_stops: bool,
    accounts: Records,
) -> None:
    has_rates = terms.borrow_rate != 0 or terms.interest_rate != 0
    keeps_journal = len(journal) > 0
    for rule, account in enumerate(accounts):
        account.cash = terms.cash
        for bar in range(len(quotes.opens)):
            interest = accrue(account, quotes.closes[bar - 1], quotes.years[bar], terms) if has_rates and bar else 0.0
            wanted = 0.0 if account.is_ruined else after_cooldown(account, positions[rule, bar])
            if _needs_order(account, wanted, quotes.opens[bar], terms):
                side_before = account.position
                profit = trade(account, wanted, quotes.opens[bar], terms)
                if account.position != side_before:
                    book.closed[rule, account.entry_bar] += profit
                    _note_entry(account, bar, quotes.opens[bar], terms)
            book.shares[rule, bar] = account.shares

            if has_stops and account.position != 0:
                is_long = account.position > 0
                worst = quotes.lows[bar] if is_long else quotes.highs[bar]
                best = quotes.highs[bar] if is_long else quotes.lows[bar]
                price, kind = stop_fill(account, quotes.opens[bar], worst, best, terms)
                if keeps_journal:
                    _note_stops(journal[bar], account, price, kind, terms)
                account.best_price = max(account.best_price, best) if is_long else min(account.best_price, best)
                if not np.isnan(price):
                    book.closed[rule, account.entry_bar] = _stop_out(account, price, terms)

            equity = account.cash + account.shares * quotes.closes[bar]
            book.equity[rule, bar] = equity
            account.is_ruined |= is_ruined(account.shares, equity, quotes.closes[bar])
            if keeps_journal:
                _note_bar(journal[bar], account, wanted if book.shares[rule, bar] else 0.0, interest)
        if account.position != 0:
            book.unrealised[rule] = book.equity[rule, -1] - account.stake


@helper
def _needs_order(account: Record, wanted: float, open_: float, terms: Terms) -> bool:
    """An all-in position is left alone until it changes. A sized one is rebalanced, unless this open stops it."""
    if wanted * account.position <= 0:
        return bool(wanted != account.position)
    return terms.target_volatility > 0 and np.isnan(stop_fill(account, open_, open_, open_, terms)[0])


@helper
def _note_entry(account: Record, bar: int, open_: float, terms: Terms) -> None:
    account.entry_bar = bar
    account.entry_price = fill_price(open_, account.position, terms)
    account.best_price = account.entry_price


@helper
def _stop_out(account: Record, price: float, terms: Terms) -> float:
    account.stopped_side = account.position
    account.cooldown = terms.cooldown
    return trade(account, 0.0, price, terms)


@helper
def _note_stops(entry: Record, account: Record, price: float, kind: int, terms: Terms) -> None:
    entry.loss_level = loss_level(account, terms)[0]
    entry.profit_level = profit_level(account, terms)
    entry.stop_price = price
    entry.stop_kind = kind


@helper
def _note_bar(entry: Record, account: Record, position: float, interest: float) -> None:
    entry.position = position
    entry.stake = account.stake
    entry.costs = account.costs
    entry.interest = interest
    entry.is_ruined = account.is_ruined
