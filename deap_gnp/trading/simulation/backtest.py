"""What a list of positions would have done, beside buy-and-hold."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.account import Terms, fill_price, is_ruined, ledger
from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import ready_made_caveats, timing_p_value, verdict

# The figures in `stats`, with their labels and formats.
FIGURES = {
    "return": ("Return", "+.1%"),
    "yearly_return": ("Yearly return", "+.1%"),
    "profit": ("Profit", "+,.0f"),
    "sharpe": ("Sharpe ratio", ".2f"),
    "sortino": ("Sortino ratio", ".2f"),
    "drawdown": ("Worst drawdown", ".1%"),
    "exposure": ("Time in the market", ".0%"),
    "trades": ("Trades", ",.0f"),
    "win_rate": ("Winning trades", ".0%"),
}


def figures_text(stats: pd.Series) -> pd.DataFrame:
    """Return the figures as text, with a column for the rule and one for buy-and-hold."""
    rows = {
        label: [format(stats[key], form) for key in (name, f"buy_and_hold_{name}")]
        for name, (label, form) in FIGURES.items()
    }
    return pd.DataFrame(rows, ["Rule", "Buy and hold"]).T


class Backtest:
    """A rule's record over some bars. Buy-and-hold starts at the same open and pays the same costs.

    Args:
        bars: The prices of the tested bars.
        positions: What to hold from each bar's open: 1, 0 or -1.
        terms: The cash, the costs and the lot.
        yearly_bars: How many bars make a year.
        trained: Whether any of the bars lie within the dates of training.
        ready_made: The ready-made columns that the positions rest on.

    Attributes:
        positions: What is held after each bar's open.
        equity: The account's value at each bar's close.
        buy_and_hold: The same for buy-and-hold.

    Raises:
        ValueError: Unless there is one position for each bar, and each is 1, 0 or -1.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> market = trading.Market(datasets.load_prices())
        >>> test = market.record([1] * len(market.bars))  # always long
        >>> len(test.trades), test.equity.equals(test.buy_and_hold)
        (1, True)
    """

    def __init__(
        self,
        bars: pd.DataFrame,
        positions: np.ndarray,
        terms: Terms,
        yearly_bars: float,
        trained: bool = False,
        ready_made: Sequence[str] = (),
    ) -> None:
        positions = np.asarray(positions)
        _check_positions(positions, bars.index)
        self.bars = bars
        self.terms = terms
        self.yearly_bars = yearly_bars
        self.trained = trained
        self.ready_made = list(ready_made)
        opens = bars["open"].to_numpy(copy=True)
        closes = bars["close"].to_numpy(copy=True)
        self._book = ledger(np.stack([positions, np.ones_like(positions)]), opens, closes, terms)
        self._measures = Measures(self._book, terms.cash, yearly_bars)
        self.positions = pd.Series(np.sign(self._book.shares[0]).astype(int), bars.index, name="position")
        self.equity = pd.Series(self._book.equity[0], bars.index, name="equity")
        self.buy_and_hold = pd.Series(self._book.equity[1], bars.index, name="buy_and_hold")

    @cached_property
    def stats(self) -> pd.Series:
        """Each of `FIGURES`, followed by buy-and-hold's as "buy_and_hold_" + its name."""
        figures = {}
        for name in FIGURES:
            of_rule, of_buy_and_hold = self._measures[name]
            figures[name] = of_rule
            figures[f"buy_and_hold_{name}"] = of_buy_and_hold
        return pd.Series(figures, dtype=float)

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row for each trade. One still open has no exit date, and is valued at the last close."""
        held = self.positions.to_numpy()
        opens = self.bars["open"].to_numpy()
        changes = np.flatnonzero(np.diff(held, prepend=0))
        entries = changes[held[changes] != 0]
        exits = changes[1:][held[changes[:-1]] != 0]
        exit_prices = fill_price(opens[exits], -held[exits - 1], self.terms)
        profits = self._book.closed[0, exits]
        if len(exits) < len(entries):
            exit_prices = np.append(exit_prices, self.bars["close"].iloc[-1])
            profits = np.append(profits, self.equity.iloc[-1] - self.terms.cash - profits.sum())
        cash_at_entry = self.terms.cash + profits.cumsum() - profits
        columns = {
            "entry_date": self.bars.index[entries],
            "exit_date": pd.Series(self.bars.index[exits]).reindex(range(len(entries))),
            "position": held[entries],
            "shares": np.abs(self._book.shares[0, entries]),
            "entry_price": fill_price(opens[entries], held[entries], self.terms),
            "exit_price": exit_prices,
            "profit": profits,
            "return": profits / cash_at_entry,
        }
        return pd.DataFrame(columns)

    @cached_property
    def p_value(self) -> float | None:
        """The chance that luck alone times the market this well. Training bars get None."""
        return None if self.trained else timing_p_value([self])

    @property
    def verdict(self) -> str:
        """What the p-value means, and anything that qualifies it."""
        return " ".join([verdict(self.p_value, self.stats), *self.ruin_notes, *ready_made_caveats(self.ready_made)])

    @property
    def ruin_notes(self) -> list[str]:
        """A sentence on the account's ruin, if that happened."""
        closes = self.bars["close"].to_numpy()
        ruined = self.bars.index[is_ruined(self._book.shares[0], self._book.equity[0], closes)]
        if ruined.empty:
            return []
        return [f"A short sale ruined the account on {date_text(ruined[0])}, and it traded no more."]

    @property
    def drawdown(self) -> pd.Series:
        """The share by which each close's equity is below its highest so far."""
        return pd.Series(self._measures.drawdowns()[0], self.bars.index, name="drawdown")

    @property
    def span(self) -> str:
        """The tested dates, in words."""
        return f"{date_text(self.bars.index[0])} to {date_text(self.bars.index[-1])}, {len(self.bars):,} bars"

    def table(self) -> pd.DataFrame:
        """Return `stats` as text, with a column for the rule and one for buy-and-hold."""
        return figures_text(self.stats)

    def __repr__(self) -> str:
        return f"{self.span}\n{self.terms}\n{self.table()}\n{self.verdict}"


def _check_positions(positions: np.ndarray, dates: pd.DatetimeIndex) -> None:
    if positions.shape != dates.shape:
        raise ValueError(f"there are {len(dates):,} bars and {positions.size:,} positions: give one for each bar")
    is_valid = (positions == 1) | (positions == 0) | (positions == -1)
    if not is_valid.all():
        bar = is_valid.argmin()
        raise ValueError(f"{date_text(dates[bar])}: the position is {positions[bar]}, and must be 1, 0 or -1")
