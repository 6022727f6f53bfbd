"""A universe as the interpreter sees it. A time step is a cell: one instrument at one date's close.

A network starts from its first node in every cell, and so sorts the cells among its actions. What an action bets is its
Q-value, which `scoring` teaches it. It needs no memory, since the holding rule has that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import unsigned
from deap_gnp.engine.world import DONE, RESTART
from deap_gnp.environments.compiled import CompiledEnvironment, Episodes
from deap_gnp.nodes import NodeSet
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.universe.wording import RankWording

_MAX_QUESTIONS = 4  # that a network can ask of one cell and still act


class RankingWorld(NamedTuple):
    """The cells. The output of a step is the number of the action's node, or 0 if the walk reached no action."""

    levels: np.ndarray  # cells x indicators, as `Ranks.levels` gives them

    def advance(self, state: Record) -> int:
        """Go on to the next cell."""
        state.output = 0
        return DONE if state.step == len(self.levels) else RESTART

    def judge(self, state: Record, gene: Record) -> int:
        """Return whether the instrument ranks above the cut."""
        return int(self.levels[unsigned(state.step), gene.function] > gene.cuts[0] * LEVEL_STEPS)

    def act(self, state: Record, gene: Record) -> None:
        """Note which action the cell has come to."""
        state.output = state._last - state._start


def ranking_nodeset(indicators: Sequence[Indicator]) -> NodeSet:
    """Return a judgment for each indicator's rank, and the one kind of action, which learns what to bet."""
    nodeset = NodeSet(time_limit=_MAX_QUESTIONS + 1)
    for each in indicators:
        nodeset.add_judgment(each.name, 2, cuts=(0, 1), family=each.family, period=each.period, weight=each.weight)
    nodeset.add_action("bet", learns=True)
    nodeset.wording = RankWording()
    return nodeset


def walk(nodeset: NodeSet, levels: np.ndarray, networks: Sequence[np.ndarray], n_threads: int = 1) -> Episodes:
    """Walk each network through the cells. The outputs are networks x cells."""
    environment = CompiledEnvironment(nodeset, RankingWorld(levels))
    return environment.run(networks, n_threads=n_threads, n_outputs=len(levels))
