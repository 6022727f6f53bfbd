"""Price tables: one clean form, whatever they came as."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

OHLC = ["open", "high", "low", "close"]


def read_prices(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a CSV file of dates and open, high, low, close and, if it has one, volume."""
    table = pd.read_csv(path, index_col=0)
    return as_prices(table.set_axis(pd.to_datetime(table.index, format="ISO8601")))


def as_prices(table: pd.DataFrame) -> pd.DataFrame:
    """Return a checked copy with ascending dates and float columns."""
    if not isinstance(table, pd.DataFrame) or not isinstance(table.index, pd.DatetimeIndex):
        raise ValueError("prices must be a DataFrame with dates as its index")
    table = table.rename(columns=lambda name: str(name).strip().lower()).rename_axis("date").sort_index()
    if missing := [name for name in OHLC if name not in table]:
        raise ValueError(f"the prices have no {' or '.join(missing)} column")
    prices = table[OHLC + ["volume"] * ("volume" in table)].apply(pd.to_numeric, errors="coerce").astype(float)
    _refuse(prices.index.duplicated(), prices, "a second bar with the same date")
    for name in OHLC:
        _refuse(~prices[name].between(0, np.inf, "neither"), prices, f"the {name} is not a positive number")
    _refuse(prices["high"] < prices["low"], prices, "the high is below the low")
    return prices


def locate(prices: pd.DataFrame, date: Any) -> int:
    """Return the number of the first bar on or after a date, such as "2010" or "2010-06-30"."""
    try:
        first = int(prices.index.searchsorted(pd.Timestamp(str(date))))
    except ValueError:
        raise ValueError(f"{date!r} is not a date: write it as 2010 or 2010-06-30") from None
    if first == len(prices):
        raise ValueError(f"there are no bars from {date} on: the prices end on {date_text(prices.index[-1])}")
    return first


def date_text(date: pd.Timestamp) -> str:
    return str(date).removesuffix(" 00:00:00")


def _refuse(bad: Any, prices: pd.DataFrame, fault: str) -> None:
    if bad.any():
        raise ValueError(f"{date_text(prices.index[bad][0])}: {fault}")
