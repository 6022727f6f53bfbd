"""Actions as bets, and how a network learns what to bet.

A bet is the return that a rule expects from the next open to the one after, in units of recent volatility. Evolution
makes the questions that lead to each action, and learning finds out what follows them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import PROCESSING, Record, Records, Stack
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.environments.compiled import Episodes
from deap_gnp.nodes import NodeSet

MAX_DURATION = 20  # the bars for which an action can overrule those that have no duration
FIRST_POLARITY = 0.999  # not 1, from which no evidence could move it
_LEAST_HAZARD = 1 / 20_000  # even an edge that held all through training may turn one day


class Bet(NamedTuple):
    """A kind of action.

    Attributes:
        name: Its name in a node set.
        prior: What it bets before it has learnt anything.
        caution: The bars of evidence that the prior is worth; infinite for an action that never learns.
        hazard: The chance at each bar that all that the network has learnt turns into its opposite.
    """

    name: str
    prior: float
    caution: float = math.inf
    hazard: float = 0.0

    @property
    def learns(self) -> bool:
        """Whether returns change what it bets."""
        return math.isfinite(self.caution)

    @property
    def expects_reversals(self) -> bool:
        """Whether it takes reversals to be usual, and not merely possible."""
        return self.hazard > _LEAST_HAZARD


# A share drifts up by about 0.03 volatilities a day, and a bet that learns starts from there. Evolution chooses among
# these, so a network is only as eager, or as ready to turn around, as paid in training.
# The order matters: fixed actions come first, and the GA and GP pair the nth buy with the nth sell.
BETS = (
    Bet("buy", 0.16),
    Bet("buy, less sure", 0.08),
    Bet("buy, barely sure", 0.04),
    Bet("sell", -0.16),
    Bet("sell, less sure", -0.08),
    Bet("sell, barely sure", -0.04),
    Bet("learn slowly", 0.03, caution=3_000, hazard=_LEAST_HAZARD),
    Bet("learn", 0.03, caution=300, hazard=_LEAST_HAZARD),
    Bet("learn quickly", 0.03, caution=40, hazard=_LEAST_HAZARD),
    Bet("learn, seldom reversing", 0.02, caution=40, hazard=1 / 2_500),
    Bet("learn, reversing", 0.02, caution=40, hazard=1 / 800),
    Bet("learn, often reversing", 0.02, caution=40, hazard=1 / 250),
)

# The same, as compiled code reads them.
PRIORS = np.array([bet.prior for bet in BETS])
CAUTIONS = np.array([bet.caution for bet in BETS])
HAZARDS = np.array([bet.hazard for bet in BETS])
LEARNS = np.array([float(bet.learns) for bet in BETS])
EXPECTS_REVERSALS = np.array([float(bet.expects_reversals) for bet in BETS])


def add_actions(nodeset: NodeSet) -> None:
    """Add an action for each kind of bet. Its parameter is its duration."""
    for bet in BETS:
        family = "reversing" if bet.expects_reversals else "steady"
        nodeset.add_action(bet.name, parameter=range(MAX_DURATION + 1), learns=bet.learns, family=family)


def forgetting(networks: Sequence[np.ndarray]) -> Stack:
    """Return a stack whose actions have learnt nothing. A bet that knew the episode's returns would not be a test."""
    stack = Stack.of(networks)
    _forget(stack.flat)
    return stack


def with_positive_polarity(episodes: Episodes) -> Stack:
    """Return the played networks, with Q-values turned so that they say what each network believed at the end."""
    genes = episodes.genes
    is_reversed = np.repeat(episodes.states["polarity"] < 0, np.diff(genes.bounds)) & (genes.flat["kind"] == PROCESSING)
    places = np.flatnonzero(is_reversed)
    genes.flat["q"][places] *= 1 - 2 * LEARNS[genes.flat["function"][places]]
    return genes


@kernel
def _forget(genes: Records) -> None:
    for gene in genes:
        gene.experience = 0.0
        if gene.kind == PROCESSING and gene.function < len(LEARNS) and LEARNS[gene.function]:
            gene.q = 0.0


@helper
def bet_of(state: Record, gene: Record) -> float:
    """Return what an action bets now. Its Q-value is what it has learnt to expect beyond its prior.

    Both the world and the learning rule call this: one to place a bet, and the other two bars later to learn from it.
    """
    # Sarsa may give a fixed action a Q-value too, but only in order to choose between sub-nodes.
    return PRIORS[gene.function] + LEARNS[gene.function] * state.polarity * gene.q


class FullFeedback(NamedTuple):
    """How a market's networks learn by default: Sarsa for a trader who sees what every choice would have paid.

    A small trader does not move the market. So one bar shows the reward of buying and of staying out alike, nothing
    need be explored, and the episode is exact. No choice changes the bars to come either, so there is no discounted
    next value. What is left of Sarsa's update is

        Q += polarity x (return - bet) / (caution + experience)

    where an action's bet is its prior plus polarity x Q, and `caution` is the bars of evidence that the prior is worth.
    The polarity, from -1 to 1, is the network's belief that what it has learnt still holds, and has not turned into its
    opposite. `experience` counts the action's bets, each as the square of the polarity.
    """

    def __bool__(self) -> bool:
        return True  # as a tuple without fields it would be false, like `sarsa=None`

    @property
    def scoring(self) -> str:
        """The learning episode is the score: every bet in it precedes its result."""
        return "online"

    @property
    def teaches_actions(self) -> bool:
        """It is of use only where actions learn what to do."""
        return True

    def choose(self, state: Record, best: int, n_subnodes: int) -> int:
        """Return the best sub-node, since there is nothing to explore."""
        return best

    def update(self, state: Record, gene: Record, next_q: float, best_q: float) -> None:
        """Do nothing: a bet's result is not known at the next node, but two bars later."""

    def observe(self, state: Record, genes: Records) -> None:
        """Learn from the latest bet whose result is known: the world names its sub-node and the return."""
        gene = genes[state.settled]
        sign = state.polarity  # before this return changes it
        surprise = state.move - bet_of(state, gene)

        # Bayes' rule for a sign that flips at random (Wonham's filter), to first order in the small bet.
        polarity = state.polarity + LEARNS[gene.function] * (1 - state.polarity**2) * gene.q * surprise
        polarity = min(max(polarity, -FIRST_POLARITY), FIRST_POLARITY)
        state.polarity = polarity * (1 - 2 * HAZARDS[gene.function])

        gene.experience += sign**2
        gene.q += sign * surprise / (CAUTIONS[gene.function] + gene.experience)
