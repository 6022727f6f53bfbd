"""Several backtests as one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.contrast import Contrast
from deap_gnp.trading.simulation.figures import FIGURES, figures_text
from deap_gnp.trading.simulation.ledger import Ledger, years_between
from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import LEVEL, holm, ready_made_caveats, timing_p_value, verdict


class Portfolio:
    """The cash split equally among instruments at the start, and never rebalanced.

    Args:
        tests: Each instrument's backtest, by name.

    Attributes:
        equity: The value of all the accounts together, at each bar's close.
        buy_and_hold: The same for buy-and-hold.
        stats: The figures that a `Backtest` has.
        against_holding: As a `Backtest` has it.
        p_value: Of all the timing taken together; None if any test overlaps its training.
        p_values: Each instrument's own, raised by Holm's method to allow for having tried several.

    Raises:
        ValueError: If `tests` is not a dict, or is empty.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> prices = {name: datasets.load_prices(name) for name in ("IBM", "MSFT")}
        >>> trader = trading.Trader(max_evaluations=200, seed=0).fit(prices["MSFT"].loc[:"2009"])
        >>> portfolio = trading.Portfolio({name: trader.backtest(bars) for name, bars in prices.items()})
        >>> list(portfolio.p_values)
        ['IBM', 'MSFT']
    """

    def __init__(self, tests: Mapping[str, Backtest]) -> None:
        if not isinstance(tests, Mapping) or not tests:
            raise ValueError("a portfolio needs a dict from names to backtests")
        members = list(tests.values())
        self.equity = _average(members, "equity")
        self.buy_and_hold = _average(members, "buy_and_hold")
        measures = _joint_measures(members, self.equity, self.buy_and_hold)
        self.stats = _joint_stats(members, measures)
        self.against_holding = Contrast.of(measures)
        self._notes = [f"{name}: {note}" for name, test in tests.items() for note in test.ruin_notes]
        self._notes += ready_made_caveats([column for test in members for column in test.ready_made])
        self.p_value: float | None = None
        self.p_values: dict[str, float] = {}
        if not any(test.trained for test in members):
            self.p_value = timing_p_value(members)
            singly = [timing_p_value([test]) for test in members]
            self.p_values = dict(zip(tests, holm(singly), strict=True))

    @property
    def verdict(self) -> str:
        """What the p-values mean, and anything that qualifies them."""
        sentences = [verdict(self.p_value, self.stats)]
        if self.p_values:
            found = ", ".join(str(name) for name, p_value in self.p_values.items() if p_value < LEVEL) or "none"
            sentences.append(
                f"Taken singly, and allowing for having tried {len(self.p_values)}, these show an edge: {found}."
            )
        return " ".join(sentences + self._notes)

    def table(self) -> pd.DataFrame:
        """Return `stats` as text, with a column for the rules and one for buy-and-hold."""
        return figures_text(self.stats)


def _joint_measures(tests: list[Backtest], equity: pd.Series, buy_and_hold: pd.Series) -> Measures:
    curves = np.stack([equity, buy_and_hold])
    no_trades = np.zeros_like(curves)
    terms = tests[0].terms
    yearly_bars = max(test.yearly_bars for test in tests)
    book = Ledger(shares=no_trades, equity=curves, closed=no_trades)
    return Measures(book, terms.cash, yearly_bars, terms.interest_rate * years_between(equity.index))


def _joint_stats(tests: list[Backtest], measures: Measures) -> pd.Series:
    """Return the figures of the joint equity and buy-and-hold curves, with the trades of all the tests."""
    stats = pd.Series(np.ravel([measures[name] for name in FIGURES]), tests[0].stats.index)
    each = pd.DataFrame([test.stats for test in tests])
    for prefix in "", "buy_and_hold_":
        trades = each[f"{prefix}trades"]
        stats[f"{prefix}exposure"] = each[f"{prefix}exposure"].mean()
        stats[f"{prefix}trades"] = trades.sum()
        stats[f"{prefix}win_rate"] = each[f"{prefix}win_rate"] @ trades / max(trades.sum(), 1)
    return stats


def _average(tests: list[Backtest], name: str) -> pd.Series:
    growth = pd.concat([getattr(test, name) / test.terms.cash for test in tests], axis=1, sort=True)
    return (growth.ffill().fillna(1).mean(axis=1) * tests[0].terms.cash).rename(name)
