"""Price tables: one clean form, whatever they came as."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from deap_gnp.support import storage, tables
from deap_gnp.trading.data import rows, unnamed
from deap_gnp.trading.data.columns import GUESSED, column_key, name_columns
from deap_gnp.trading.data.rulings import date_text, parse_rulings
from deap_gnp.trading.data.verification import PASSED, verify

__all__ = ["Instruments", "as_list", "as_prices", "date_text", "file_stem", "locate", "read_prices"]

Instruments: TypeAlias = pd.DataFrame | Sequence[pd.DataFrame] | Mapping[Any, pd.DataFrame]


def read_prices(
    path: storage.File | pd.DataFrame,
    *,
    ticker: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: Mapping[str, str | int] | None = None,
    jumps: Mapping[str, str] | None = None,
    extra: Sequence[str] = (),
) -> pd.DataFrame:
    """Read and check a vendor's or broker's prices, and report in one line what was dropped or adjusted.

    Args:
        path: A file, or a table in memory.
        ticker: Which instrument to take from a table of several.
        dayfirst: Whether 01/02/2024 is in February, where the file leaves that in doubt.
        decimal: The decimal mark, "." or ",", where the file leaves that in doubt.
        timezone: Where times without a zone were recorded, if the end of daylight saving repeats an hour.
        encoding: The encoding of a text file, if it is detected wrongly.
        sheet: A workbook's sheet, by name or counted from 0.
        columns: The file's name or position for any column that is not recognised, as in `{"close": "Kurs"}`.
        jumps: What to make of the bars that would stop the reading, as in `{"2021-09-06": "real"}`. "real" keeps the
            move, and "drop" leaves the bar out. "adjust" rescales the earlier prices so that the jump goes, as does a
            split's ratio such as "3:2". `{"all": "real"}` keeps every move.
        extra: Other columns to keep, for use as indicators.

    Returns:
        Bars with ascending dates, and the columns open, high, low, close, volume if there is any, and `extra`.
        `attrs["instrument"]` is the ticker, or else the file's name.

    Raises:
        ValueError: The prices are flawed or in doubt. The message names the date, the cause and what settles it.

    Example:
        >>> import pandas as pd
        >>> from deap_gnp import trading
        >>> table = pd.DataFrame({"Date": ["2024-01-03", "2024-01-02"], "Kurs": [101.0, 100.0]})
        >>> trading.read_prices(table, columns={"close": "Kurs"})["close"].tolist()
        [100.0, 101.0]
    """
    rulings = parse_rulings(jumps)
    notes: list[str] = []
    kept = [column_key(name) for name in extra]
    in_memory = isinstance(path, pd.DataFrame)
    known = path.attrs if isinstance(path, pd.DataFrame) else {"instrument": ticker or file_stem(path)}
    try:
        table = read_cells(path, decimal, encoding, sheet, notes)
        table, stamps = name_columns(table, ticker, kept, notes, columns)
        instrument = table.attrs.get("instrument") or known.get("instrument")
        guessed = table.attrs[GUESSED]
        table.attrs = {}
        numbers = rows.parse_rows(
            table, stamps, dayfirst=dayfirst, decimal=decimal, timezone=timezone, rulings=rulings, notes=notes
        )
        if guessed:
            numbers = unnamed.in_true_order(numbers, notes)
        prices = verify(numbers, rulings, known.get(PASSED), notes)
    except ValueError as error:
        if in_memory or str(path) in str(error):
            raise
        raise ValueError(f"{path}: {error}") from None
    if "dividend" in kept and "dividend" in numbers:  # used up by the adjustment, but wanted as an indicator
        prices["dividend"] = numbers["dividend"]
    if instrument:
        prices.attrs["instrument"] = instrument
    tables.report((instrument or "prices") if in_memory else path, notes)
    return prices


def as_prices(table: pd.DataFrame, extra: Sequence[str] = ()) -> pd.DataFrame:
    """Return what `read_prices` does, for an argument that must be a table in memory."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"prices must be a DataFrame, not {type(table).__name__}")
    return read_prices(table, extra=extra)


def read_cells(
    path: storage.File | pd.DataFrame,
    decimal: str | None,
    encoding: str | None,
    sheet: str | int | None,
    notes: list[str],
) -> pd.DataFrame:
    """Return the unchecked cells of a file or a table, with the dates among the columns."""
    if isinstance(path, pd.DataFrame):
        return _with_date_column(path)
    table = tables.read_table(path, decimal=decimal, encoding=encoding, sheet=sheet, notes=notes)
    if rows.ends_mid_number(path):
        notes.append("dropped the half-written last row")
        return table.iloc[:-1]
    return table


def _with_date_column(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise ValueError("too few bars: there are none in this span of dates")
    if isinstance(table.index, pd.MultiIndex):
        return table.reset_index()
    if pd.api.types.is_integer_dtype(table.index) and not table.index.name:
        return table
    index = table.index.to_timestamp() if isinstance(table.index, pd.PeriodIndex) else table.index
    return table.set_axis(index).rename_axis("index date").reset_index()


def file_stem(path: storage.File) -> str:
    """Return a file's name without the suffixes of its format: "BRK.B" for "BRK.B.csv.gz"."""
    name = Path(path)
    if name.suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".zst"):
        name = Path(name.stem)
    return name.stem.strip(".") or "prices"


def as_list(instruments: Instruments) -> list[pd.DataFrame]:
    """Return the tables of a list or a dict, or else the one that was given."""
    if not isinstance(instruments, Mapping | list | tuple):
        return [instruments]
    if not instruments:
        raise ValueError(f"there are no prices in this {type(instruments).__name__}")
    return list(instruments.values() if isinstance(instruments, Mapping) else instruments)


def locate(prices: pd.DataFrame, date: object) -> int:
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
