"""Telling a market's own moves from splits, changes of unit and bad ticks.

Every size here is the logarithm of a ratio of prices, so a halving and a doubling are equally large. A bar's gap is the
move from the close before to its open.
"""

import math
from functools import cached_property

import numpy as np
import pandas as pd

MIN_BARS = 10  # fewer say too little about what is usual
WINDOW = 21  # bars, about a month: what is usual is measured over so many
MIN_JUMP = 0.18  # a little under the gap of a 5:4 split
MIN_SPLIT = 0.3  # a little under the gap of a 3:2 split
UNIT_CHANGE = math.log(50)  # no market moves so far between two bars
MIN_WICK = math.log(1.95)  # real shares have come back from a little less within a day, as in the crash of May 2010
STANDS_OUT = 3.5  # times the usual move
FAR_OUT = 6.0  # times the usual move, for patterns that a wild market also makes
SURGE = 3.0  # times the usual volume: news draws trade, and a flaw in the data does not
MIN_TOLERANCE = 0.04  # how far a split's gap may be from its ratio, in the calmest of markets
MAX_TOLERANCE = 0.12  # and in the wildest

_SMALL_RATIOS = np.log([5 / 4, 4 / 3])
_MIN_ODD_SPLIT = 0.2  # the gap of a 5:4 split, on a night when the market rose by 2.5%
_CALM = 2.0  # a bar's volume and range are ordinary below so many times the usual
_TURMOIL = 5.0  # times the usual range
_MAX_RANGE_SHARE = 0.6  # a bar whose own range is more than this share of its gap is in turmoil
_MIN_MOVING_SHARE = 0.1  # where fewer bars move at all, nothing is usual
_RATIOS = np.log([3 / 2, 2, 5 / 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100, 200, 1000])
_ANY_RATIO = math.log(3)  # from here up, splits come in so many ratios that any gap may be one
_STANDS_OUT_ALONE = 4.5  # a bar that is only a close has no range to show that it was calm
_FEW_FLAWS = 4  # even in a short table, so many of the widest gaps say nothing of the market
_STRAY_SECONDS = 300 * 86_400  # a mistyped year moves a date further than this
_STRAY_IN_HOLES = 10  # times the longest break between the other bars
_BARS_IN_A_HOLE = 5  # a longer break between two bars than so many is no weekend, and prices drift in it


def nearest_split(gap: float) -> float:
    """Return the new shares for each old one that best explain a gap: 2 for a halving."""
    ratios = np.concatenate([_SMALL_RATIOS, _RATIOS])
    return math.exp(-math.copysign(ratios[np.abs(ratios - abs(gap)).argmin()], gap))


class Moves:
    """The sizes of a table's moves, and which of them look like flaws. Each is a Series with a value for each bar."""

    def __init__(self, prices: pd.DataFrame) -> None:
        self.volume = prices.get("volume")
        self.gap = np.log(prices["open"] / prices["close"].shift())
        self.body = np.log(prices["close"] / prices["open"])
        self.range = np.log(prices["high"] / prices["low"])
        upper_wick = prices["high"] / np.maximum(prices["open"], prices["close"])
        lower_wick = np.minimum(prices["open"], prices["close"]) / prices["low"]
        self.wick = np.log(np.maximum(upper_wick, lower_wick))
        self.change = self.gap + self.body
        self.size = np.fmax(self.range, self.change.abs())
        self.seconds = prices.index.to_series().diff().dt.total_seconds()  # since the bar before
        self.step = float(self.seconds.iloc[1:].median())

    @cached_property
    def usual(self) -> pd.Series:
        """The median size of the bars before or after each one, whichever is more."""
        return np.fmax(*_levels(self.size))

    @cached_property
    def wide_gap(self) -> float:
        """A gap that this market makes about once in 200 bars. It is large where the tails are fat."""
        gaps = self.gap.abs()
        # Flaws must not raise the bar for themselves, unless they are so common as to be the market's way.
        ordinary = gaps[gaps < MIN_SPLIT]
        share_wider = max(1 / 200, _FEW_FLAWS / max(len(ordinary), MIN_BARS))
        return float(np.fmax(ordinary.quantile(1 - share_wider), gaps.quantile(0.9)))

    @cached_property
    def tolerance(self) -> float:
        """How far a split's gap may be from its ratio, since the market also moves that night."""
        return float(np.clip(self.wide_gap, MIN_TOLERANCE, MAX_TOLERANCE))

    @cached_property
    def activity(self) -> pd.Series:
        """Each bar's volume over the usual volume before or after it, whichever is more, as a split changes it."""
        if self.volume is None:
            return pd.Series(np.nan, self.gap.index)
        before, after = _levels(self.volume)
        # The last bars have too few after them. A split would have raised their volume as it lowered their price.
        return self.volume / np.fmax(before, after.fillna(before * np.exp(-self.gap)))

    @cached_property
    def is_news(self) -> pd.Series:
        """Whether trade surged, on a bar that is wider than usual or has no range to judge by."""
        return (self.activity > SURGE) & ((self.range > self.usual) | (self.range == 0))

    @cached_property
    def can_judge(self) -> bool:
        """Whether there are other moves to compare with. A table of a few bars, or of steady prices, has none."""
        return len(self.size) >= MIN_BARS and bool((self.size > 0).mean() > _MIN_MOVING_SHARE)

    def splits(self) -> pd.Series:
        """Return which bars open at a split's ratio to the close before, and then trade as if nothing had happened."""
        gap = self.gap.abs()
        drift = np.sqrt((self.seconds / self.step / _BARS_IN_A_HOLE).clip(lower=1))
        times = np.where(self.range > 0, STANDS_OUT, _STANDS_OUT_ALONE)
        stands_out = gap > times * np.maximum(self.usual * drift, self.wide_gap)
        distance = _distance(gap, _RATIOS).mask(gap > _ANY_RATIO, 0.0)
        large = distance < self.tolerance
        if self.volume is None:  # only its range can show that a bar brought news, and a loose fit needs less of that
            large &= self.range <= np.where(distance < MIN_TOLERANCE, _TURMOIL, _CALM) * self.usual
        large &= (self.range < _MAX_RANGE_SHARE * gap) & ~self.is_news
        # News often makes a gap of a small or an odd ratio, so both the volume and the range must speak against it.
        odd = (gap > _MIN_ODD_SPLIT) & (self.activity < _CALM) & self.range.between(0, _CALM * self.usual, "right")
        return (self.can_judge & stands_out & (large | odd)) | (gap > UNIT_CHANGE)

    def stray_ends(self) -> pd.Series:
        """Return whether the first or the last bar lies about a year or more from the rest, which have no such hole."""
        stray = pd.Series(False, self.gap.index)
        if len(stray) >= MIN_BARS:
            limit = max(_STRAY_SECONDS, _STRAY_IN_HOLES * self.seconds.iloc[2:-1].max())
            stray.iloc[[0, -1]] = self.seconds.iloc[[1, -1]].to_numpy() > limit
        return stray

    def bad_ticks(self, smallest: float) -> pd.Series:
        """Return which bars hold a price that is far from those on both sides of it, by `smallest` at least."""
        far = np.maximum(FAR_OUT * self.usual, smallest)
        next_gap = self.gap.shift(-1)
        lone_close = _there_and_back(self.change, next_gap) > np.maximum(far, 2 * self.wide_gap)
        lone_open = _there_and_back(self.gap, self.body) > np.maximum(far, MIN_SPLIT)
        # Nothing follows the last close to contradict it, so only its size and the lack of trade can.
        last_close = next_gap.isna() & (self.body.abs() > np.maximum(far, MIN_SPLIT))
        lone_extreme = self.wick > np.maximum(STANDS_OUT * self.usual, MIN_WICK)
        unnoticed = (lone_open | last_close) & ~self.is_news
        return (self.can_judge & (lone_close | lone_extreme | unnoticed)) | (self.range > UNIT_CHANGE)


def _levels(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the median of the bars before each one, and of those after it."""
    before = values.rolling(WINDOW, min_periods=MIN_BARS // 2).median().shift()
    after = values[::-1].rolling(WINDOW, min_periods=MIN_BARS // 2).median().shift()[::-1]
    return before, after


def _distance(sizes: pd.Series, ratios: np.ndarray) -> pd.Series:
    nearest = np.searchsorted((ratios[1:] + ratios[:-1]) / 2, sizes)
    return (sizes - ratios[nearest]).abs()


def _there_and_back(there: pd.Series, back: pd.Series) -> pd.Series:
    """Return the size of each move that the next one undoes, to within a half, and 0 for the others."""
    size = np.minimum(there.abs(), back.abs())
    return size.where((there + back).abs() < size / 2, 0.0)
