"""Prices as an environment for a user's toolbox."""

from collections.abc import Iterable
from functools import cached_property
from typing import Unpack

import pandas as pd

from deap_gnp.environments.base import check_vocabulary
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet, Vocabulary
from deap_gnp.support import checks
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.committee import Committee, shares_by_fitness
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.options import MarketOptions, lists_market_options
from deap_gnp.trading.simulation.rules import Encoding, Rule, Voter, as_voter
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.span import Date


@lists_market_options
class Market(Simulator):
    """An environment in which networks trade one instrument.

    Its default objective is "evidence": how well a network's bets foretell the returns, after costs, less a penalty for
    its size. The others are "growth", which is that without the penalty; the names in a backtest's `stats`;
    "log_return"; "closed_profit", which is the paper's; and any function of a `Backtest`.

    Args:
        prices: The training bars. The first 60, or more for a slow indicator, only warm up the indicators.
        start: The first bar to trade, if later than that.
        **options: The preset, the broker's terms, shorting and indicators, as `MarketOptions` lists them.

    Raises:
        ValueError: If the prices are unsound or too few; or an indicator sees the future, is a price level, or has a
            blank after its first value.
        TypeError: If a keyword is unknown.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> market = trading.Market(datasets.load_prices().loc[:"2009"], cost=0.002)
        >>> print(market.setup.terms)
        Costs 0.2% a side, slippage 0%, cash 100,000, fractional shares
    """

    def __init__(self, prices: pd.DataFrame, start: Date | None = None, **options: Unpack[MarketOptions]) -> None:
        checks.keywords(Market, options, MarketOptions.__annotations__)
        setup, (span,) = Setup.fit([prices], start, options)
        super().__init__(setup, span)
        if setup.bets:
            self.nodeset.former = self._former_nodeset

    def backtest(
        self, rule: Rule | Iterable[Rule], prices: pd.DataFrame | None = None, start: Date | None = None
    ) -> Backtest:
        """Trade a rule with a new account, reading the indicators as on the training bars.

        On later bars of the training instrument, its walk carries on from where training ended. On any others it
        begins at its start node. Actions that learn go on learning, from bars that have closed.

        Args:
            rule: A network, or an individual of `trading.ga` or `trading.gp`; or several, such as a list or a
                `HallOfFame`, which vote. The fitter have more say, and so do those whose bets come true after training.
            prices: Any instrument's. Without them, the training bars are replayed.
            start: Where the account opens; by default the first bar after training.

        Returns:
            The record, beside that of buy-and-hold.

        Raises:
            ValueError: If there is no bar to test, or an indicator in use has a blank or too little history.
        """
        if prices is None and start is not None:
            raise ValueError("a start date needs prices to go with it")
        committee, training = self._committee(rule)
        used = set(committee.importance().index)
        if prices is None:
            return training.record(committee.decide(training).positions, used)
        setup = training.setup
        test = Simulator(setup, span_to_test(setup, setup.clean(prices), start, used), used)
        return test.record(committee.after([training]).decide(test).positions, used)

    def rules(self, rule: Rule | Iterable[Rule]) -> str:
        """Put a rule into words.

        Args:
            rule: As for `backtest`.

        Returns:
            When it buys and when it sells, with what it has learnt on the training bars; for several rules, each with
            its share of the vote. The paper's networks have a line for each node, as when a network is printed.

        Raises:
            ValueError: If it is not a rule.
        """
        committee, training = self._committee(rule)
        return committee.after([training]).describe()

    def for_vocabulary(self, vocabulary: Vocabulary) -> Simulator:
        """Find where a saved network can be played.

        Args:
            vocabulary: The network's.

        Returns:
            This market; or, for a network of release 0.1.0, the same bars with that release's judgments and actions.
        """
        if vocabulary is self.nodeset.vocabulary or not self.setup.bets:
            return self
        return self._other_style if vocabulary is self._former_nodeset().vocabulary else self

    @property
    def betting(self) -> Simulator:
        """The same bars with the default judgments and actions, which the GA and GP use even under the preset."""
        return self if self.setup.bets else self._other_style

    @cached_property
    def _other_style(self) -> Simulator:
        return Simulator(self.setup.restyled(self.span), self.span)

    def _former_nodeset(self) -> NodeSet:
        return self._other_style.nodeset

    def _committee(self, given: Rule | Iterable[Rule]) -> tuple[Committee, Simulator]:
        """Return the committee of one rule or several, and the training bars as they read them."""
        is_several = isinstance(given, Iterable) and not isinstance(given, Network | Encoding | Voter)
        rules: list[Rule] = list(given) if is_several else [given]  # type: ignore[arg-type, list-item]
        if not rules:
            raise ValueError("there is no rule to trade: the list is empty")
        training = self._simulator_for(rules[0])
        if any(self._simulator_for(rule) is not training for rule in rules):
            raise ValueError("rules that were made for different node sets cannot vote together")
        return Committee(training.setup, shares_by_fitness(rules), reweights=True), training

    def _simulator_for(self, rule: Rule) -> Simulator:
        if isinstance(rule, Network):
            return self.for_vocabulary(rule.vocabulary)
        if isinstance(rule, Encoding):  # which names its indicators by their numbers
            check_vocabulary([rule.network], self.betting.nodeset)
        return self if as_voter(rule).bets == self.setup.bets else self._other_style
