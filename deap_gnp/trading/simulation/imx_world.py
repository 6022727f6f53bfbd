"""The paper's market as the interpreter sees it, which the networks of release 0.1.0 use too.

A time step is a bar: judge yesterday's close, and trade at today's open if the mean importance index (IMX) says so.
"""

from enum import IntEnum
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import either, helper, unsigned
from deap_gnp.engine.world import CONTINUE, DONE, section
from deap_gnp.trading.simulation.account import Terms, trade


class Action(IntEnum):
    """What a processing node does. The paper has the first two. A timed one is reversed unless renewed in time."""

    BUY_IF = 0
    SELL_IF = 1
    BUY = 2
    SELL = 3
    BUY_FOR = 4
    SELL_FOR = 5
    HOLD = 6

    @property
    def label(self) -> str:
        """Its name in a node set."""
        return self.name.lower().replace("_", " ")


PAPER_ACTIONS = (Action.BUY_IF, Action.SELL_IF)
# The range of each parameter: a threshold for the mean IMX, or a number of bars.
PARAMETERS = {Action.BUY_IF: (-1, 1), Action.SELL_IF: (-1, 1), Action.BUY_FOR: (1, 30.99), Action.SELL_FOR: (1, 30.99)}

# What a rule remembers between two bars, by name. It is saved as JSON, and is empty before the first bar.
RuleState: TypeAlias = dict[str, Any]

_NEVER = 2**62
MEMORY = {
    "node": 0,  # where the walk stood after its last bar
    "position": 0,
    "imx": 0.0,  # the sum over the judgments since the last action
    "votes": 0,  # how many of them count towards the mean
    "expiry": _NEVER,  # the step at which a timed action ends
    "afterwards": 0,  # the position from then on
}


def first_state(terms: Terms, remembered: RuleState | None = None) -> dict[str, float]:
    """Return the fields with which an episode begins: a new account, and what the rule remembers, if anything."""
    memory = MEMORY | (remembered or {})
    account = {"cash": terms.cash, "shares": 0.0, "stake": terms.cash, "costs": 0.0, "order": 0}
    return account | memory | {"output": memory["position"]}


class PaperWorld(NamedTuple):
    """The data that no episode changes, and the paper's rules of trading: a sale is rewarded with its profit."""

    cells: np.ndarray  # from the first bar's row
    has_cuts: bool  # whether any judgment's cuts evolve, as those of a user's own indicator do
    opens: np.ndarray
    terms: Terms
    exit_position: int

    def advance(self, state: Record) -> int:
        """Begin a bar, or end the episode."""
        return _advance(state, self.opens)

    def judge(self, state: Record, gene: Record) -> int:
        """Return the section that an indicator is in, and add its importance index (IMX) to the mean."""
        cell = self.cells[unsigned(state.step), gene.function]
        _add_imx(state, cell)
        if self.has_cuts:
            return cell["section"] + section(gene, float(cell["level"]))
        return int(cell["section"])

    def act(self, state: Record, gene: Record) -> bool:
        """Order a position if the mean IMX says so. Return whether that means a trade."""
        buying = gene.function == Action.BUY_IF
        state.order = self.exit_position + buying * (1 - self.exit_position)
        return _imx_agrees(state, gene, buying) & (state.order != state.position)

    def follow_up(self, state: Record) -> None:
        """Trade at this bar's open."""
        state.reward += _fill_order(state, self.opens, self.terms)


class TimedWorld(NamedTuple):
    """The market of release 0.1.0: the paper's, with lags, timed actions and a reward for each bar."""

    cells: np.ndarray
    lead: int  # rows of cells before the first bar's, for judgments that look back
    opens: np.ndarray
    moves: np.ndarray  # the reward for holding from the open before to this one
    terms: Terms
    exit_position: int
    trade_penalty: float

    @classmethod
    def of(cls, cells: np.ndarray, lead: int, opens: np.ndarray, terms: Terms, exit_position: int) -> Self:
        """Return the world of these bars, whose rewards are in units of the volatility."""
        moves = np.diff(np.log(opens), prepend=np.log(opens[0]))
        scale = 1 / (moves.std() or 1.0)
        trade_penalty = (terms.cost + terms.slippage) * scale
        return cls(cells, lead, opens, moves * scale, terms, exit_position, trade_penalty)

    def advance(self, state: Record) -> int:
        """Begin a bar: reward the position held since the open before, or end the episode."""
        if state.step < len(self.opens):
            state.reward += state.position * self.moves[unsigned(state.step)]
        return _advance(state, self.opens)

    def judge(self, state: Record, gene: Record) -> int:
        """As in the paper's world, but of the indicator as many bars ago as the parameter says."""
        lag = max(0, int(gene.parameter))
        cell = self.cells[unsigned(max(0, self.lead + state.step - lag)), gene.function]
        _add_imx(state, cell)
        return cell["section"] + section(gene, float(cell["level"]))

    def act(self, state: Record, gene: Record) -> bool:
        """Carry out an action. Return whether the position must change."""
        # Written with `|`, `&` and `either`, since a processor cannot predict these branches.
        action = gene.function
        buying = (action == Action.BUY_IF) | (action == Action.BUY) | (action == Action.BUY_FOR)
        conditional = (action == Action.BUY_IF) | (action == Action.SELL_IF)
        timed = (action == Action.BUY_FOR) | (action == Action.SELL_FOR)
        applies = either(conditional, _imx_agrees(state, gene, buying), action != Action.HOLD)
        held = either(state.step >= state.expiry, state.afterwards, state.position)
        expiry = either(timed, state.step + int(gene.parameter), _NEVER)
        state.expiry = either(applies, expiry, state.expiry)
        state.afterwards = either(applies, either(buying, self.exit_position, 1), state.afterwards)
        state.order = either(applies, either(buying, 1, self.exit_position), held)
        return state.order != state.position

    def follow_up(self, state: Record) -> None:
        """Trade at this bar's open."""
        _fill_order(state, self.opens, self.terms)
        state.reward -= self.trade_penalty


@helper
def _advance(state: Record, opens: np.ndarray) -> int:
    if state.step < len(opens):
        return CONTINUE
    state.node = state._node - state._start  # the interpreter is about to go back to the start
    return DONE


@helper
def _add_imx(state: Record, cell: Record) -> None:
    state.imx += float(cell["imx"])
    state.votes += int(cell["votes"])


@helper
def _imx_agrees(state: Record, gene: Record, buying: bool) -> bool:
    """Whether the mean IMX is at least the threshold for a buy, or below it for a sale. This uses the mean up."""
    is_strong = state.imx >= gene.parameter * state.votes
    agrees = (state.votes > 0) & (is_strong == buying)
    state.imx = 0.0
    state.votes = 0
    return agrees


@helper
def _fill_order(state: Record, opens: np.ndarray, terms: Terms) -> float:
    """Trade to the position that was ordered, and return the profit of what that closed."""
    profit = trade(state, state.order, opens[unsigned(state.step)], terms)
    state.score += profit
    state.output = state.position
    return profit
