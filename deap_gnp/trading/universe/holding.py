"""From expected leads to holdings. A holding is replaced only where that is likely to repay the costs."""

from typing import NamedTuple

import numpy as np

from deap_gnp.trading.indicators.standard import WARM_UP
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.universe.panel import Panel

# A swap is two trades. It must promise this many times their cost: a dearer hurdle keeps more of the lead after costs
# where the edge is strong, and hardly ever trades where it is faint.
_SAFETY = 1.25


class Mandate(NamedTuple):
    """What is to be held, and on what terms."""

    top: int
    short: bool  # whether as many again, the worst, are sold short
    terms: Terms

    @property
    def cost(self) -> float:
        """The share of its value that one trade loses."""
        return self.terms.cost + self.terms.slippage

    @property
    def hurdle(self) -> float:
        """By how much more than a holding another instrument must be expected to lead, in order to replace it."""
        return _SAFETY * 2 * self.cost

    def __str__(self) -> str:
        return f"the best {self.top}, against the worst {self.top} sold short" if self.short else f"the best {self.top}"

    def first_with_choice(self, panel: Panel, earliest: int) -> int:
        """Return the number of the first date, from `earliest` on, at whose close there are enough instruments to rank.

        Raises:
            ValueError: If there is none.
        """
        counts = panel.is_ranked[earliest:].sum(axis=1)
        needed = 2 * self.top if self.short else self.top + 1
        if counts.max() < needed:
            raise ValueError(
                f"holding {self} takes {needed} instruments with a bar on the same date and {WARM_UP} bars each "
                f"up to it, and there are {counts.max()} at most: give more instruments or bars, or a smaller top"
            )
        return earliest + int(np.argmax(counts >= needed))

    def positions(self, leads: np.ndarray, is_listed: np.ndarray) -> np.ndarray:
        """Return what `next_positions` gives at each close in turn, from cash. All three are dates x instruments."""
        positions = np.zeros(leads.shape, np.int8)
        held = np.zeros(leads.shape[1], np.int8)
        for date in range(len(leads)):
            held = positions[date] = self.next_positions(held, leads[date], is_listed[date])
        return positions

    def next_positions(self, held: np.ndarray, leads: np.ndarray, is_listed: np.ndarray) -> np.ndarray:
        """Return what to hold of each instrument from the next open: 1, 0 or -1.

        Args:
            held: The same, up to now.
            leads: What each is expected to lead by; NaN for one without a bar, which can be neither bought nor sold.
            is_listed: False for one that is new, or has had no bar for so long that it is given up.
        """
        held = held * is_listed
        if not self.short:
            return self._best(held > 0, leads, self.top).astype(np.int8)
        count = min(self.top, int(is_listed.sum()) // 2)
        longs = self._best(held > 0, leads, count)
        shorts = self._best((held < 0) & ~longs, np.where(longs, np.nan, -leads), count)
        return longs.astype(np.int8) - shorts

    def _best(self, is_held: np.ndarray, leads: np.ndarray, count: int) -> np.ndarray:
        """Return which are the best so many, when those that are held have the hurdle as a head start."""
        has_bar = ~np.isnan(leads)
        merits = np.where(has_bar, leads + self.hurdle * is_held, np.where(is_held, np.inf, -np.inf))
        order = np.lexsort((~is_held, -merits))  # a tie is no reason to trade
        is_best = np.zeros(len(leads), bool)
        is_best[order[:count]] = True
        return is_best & (has_bar | is_held)
