"""From bets to positions. A rule changes its position only where that is likely to repay the costs.

A spell is a run of bars on which the bets have one sign. A side's edge is what the bet promises it, less what it
costs to hold. A trade pays if the edge, earned over a usual spell, exceeds the cost of going in and out.
So a weak signal is followed if it lasts, and one that flickers is not.
"""

from typing import NamedTuple

import numpy as np

from deap_gnp.engine.jit import kernel

# In volatilities. Where a rule can be long, flat or short, a bet below this is not worth the risk of either side. On
# daily bars it is a Sharpe ratio of about 0.25, and half of the drift that a rule expects before it has learnt.
FAINT_BET = 0.015


class Spells(NamedTuple):
    """What has been seen of the bets so far, and the position that they led to."""

    falling_bars: float = 1.0
    rising_bars: float = 1.0
    falling_spells: float = 1.0
    rising_spells: float = 1.0
    was_rising: float = 1.0
    position: float = 0.0


def positions_for(
    bets: np.ndarray, costs: np.ndarray, exit_position: int, before: Spells, carry: np.ndarray | None = None
) -> tuple[np.ndarray, Spells]:
    """Return the position for each bet, and what to carry on from.

    `costs` are of one trade, in the bets' unit. So is `carry`, which has two rows: what a bar of being long costs in
    lost interest, and what a bar of being short costs in borrowing.
    """
    memory = np.array(before, float)
    carry = np.zeros((2, len(bets))) if carry is None else carry
    positions = _follow(bets, costs, carry, exit_position == -1, memory)
    return positions, Spells(*memory.tolist())


@kernel
def _follow(bets: np.ndarray, costs: np.ndarray, carry: np.ndarray, can_short: bool, memory: np.ndarray) -> np.ndarray:
    faint = FAINT_BET if can_short else 0.0
    n_bars = memory[:2]
    n_spells = memory[2:4]
    was_rising = int(memory[4])
    position = int(memory[5])
    positions = np.empty(len(bets), np.int16)
    for bar in range(len(bets)):
        rising = int(bets[bar] > 0)
        n_bars[rising] += 1
        n_spells[rising] += rising != was_rising
        was_rising = rising

        # Edges and costs are both summed over all the spells of this sign so far.
        round_trips = 2 * costs[bar] * n_spells[rising]
        long_edge = (bets[bar] - faint - carry[0, bar]) * n_bars[rising]
        short_edge = (-bets[bar] - faint - carry[1, bar]) * n_bars[rising]
        if long_edge > round_trips:
            position = 1
        elif can_short and short_edge > round_trips:
            position = -1
        elif (long_edge if position == 1 else short_edge) < -round_trips:
            position = 0
        positions[bar] = position
    memory[4] = was_rising
    memory[5] = position
    return positions


def latch(enter: np.ndarray, leave: np.ndarray, exit_position: int, held: float = 0) -> np.ndarray:
    """Return positions that start as `held`, and change only at a bar with one of the two signals."""
    signal = np.where(enter, 1, exit_position)
    latest = np.maximum.accumulate(np.where(enter | leave, np.arange(len(enter)), -1))
    return np.where(latest >= 0, signal[latest], held).astype(np.int16)
