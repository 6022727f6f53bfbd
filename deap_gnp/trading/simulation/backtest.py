"""What a list of positions would have done, beside buy-and-hold."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.account import Terms, fill_price
from deap_gnp.trading.simulation.contrast import Contrast
from deap_gnp.trading.simulation.figures import FIGURES, figures_text
from deap_gnp.trading.simulation.ledger import Ledger, Quotes, ledger, ledger_with_journal
from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import ready_made_caveats, timing_p_value, verdict
from deap_gnp.trading.simulation.stops import Exit


class Backtest:
    """A rule's record over some bars. Buy-and-hold starts at the same open and pays the same costs.

    Buy-and-hold is plain holding: it has no stops or sizing, and earns no interest.

    Args:
        bars: The prices of the tested bars.
        positions: What to hold from each bar's open: 1, 0 or -1. Where the terms have a target volatility, it is any
            share of the equity within their leverage, to which the account is rebalanced at each open.
        terms: The cash, the costs, the lot, the stops and the rates.
        yearly_bars: How many bars make a year.
        trained: Whether any of the bars lie within the dates of training.
        ready_made: The ready-made columns that the positions rest on.

    Attributes:
        wanted: The positions as given, before any stop.
        positions: What is held from each bar's open. A stop shows as 0 from the bar after the one in which it fills.
        equity: The account's value at each bar's close.
        buy_and_hold: The same for buy-and-hold.
        costs: All that the rule paid in fees, slippage and borrowing.
        interest: All that its cash earned.

    Raises:
        ValueError: Unless there is one position for each bar, and each is one that the terms allow.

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
        _check_positions(positions, bars.index, terms)
        self.bars = bars
        self.terms = terms
        self.yearly_bars = yearly_bars
        self.trained = trained
        self.ready_made = list(ready_made)
        quotes = Quotes.of(bars)
        self._book, self._journal = ledger_with_journal(positions, quotes, terms)
        holding = ledger(np.ones((1, len(bars))), quotes, terms.plain())
        both = Ledger(*map(np.concatenate, zip(self._book, holding, strict=True)))
        self._measures = Measures(both, terms.cash, yearly_bars, terms.interest_rate * quotes.years)
        kind = float if terms.target_volatility else int
        self.wanted = pd.Series(positions.astype(kind), bars.index, name="wanted")
        self.positions = pd.Series(self._journal["position"].astype(kind), bars.index, name="position")
        self.equity = pd.Series(self._book.equity[0], bars.index, name="equity")
        self.buy_and_hold = pd.Series(holding.equity[0], bars.index, name="buy_and_hold")
        self.costs = float(self._journal["costs"][-1])
        self.interest = float(self._journal["interest"].sum())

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
        """A row for each trade, with the `position` and the `shares` of its entry.

        The `exit_reason` is "rule", "stop loss", "trailing stop", "take profit" or "ruin". A trade that is "still open"
        has no exit date, and is valued at the last close.
        """
        sides = np.sign(self._book.shares[0])
        entries = np.flatnonzero((np.diff(sides, prepend=0) != 0) & (sides != 0))
        last_bars = np.flatnonzero((np.diff(sides, append=0) != 0) & (sides != 0))
        sides = sides[entries]
        at_last_bar = self._journal[last_bars]
        is_stopped = ~np.isnan(at_last_bar["stop_price"])
        is_open = ~is_stopped & (last_bars == len(self.bars) - 1)
        exits = last_bars + ~(is_stopped | is_open)  # the rule leaves at the next open

        opens = self.bars["open"].to_numpy()
        exit_prices = fill_price(np.where(is_stopped, at_last_bar["stop_price"], opens[exits]), -sides, self.terms)
        kinds = np.where(at_last_bar["is_ruined"] & ~is_stopped, Exit.RUIN, at_last_bar["stop_kind"])
        profits = np.where(is_open, self._book.unrealised, self._book.closed[0, entries])
        columns = {
            "entry_date": self.bars.index[entries],
            "exit_date": self.bars.index[exits].where(~is_open),
            "position": self.positions.to_numpy()[entries],
            "shares": np.abs(self._book.shares[0, entries]),
            "entry_price": fill_price(opens[entries], sides, self.terms),
            "exit_price": np.where(is_open, self.bars["close"].iloc[-1], exit_prices),
            "profit": profits,
            "return": profits / self._journal["stake"][entries],
            "exit_reason": np.where(is_open, "still open", np.array([kind.label for kind in Exit])[kinds]),
        }
        return pd.DataFrame(columns)

    @property
    def stop_levels(self) -> pd.DataFrame:
        """The prices at which each bar would close the position: a `stop` and a `take_profit`, or NaN."""
        levels = {"stop": self._journal["loss_level"], "take_profit": self._journal["profit_level"]}
        return pd.DataFrame(levels, self.bars.index)

    @cached_property
    def p_value(self) -> float | None:
        """The chance that luck alone times the market this well. Training bars get None."""
        return None if self.trained else timing_p_value([self])

    @cached_property
    def against_holding(self) -> Contrast:
        """The returns and Sharpe ratios of the rule and of buy-and-hold, with intervals. It prints as sentences."""
        return Contrast.of(self._measures)

    @property
    def verdict(self) -> str:
        """What the p-value means, and anything that qualifies it."""
        return " ".join([verdict(self.p_value, self.stats), *self.ruin_notes, *ready_made_caveats(self.ready_made)])

    @property
    def ruin_notes(self) -> list[str]:
        """A sentence on the account's ruin, if that happened."""
        if not self._journal["is_ruined"][-1]:
            return []
        bar = self._journal["is_ruined"].argmax()
        last_side = self.trades["position"].iloc[-1]
        cause = "A short sale" if last_side < 0 else "Leverage"
        return [f"{cause} ruined the account on {date_text(self.bars.index[bar])}, and it traded no more."]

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
        return f"{self.span}\n{self.terms}\n{self.table()}\n{self.against_holding}\n{self.verdict}"


def _check_positions(positions: np.ndarray, dates: pd.DatetimeIndex, terms: Terms) -> None:
    if positions.shape != dates.shape:
        raise ValueError(f"there are {len(dates):,} bars and {positions.size:,} positions: give one for each bar")
    if terms.target_volatility:
        is_valid = abs(positions) <= terms.max_leverage
        allowed = f"from {-terms.max_leverage:g} to {terms.max_leverage:g}"
    else:
        is_valid = (positions == 1) | (positions == 0) | (positions == -1)
        allowed = "1, 0 or -1"
    if not is_valid.all():
        bar = is_valid.argmin()
        raise ValueError(f"{date_text(dates[bar])}: the position is {positions[bar]}, and must be {allowed}")
