"""One span of bars as an environment: networks walk it, and their positions are traded and measured."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from functools import cached_property

import numpy as np

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.environments.base import Objective, check_vocabulary
from deap_gnp.environments.compiled import CompiledEnvironment, Episodes
from deap_gnp.environments.tracing import Visit
from deap_gnp.network import Network
from deap_gnp.support import checks
from deap_gnp.trading.indicators import filters
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.simulation import betting_world, imx_world
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.bets import FullFeedback, forgetting, with_positive_polarity
from deap_gnp.trading.simulation.betting_world import BettingWorld
from deap_gnp.trading.simulation.complexity import complexity, indicator_penalties
from deap_gnp.trading.simulation.dealer import Dealer
from deap_gnp.trading.simulation.imx_world import PaperWorld, RuleState, TimedWorld
from deap_gnp.trading.simulation.ledger import Quotes, ledger
from deap_gnp.trading.simulation.measures import MEASURES, Measures, bars_per_year, log_growth
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Span

_LEDGER_CELLS = 2_000_000  # rules x bars in memory at once
_LEARNT = ("q", "experience")  # the genes that a walk changes


class Simulator(CompiledEnvironment):
    """Any bars, read as a setup's training bars were.

    A walk has an output for each bar: a bet by default, and a position in the paper's world.

    Args:
        setup: What training settled.
        span: The bars.
        used: The names of the indicators that will be read; by default all.

    Attributes:
        allowed: Whether the user's filter lets a position be held from each bar's open.
        allowed_before: The same for the bar before the first.
        dealer: What turns bets into positions under the terms.

    Raises:
        ValueError: If an indicator that will be read has a blank.
    """

    world: BettingWorld | PaperWorld | TimedWorld

    def __init__(self, setup: Setup, span: Span, used: Collection[str] | None = None) -> None:
        self.setup = setup
        self.span = span
        self.bars = span.bars.iloc[span.first :]
        self.yearly_bars = bars_per_year(span.bars.index[span.first - setup.features.warm_up :])
        self.quotes = Quotes.of(self.bars)
        self.opens = self.quotes.opens
        self.closes = self.quotes.closes
        allowed = filters.allowed(setup.filter, span.bars, span.first)
        self.allowed = allowed[span.first :]
        self.allowed_before = bool(allowed[span.first - 1])
        self.dealer = Dealer(setup, span, self.allowed)
        lead = 0 if span.resumes is None else MAX_LAG
        if setup.bets:
            table = setup.features.levels(span.bars, span.first - lead, used) if span.levels is None else span.levels
            self.world = BettingWorld.of(table, lead, span.bars, span.first, setup.terms, allowed)
            self.objectives = ("evidence",)
            self.sarsa = FullFeedback()
            self.grows_networks = True
        elif setup.paper:
            table = setup.features.table(span.bars, span.first - lead, used)
            has_cuts = bool(setup.features.quantiles)
            self.world = PaperWorld(table[lead:], has_cuts, self.opens, setup.terms, setup.exit_position)
            self.objectives = ("closed_profit",)
        else:
            table = setup.features.table(span.bars, span.first - lead, used)
            self.world = TimedWorld.of(table, lead, self.opens, setup.terms, setup.exit_position)
            self.objectives = ("return",)
        self.cells = table[lead:]
        super().__init__(setup.nodeset, self.world, self._first_state({}))

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        """Run an episode for each network. The arguments and the result are those of `Environment.play`."""
        needs_ledger = any(objective not in self._known_to_the_walk for objective in objectives)
        n_outputs = len(self.opens) if needs_ledger or not self.setup.terms.is_plain else 0
        size = max(1, _LEDGER_CELLS // max(1, n_outputs))
        played = []
        parts = []
        for first in range(0, len(networks), size):
            part = networks if size >= len(networks) else networks[first : first + size]
            genes = forgetting(part) if self.setup.bets else part
            episodes = self.run(genes, seeds[first : first + size], learning, n_threads, n_outputs)
            parts.append(self._measure_episodes(episodes, objectives))
            played.append(with_positive_polarity(episodes) if self.setup.bets else episodes.genes)
        learnt = played[0] if len(played) == 1 else Stack.of([genes for part in played for genes in part])
        return learnt, [np.concatenate(column) for column in zip(*parts, strict=True)]

    def complexity(self, played: Stack) -> np.ndarray:
        """Return the penalty for the size of each betting network that has just been played."""
        return complexity(played, self._indicator_penalties)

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
        book = ledger(self.dealer.positions(positions), self.quotes, terms)
        measures = Measures(book, terms.cash, self.yearly_bars, terms.interest_rate * self.quotes.years)
        names = dict.fromkeys([*MEASURES, *self._known_to_the_walk])
        scores = []
        for objective in objectives:
            if callable(objective):
                scores.append(np.array([_finite(objective, self.record(row)) for row in positions]))
            else:
                scores.append(measures[checks.choice("an objective", objective, names)])
        return scores

    def record(self, positions: np.ndarray, used: Collection[str] = ()) -> Backtest:
        """Trade given positions with a new account.

        Args:
            positions: What to hold from each bar's open: 1, 0 or -1. The filter, the sizing and stops are applied.
            used: The names of the indicators that the positions rest on.

        Returns:
            The record, beside that of buy-and-hold.

        Raises:
            ValueError: Unless there is a valid position for each bar.
        """
        setup = self.setup
        bars = self.bars.iloc[self.span.skipped :]
        trained = bars.index[0] <= setup.last_trained and bars.index[-1] >= setup.first_trained
        columns = [column for each in setup.read(used) for column in each.ready_made_columns]
        wanted = self.dealer.positions(np.asarray(positions))[self.span.skipped :]
        return Backtest(bars, wanted, setup.terms, self.yearly_bars, trained, columns)

    def walk(self, network: Network, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Walk a network on from a state. Its bets go on learning, and nothing explores.

        Args:
            network: The rule.
            state: What it remembers from earlier bars; empty to begin at its start node, with nothing learnt.

        Returns:
            Its output at each bar, and its state after the last.
        """
        environment, network = self._resumed(network, state)
        learning = FullFeedback() if self.setup.bets else None
        genes, (last,), (outputs,) = environment.run([network.genes], None, learning, n_outputs=len(self.opens))
        memory = betting_world.MEMORY if self.setup.bets else imx_world.MEMORY
        after = {name: last[name].item() for name in memory}
        after["node"] //= network.n_subnodes
        after["expiry"] -= last["step"].item()
        if self.setup.bets:
            after |= {field: genes[0][field].tolist() for field in _LEARNT}
        return outputs, after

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
        """Return an environment that begins in this state, and a copy of the network that begins there too."""
        check_vocabulary([network], self.nodeset)
        network = deepcopy(network)
        if self.setup.bets:
            network.genes = forgetting([network.genes])[0]
        for field in _LEARNT:
            network.genes[field] = state.get(field, network.genes[field])
        network.genes["links"][0, 0, 0] = state.get("node", network.genes["links"][0, 0, 0])
        remembered = {name: value for name, value in state.items() if name not in _LEARNT}
        return CompiledEnvironment(self.nodeset, self.world, self._first_state(remembered)), network

    def _first_state(self, remembered: RuleState) -> RuleState:
        if self.setup.bets:
            return betting_world.MEMORY | betting_world.FEEDBACK | remembered
        return imx_world.first_state(self.setup.terms, remembered)

    @cached_property
    def _indicator_penalties(self) -> np.ndarray:
        return indicator_penalties(self.setup.features.indicators, self.cells)

    @property
    def _known_to_the_walk(self) -> tuple[str, ...]:
        """The objectives that the walk itself adds up."""
        if self.setup.bets:
            return "evidence", "growth"
        # Only the ledger sees to filters, stops, sizing, rates, and the ruin that a short sale can bring.
        needs_ledger = self.setup.exit_position == -1 or not self.setup.terms.is_plain or self.setup.filter
        return () if needs_ledger else ("return", "log_return", "closed_profit")

    def _measure_episodes(self, episodes: Episodes, objectives: Sequence[Objective]) -> list[np.ndarray]:
        others = [objective for objective in objectives if objective not in self._known_to_the_walk]
        measured = []
        if others:
            sides = self.dealer.sides(episodes.outputs) if self.setup.bets else episodes.outputs
            measured = self.measure(sides, others)
        return [measured.pop(0) if each in others else self._final_measure(episodes, each) for each in objectives]

    def _final_measure(self, episodes: Episodes, name: Objective) -> np.ndarray:
        states = episodes.states
        if name in ("evidence", "growth"):
            growth = self.dealer.growth(states["score"], episodes.outputs, self.quotes)
            return growth - self.complexity(episodes.genes) if name == "evidence" else growth
        if name == "closed_profit":
            return states["score"]
        equity = states["cash"] + states["shares"] * self.closes[-1]
        cash = self.setup.terms.cash
        return equity / cash - 1 if name == "return" else log_growth(equity, cash)


def _finite(objective: Callable[[Backtest], float], test: Backtest) -> float:
    value = objective(test)
    if not np.isfinite(value):
        raise ValueError(
            f"the objective gave {value}, which is not a finite number, for a rule with {len(test.trades)} trades"
        )
    return value
