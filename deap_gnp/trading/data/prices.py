"""Price tables: one clean form, whatever they came as."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.support import storage, tables
from deap_gnp.trading.data.columns import OHLC, column_key, name_columns

Instruments: TypeAlias = pd.DataFrame | Sequence[pd.DataFrame] | Mapping[Any, pd.DataFrame]


def read_prices(
    path: storage.File,
    *,
    ticker: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    extra: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a vendor's or broker's file, as text or .xlsx, and report in one line what was dropped or adjusted.

    Args:
        ticker: Which instrument to take from a table of several.
        dayfirst, decimal: How to read 01/02/2024 and 1.234, where the file leaves that in doubt.
        timezone: Where times without a zone were recorded, if the end of daylight saving repeats an hour.
        extra: Other columns to keep, for use as indicators.
    """
    try:
        prices = _clean(tables.read_table(path), path, extra, ticker, dayfirst, decimal, timezone)
    except ValueError as error:
        raise ValueError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    prices.attrs.setdefault("instrument", ticker or file_stem(path))
    return prices


def file_stem(path: storage.File) -> str:
    """Return a file's name without the suffixes of its format: "BRK.B" for "BRK.B.csv.gz"."""
    name = Path(path)
    if name.suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".zst"):
        name = Path(name.stem)
    return name.stem.strip(".") or "prices"


def as_prices(table: pd.DataFrame, extra: Sequence[str] = ()) -> pd.DataFrame:
    """Return what `read_prices` would for a table in memory, from yfinance for example."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"prices must be a DataFrame, not {type(table).__name__}")
    if table.empty:
        raise ValueError("too few bars: there are none in this span of dates")
    if isinstance(table.index, pd.MultiIndex):
        table = table.reset_index()
    elif not pd.api.types.is_integer_dtype(table.index) or table.index.name:
        index = table.index.to_timestamp() if isinstance(table.index, pd.PeriodIndex) else table.index
        table = table.set_axis(index).rename_axis("index date").reset_index()
    prices = _clean(table, "prices", extra)
    if "instrument" in table.attrs:
        prices.attrs.setdefault("instrument", table.attrs["instrument"])
    return prices


def as_list(instruments: Instruments) -> list[Any]:
    """Return the tables of a list or a dict, or else the one that was given."""
    if not isinstance(instruments, Mapping | list | tuple):
        return [instruments]
    if not instruments:
        raise ValueError(f"there are no prices in this {type(instruments).__name__}")
    return list(instruments.values() if isinstance(instruments, Mapping) else instruments)


def _clean(
    table: pd.DataFrame,
    source: object,
    extra: Sequence[str],
    ticker: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
) -> pd.DataFrame:
    notes: list[str] = []
    table, stamps = name_columns(table, ticker, [column_key(name) for name in extra], notes)
    dates = tables.parse_dates(stamps, dayfirst).rename("date")
    numbers, unreadable = tables.parse_numbers(table, decimal)

    live = np.zeros(len(dates), bool)
    live[dates.isna()] = stamps[dates.isna()].astype(str).str.fullmatch(r"\s*\d{1,2}:\d{2}.*")
    empty = (numbers[OHLC].isna() & ~unreadable[OHLC]).all(axis=1).to_numpy() | (dates.isna() & numbers["close"].isna())
    for stamp in stamps[dates.isna() & ~live & ~empty][:1]:
        raise ValueError(f"a row of prices has {stamp!r} where its date should be")
    for dropped, what in (live, "live quote"), (empty & ~live, "row without prices"):
        if dropped.any():
            notes.append(f"dropped {dropped.sum()} x {what}")
    prices, unreadable = (frame.set_axis(dates)[~np.asarray(live | empty)] for frame in (numbers, unreadable))
    if prices.empty:
        raise ValueError("there are no rows of prices")
    for name in prices:
        _refuse(unreadable[name], f"the {name} is text, not a number")
    prices = _in_order(prices, timezone, notes)
    _check(prices)
    prices = _settle_volume(_adjust(prices, notes), notes)
    tables.report(source, notes)
    return prices


def _in_order(prices: pd.DataFrame, timezone: str | None, notes: list[str]) -> pd.DataFrame:
    if prices.index[0] > prices.index[-1]:
        prices = prices.iloc[::-1]
    if timezone:
        try:
            prices = prices.set_axis(tables.without_zone(prices.index.tz_localize(timezone, ambiguous="infer")))
        except (KeyError, ValueError) as error:
            raise ValueError(f"the times do not fit the time zone {timezone!r}: {error}") from None
    if prices.index.has_duplicates:
        copies = prices.reset_index().duplicated().to_numpy()
        notes += [f"dropped {copies.sum()} x repeated row"] * bool(copies.any())
        prices = prices[~copies]
        _refuse(
            pd.Series(prices.index.duplicated(), prices.index),
            "two different bars have this date. Remove one; or, if daylight saving repeats the hour, pass timezone= "
            "(in the command, --timezone)",
        )
    return prices.sort_index(kind="stable")


def _check(prices: pd.DataFrame) -> None:
    for name in prices.columns.intersection([*OHLC, "adjusted"]):
        _refuse(prices[name].isna(), f"the {name} is missing")
        _refuse(~prices[name].between(0, np.inf, "neither"), f"the {name} is not a positive number")
    _refuse(prices["high"] < prices["low"], "the high is below the low: are the columns rightly named?")
    # Vendors' bars do stray outside their own range now and then, but not one in five.
    body = prices[["open", "close"]]
    outside = (body.max(axis=1) > prices["high"] * 1.001) | (body.min(axis=1) < prices["low"] * 0.999)
    _refuse(outside & (outside.mean() > 0.2), "the open or close is outside the range: are the columns rightly named?")


def _adjust(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Scale by the adjusted close, so that splits and dividends are no losses."""
    if "adjusted" in prices:
        factors = prices.pop("adjusted") / prices["close"]
        if (factors != 1).any():
            prices[OHLC] = prices[OHLC].mul(factors, axis=0)
            notes.append("adjusted for splits and dividends by the adjusted close")
    if "split" in prices:
        ratios, drops = prices.pop("split").fillna(0), np.log(prices["close"].shift() / prices["open"])
        for bar in np.flatnonzero((ratios > 0) & (abs(np.log(ratios.where(ratios > 0, 1))) > 0.15)):
            size = np.log(ratios.iloc[bar])
            near = drops.iloc[max(0, bar - 5) : bar + 2]
            fault = f"prices jump by the {ratios.iloc[bar]:g}:1 split that the file lists, so older ones lack it"
            _refuse(abs(near - size) < abs(size) / 3, f"{fault}: download them again, or begin after this date")
    return prices


def _settle_volume(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if "ticks" in prices:
        ticks = prices.pop("ticks")
        if "volume" not in prices or not prices["volume"].any():
            prices.insert(4, "volume", prices.pop("volume").fillna(0) + ticks if "volume" in prices else ticks)
            notes.append("volume is the count of ticks")
    if "volume" in prices:
        _refuse((prices["volume"] < 0) | np.isinf(prices["volume"]), "the volume is negative or infinite")
        if not prices["volume"].any():
            notes.append("no volume")
            return prices.drop(columns="volume")
        notes += [f"{prices['volume'].isna().sum()} x missing volume taken as 0"] * prices["volume"].hasnans
        prices["volume"] = prices["volume"].fillna(0)
    return prices


def locate(prices: pd.DataFrame, date: Any) -> int:
    """Return the number of the first bar on or after a date, such as "2010" or "2010-06-30"."""
    moment = pd.to_datetime(str(date), format="ISO8601", errors="coerce")
    if pd.isna(moment):
        raise ValueError(f"{date!r} is not a date: write it as 2010 or 2010-06-30")
    if moment.tz:
        moment = moment.tz_localize(None) if prices.index.is_normalized else moment.tz_convert(None)
    first = int((prices.index < moment).sum())
    if first == len(prices):
        raise ValueError(f"there are no bars from {date} on: the prices end on {date_text(prices.index[-1])}")
    return first


def date_text(date: pd.Timestamp) -> str:
    return str(date).removesuffix(" 00:00:00")


def _refuse(bad: pd.Series, fault: str) -> None:
    if bad.any():
        raise ValueError(f"{date_text(bad.idxmax())}: {fault}")
