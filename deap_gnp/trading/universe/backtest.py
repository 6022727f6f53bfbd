"""What picking among many instruments would have done, beside holding them all in equal parts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.indicators.standard import WARM_UP
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.contrast import Contrast
from deap_gnp.trading.simulation.figures import EQUITY_FIGURES, figures_text
from deap_gnp.trading.simulation.ledger import Ledger
from deap_gnp.trading.simulation.measures import Measures, bars_per_year
from deap_gnp.trading.simulation.significance import ready_made_caveats, verdict
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.universe import significance
from deap_gnp.trading.universe.book import Book, keep_book
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.panel import Panel
from deap_gnp.trading.universe.rule import UniverseRule

SURVIVORS = "If the list has only instruments that survived until today, every figure is flattered."

# The figures in `stats`, with their labels and formats. Equal weights have the first kind too.
_FIGURES = EQUITY_FIGURES | {
    "trades": ("Positions opened", ",.0f"),
    "turnover": ("Turnover, times a year", ".1f"),
    "costs": ("Costs paid", ",.0f"),
}
_LEADS = {
    "lead_before_costs": ("Lead a year, no costs", "+.1%"),
    "t_before_costs": ("t-statistic, no costs", ".1f"),
    "lead": ("Lead a year", "+.1%"),
    "t": ("t-statistic", ".1f"),
}


class UniverseBacktest:
    """The record of a `Trader(top=)`. Equal weights start at the same open, and pay the same costs.

    Args:
        panel: The prices, with their history.
        leads: What each instrument is expected to lead by, at each close from the one before the first open that is
            traded. The last close needs none.
        mandate: How many to hold, and on what terms.
        trained: Whether any of the dates lie within those of training.
        ready_made: The ready-made columns that the leads rest on.

    Attributes:
        weights: Dates x instruments: the share of equity in each after the open, negative for a short sale.
        positions: The signs of those: 1, 0 or -1.
        equity: The account's value at each close.
        buy_and_hold: The same for an account that holds all the listed instruments in equal parts.
    """

    def __init__(
        self, panel: Panel, leads: pd.DataFrame, mandate: Mandate, trained: bool = False, ready_made: Sequence[str] = ()
    ) -> None:
        self.mandate = mandate
        self.trained = trained
        self.ready_made = list(ready_made)
        self.yearly_bars = bars_per_year(panel.dates)
        self._panel = panel
        self._first = int(panel.dates.get_loc(leads.index[0])) + 1
        self.dates = panel.dates[self._first :]
        self._is_listed = panel.is_listed[self._first - 1 : -1]
        known_leads = leads.reindex(columns=panel.names).to_numpy()[: len(self.dates)]
        self._wanted = mandate.positions(known_leads, self._is_listed)
        self._books = self._keep_books(mandate.terms)
        of_rule, of_all = self._books
        self.weights = pd.DataFrame(of_rule.weights, self.dates, panel.names)
        self.positions = pd.DataFrame(np.sign(of_rule.shares).astype(int), self.dates, panel.names)
        self.equity = pd.Series(of_rule.equity, self.dates, name="equity")
        self.buy_and_hold = pd.Series(of_all.equity, self.dates, name="buy_and_hold")

    @cached_property
    def lead(self) -> pd.Series:
        """Each date's return beyond that of equal weights. Long against short, it is the return itself."""
        return pd.Series(self._lead(self._books), self.dates, name="lead")

    @property
    def lead_definition(self) -> str:
        """What "lead" means here, for a reader."""
        what = "the account's own return" if self.mandate.short else "the rule's return less that of equal weights"
        return f"The lead is {what}; a t-statistic above about 2 is seldom luck."

    @cached_property
    def lead_before_costs(self) -> pd.Series:
        """The same, had the same positions been traded for nothing."""
        books = self._keep_books(self.mandate.terms._replace(cost=0.0, slippage=0.0, borrow_rate=0.0))
        return pd.Series(self._lead(books), self.dates, name="lead_before_costs")

    @cached_property
    def stats(self) -> pd.Series:
        """The figures, each followed by that of equal weights as "buy_and_hold_" + its name; and then the leads."""
        measures = self._measures(self._books)
        years = len(self.dates) / self.yearly_bars
        of_books = {
            "trades": [_count_openings(book.shares) for book in self._books],
            "turnover": [book.traded.sum() / 2 / years for book in self._books],
            "costs": [book.costs[-1] for book in self._books],
        }
        figures = {}
        for name in _FIGURES:
            figures[name], figures[f"buy_and_hold_{name}"] = of_books.get(name) or measures[name]
        for suffix, lead in ("_before_costs", self.lead_before_costs), ("", self.lead):
            figures[f"lead{suffix}"] = lead.mean() * self.yearly_bars
            figures[f"t{suffix}"] = significance.t_statistic(lead.to_numpy())
        return pd.Series(figures, dtype=float)

    @cached_property
    def orders(self) -> pd.DataFrame:
        """A row for each order: its date and instrument, the shares (negative for a sale), and the price."""
        changes = np.diff(self._books[0].shares, axis=0, prepend=0)
        rows, columns = changes.nonzero()
        opens = self._panel.opens[self._first + rows, columns]
        prices = np.where(np.isnan(opens), self._panel.last_closes[self._first + rows, columns], opens)
        names = self._panel.names[columns]
        return pd.DataFrame(
            {"date": self.dates[rows], "instrument": names, "shares": changes[rows, columns], "price": prices}
        )

    @property
    def p_value(self) -> float | None:
        """The chance that luck alone leads equal weights this well after costs. Training dates get None."""
        return None if self.trained else significance.p_value(self.stats["t"], len(self.dates))

    @cached_property
    def against_holding(self) -> Contrast:
        """The returns and Sharpe ratios of the rule and of equal weights, with intervals. It prints as sentences."""
        return Contrast.of(self._measures(self._books), "equal weights")

    @property
    def verdict(self) -> str:
        """What the p-value means, and anything that qualifies it."""
        if self.p_value is None:
            return verdict(None)
        leads = self.stats["lead"], self.stats["lead_before_costs"]
        sentences = [significance.verdict(self.p_value, *leads, self.mandate.short)]
        if self.mandate.short and self._wanted[-1].any() and not self.weights.iloc[-1].any():
            sentences.append("Short sales ruined the account, and it traded no more.")
        return " ".join(sentences + ready_made_caveats(self.ready_made))

    @property
    def drawdown(self) -> pd.Series:
        """The share by which each close's equity is below its highest so far."""
        return pd.Series(self._measures(self._books).drawdowns()[0], self.dates, name="drawdown")

    @property
    def span(self) -> str:
        """The tested dates, in words."""
        dates = f"{date_text(self.dates[0])} to {date_text(self.dates[-1])}"
        return f"{dates}, {len(self.dates):,} bars of {self._is_listed.any(axis=0).sum():,} instruments"

    def table(self) -> pd.DataFrame:
        """Return `stats` as text, with a column for the rule and one for equal weights."""
        table = figures_text(self.stats, _FIGURES, "Equal weights")
        for name, (label, form) in _LEADS.items():
            table.loc[label] = [format(self.stats[name], form), ""]
        return table

    def __repr__(self) -> str:
        return f"{self.span}\n{self.mandate.terms}\n{self.table()}\n{self.verdict}"

    def _keep_books(self, terms: Terms) -> tuple[Book, Book]:
        """Return the rule's book and that of equal weights, whose many small parts could not be bought in lots."""
        of_rule = keep_book(self._panel, self._first, self._wanted, terms, self.mandate.short)
        of_all = keep_book(self._panel, self._first, self._is_listed.astype(np.int8), terms._replace(lot=0.0))
        return of_rule, of_all

    def _measures(self, books: Sequence[Book]) -> Measures:
        curves = np.array([book.equity for book in books])
        no_trades = np.zeros_like(curves)
        ledger = Ledger(shares=no_trades, equity=curves, closed=no_trades)
        return Measures(ledger, self.mandate.terms.cash, self.yearly_bars)

    def _lead(self, books: Sequence[Book]) -> np.ndarray:
        of_rule, of_all = self._measures(books).returns
        return of_rule if self.mandate.short else of_rule - of_all


def _count_openings(shares: np.ndarray) -> int:
    sides = np.sign(shares)
    return int(np.count_nonzero((np.diff(sides, axis=0, prepend=0) != 0) & (sides != 0)))


def joined(panel: Panel, rules: Sequence[UniverseRule], leads: Sequence[pd.DataFrame]) -> UniverseBacktest:
    """Return the record of one account that follows each rule's expected leads in turn."""
    columns = [name for rule in rules for name in rule.ready_made]
    return UniverseBacktest(panel, pd.concat(leads), rules[0].mandate, ready_made=columns)


def backtest_universe(rule: UniverseRule, panel: Panel, start: Date | None) -> UniverseBacktest:
    """Trade a rule from `start`, or else from the first date after training. See `Trader.backtest`."""
    first = first_to_trade(rule, panel, start)
    trained = panel.dates[first] <= rule.last_trained and panel.dates[-1] >= rule.first_trained
    return UniverseBacktest(panel, rule.expected_leads(panel, first - 1), rule.mandate, trained, rule.ready_made)


def first_to_trade(rule: UniverseRule, panel: Panel, start: Date | None) -> int:
    """Return the number of the first date to trade: as asked, or as soon after as there are instruments to choose from.

    Raises:
        ValueError: If there is no such date, or the bars are of another size than in training.
    """
    if start is None and panel.dates[-1] <= rule.last_trained:
        raise ValueError(
            f"there are no bars after training, which ended on {date_text(rule.last_trained)}: "
            "give later prices, or a date to start from"
        )
    asked = panel.locate(start) if start is not None else int(panel.dates.searchsorted(rule.last_trained, "right"))
    first = rule.mandate.first_with_choice(panel, max(0, asked - 1)) + 1
    if first == len(panel.dates):
        raise ValueError(f"too few bars: the first {WARM_UP} of each instrument only warm up the indicators")
    rule.check_bar_size(panel)
    return first
