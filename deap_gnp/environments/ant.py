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
# The move for each heading: east, south, west and north.
_ROW_STEPS = (0, 1, 0, -1)
_COLUMN_STEPS = (1, 0, -1, 0)
FORWARD, LEFT, RIGHT = range(3)  # the actions, as the node set numbers them


@helper
def _ahead(state: Record) -> tuple[int, int]:
    row = (state.row + _ROW_STEPS[state.heading]) % _SIDE
    column = (state.column + _COLUMN_STEPS[state.heading]) % _SIDE
    return row, column


class Trail(NamedTuple):
    """The ant's world. The state's `eaten` has a flag for each pellet, by its number."""

    pellets: np.ndarray  # each cell's pellet, numbered from 1, or 0
    n_steps: int

    def advance(self, state: Record) -> int:
        """End the episode when the steps or the pellets run out."""
        n_pellets = len(state.eaten) - 1
        return DONE if state.step == self.n_steps or state.score == n_pellets else CONTINUE

    def judge(self, state: Record, gene: Record) -> int:
        """Return 1 if there is food ahead, and otherwise 0."""
        return 1 - state.eaten[self.pellets[_ahead(state)]]

    def act(self, state: Record, gene: Record) -> None:
        """Turn, or step forward and eat what is there."""
        if gene.function == FORWARD:
            state.row, state.column = _ahead(state)
            pellet = self.pellets[state.row, state.column]
            state.reward = 1.0 - state.eaten[pellet]
            state.score += state.reward
            state.eaten[pellet] = 1
        else:
            right_turns = 3 if gene.function == LEFT else 1
            state.heading = (state.heading + right_turns) % 4


class SantaFeAnt(CompiledEnvironment):
    """Koza's ant: eat 89 pellets on a 32 x 32 torus, seeing only the cell ahead. The score is the number eaten.

    The judgment is "food ahead", and the actions are "forward", "left" and "right".

    Args:
        n_steps: The time steps in an episode.

    Raises:
        ValueError: If `n_steps` is below 1.

    Example:
        >>> import deap_gnp as gnp
        >>> ant = gnp.environments.SantaFeAnt()
        >>> straight_on = gnp.build(ant.nodeset, {1: ("forward", 1)})
        >>> gnp.Evaluator(ant)(straight_on)
        (3.0,)
    """

    def __init__(self, n_steps: int = 600) -> None:
        nodeset = NodeSet()
        nodeset.add_judgment("food ahead")
        for name in "forward", "left", "right":
            nodeset.add_action(name)
        lines = Path(__file__).with_name("santa_fe_trail.txt").read_text().split()
        food = np.array([list(line) for line in lines]) == "#"
        eaten = np.zeros(1 + food.sum(), np.int8)
        eaten[0] = 1  # so an empty cell is one whose pellet is gone
        pellets = np.where(food, food.cumsum().reshape(food.shape), 0)
        world = Trail(pellets, checks.whole("n_steps", n_steps, 1))
        super().__init__(nodeset, world, {"row": 0, "column": 0, "heading": 0, "eaten": eaten})
