"""Koza's artificial ant on the Santa Fe trail."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper
from deap_gnp.engine.world import CONTINUE, DONE
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks

_SIDE = 32
_ROW_STEPS, _COLUMN_STEPS = (0, 1, 0, -1), (1, 0, -1, 0)  # east, south, west, north
FORWARD, LEFT, RIGHT = range(3)


@helper
def _ahead(state: Record) -> tuple[int, int]:
    return (state.row + _ROW_STEPS[state.heading]) % _SIDE, (state.column + _COLUMN_STEPS[state.heading]) % _SIDE


class Trail(NamedTuple):
    pellets: np.ndarray  # each cell's pellet, numbered from 1, or 0
    n_steps: int

    def advance(self, state: Record) -> int:
        return DONE if state.step == self.n_steps or state.score == len(state.eaten) - 1 else CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        return 1 - state.eaten[self.pellets[_ahead(state)]]

    def act(self, state: Record, gene: Record) -> None:
        if gene.function == FORWARD:
            state.row, state.column = _ahead(state)
            pellet = self.pellets[state.row, state.column]
            state.reward = 1.0 - state.eaten[pellet]
            state.score += state.reward
            state.eaten[pellet] = 1
        else:
            state.heading = (state.heading + (3 if gene.function == LEFT else 1)) % 4


class SantaFeAnt(CompiledEnvironment):
    """Eat 89 pellets on a 32 x 32 torus, seeing only the cell ahead. The score is the number eaten."""

    def __init__(self, n_steps: int = 600) -> None:
        nodeset = NodeSet()
        nodeset.add_judgment("food ahead")
        for name in "forward", "left", "right":
            nodeset.add_action(name)
        lines = Path(__file__).with_name("santa_fe_trail.txt").read_text().split()
        food = np.array([list(line) for line in lines]) == "#"
        eaten = np.zeros(1 + food.sum(), np.int8)
        eaten[0] = 1  # so an empty cell is one whose pellet is gone
        world = Trail(food * food.cumsum().reshape(food.shape), checks.whole("n_steps", n_steps, 1))
        super().__init__(nodeset, world, {"row": 0, "column": 0, "heading": 0, "eaten": eaten})
