"""What a committee needs from a rule, whichever method made it."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np

from deap_gnp.formats import notation
from deap_gnp.formats.outline import questions
from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.sentences import in_words
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator


@runtime_checkable
class Voter(Protocol):
    """A rule as a committee uses it."""

    @property
    def bets(self) -> bool:
        """Whether its output is a bet. If not, it is a position."""

    def walk(self, simulator: Simulator, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Return its output at each bar, going on from a state, and its state after the last."""

    def indicators(self, setup: Setup) -> set[str]:
        """Return the names of those that it reads."""

    def describe(self, setup: Setup, state: RuleState) -> str:
        """Return it in words, with what it has learnt in this state."""

    def to_data(self) -> object:
        """Return it as a model file holds it."""


@runtime_checkable
class Encoding(Protocol):
    """An individual of the GA or of GP, which stands for a rule."""

    @property
    def strategy(self) -> Voter:
        """The rule."""

    @property
    def network(self) -> Network:
        """The network that trades as the rule does."""


Rule: TypeAlias = Network | Encoding | Voter


@dataclass(frozen=True)
class NetworkVoter:
    """A network as a `Voter`."""

    network: Network

    @property
    def bets(self) -> bool:
        """Whether its output is a bet."""
        return any(action.learns for action in self.network.vocabulary.actions)

    def walk(self, simulator: Simulator, state: RuleState) -> tuple[np.ndarray, RuleState]:
        """Return its output at each bar, and its state after the last."""
        return simulator.walk(self.network, state)

    def indicators(self, setup: Setup) -> set[str]:
        """Return the names of those that it can reach."""
        return questions(self.network)

    def describe(self, setup: Setup, state: RuleState) -> str:
        """Return sentences; or, for the paper's networks, whose actions weigh many judgments, a line for each node."""
        return in_words(self.network, setup, state) if self.bets else to_text(self.network, setup.nodeset.wording)

    def to_data(self) -> object:
        """Return its nodes."""
        return notation.to_data(self.network)


def as_voter(rule: Rule) -> Voter:
    """Return a rule of any method as a `Voter`."""
    if isinstance(rule, Network):
        return NetworkVoter(rule)
    if isinstance(rule, Encoding):
        return rule.strategy
    if isinstance(rule, Voter):
        return rule
    raise ValueError(f"expected a network, or an individual of trading.ga or trading.gp, not {type(rule).__name__}")
