"""From bets to positions. A rule changes sides only where that is likely to repay the costs.

A spell is a run of bars on which the bets have one sign. A trade pays if the bet, earned over a usual spell of that
side, exceeds the cost of going in and out. So a faint signal is followed if it lasts, and one that flickers is not.
"""

from typing import NamedTuple

import numpy as np

from deap_gnp.engine.jit import kernel


class Spells(NamedTuple):
    """What has been seen of the bets so far, and the position that they led to."""

    falling_bars: float = 1.0
    rising_bars: float = 1.0
    falling_spells: float = 1.0
    rising_spells: float = 1.0
    was_rising: float = 1.0
    position: float = 0.0


def positions_for(bets: np.ndarray, costs: np.ndarray, exit_position: int, before: Spells) -> tuple[np.ndarray, Spells]:
    """Return the position for each bet, and what to carry on from. `costs` are of one trade, in the bets' unit."""
    memory = np.array(before, float)
    positions = _follow(bets, costs, exit_position, memory)
    return positions, Spells(*memory.tolist())


@kernel
def _follow(bets: np.ndarray, costs: np.ndarray, exit_position: int, memory: np.ndarray) -> np.ndarray:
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
        if abs(bets[bar]) * n_bars[rising] > 2 * costs[bar] * n_spells[rising]:
            position = 1 if rising else exit_position
        positions[bar] = position
    memory[4] = was_rising
    memory[5] = position
    return positions


def latch(enter: np.ndarray, leave: np.ndarray, exit_position: int, held: float = 0) -> np.ndarray:
    """Return positions that start as `held`, and change only at a bar with one of the two signals."""
    signal = np.where(enter, 1, exit_position)
    latest = np.maximum.accumulate(np.where(enter | leave, np.arange(len(enter)), -1))
    return np.where(latest >= 0, signal[latest], held).astype(np.int16)
