"""From rows as they were written to numbers in order of date, with every row accounted for."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from deap_gnp.support import storage, tables
from deap_gnp.trading.data.bars import drop
from deap_gnp.trading.data.columns import BAR_COLUMNS, OHLC, column_advice
from deap_gnp.trading.data.rulings import DROP, Ruling, ask_for_ruling, refuse, ruled

_ROWS_COMPARED = 20  # a last row is half-written if it lacks what so many rows before it all have
_TAIL_BYTES = 16_000


def ends_mid_number(path: storage.File) -> bool:
    """Return whether a text file breaks off in its last number: no line end follows, and it is oddly short."""
    if not Path(path).is_file():
        return False  # a pipe cannot be read twice
    with Path(path).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        endings = re.findall(rb"[,;\t |](\d+)(\.\d*)?(\r?\n|\Z)", file.read())
    if len(endings) <= _ROWS_COMPARED:
        return False
    _, last_fraction, last_line_end = endings[-1]
    if last_line_end:
        return False
    *digits, last_digits = (len(whole) for whole, _, _ in endings)
    *decimals, last_decimals = (len(fraction) for _, fraction, _ in endings)
    if any(decimals):
        return last_fraction == b"." or last_decimals < min(decimals) == max(decimals)
    return last_digits < min(digits) - 1  # a quiet day may have one digit less


def parse_rows(
    table: pd.DataFrame,
    stamps: pd.Series,
    *,
    dayfirst: bool | None,
    decimal: str | None,
    timezone: str | None,
    rulings: list[Ruling],
    notes: list[str],
) -> pd.DataFrame:
    """Return the numbers of named columns, with ascending dates. The options are those of `read_prices`."""
    dates = tables.parse_dates(stamps, dayfirst).rename("date")
    numbers, unreadable = tables.parse_numbers(table, decimal)

    undated = np.asarray(dates.isna())
    live = np.zeros(len(dates), bool)
    live[undated] = stamps[undated].astype(str).str.fullmatch(r"\s*\d{1,2}:\d{2}.*")
    # A remark in place of the prices, such as "0.75 Dividend", leaves the close blank.
    blank = (numbers.filter(OHLC).isna().all(axis=1) & ~unreadable["close"]).to_numpy()
    empty = blank | (undated & numbers["close"].isna().to_numpy())
    misdated = stamps[undated & ~live & ~empty]
    if len(misdated):
        advice = f": write dates like 2024-01-31, or {column_advice('date')}" if undated.all() else ""
        raise ValueError(f"a row of prices has {str(misdated.iloc[0])!r} where its date should be{advice}")
    prices = drop(numbers.set_axis(dates), live, "live quote", notes)
    prices = drop(prices, empty[~live], "row without prices", notes)
    if prices.empty:
        raise ValueError("there are no rows of prices")

    if timezone:
        prices = prices.set_axis(_localized(prices.index, timezone, tables.has_zone(stamps)))
    unreadable = unreadable[~live & ~empty].set_axis(prices.index)
    unwanted = ruled(prices.index, rulings, DROP)
    for name in prices:
        ask_for_ruling(unreadable[name] & ~unwanted, f"the {name} is text, not a number")
    prices = drop(prices, unwanted, "bar, as asked", notes)
    if prices.empty:
        raise ValueError("there are no rows of prices")
    if _last_row_is_partial(prices):
        notes.append("dropped the half-written last row")
        prices = prices.iloc[:-1]
    return _in_order(prices, stamps[~undated], notes)


def _localized(dates: pd.Index, timezone: str, has_zone: bool) -> pd.Index:
    try:
        pd.Timestamp.now(timezone)
        if has_zone:  # the stamps say more exactly than the option where they were recorded
            return dates
        order = -1 if dates[0] > dates[-1] else 1  # a repeated hour is told apart in order of time
        return tables.without_zone(pd.DatetimeIndex(dates[::order]).tz_localize(timezone, ambiguous="infer"))[::order]
    except Exception as error:  # pandas 2 raises pytz's errors here, which share no narrower base with pandas 3's
        raise ValueError(f"the times do not fit the time zone {timezone!r}: {error}") from None


def _last_row_is_partial(prices: pd.DataFrame) -> bool:
    filled = prices.filter([*BAR_COLUMNS, "adjusted", "ticks"]).iloc[-_ROWS_COMPARED - 1 :].notna().to_numpy()
    return len(filled) > 2 and bool((filled[:-1].all(axis=0) & ~filled[-1]).any())


def _in_order(prices: pd.DataFrame, stamps: pd.Series, notes: list[str]) -> pd.DataFrame:
    tables.check_order(pd.DatetimeIndex(prices.index), notes, stamps)
    if prices.index.has_duplicates:
        prices = drop(prices, prices.reset_index().duplicated(), "repeated row", notes)
        refuse(
            pd.Series(prices.index.duplicated(), prices.index),
            "two different bars have this date. Remove one; or, if daylight saving repeats the hour, pass timezone= "
            "(in the command, --timezone)",
        )
    return prices.sort_index(kind="stable")
