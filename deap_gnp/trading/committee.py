"""Fitted rules that vote on the position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.trading.search.task import Method, vote
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.world import RuleState

Rule: TypeAlias = Any  # a network, a GA genome or a GP tree, which only its `Method` reads
Member: TypeAlias = tuple[Rule, float]  # a rule and its share of the vote


class CommitteeState(NamedTuple):
    """What a committee remembers between two bars."""

    position: int  # which it keeps while there is no majority
    members: list[RuleState]


class Decision(NamedTuple):
    """A committee's walk through a market."""

    positions: np.ndarray  # the majority's, at each bar
    votes: np.ndarray  # members x bars
    state: CommitteeState  # after the last bar


@dataclass(frozen=True)
class Committee:
    """Rules of one method, with all that they need in order to trade.

    Attributes:
        method: The functions that walk and describe such rules.
        setup: What training settled besides the rules.
        members: Each rule with its share of the vote, the largest share first.
        states: Where the committee stood when training ended, for each instrument.
    """

    method: Method
    setup: Setup
    members: Sequence[Member]
    states: Sequence[CommitteeState]

    @property
    def rules(self) -> list[Rule]:
        """The members' rules."""
        return [rule for rule, _ in self.members]

    @property
    def shares(self) -> np.ndarray:
        """The members' shares of the vote."""
        return np.array([share for _, share in self.members])

    def state_before(self, market: Market) -> CommitteeState:
        """Return what the committee remembers before a market's first bar."""
        if market.span.resumes is None:
            return CommitteeState(0, [{} for _ in self.members])
        return self.states[market.span.resumes]

    def decide(self, market: Market) -> Decision:
        """Walk each member through a market, and take the vote at each bar."""
        before = self.state_before(market)
        walks = [self.method.walk(rule, market, state) for rule, state in zip(self.rules, before.members, strict=True)]
        votes = np.array([positions for positions, _ in walks])
        positions = vote(votes, self.shares, self.setup.exit_position, before.position)
        after = CommitteeState(int(positions[-1]), [state for _, state in walks])
        return Decision(positions, votes, after)

    def importance(self) -> pd.Series:
        """Return, for each indicator in use, the share of the vote that consults it."""
        shares = Counter[str]()
        for rule, share in self.members:
            names = sorted(self.method.indicators(rule, self.setup))
            shares.update(dict.fromkeys(names, share))
        return pd.Series(dict(shares.most_common()), dtype=float)

    def describe(self, most: int | None = None) -> str:
        """Return the indicators that matter and the rules in words: all, or the `most` with the largest shares."""
        used = ", ".join(f"{name} {share:.0%}" for name, share in self.importance().items())
        if len(self.members) == 1:
            text = self.method.describe(self.rules[0], self.setup)
            return text if used else f"No indicator earned its place in the rule.\n{text}"
        parts = [f"{len(self.members)} rules vote on the position.\nThey consult: {used or 'nothing'}"]
        for number, (rule, share) in enumerate(self.members[:most], 1):
            parts.append(f"Rule {number}, with {share:.0%} of the vote:\n{self.method.describe(rule, self.setup)}")
        return "\n\n".join(parts)
