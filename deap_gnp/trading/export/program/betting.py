"""Rules that bet on each bar's return, learn from how their bets went, and vote on the position."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from deap_gnp.trading.indicators.features import MAX_LAG, known_at_opens
from deap_gnp.trading.indicators.filters import allowed
from deap_gnp.trading.simulation.bets import BETS, FIRST_POLARITY
from deap_gnp.trading.simulation.betting_world import SETTLING_STEPS, BettingWorld
from deap_gnp.trading.simulation.committee import TEMPERATURE
from deap_gnp.trading.simulation.dealer import Dealer
from deap_gnp.trading.simulation.nodesets import MAX_QUESTIONS
from deap_gnp.trading.simulation.positions import Spells
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Span

BETS_BY_NAME = {bet.name: bet for bet in BETS}


class Question(NamedTuple):
    """Was the indicator above this value, at the last close or some bars before it? The answer names the next node."""

    indicator: str
    above: float
    yes: int
    no: int
    bars_ago: int = 0


class Action(NamedTuple):
    """Place one of the `BETS`, and begin the next bar at the node `then`."""

    bet: str
    then: int
    for_bars: int = 0  # for so long, it overrules the actions that have no such duration


class Learnt(NamedTuple):
    """What an action has learnt."""

    q: float = 0.0  # the return that it expects beyond its prior, in volatilities
    experience: float = 0.0  # the bets that this rests on


@dataclass
class Memory:
    """What a rule remembers between two bars."""

    node: int = 1  # where its walk goes on
    bet: float = 0.0
    ruling: int | None = None  # the action that placed that bet
    bars_left: int = 0  # for which that action overrules others
    pending: int | None = None  # the action that placed the bet before, whose result is not known yet
    polarity: float = FIRST_POLARITY  # from 1, if what it has learnt still holds, to -1, if the opposite does
    learnt: dict[int, Learnt] = field(default_factory=dict)


class Rule(NamedTuple):
    """A network of numbered questions and actions. On each bar it answers questions until it comes to an action."""

    share: float  # of the vote, when training ended
    nodes: dict[int, Question | Action]
    memories: list[Memory]  # when training ended, for each instrument that it was trained on

    def walk(self, memory: Memory, values: Mapping[str, list[float]], lead: int, world: BettingWorld) -> np.ndarray:
        """Return the rule's bet at each bar. The indicators' `values` begin `lead` bars before the first."""
        memory = replace(memory, learnt=dict(memory.learnt))
        moves = world.moves.tolist()
        bets = np.empty(len(moves) - SETTLING_STEPS)
        for bar in range(len(bets)):
            self._learn(memory, moves[bar])
            if not world.allowed[bar + SETTLING_STEPS - 1]:  # the filter kept the last bet out of the market
                memory.pending = None
            for _ in range(MAX_QUESTIONS + 1):
                node = self.nodes[memory.node]
                if isinstance(node, Action):
                    self._act(memory, node)
                    break
                value = values[node.indicator][max(0, lead + bar - node.bars_ago)]
                memory.node = node.yes if value > node.above else node.no
            memory.bars_left -= 1
            bets[bar] = memory.bet
        return bets

    def _act(self, memory: Memory, action: Action) -> None:
        if action.for_bars > 0 or memory.bars_left <= 0:
            q = memory.learnt.get(memory.node, Learnt()).q
            memory.bet = BETS_BY_NAME[action.bet].prior + memory.polarity * q
            memory.ruling = memory.node
            memory.bars_left = action.for_bars
        memory.node = action.then

    def _learn(self, memory: Memory, move: float) -> None:
        """Move the bet of two bars ago towards the return that followed it."""
        number = memory.pending
        memory.pending = memory.ruling
        if number is None:
            return
        action = self.nodes[number]
        assert isinstance(action, Action)
        bet = BETS_BY_NAME[action.bet]
        if not bet.learns:
            return
        q, experience = memory.learnt.get(number, Learnt())
        sign = memory.polarity
        surprise = move - (bet.prior + sign * q)
        polarity = sign + (1 - sign * sign) * q * surprise
        memory.polarity = min(max(polarity, -FIRST_POLARITY), FIRST_POLARITY) * (1 - 2 * bet.hazard)
        experience += sign * sign
        memory.learnt[number] = Learnt(q + sign * surprise / (bet.caution + experience), experience)


class BettingCommittee(NamedTuple):
    """Rules whose bets are averaged, each by its share of the vote."""

    rules: list[Rule]
    reweights: bool  # whether a rule's share grows as its bets come true after training
    spells: list[Spells]  # when training ended, for each instrument

    def wanted_positions(self, setup: Setup, span: Span) -> np.ndarray:
        """Return the position that the vote asks for at each bar's open."""
        lead = 0 if span.resumes is None else MAX_LAG
        indicators = setup.features.indicators
        values = {each.name: known_at_opens(each, span.bars, span.first - lead).tolist() for each in indicators}
        filter_holds = allowed(setup.filter, span.bars, span.first)
        world = BettingWorld.of(np.empty(0), lead, span.bars, span.first, setup.terms, filter_holds)
        is_after_training = span.bars.index[span.first :] > setup.last_trained
        spells, memories = self._before(span.resumes, is_after_training[0])

        counts = is_after_training & self.reweights & filter_holds[span.first :]
        mean_bets = np.zeros(len(counts))
        log_total = np.full(len(counts), -np.inf)
        for rule, memory in zip(self.rules, memories, strict=True):
            bets = rule.walk(memory, values, lead, world)
            growth = counts * bets * (world.moves[SETTLING_STEPS:] - bets / 2)
            known_growth = np.pad(growth.cumsum(), (SETTLING_STEPS, 0))[: len(bets)]
            log_weights = np.log(rule.share) + known_growth / TEMPERATURE
            log_total = np.logaddexp(log_total, log_weights)
            mean_bets += (bets - mean_bets) * np.exp(log_weights - log_total)
        return Dealer(setup, span, filter_holds[span.first :]).follow(mean_bets, spells)[0]

    def _before(self, instrument: int | None, is_after_training: bool) -> tuple[Spells, list[Memory]]:
        """Return what the committee and each rule remember before the first bar."""
        if instrument is not None:
            return self.spells[instrument], [rule.memories[instrument] for rule in self.rules]
        if is_after_training:  # another instrument gets what was learnt, but only on dates that learning has not seen
            latest = [rule.memories[-1] for rule in self.rules]
            portable = [Memory(polarity=memory.polarity, learnt=memory.learnt) for memory in latest]
            return self.spells[-1]._replace(position=0.0), portable
        return Spells(), [Memory() for _ in self.rules]
