"""Figures of merit, for fitness and for reports alike. Each gives a finite number for each rule in a ledger."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.account import Numbers
from deap_gnp.trading.simulation.ledger import YEAR, Ledger

_RUIN = 1e-9  # a short sale can lose more than the account; in ratios, that counts as this share left
_MAX_LOG_GROWTH = 700  # a few good minutes, compounded for a year, would overflow a float
_LEAST_RISK = 1e-12  # any less is rounding, and a ratio to it counts as 0


def bars_per_year(dates: pd.DatetimeIndex) -> float:
    """Return how many of these bars make a year."""
    years = (dates[-1] - dates[0]) / YEAR
    return (len(dates) - 1) / years


def log_growth(equity: np.ndarray, cash: float) -> np.ndarray:
    """Return the logarithm of equity over the first cash, which stays finite after a ruin."""
    return np.log(np.maximum(equity / cash, _RUIN))


class Measures:
    """The figures of one ledger, by name. Ratios count what is earned beyond `cash_returns`, each bar's interest."""

    def __init__(self, book: Ledger, cash: float, yearly_bars: float, cash_returns: Numbers = 0.0) -> None:
        self.book = book
        self.cash = cash
        self.yearly_bars = yearly_bars
        self.cash_returns = cash_returns

    def __getitem__(self, name: str) -> np.ndarray:
        return MEASURES[name](self)

    @cached_property
    def curve(self) -> np.ndarray:
        """Equity as a share of the first cash, from before the first bar."""
        return np.pad(np.maximum(self.book.equity / self.cash, _RUIN), ((0, 0), (1, 0)), constant_values=1)

    @cached_property
    def returns(self) -> np.ndarray:
        """Each bar's return, which is 0 after a ruin."""
        before = self.curve[:, :-1]
        return np.where(before > _RUIN, self.curve[:, 1:] / before - 1, 0)

    @cached_property
    def excess_returns(self) -> np.ndarray:
        """Each bar's return beyond what cash would have earned."""
        return self.returns - self.cash_returns if np.any(self.cash_returns) else self.returns

    def drawdowns(self) -> np.ndarray:
        """Return the share by which each close's equity is below its highest so far."""
        return (1 - self.curve / np.maximum.accumulate(self.curve, axis=1))[:, 1:]

    def yearly_return(self) -> np.ndarray:
        """Return the yearly rate that compounds to the whole return."""
        years = self.returns.shape[1] / self.yearly_bars
        return np.expm1(np.minimum(self["log_return"] / years, _MAX_LOG_GROWTH))

    def sharpe(self) -> np.ndarray:
        """Return the mean return over its standard deviation, for a year."""
        n_bars = self.returns.shape[1]
        return self._reward_to(self.excess_returns.std(axis=1, ddof=1 if n_bars > 1 else 0))

    def sortino(self) -> np.ndarray:
        """Return the mean return over the root mean square of the losses, for a year."""
        losses = np.minimum(self.excess_returns, 0)
        return self._reward_to(np.sqrt((losses**2).mean(axis=1)))

    def _reward_to(self, risk: np.ndarray) -> np.ndarray:
        ratio = np.divide(self.excess_returns.mean(axis=1), risk, out=np.zeros(len(risk)), where=risk > _LEAST_RISK)
        return ratio * np.sqrt(self.yearly_bars)

    def trades(self) -> np.ndarray:
        """Return how many positions were opened."""
        side = np.sign(self.book.shares)
        return np.count_nonzero((np.diff(side, prepend=0) != 0) & (side != 0), axis=1)

    def win_rate(self) -> np.ndarray:
        """Return the share of trades with a profit, an open one at its last value."""
        wins = np.count_nonzero(self.book.closed > 0, axis=1) + (self.book.unrealised > 0)
        return wins / np.maximum(self.trades(), 1)


MEASURES: dict[str, Callable[[Measures], np.ndarray]] = {
    "return": lambda m: m.book.equity[:, -1] / m.cash - 1,
    "log_return": lambda m: log_growth(m.book.equity[:, -1], m.cash),
    "profit": lambda m: m.book.equity[:, -1] - m.cash,
    "yearly_return": Measures.yearly_return,
    "sharpe": Measures.sharpe,
    "sortino": Measures.sortino,
    "drawdown": lambda m: m.drawdowns().max(axis=1),
    "exposure": lambda m: (m.book.shares != 0).mean(axis=1),
    "trades": Measures.trades,
    "win_rate": Measures.win_rate,
    "closed_profit": lambda m: m.book.closed.sum(axis=1),
}
