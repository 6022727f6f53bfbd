"""The market as the interpreter sees it. A time step is a bar: judge yesterday's close, and trade at today's open."""

from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.world import CONTINUE, DONE, section
from deap_gnp.trading.account import Terms, trade

ACTIONS = ("buy", "sell")
BUY = 0


def first_state(terms: Terms) -> dict[str, float]:
    return {"cash": terms.cash, "shares": 0.0, "stake": 0.0, "position": 0, "imx": 0.0, "votes": 0}


class Exchange(NamedTuple):
    cells: np.ndarray
    opens: np.ndarray
    terms: Terms
    paper: bool

    def advance(self, state: Record) -> int:
        return DONE if state.step == len(self.opens) else CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        cell = self.cells[np.uint64(state.step), gene.function]  # unsigned, to spare the test for a negative index
        state.imx += cell.imx
        state.votes += cell.votes
        return cell.section + section(gene, cell.level)

    def act(self, state: Record, gene: Record) -> None:
        buying = gene.function == BUY
        strong = state.imx >= gene.parameter * state.votes  # the mean IMX is at least the threshold
        if (state.votes > 0) & (strong == buying) & (state.position != buying):
            profit = trade(state, buying, self.opens[state.step], self.terms)
            state.score += profit
            state.reward += profit if self.paper or not profit else profit / state.stake
            state.output = state.position
        state.imx, state.votes = 0.0, 0
