"""Figures of merit, for fitness and for reports alike. Each gives a finite number for each rule in a ledger."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.account import Ledger

_RUIN = 1e-9  # a short sale can lose more than the account; in ratios, that counts as this share left


def bars_per_year(dates: pd.DatetimeIndex) -> float:
    return (len(dates) - 1) / ((dates[-1] - dates[0]) / pd.Timedelta(days=365.25))


def log_growth(equity: np.ndarray, cash: float) -> np.ndarray:
    return np.log(np.maximum(equity / cash, _RUIN))


class Measures:
    """The figures of one ledger, by name."""

    def __init__(self, book: Ledger, cash: float, yearly_bars: float) -> None:
        self.book, self.cash, self.yearly_bars = book, cash, yearly_bars

    def __getitem__(self, name: str) -> np.ndarray:
        return MEASURES[name](self)

    @cached_property
    def curve(self) -> np.ndarray:
        """Equity as a share of the first cash, from before the first bar."""
        return np.pad(np.maximum(self.book.equity / self.cash, _RUIN), ((0, 0), (1, 0)), constant_values=1)

    @cached_property
    def returns(self) -> np.ndarray:
        before = self.curve[:, :-1]
        return np.where(before > _RUIN, self.curve[:, 1:] / before - 1, 0)

    def drawdowns(self) -> np.ndarray:
        return (1 - self.curve / np.maximum.accumulate(self.curve, axis=1))[:, 1:]

    def yearly_return(self) -> np.ndarray:
        years = self.returns.shape[1] / self.yearly_bars
        return np.expm1(np.minimum(self["log_return"] / years, 700))  # a few good minutes would overflow

    def reward_to(self, risk: np.ndarray) -> np.ndarray:
        ratio = np.divide(self.returns.mean(axis=1), risk, out=np.zeros(len(risk)), where=risk > 1e-12)
        return ratio * np.sqrt(self.yearly_bars)

    def trades(self) -> np.ndarray:
        side = np.sign(self.book.shares)
        return np.count_nonzero((np.diff(side, prepend=0) != 0) & (side != 0), axis=1)

    def win_rate(self) -> np.ndarray:
        """The share of trades with a profit, an open one at its last value."""
        closed = self.book.closed
        open_profit = (self["profit"] - closed.sum(axis=1)) * (self.book.shares[:, -1] != 0)
        return (np.count_nonzero(closed > 0, axis=1) + (open_profit > 0)) / np.maximum(self.trades(), 1)


MEASURES: dict[str, Callable[[Measures], np.ndarray]] = {
    "return": lambda m: m.book.equity[:, -1] / m.cash - 1,
    "log_return": lambda m: log_growth(m.book.equity[:, -1], m.cash),
    "profit": lambda m: m.book.equity[:, -1] - m.cash,
    "yearly_return": Measures.yearly_return,
    "sharpe": lambda m: m.reward_to(m.returns.std(axis=1, ddof=min(1, m.returns.shape[1] - 1))),
    "sortino": lambda m: m.reward_to(np.sqrt((np.minimum(m.returns, 0) ** 2).mean(axis=1))),
    "drawdown": lambda m: m.drawdowns().max(axis=1),
    "exposure": lambda m: (m.book.shares != 0).mean(axis=1),
    "trades": Measures.trades,
    "win_rate": Measures.win_rate,
    "closed_profit": lambda m: m.book.closed.sum(axis=1),
}
