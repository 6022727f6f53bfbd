"""Rules that vote on the position.

No one rule is likely to be the true one, so several are averaged, each weighted by how credible it is. The weights go
on changing after training: a rule gains as its bets come true, by Bayes' rule.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.betting_world import SETTLING_STEPS, BettingWorld
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.positions import Spells, latch
from deap_gnp.trading.simulation.rules import Rule, Voter, as_voter
from deap_gnp.trading.simulation.sentences import footnotes
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator

Member: TypeAlias = tuple[Rule, float]  # a rule and its share of the vote

# A rule that is fitter by this much has e times the share. Above 1, it allows for no rule's being exactly right.
TEMPERATURE = 1.5
_LEAST_LOG_SHARE = -300.0  # so that no share rounds to 0, from which it could not recover
_PORTABLE = ("q", "experience", "polarity")  # what a rule has learnt, as opposed to where its walk stands
_INDICATORS_SHOWN = 6


def share_text(share: float) -> str:
    """Return a share of the vote in whole percent, without calling a small one nothing."""
    text = f"{share:.0%}"
    return "under 1%" if text == "0%" else text


class CommitteeState(NamedTuple):
    """What a committee remembers between two bars."""

    spells: Spells
    members: list[RuleState]

    @property
    def position(self) -> int:
        """What it holds."""
        return int(self.spells.position)


class Decision(NamedTuple):
    """A committee's walk through some bars."""

    positions: np.ndarray  # at each bar
    last_votes: np.ndarray  # the position that each member wanted at the last bar
    last_shares: np.ndarray  # and its share of that vote
    state: CommitteeState  # after the last bar


def shares_by_fitness(rules: Sequence[Rule]) -> list[Member]:
    """Give each rule its share of the vote, the largest first. Unless all have a fitness, the shares are equal."""
    fitnesses = [getattr(rule, "fitness", None) for rule in rules]
    known = [fitness.wvalues[0] for fitness in fitnesses if fitness is not None and fitness.valid]
    scores = np.array(known) if len(known) == len(rules) else np.zeros(len(rules))
    weights = np.exp(np.maximum((scores - scores.max()) / TEMPERATURE, _LEAST_LOG_SHARE))
    members = zip(rules, (weights / weights.sum()).tolist(), strict=True)
    return sorted(members, key=lambda member: -member[1])


@dataclass(frozen=True)
class Committee:
    """Rules, with all that they need in order to trade.

    Attributes:
        setup: What training settled besides the rules.
        members: Each rule with its share of the vote when training ended, the largest share first.
        reweights: Whether the shares follow how well each rule's bets do after training.
        states: Where the committee stood when training ended, for each instrument.
    """

    setup: Setup
    members: Sequence[Member]
    reweights: bool
    states: Sequence[CommitteeState] = ()

    @cached_property
    def voters(self) -> list[Voter]:
        """The members' rules."""
        return [as_voter(rule) for rule, _ in self.members]

    @property
    def shares(self) -> np.ndarray:
        """The members' shares of the vote."""
        return np.array([share for _, share in self.members])

    @property
    def learnt(self) -> list[RuleState]:
        """Each member's state when training ended, on the last instrument."""
        return self.states[-1].members if self.states else [{} for _ in self.members]

    def on(self, instrument: int) -> Self:
        """Return the committee with what it learnt on just one of its instruments, given by its number."""
        setup = replace(self.setup, instruments=(self.setup.instruments[instrument],))
        return replace(self, setup=setup, states=[self.states[instrument]])

    def after(self, training: Sequence[Simulator]) -> Self:
        """Return the committee as it stands at the end of each instrument's training bars."""
        return replace(self, states=[self.decide(simulator).state for simulator in training])

    def state_before(self, simulator: Simulator) -> CommitteeState:
        """Return what the committee remembers before a span's first bar."""
        if simulator.span.resumes is not None:
            return self.states[simulator.span.resumes]
        if self.setup.bets and self.states and simulator.bars.index[0] > self.setup.last_trained:
            # Another instrument gets what was learnt, but only on dates that the learning has not seen.
            spells, members = self.states[-1]
            learnt = [{name: state[name] for name in _PORTABLE} for state in members]
            return CommitteeState(spells._replace(position=0.0), learnt)
        return CommitteeState(Spells(), [{} for _ in self.members])

    def decide(self, simulator: Simulator) -> Decision:
        """Walk each member through the bars, and take the vote at each."""
        before = self.state_before(simulator)
        if isinstance(simulator.world, BettingWorld):
            return self._average_bets(simulator, simulator.world, before)
        return self._follow_majority(simulator, before)

    def importance(self) -> pd.Series:
        """Return, for each indicator in use, the share of the vote that consults it."""
        shares = Counter[str]()
        for voter, share in zip(self.voters, self.shares.tolist(), strict=True):
            shares.update(dict.fromkeys(sorted(voter.indicators(self.setup)), share))
        return pd.Series(dict(shares.most_common()), dtype=float)

    def describe(self, most: int | None = None) -> str:
        """Return the indicators that matter and the rules in words: all, or the `most` with the largest shares."""
        importance = self.importance()
        texts = [
            voter.describe(self.setup, state) for voter, state in zip(self.voters[:most], self.learnt, strict=False)
        ]
        if len(self.members) == 1:
            parts = texts if len(importance) else ["\n".join(["No indicator earned its place in the rule.", *texts])]
        else:
            used = ", ".join(
                f"{name} {share_text(share)}" for name, share in importance.head(_INDICATORS_SHOWN).items()
            )
            parts = [f"{len(self.members)} rules vote on the position.\nThey consult most: {used or 'nothing'}"]
            for number, (text, share) in enumerate(zip(texts, self.shares, strict=False), 1):
                parts.append(f"Rule {number}, with {share_text(share)} of the vote:\n{text}")
        return "\n\n".join(filter(None, [*parts, "\n".join(footnotes(self.setup))]))

    def _average_bets(self, simulator: Simulator, world: BettingWorld, before: CommitteeState) -> Decision:
        """Keep a running weighted mean, so that only one member's bets are in memory at a time."""
        counts = (simulator.bars.index > self.setup.last_trained) & self.reweights
        mean_bets = np.zeros(len(counts))
        log_total = np.full(len(counts), -np.inf)
        last_bets = []
        last_log_weights = []
        states = []
        for voter, share, state in zip(self.voters, self.shares, before.members, strict=True):
            bets, after = voter.walk(simulator, state)
            growth = counts * simulator.allowed * bets * (world.moves[SETTLING_STEPS:] - bets / 2)
            known_growth = np.pad(growth.cumsum(), (SETTLING_STEPS, 0))[: len(bets)]
            log_weights = np.log(share) + known_growth / TEMPERATURE
            log_total = np.logaddexp(log_total, log_weights)
            mean_bets += (bets - mean_bets) * np.exp(log_weights - log_total)
            last_bets.append(bets[-1])
            last_log_weights.append(log_weights[-1])
            states.append(after)
        exit_position = self.setup.exit_position
        positions, spells = simulator.dealer.follow(mean_bets, before.spells)
        votes = np.where(np.array(last_bets) > 0, 1, exit_position)
        return Decision(positions, votes, np.exp(last_log_weights - log_total[-1]), CommitteeState(spells, states))

    def _follow_majority(self, simulator: Simulator, before: CommitteeState) -> Decision:
        """For rules that give positions: stay put while no position has a majority."""
        walks = [voter.walk(simulator, state) for voter, state in zip(self.voters, before.members, strict=True)]
        votes = np.array([positions for positions, _ in walks])
        exit_position = self.setup.exit_position
        for_buying = self.shares @ (votes == 1) > 0.5
        for_selling = self.shares @ (votes == exit_position) > 0.5
        positions = latch(for_buying, for_selling, exit_position, before.position)
        after = CommitteeState(Spells(position=float(positions[-1])), [state for _, state in walks])
        return Decision(positions, votes[:, -1], self.shares, after)
