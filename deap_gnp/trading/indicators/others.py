"""Another instrument, such as an index, beside the one that is traded.

A file says neither when its exchange closes, nor whether a time is that of a bar's start or of its end. So a close is
handed over only once it is known on either reading.
"""

import re

import numpy as np
import pandas as pd

from deap_gnp.support import tables
from deap_gnp.trading.data.columns import column_key, is_known_name
from deap_gnp.trading.data.prices import as_prices, date_text

_DAY = pd.Timedelta(days=1)
_WEEK = pd.Timedelta(days=7)
_FIRST_OPEN = pd.Timedelta(hours=21)  # in UTC, when the next date's trading begins in New Zealand and in currencies
_LONGEST_HOLIDAY = pd.Timedelta(days=11)  # Tokyo's of 2019
_LONG_GAPS = 0.9  # the quantile of the gaps that the longest months reach
_SAME_BAR_SIZE = 1.2  # the factor within which two lengths are of one size of bar
_SATURDAY = 5
_NAME = re.compile(r"[^,()/<>=!]*[^\W\d_][^,()/<>=!]*")  # with a letter, and without the signs of a formula


def with_instrument(
    prices: pd.DataFrame, other: pd.DataFrame, name: str, delay: str | pd.Timedelta | None = None
) -> pd.DataFrame:
    """Add another instrument's close to prices, as it was known before each next bar opened.

    Indicators and filters can then name it, as in "moves(SPY)", "rsi(SPY, 2)" or "SPY > sma(SPY, 200)".

    Args:
        prices: The bars that are traded, indexed by date, as `read_prices` returns them.
        other: The other instrument's bars. They may have other holidays, and be of another size.
        name: The new column's.
        delay: Hand each close over this much later, as in "1D" or "6h", if it comes after the traded market opens.

    Returns:
        A copy of the prices with the new column, which is blank before the other instrument's first close.

    Raises:
        ValueError: If the name or the delay is unsuitable, or the other instrument's bars stop for longer than a
            holiday while the prices go on.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> prices = trading.with_instrument(datasets.load_prices("MSFT"), datasets.load_prices("IBM"), "IBM")
        >>> list(prices.columns)
        ['open', 'high', 'low', 'close', 'volume', 'IBM']
    """
    if not isinstance(prices, pd.DataFrame) or not isinstance(prices.index, pd.DatetimeIndex):
        raise ValueError("prices must be a DataFrame that is indexed by date: pass them through read_prices first")
    if not _NAME.fullmatch(name) or is_known_name(name) or column_key(name) in map(column_key, prices.columns):
        raise ValueError(
            f"{name!r} cannot name another instrument: choose a word that is no name of a column (in the command, "
            "--other NAME=FILE)"
        )
    closes = as_prices(other)["close"]
    dates = tables.without_zone(prices.index)
    if min(len(closes), dates.nunique()) < 2:
        raise ValueError(f"too few bars to tell their size, in the prices or in {name}")

    length = _bar_length(closes.index)
    known_from = closes.index + _wait(dates, closes.index) + _delay(delay)
    latest = known_from.as_unit("ns").searchsorted(dates.as_unit("ns"), "right") - 1
    has_begun = latest >= 0
    if not has_begun.any():
        raise ValueError(f"{name} begins on {date_text(closes.index[0])}, too late for any bar of the prices")

    ages = dates - known_from[latest]
    longest_gap = min(closes.index.to_series().diff().max(), length + _LONGEST_HOLIDAY)
    stale = np.flatnonzero(has_begun & (ages > longest_gap))
    if len(stale):
        raise ValueError(
            f"{date_text(dates[stale[0]])}: the latest close of {name} is that of "
            f"{date_text(closes.index[latest[stale[0]]])}, which is too old to stand in. Give its missing bars"
        )
    n_overdue = np.count_nonzero((latest == len(closes) - 1) & (ages >= length))
    if n_overdue:
        note = f"its last close, of {date_text(closes.index[-1])}, stands in for {n_overdue} x later bar"
        tables.report(name, [f"{note}; unless its market was shut, bring it up to date"])
    return prices.assign(**{name: np.where(has_begun, closes.to_numpy()[latest], np.nan)})


def _wait(traded: pd.DatetimeIndex, other: pd.DatetimeIndex) -> pd.Timedelta:
    """Return how much later than a bar of the other instrument a traded bar must be dated, to know its close."""
    own_length = _bar_length(traded)
    length = _bar_length(other)
    if 1 / _SAME_BAR_SIZE < length / own_length < _SAME_BAR_SIZE:
        # A market that never shuts ends its day at midnight, when some others have begun the next.
        closes_later = length == _DAY and _trades_saturdays(other) and not _trades_saturdays(traded)
        return _DAY if closes_later else pd.Timedelta(0)
    if own_length < _DAY:
        return length
    return length - (_FIRST_OPEN if length < _DAY else _DAY)  # a daily bar's date is that of its morning


def _bar_length(dates: pd.DatetimeIndex) -> pd.Timedelta:
    gaps = dates.unique().sort_values().to_series().diff()
    return gaps.median() if gaps.median() <= _WEEK else gaps.quantile(_LONG_GAPS)


def _trades_saturdays(dates: pd.DatetimeIndex) -> bool:
    return bool(np.mean(dates.day_of_week == _SATURDAY) > 0.1)


def _delay(delay: str | pd.Timedelta | None) -> pd.Timedelta:
    if delay is None:
        return pd.Timedelta(0)
    has_unit = not re.fullmatch(r"[\d.\s+-]*", str(delay))  # pandas would take a bare number as nanoseconds
    duration = pd.to_timedelta(delay, errors="coerce") if has_unit else pd.NaT
    if pd.isna(duration) or duration < pd.Timedelta(0):
        raise ValueError(f"the delay must be a time such as '1D' or '6h', and not negative, not {delay!r}")
    return duration
