"""The one stage that all prices pass through: it mends what a table itself settles, and stops at the rest.

Whether a move is a flaw depends on the bars round it, and on what the user has said. A slice has lost both. So a table
that passes remembers its large moves in `attrs`, and they are not questioned again. They are remembered by their shape,
which slicing, rescaling and shuffling keep, and which an edit changes.
"""

import json
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.trading.data import adjustments, bars
from deap_gnp.trading.data.columns import BAR_COLUMNS
from deap_gnp.trading.data.moves import MIN_JUMP, UNIT_CHANGE, Moves, nearest_split
from deap_gnp.trading.data.rulings import ADJUST, REAL, Ruling, ask_for_ruling, ruled

PASSED = "passed_moves"  # the key in `attrs`
_MIN_TICK_ERROR = 0.02  # a smaller move is never questioned, however calm the market
_TICK_ERROR_IN_MOVES = 20  # nor is one below so many median moves, unless it is as large as a split's
_SAME_SHAPE = 1e-6  # wide enough for prices that were stored in single precision


@dataclass(frozen=True)
class _Passed:
    """The moves that a table has been found to hold rightly."""

    smallest: float  # no smaller move is questioned
    step: float  # the usual seconds from one bar to the next
    shapes: np.ndarray  # of the larger ones

    @classmethod
    def of(cls, remembered: str | None, moves: Moves) -> Self:
        if remembered is None:
            smallest = np.clip(_TICK_ERROR_IN_MOVES * moves.size.median(), _MIN_TICK_ERROR, MIN_JUMP)
            return cls(float(smallest), moves.step, np.empty(0))
        smallest, step, *shapes = json.loads(remembered)
        return cls(smallest, step, np.array(shapes))

    def large_shapes(self, moves: Moves) -> pd.DataFrame:
        """Return numbers that identify each bar's large gap and large range, and NaN for small ones."""
        shape = moves.range + moves.body / math.pi  # an irrational weight, so that round numbers do not coincide
        # Half, since a gap and a range may add up to one move.
        gaps = (moves.gap + shape).where(moves.gap.abs() > self.smallest / 2)
        return pd.DataFrame({"gap": gaps, "range": shape.where(moves.range > self.smallest / 2)})

    def unseen(self, moves: Moves) -> pd.Series:
        """Return which bars have a large move that has not passed before."""
        if moves.step >= 2 * self.step:  # thinned or resampled, so its moves are sums of those that passed
            return pd.Series(False, moves.gap.index)
        shapes = self.large_shapes(moves)
        first_match = np.searchsorted(self.shapes, shapes - _SAME_SHAPE)
        after_matches = np.searchsorted(self.shapes, shapes + _SAME_SHAPE)
        return (shapes.notna() & (first_match == after_matches)).any(axis=1)

    def text_for(self, moves: Moves) -> str:
        """Return what to remember. It is text because pandas copies `attrs` at every step, and saves them as JSON."""
        shapes = self.large_shapes(moves).to_numpy()
        return json.dumps([self.smallest, self.step, *np.unique(shapes[~np.isnan(shapes)].round(8)).tolist()])


def verify(prices: pd.DataFrame, rulings: list[Ruling], remembered: str | None, notes: list[str]) -> pd.DataFrame:
    """Return sound bars, and note what it took to make them so.

    Args:
        prices: Numbers under our own column names, with ascending dates.
        rulings: What the user has said of particular dates.
        remembered: `attrs[PASSED]` of the table that these prices came from, if it has been here before.
        notes: Receives a phrase for each kind of change.

    Raises:
        ValueError: A bar is flawed, or looks so, and the table does not settle it.
    """
    prices = bars.settle_volume(prices, notes)
    prices = bars.complete(prices, notes)
    prices = bars.mend_ranges(prices, notes)
    prices, false_gaps = adjustments.by_adjusted_close(prices, notes)
    prices = adjustments.by_listed_actions(prices, notes)
    prices = adjustments.by_rulings(prices, rulings, false_gaps, notes)

    real = ruled(prices.index, rulings, REAL)
    moves = Moves(prices)
    if remembered is None:  # a slice may well end just after a long halt
        ask_for_ruling(moves.stray_ends() & ~real, "this date is far from all others, as if mistyped", may_be_real=True)
    passed = _Passed.of(remembered, moves)
    if (passed.unseen(moves) & ~real & (moves.gap.abs() > UNIT_CHANGE)).any():
        prices = adjustments.to_one_unit(prices, notes)
        moves = Moves(prices)
    false_gaps &= ~real & ~ruled(prices.index, rulings, ADJUST) & (moves.gap.abs() > adjustments.MIN_ACTION)
    fault = "the adjusted close makes a jump that the prices lack, as if a payout or a split were counted twice"
    ask_for_ruling(false_gaps, fault, ADJUST, may_be_real=True)
    _stop_at_jumps(moves, passed, real)

    first = [name for name in BAR_COLUMNS if name in prices]
    prices = prices[first + [name for name in prices if name not in first]]
    prices.attrs = {PASSED: passed.text_for(moves)}
    return prices


def _stop_at_jumps(moves: Moves, passed: _Passed, real: np.ndarray) -> None:
    unseen = passed.unseen(moves)
    if not (unseen & ~real).any():
        return
    spikes = moves.bad_ticks(passed.smallest)
    fault = "a price is far from those on both sides of it, like a bad tick"
    ask_for_ruling(spikes & unseen & ~real, fault, may_be_real=True)

    way_back = spikes.shift(fill_value=False) & (moves.gap * moves.change.shift() < 0)
    splits = moves.splits() & unseen & ~real & ~way_back
    if splits.any():
        gap = moves.gap[splits].iloc[0]
        fault = (
            f"the price jumps to {math.exp(gap):.3g} times the close before, like {_likely_cause(gap, moves.tolerance)}"
        )
        ask_for_ruling(splits, fault, ADJUST, may_be_real=True)


def _likely_cause(gap: float, tolerance: float) -> str:
    if abs(gap) > UNIT_CHANGE:
        return "a change of unit"
    if abs(gap + math.log(nearest_split(gap))) > tolerance:
        return "a split or a payout that the earlier prices lack"
    ratio = Fraction(nearest_split(gap)).limit_denominator(100)
    return f"a {ratio.numerator}:{ratio.denominator} split that the earlier prices lack"
