"""What a list of positions would have done, beside buy-and-hold."""

from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.account import Terms, fill_price, is_ruined, ledger
from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import timing_p_value, verdict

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

    Attributes:
        bars: The prices of the tested bars.
        positions: What is held after each bar's open: 1, 0 or -1.
        equity: The account's value at each bar's close.
        buy_and_hold: The same for buy-and-hold.
        trained: Whether any of the bars lie within the dates of training.
    """

    def __init__(
        self, bars: pd.DataFrame, positions: np.ndarray, terms: Terms, yearly_bars: float, trained: bool = False
    ) -> None:
        self.bars, self.terms, self.yearly_bars, self.trained = bars, terms, yearly_bars, trained
        opens, closes = bars["open"].to_numpy(copy=True), bars["close"].to_numpy(copy=True)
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
            figures[name], figures[f"buy_and_hold_{name}"] = self._measures[name]
        return pd.Series(figures, dtype=float)

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row for each trade. One still open has no exit date, and is valued at the last close."""
        held, opens = self.positions.to_numpy(), self.bars["open"].to_numpy()
        changes = np.flatnonzero(np.diff(held, prepend=0))
        entries = changes[held[changes] != 0]
        exits = changes[1:][held[changes[:-1]] != 0]
        exit_prices = fill_price(opens[exits], -held[exits - 1], self.terms)
        profits = self._book.closed[0, exits]
        if len(exits) < len(entries):
            exit_prices = np.append(exit_prices, self.bars["close"].iloc[-1])
            profits = np.append(profits, self.equity.iloc[-1] - self.terms.cash - profits.sum())
        columns = {
            "entry_date": self.bars.index[entries],
            "exit_date": pd.Series(self.bars.index[exits]).reindex(range(len(entries))),
            "position": held[entries],
            "shares": np.abs(self._book.shares[0, entries]),
            "entry_price": fill_price(opens[entries], held[entries], self.terms),
            "exit_price": exit_prices,
            "profit": profits,
            "return": profits / (self.terms.cash + profits.cumsum() - profits),
        }
        return pd.DataFrame(columns)

    @cached_property
    def p_value(self) -> float | None:
        """The chance that luck alone times the market this well. Training bars get None."""
        return None if self.trained else timing_p_value([self])

    @property
    def verdict(self) -> str:
        return " ".join([verdict(self.p_value, self.stats), *self.mishaps])

    @property
    def mishaps(self) -> list[str]:
        """A sentence on the account's ruin, if that happened."""
        ruin = self.bars.index[is_ruined(self._book.shares[0], self._book.equity[0], self.bars["close"].to_numpy())]
        return [f"A short sale ruined the account on {date_text(date)}, and it traded no more." for date in ruin[:1]]

    @property
    def drawdown(self) -> pd.Series:
        return pd.Series(self._measures.drawdowns()[0], self.bars.index, name="drawdown")

    @property
    def span(self) -> str:
        return f"{date_text(self.bars.index[0])} to {date_text(self.bars.index[-1])}, {len(self.bars):,} bars"

    def table(self) -> pd.DataFrame:
        return figures_text(self.stats)

    def __repr__(self) -> str:
        return f"{self.span}\n{self.table()}\n{self.verdict}"
