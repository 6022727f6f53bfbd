"""The default market as the interpreter sees it. A time step is a bar: judge yesterday's close, and bet on today.

The score is the log growth of a bettor who sizes each stake by the bet: the sum of bet x return - bet² / 2, less costs.
That is also how much more likely the bets make the returns than chance would. Each bet precedes its result, so whatever
a network learns pays its own way.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import either, unsigned
from deap_gnp.engine.world import CONTINUE, DONE
from deap_gnp.trading.indicators.families import volatility
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.bets import FIRST_POLARITY, bet_of

# The bet of step t runs from that bar's open to the next. The later open belongs to bar t + 1, which has closed only
# when step t + 2 is decided.
SETTLING_STEPS = 2
MAX_MOVE = 4.0  # in volatilities: no single crash is to make a rule's fitness
# A change of sides that would not repay its cost is not traded (see `positions`), so not every one is charged in full.
_TRADED_SHARE = 0.5

# What a walk carries from bar to bar, with its first values. A saved model keeps these, and resumes from them.
MEMORY = {
    "node": 0,  # where the walk stood after its last bar
    "output": 0.0,  # the bet
    "ruling": 0,  # the sub-node that made it
    "expiry": 0,  # the step until which that overrules actions without a duration
    "pending": 0,  # the sub-node that made the bet before
    "polarity": FIRST_POLARITY,
}
# What the world tells the learning rule at each step: a bet's sub-node, and the return that followed.
FEEDBACK = {"settled": 0, "move": 0.0}


def volatility_before(bars: pd.DataFrame) -> np.ndarray:
    """Return the unit of each bar's bet: the usual size of a move, as it was known at the close before."""
    return np.append(np.nan, volatility(bars)[:-1])


class BettingWorld(NamedTuple):
    """The data that no episode changes, and the rules of betting."""

    levels: np.ndarray  # bars x indicators, each from 0 to `LEVEL_STEPS`
    lead: int  # rows of levels before the first bar's, for judgments that look back
    moves: np.ndarray  # the return that each step's bet meets, after those of the `SETTLING_STEPS` before the first
    costs: np.ndarray  # of one trade at each step, in volatilities
    allowed: np.ndarray  # for each of `moves`, 1 if the user's filter holds. Other bets neither score nor teach

    @classmethod
    def of(
        cls, levels: np.ndarray, lead: int, bars: pd.DataFrame, first: int, terms: Terms, allowed: np.ndarray
    ) -> Self:
        """Return the world of the bars from number `first`. The last bet ends at the last close."""
        known_volatility = volatility_before(bars)
        ends = bars["open"].shift(-1, fill_value=bars["close"].iloc[-1])
        moves = np.log(ends / bars["open"]).to_numpy() / known_volatility
        # Rounded, so that the same prices in another currency give the same bets.
        moves = moves[first - SETTLING_STEPS :].clip(-MAX_MOVE, MAX_MOVE).round(9)
        costs = (terms.cost + terms.slippage) / known_volatility[first:]
        return cls(levels, lead, moves, costs, allowed[first - SETTLING_STEPS :].astype(np.uint8))

    def advance(self, state: Record) -> int:
        """Score the last bet, and hand the one before it to the learning rule."""
        allowed = self.allowed[unsigned(state.step + SETTLING_STEPS - 1)]
        bet = state.output * allowed
        gain = bet * self.moves[unsigned(state.step + SETTLING_STEPS - 1)]
        state.score += gain - bet * bet / 2
        state.reward += gain
        if state.step == len(self.costs):
            state.node = state._node - state._start  # the interpreter is about to go back to the start
            return DONE
        state.settled = state._start + state.pending
        state.move = self.moves[unsigned(state.step)]
        state.pending = state.ruling * allowed  # 0 is the start node, which learns nothing
        return CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        """Return whether the indicator was above the cut, as many bars ago as the parameter says."""
        row = max(0, self.lead + state.step - max(0, int(gene.parameter)))
        return int(self.levels[unsigned(row), gene.function] > gene.cuts[0] * LEVEL_STEPS)

    def act(self, state: Record, gene: Record) -> None:
        """Place the action's bet, unless one with a duration still rules and this one has none."""
        duration = int(gene.parameter)
        takes_over = (duration > 0) | (state.step >= state.expiry)
        state.ruling = either(takes_over, state._last - state._start, state.ruling)
        state.expiry = either(takes_over, state.step + duration, state.expiry)
        own_bet = bet_of(state, gene)
        bet = own_bet if takes_over else state.output
        changes_sides = (bet * state.output < 0) * self.allowed[unsigned(state.step + SETTLING_STEPS)]
        cost = changes_sides * _TRADED_SHARE * self.costs[unsigned(state.step)] * abs(bet)
        state.score -= cost
        state.reward -= cost
        state.output = bet
