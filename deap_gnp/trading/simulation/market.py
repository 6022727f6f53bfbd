"""Prices as an environment for networks."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Self, Unpack

import numpy as np
import pandas as pd

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.interpreter import Rates
from deap_gnp.environments.base import Objective, check_vocabulary
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.environments.tracing import Visit
from deap_gnp.formats.outline import frozen_genes, questions
from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.support import checks
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.simulation.account import ledger
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.measures import MEASURES, Measures, bars_per_year, log_growth
from deap_gnp.trading.simulation.options import MarketOptions, lists_market_options
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Date, Span
from deap_gnp.trading.simulation.world import RuleState, TradingWorld, first_state, last_state

_LEDGER_CELLS = 2_000_000  # rules x bars in memory at once
_FINAL_MEASURES = ("return", "log_return", "closed_profit")  # which need only the account after the last bar


@lists_market_options
class Market(CompiledEnvironment):
    """An environment in which networks trade one instrument.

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
        self._open(setup, span, setup.features.table(span.bars, span.first))

    @classmethod
    def under(cls, setup: Setup, span: Span, used: Collection[str] | None = None) -> Self:
        """Return a market of any bars, read as the training bars were.

        Args:
            setup: What training settled.
            span: The bars.
            used: The names of the indicators that will be read; by default all.

        Returns:
            A market with the setup's node set and terms.

        Raises:
            ValueError: If an indicator that will be read has a blank.
        """
        lead = 0 if span.resumes is None else MAX_LAG
        market = object.__new__(cls)
        market._open(setup, span, setup.features.table(span.bars, span.first - lead, used), lead)
        return market

    def without_costs(self) -> Self:
        """Return the same market with no costs and no slippage."""
        free = self.setup.terms._replace(cost=0.0, slippage=0.0)
        market = object.__new__(type(self))
        market._open(replace(self.setup, terms=free), self.span, self.cells)
        return market

    def _open(self, setup: Setup, span: Span, cells: np.ndarray, lead: int = 0) -> None:
        self.setup = setup
        self.span = span
        self.cells = cells[lead:]
        self.bars = span.bars.iloc[span.first :]
        self.yearly_bars = bars_per_year(span.bars.index[span.first - setup.features.warm_up :])
        self.opens = self.bars["open"].to_numpy(copy=True)
        self.closes = self.bars["close"].to_numpy(copy=True)
        self.objectives = ("closed_profit" if setup.paper else "return",)
        world = TradingWorld.of(cells, lead, self.opens, setup.terms, setup.exit_position, setup.paper)
        super().__init__(setup.nodeset, world, first_state(setup.terms))

    def backtest(self, network: Network, prices: pd.DataFrame | None = None, start: Date | None = None) -> Backtest:
        """Trade the frozen network with a new account, reading the indicators as on the training bars.

        On later bars of the training instrument, its walk carries on from where training ended. On any others it
        begins at its start node.

        Args:
            network: The rule.
            prices: Any instrument's. Without them, the training bars are replayed.
            start: Where the account opens; by default the first bar after training.

        Returns:
            The record, beside that of buy-and-hold.

        Raises:
            ValueError: If there is no bar to test, or an indicator in use has a blank or too little history.
        """
        if prices is None and start is not None:
            raise ValueError("a start date needs prices to go with it")
        positions, state = self.walk(network, {})
        used = questions(network)
        if prices is None:
            return self.record(positions, used)
        span = span_to_test(self.setup, self.setup.clean(prices), start, used)
        market = self.under(self.setup, span, used)
        positions, _ = market.walk(network, {} if span.resumes is None else state)
        return market.record(positions, used)

    def rules(self, network: Network) -> str:
        """Put a rule into words.

        Args:
            network: The rule, which is read with its learning frozen.

        Returns:
            A line for each node, with its cuts in the indicators' own units.
        """
        return to_text(network, self.nodeset.wording)

    def positions(self, networks: Sequence[Network]) -> np.ndarray:
        """Walk frozen networks through the bars, each from its start node.

        Args:
            networks: The rules.

        Returns:
            What each holds after each bar's open, as networks x bars.

        Raises:
            ValueError: If a network was made for another node set.
        """
        check_vocabulary(networks, self.nodeset)
        return self.run([frozen_genes(network)[:, None] for network in networks], n_outputs=len(self.opens)).outputs

    def walk(self, network: Network, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Walk a frozen network on from a state.

        Args:
            network: The rule.
            state: What it remembers from earlier bars; empty to begin at its start node.

        Returns:
            Its position at each bar, and its state after the last.
        """
        environment, network = self._resumed(network, state)
        episodes = environment.run([frozen_genes(network)[:, None]], n_outputs=len(self.opens))
        return episodes.outputs[0], last_state(episodes.states[0])

    def last_visits(self, network: Network, state: RuleState) -> list[Visit]:
        """Follow the last bar of a `walk`.

        Args:
            network: The rule.
            state: What it remembers before the first bar.

        Returns:
            The nodes that it visits on the last bar, in order.
        """
        environment, network = self._resumed(network, state)
        return [visit for visit in environment.trace(network) if visit.step == len(self.opens) - 1]

    def _resumed(self, network: Network, state: RuleState) -> tuple[CompiledEnvironment, Network]:
        """Return an environment that begins in this state, and the network with its start link on the state's node."""
        check_vocabulary([network], self.nodeset)
        if not state:
            return self, network
        network = deepcopy(network)
        network.genes["links"][0, :, 0] = state["node"]
        return CompiledEnvironment(self.nodeset, self.world, first_state(self.setup.terms, state)), network

    def record(self, positions: np.ndarray, used: Collection[str] = ()) -> Backtest:
        """Trade given positions with a new account.

        Args:
            positions: What to hold from each bar's open: 1, 0 or -1.
            used: The names of the indicators that the positions rest on.

        Returns:
            The record, beside that of buy-and-hold.

        Raises:
            ValueError: Unless there is a valid position for each bar.
        """
        setup = self.setup
        bars = self.bars.iloc[self.span.skipped :]
        trained = bars.index[0] <= setup.last_trained and bars.index[-1] >= setup.first_trained
        columns = [each.name for each in setup.features.indicators if each.name in used and each.is_ready_made]
        return Backtest(bars, positions[self.span.skipped :], setup.terms, self.yearly_bars, trained, columns)

    def measure(self, positions: np.ndarray, objectives: Sequence[Objective]) -> list[np.ndarray]:
        """Score rows of positions.

        Args:
            positions: Rules x bars.
            objectives: Names of measures, such as "sharpe", or functions of a `Backtest`.

        Returns:
            For each objective, a value for each rule.

        Raises:
            ValueError: If a name is unknown, or a function gives no finite number.
        """
        terms = self.setup.terms
        measures = Measures(ledger(positions, self.opens, self.closes, terms), terms.cash, self.yearly_bars)
        scores = []
        for objective in objectives:
            if callable(objective):
                scores.append(np.array([_finite(objective, self.record(row)) for row in positions]))
            else:
                scores.append(measures[checks.choice("an objective", objective, MEASURES)])
        return scores

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        """Run an episode for each network. The arguments and the result are those of `Environment.play`."""
        can_go_short = self.setup.exit_position == -1
        if not can_go_short and all(each in _FINAL_MEASURES for each in objectives):
            # Where no short sale can ruin it, the walk's own account ends with these, which spares a second pass.
            genes, states, _ = self.run(networks, seeds, rates, n_threads)
            equity = states["cash"] + states["shares"] * self.closes[-1]
            cash = self.setup.terms.cash
            final: dict[Objective, np.ndarray] = {
                "return": equity / cash - 1,
                "log_return": log_growth(equity, cash),
                "closed_profit": states["score"],
            }
            return genes, [final[objective] for objective in objectives]

        learnt: list[np.ndarray] = []
        parts = []
        size = max(1, _LEDGER_CELLS // len(self.opens))
        for first in range(0, len(networks), size):
            part = slice(first, first + size)
            episodes = self.run(networks[part], seeds[part], rates, n_threads, len(self.opens))
            learnt += episodes.genes
            parts.append(self.measure(episodes.outputs, objectives))
        return Stack.of(learnt), [np.concatenate(column) for column in zip(*parts, strict=True)]


def _finite(objective: Callable[[Backtest], float], test: Backtest) -> float:
    value = objective(test)
    if not np.isfinite(value):
        raise ValueError(
            f"the objective gave {value}, which is not a finite number, for a rule with {len(test.trades)} trades"
        )
    return value
