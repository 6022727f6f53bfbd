"""The market as the interpreter sees it. A time step is a bar: judge yesterday's close, and trade at today's open."""

from typing import NamedTuple, Self

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import either, unsigned
from deap_gnp.engine.world import CONTINUE, DONE, section
from deap_gnp.trading.simulation.account import Terms, trade

# Even numbers buy and odd ones sell. The paper has the first two; a timed one is reversed unless it is renewed in time.
ACTIONS = {
    "buy if": (-1, 1),
    "sell if": (-1, 1),
    "buy": None,
    "sell": None,
    "buy for": (1, 30.99),
    "sell for": (1, 30.99),
    "hold": None,
}
BUY_IF, SELL_IF, BUY, SELL, BUY_FOR, SELL_FOR, HOLD = range(7)
_NEVER = 2**62


def first_state(terms: Terms) -> dict[str, float]:
    account = {"cash": terms.cash, "shares": 0.0, "stake": 0.0, "position": 0}
    return account | {"imx": 0.0, "votes": 0, "expiry": _NEVER, "afterwards": 0}


class Exchange(NamedTuple):
    cells: np.ndarray
    opens: np.ndarray
    moves: np.ndarray  # the reward for holding from the open before to this one
    terms: Terms
    floor: int  # the position after a sale
    paper: bool  # no delays or timers, and a sale is rewarded with its profit
    trade_penalty: float

    @classmethod
    def of(cls, cells: np.ndarray, opens: np.ndarray, terms: Terms, floor: int, paper: bool) -> Self:
        """Outside the paper's preset each bar is rewarded, in units of the volatility."""
        moves = np.diff(np.log(opens), prepend=np.log(opens[0]))
        scale = 1 / (moves.std() or 1.0)
        return cls(cells, opens, moves * scale, terms, floor, paper, (terms.cost + terms.slippage) * scale)

    def advance(self, state: Record) -> int:
        if state.step == len(self.opens):
            return DONE
        if not self.paper:
            state.reward += state.position * self.moves[unsigned(state.step)]
        return CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        bar = state.step if self.paper else max(0, state.step - max(0, int(gene.parameter)))
        cell = self.cells[unsigned(bar), gene.function]
        state.imx += float(cell["imx"])
        state.votes += int(cell["votes"])
        return cell["section"] + section(gene, float(cell["level"]))

    def act(self, state: Record, gene: Record) -> None:
        action, held = gene.function, state.position
        buying = action % 2 == 0
        strong = state.imx >= gene.parameter * state.votes  # the mean IMX is at least the threshold
        applies = (state.votes > 0) & (strong == buying)
        state.imx, state.votes = 0.0, 0
        ordered = either(buying, 1, self.floor)
        if not self.paper:
            applies = (action != HOLD) & (applies | (action >= BUY))
            held = either(state.step >= state.expiry, state.afterwards, held)
            expiry = either(action >= BUY_FOR, state.step + int(gene.parameter), _NEVER)
            state.expiry = either(applies, expiry, state.expiry)
            state.afterwards = either(applies, 1 + self.floor - ordered, state.afterwards)
        wanted = either(applies, ordered, held)
        if wanted != state.position:
            profit = trade(state, wanted, self.opens[unsigned(state.step)], self.terms)
            state.score += profit
            state.reward += profit if self.paper else -self.trade_penalty
            state.output = state.position
