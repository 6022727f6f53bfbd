"""Prices against the present moment: bars that have not closed, and files that are out of date."""

import pandas as pd

from deap_gnp.trading.data.prices import date_text

_RECENT_BARS = 60  # from which the length of a bar and of a weekend are taken
_DAY = pd.Timedelta(days=1)


def clocks() -> list[pd.Timestamp]:
    """Return the time here and in UTC, either of which a file's dates may be in."""
    return [pd.Timestamp.now(), pd.Timestamp.now("UTC").tz_localize(None)]


def closed_bars(prices: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the bars whose time has fully passed, and a note on any others.

    A bar is taken to begin at its date. No file says when its exchange closes, so a daily bar lasts until midnight.
    """
    if len(prices) < 2:
        return prices, []
    now = _now(prices)
    length = _recent_gaps(prices).median()
    if prices.index[-1] > now + length + _DAY:  # further ahead than any time zone
        return prices, [f"The prices run on to {date_text(prices.index[-1])}, so they are taken as simulated."]
    is_open = prices.index + length > now
    if not is_open.any():
        return prices, []
    first_open = date_text(prices.index[is_open][0])
    return prices[~is_open], [f"The bar of {first_open} may not have closed, so it is not used."]


def staleness(prices: pd.DataFrame) -> list[str]:
    """Return a note if more time has passed since the last bar than a weekend or a holiday explains."""
    gaps = _recent_gaps(prices)
    age = _now(prices) - prices.index[-1]
    if age <= gaps.max() + gaps.median():
        return []
    age_text = f"{age.days:,} days" if age.days > 1 else f"{age.total_seconds() / 60:,.0f} minutes"
    return [f"The prices are stale: the last bar is {age_text} old, so this signal is for an open that has passed."]


def _now(prices: pd.DataFrame) -> pd.Timestamp:
    """Return the earliest clock by which the last bar has begun, or else the latest."""
    times = clocks()
    return min((time for time in times if time >= prices.index[-1]), default=max(times))


def _recent_gaps(prices: pd.DataFrame) -> pd.Series:
    return prices.index[-_RECENT_BARS:].to_series().diff()
