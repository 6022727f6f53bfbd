"""The penalty for a trading network's size.

A larger rule fits noise more easily. So each part of a network costs about the log of the number of other choices that
could have stood there. The score is a log too, of how well the bets foretold returns, so the two are on one scale.
"""

from collections.abc import Sequence

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Record, Records, Stack
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.simulation.bets import EXPECTS_REVERSALS

# A question costs the log of the number of indicators, counted by their weights. A network's first is spared that:
# otherwise a population would shrink to rules that ask nothing before it had found what to ask.
# The other parts cost:
_CUT = 2.3
_MIDDLE_CUT = 0.7  # which only tells up from down
_DELAY = 3.0
_SAME_INDICATOR = 1.0  # in place of that log, for an indicator that an earlier node reads
_SAME_CUT = 0.5  # in place of a cut, if it repeats or mirrors that node's
_EACH_FURTHER_USE = 2.5  # of one indicator, after the second
_ACTION = 1.25
_DURATION = 2.5
_UNVISITED = 1.5  # a node that the episode never reached, in place of all else: or dead wood would pile up
_REVERSING = 1.5  # once, if any action expects reversals

_BARS_PER_PERIOD = 10  # training must hold a period so many times, or what it shows is a few anecdotes
_ALWAYS_ALLOWED = 20  # a period that any training may use
_RULED_OUT = 100.0  # the cost of an indicator that is constant, or whose period is too long


def indicator_penalties(indicators: Sequence[Indicator], levels: np.ndarray) -> np.ndarray:
    """Return what it costs to name each indicator, given their levels on the training bars."""
    longest = max(len(levels) // _BARS_PER_PERIOD, _ALWAYS_ALLOWED)
    varies = (levels != levels[0]).any(axis=0)  # daily bars have no hours, and some markets no gaps
    is_allowed = varies & [indicator.period <= longest for indicator in indicators]
    weights = np.array([indicator.weight for indicator in indicators])
    return np.where(is_allowed, np.log(max(1.0, weights @ is_allowed) / weights), _RULED_OUT)


def complexity(networks: Stack, indicators: np.ndarray) -> np.ndarray:
    """Return the penalty of each network that has just been played, given those of the `indicators`."""
    first_question = indicators.min() if indicators.min() < _RULED_OUT else 0.0
    return _complexity(networks.flat, networks.bounds, networks.n_subnodes, indicators, first_question)


@kernel
def _complexity(
    genes: Records, bounds: np.ndarray, n_subnodes: int, indicators: np.ndarray, first_question: float
) -> np.ndarray:
    penalties = np.zeros(len(bounds) - 1)
    for network in range(len(penalties)):
        own = genes[bounds[network] : bounds[network + 1]]
        reverses = 0.0
        rebate = 0.0
        n_visited = 0
        for place, gene in enumerate(own):
            if not gene.taken:
                continue
            n_visited += 1
            if gene.kind == JUDGMENT:
                penalties[network] += _question_penalty(gene, own[:place], indicators[gene.function])
                rebate = first_question
            else:
                penalties[network] += _ACTION + _DURATION * (gene.parameter >= 1)
                reverses = max(reverses, EXPECTS_REVERSALS[gene.function])
        n_nodes = len(own) // n_subnodes - 1
        penalties[network] += _UNVISITED * max(0, n_nodes - n_visited)
        penalties[network] += _REVERSING * reverses - rebate
    return penalties


@helper
def _question_penalty(gene: Record, earlier: Records, new_indicator: float) -> float:
    """Return the cheapest way to describe a question: from nothing, or as a variation of an earlier one."""
    cut = gene.cuts[0]
    cut_penalty = _MIDDLE_CUT if cut == 0.5 else _CUT
    cheapest = new_indicator + cut_penalty + _DELAY * (gene.parameter >= 1)
    n_uses = 0
    for other in earlier:
        if other.taken and other.kind == JUDGMENT and other.function == gene.function:
            n_uses += 1
            is_same_cut = other.cuts[0] == cut or other.cuts[0] == 1 - cut
            variation = _SAME_INDICATOR + (_SAME_CUT if is_same_cut else cut_penalty)
            cheapest = min(cheapest, variation + _DELAY * (int(other.parameter) != int(gene.parameter)))
    return cheapest + _EACH_FURTHER_USE * max(0, n_uses - 1)
