"""Rescaling prices so that splits, payouts and changes of unit are neither gains nor losses."""

import math

import numpy as np
import pandas as pd

from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.data.moves import MAX_TOLERANCE, MIN_JUMP, STANDS_OUT, UNIT_CHANGE, Moves, nearest_split
from deap_gnp.trading.data.rulings import ADJUST, Ruling, date_text

MIN_ACTION = 0.04  # a smaller split or payout cannot be told from an ordinary gap
_RATIO_ROUNDING = 0.02  # adjusted closes are rounded, and a dividend may fall on the day of a split
_MAX_LEFT = 1 / 3  # an adjustment explains a gap if less than this share of it is left
_BARS_EARLY = 5  # vendors date a split up to so many bars after the prices show it
_SUBUNITS = (100, 1000)  # pence in a pound, and fils in a dinar


def by_adjusted_close(prices: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Return the bars scaled by their adjusted close, and which of them have a gap that only the scaling made."""
    false_gaps = pd.Series(False, prices.index)
    if "adjusted" not in prices:
        return prices, false_gaps
    factors = prices["adjusted"] / prices["close"]
    prices = prices.drop(columns="adjusted")
    if (factors == 1).all():
        return prices, false_gaps
    notes.append("adjusted for splits and dividends by the adjusted close")
    prices = _scaled(prices, factors)
    steps = np.log(factors / factors.shift())
    large = steps.abs() > MIN_ACTION
    if not large.any():
        return prices, false_gaps

    moves = Moves(prices)
    # A step in the factor should cancel a gap in the raw prices. It has overshot if a good part of it is left.
    overshoots = moves.gap / steps > _MAX_LEFT
    stands_out = moves.gap.abs() > np.maximum(STANDS_OUT * moves.usual, MIN_ACTION)
    false_gaps = large & overshoots & stands_out
    ratios = steps[(steps.abs() > MIN_JUMP) & ~false_gaps].map(lambda step: nearest_split(-step)).reindex(prices.index)
    is_split = (np.log(ratios.astype(float)) - steps).abs() < _RATIO_ROUNDING
    if "dividend" in prices:
        is_split &= ~(prices["dividend"] * factors > MIN_ACTION * prices["close"])
    if "volume" in prices and is_split.any():
        prices = prices.assign(volume=prices["volume"] * _later_product(ratios.where(is_split, 1.0).astype(float)))
        notes.append(f"volume adjusted for {is_split.sum()} x split")
    return prices, false_gaps


def by_listed_actions(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the bars adjusted for each split and large payout that the file lists, but that its older prices lack."""
    listed = prices.reindex(columns=["split", "dividend"])
    prices = prices.drop(columns=["split", "dividend"], errors="ignore")
    if not listed.any(axis=None):
        return prices
    gaps = Moves(prices).gap.to_numpy(copy=True)
    remainders = 1 - listed["dividend"] / prices["close"].shift()
    for kind, ratios in {"split": listed["split"], "payout": 1 / remainders}.items():
        sizes = np.log(ratios.where(ratios.between(0, np.inf, "neither"), 1.0)).to_numpy()
        found = pd.Series(1.0, prices.index)
        for listed_at in np.flatnonzero(np.abs(sizes) > MIN_ACTION).tolist():
            bar = _bar_that_shows(gaps, listed_at, sizes[listed_at])
            if bar is not None:
                gaps[bar] += sizes[listed_at]
                found.iloc[bar] = ratios.iloc[listed_at]
                notes.append(f"adjusted for the listed {kind} at {date_text(prices.index[bar])}")
        prices = _rebased(prices, found, volume_too=kind == "split")
    return prices


def _bar_that_shows(gaps: np.ndarray, listed_at: int, size: float) -> int | None:
    """Return the bar whose gap an action of this size explains: the listed one, or for a large action one nearby."""
    candidates = [listed_at]
    if abs(size) > MIN_JUMP:
        candidates += range(max(listed_at - _BARS_EARLY, 0), min(listed_at + 2, len(gaps)))
    return next((bar for bar in candidates if abs(gaps[bar] + size) < _MAX_LEFT * abs(size)), None)


def to_one_unit(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the bars in their commonest unit, if they go back and forth between two, such as pence and pounds."""
    gaps = np.log(prices["open"] / prices["close"].shift())
    for subunits in _SUBUNITS:
        switches = np.sign(gaps).where((gaps.abs() - math.log(subunits)).abs() < 2 * MAX_TOLERANCE, 0.0)
        units = switches.cumsum()
        if switches.abs().sum() > 1 and units.nunique() == 2:
            powers = units.mode().iloc[0] - units
            first = date_text(powers.ne(0).idxmax())
            notes.append(f"rescaled {powers.ne(0).sum()} x bar in another unit by {subunits}, the first at {first}")
            return _scaled(prices, float(subunits) ** powers)
    return prices


def by_rulings(prices: pd.DataFrame, rulings: list[Ruling], false_gaps: pd.Series, notes: list[str]) -> pd.DataFrame:
    """Return the bars adjusted where the user says so. A file that has no such gap on that date is left alone."""
    for ruling in rulings:
        covered = ruling.covers(prices.index[1:])
        if ruling.word != ADJUST or not covered.any():
            continue
        moves = Moves(prices)
        date = moves.gap.iloc[1:][covered].abs().idxmax()
        gap = moves.gap[date]
        ratio = ruling.ratio or nearest_split(gap)
        is_split = True
        if ruling.ratio:
            if abs(gap + math.log(ratio)) >= abs(gap):
                continue
        elif abs(gap) < MIN_JUMP and not false_gaps[date]:
            continue
        elif false_gaps[date] or abs(gap + math.log(ratio)) > moves.tolerance:
            ratio = math.exp(-gap)
            is_split = False
        ratios = pd.Series(1.0, prices.index).mask(prices.index == date, ratio)
        prices = _rebased(prices, ratios, volume_too=is_split and abs(gap) < UNIT_CHANGE)
        notes.append(f"divided the prices before {date_text(date)} by {ratio:.4g}")
    return prices


def _rebased(prices: pd.DataFrame, ratios: pd.Series, *, volume_too: bool) -> pd.DataFrame:
    """Return the bars in today's shares, given how many each share became at each bar."""
    shares = _later_product(ratios)
    prices = _scaled(prices, 1 / shares)
    return prices.assign(volume=prices["volume"] * shares) if volume_too and "volume" in prices else prices


def _later_product(ratios: pd.Series) -> pd.Series:
    return ratios[::-1].cumprod()[::-1].shift(-1, fill_value=1.0)


def _scaled(prices: pd.DataFrame, factors: pd.Series) -> pd.DataFrame:
    return prices.assign(**{name: prices[name] * factors for name in OHLC})
