"""Prices as an environment for networks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.interpreter import Rates
from deap_gnp.environments.base import Objective, check_vocabulary
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.formats.export import frozen_genes, to_text
from deap_gnp.network import Network
from deap_gnp.support import checks
from deap_gnp.trading.simulation.account import ledger
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.measures import MEASURES, Measures, bars_per_year, log_growth
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.world import Exchange, first_state

_LEDGER_CELLS = 2_000_000  # rules x bars in memory at once


class Market(CompiledEnvironment):
    """An environment in which networks trade one instrument.

    Args:
        prices: The training bars. The first 60 only warm up the indicators.
        start: The first bar to trade, if later than that.
        preset: "paper" for the paper's sections, terms, reward and fitness. A keyword that is given beats it.
        cost: The share of the traded value paid on each side.
        slippage: The share of the price by which each fill is worse than the open.
        lot: Shares are traded in multiples of this. By default they are fractional.
        short: A sale goes short, where otherwise it goes to cash.
        indicators: More judgments: names of extra columns or of `ta` functions, or functions of the bars; or a dict
            that names them.
    """

    def __init__(self, prices: pd.DataFrame, start: Any = None, **options: Any) -> None:
        setup, (bars,) = Setup.fit([prices], start, **options)
        self._open(setup, bars, setup.signals.table(bars))

    @classmethod
    def under(cls, setup: Setup, bars: pd.DataFrame, cells: np.ndarray | None = None) -> Self:
        """Return a market of other bars, behind their warm-up, read as the training bars were."""
        market = object.__new__(cls)
        market._open(setup, bars, setup.signals.table(bars) if cells is None else cells)
        return market

    def without_costs(self) -> Self:
        free = self.setup.terms._replace(cost=0.0, slippage=0.0)
        return self.under(replace(self.setup, terms=free), self._all_bars, self.cells)

    def _open(self, setup: Setup, bars: pd.DataFrame, cells: np.ndarray) -> None:
        self.setup, self.cells, self._all_bars = setup, cells, bars
        self.bars, self.yearly_bars = bars.iloc[setup.signals.warm_up :], bars_per_year(bars.index)
        self.opens, self.closes = self.bars["open"].to_numpy(copy=True), self.bars["close"].to_numpy(copy=True)
        self.objectives = ("closed_profit" if setup.paper else "return",)
        world = Exchange.of(self.cells, self.opens, setup.terms, setup.floor, setup.paper)
        super().__init__(setup.nodeset, world, first_state(setup.terms))

    def backtest(self, network: Network, prices: pd.DataFrame | None = None, start: Any = None) -> Backtest:
        """Walk the frozen network from its start node, in cash, with the training bars' sections.

        Args:
            prices: Any instrument's. Without them, the training bars are replayed.
            start: By default the first bar after training. Earlier bars only warm up the indicators.
        """
        if prices is None and start is not None:
            raise ValueError("a start date needs prices to go with it")
        market = self if prices is None else self.under(self.setup, self.setup.bars_to_test(prices, start))
        return market.record(market.positions([network])[0])

    def rules(self, network: Network) -> str:
        """Return the frozen network in words, with its cuts in the indicators' own units."""
        return to_text(network, self.setup)

    def positions(self, networks: Sequence[Network]) -> np.ndarray:
        """Return what each frozen network holds after each bar's open."""
        check_vocabulary(networks, self.nodeset)
        return self.run([frozen_genes(network)[:, None] for network in networks], n_outputs=len(self.opens)).outputs

    def record(self, positions: np.ndarray) -> Backtest:
        """Return the backtest of these positions, one for each bar."""
        trained = self.bars.index[0] <= self.setup.last_trained and self.bars.index[-1] >= self.setup.first_trained
        return Backtest(self.bars, positions, self.setup.terms, self.yearly_bars, trained)

    def measure(self, positions: np.ndarray, objectives: Sequence[Objective]) -> list[np.ndarray]:
        """Return each objective, a measure's name or a function of a `Backtest`, for each row of positions."""
        terms = self.setup.terms
        measures = Measures(ledger(positions, self.opens, self.closes, terms), terms.cash, self.yearly_bars)
        return [
            np.array([_finite(objective, self.record(row)) for row in positions])
            if callable(objective)
            else measures[checks.choice("an objective", objective, MEASURES)]
            for objective in objectives
        ]

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        if not self.setup.floor and all(each in ("return", "log_return", "closed_profit") for each in objectives):
            # Where no short sale can ruin it, the walk's own account ends with these, which spares a second pass.
            genes, states, _ = self.run(networks, seeds, rates, n_threads)
            equity, cash = states["cash"] + states["shares"] * self.closes[-1], self.setup.terms.cash
            final: dict[Objective, np.ndarray] = {
                "return": equity / cash - 1,
                "log_return": log_growth(equity, cash),
                "closed_profit": states["score"],
            }
            return genes, [final[objective] for objective in objectives]

        learnt: list[np.ndarray] = []
        parts, size = [], max(1, _LEDGER_CELLS // len(self.opens))
        for first in range(0, len(networks), size):
            part = slice(first, first + size)
            episodes = self.run(networks[part], seeds[part], rates, n_threads, len(self.opens))
            learnt += episodes.genes
            parts.append(self.measure(episodes.outputs, objectives))
        return Stack.of(learnt), [np.concatenate(column) for column in zip(*parts, strict=True)]


def _finite(objective: Callable[[Backtest], float], test: Backtest) -> float:
    if not np.isfinite(value := objective(test)):
        raise ValueError(
            f"the objective gave {value}, which is not a finite number, for a rule with {len(test.trades)} trades"
        )
    return value
