"""The account that `signal` gives orders for: a file of holdings, and the cash."""

import csv
import math
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from deap_gnp.cli.groups import Keywords

_NAME_COLUMNS = ("instrument", "ticker", "symbol")
_SHARES_COLUMNS = ("shares", "quantity")
_MAX_BYTES = 10_000_000


def account_options(
    holdings: Annotated[
        Path | None, typer.Option(help="A CSV file of what you hold, with the columns instrument and shares.")
    ] = None,
    cash: Annotated[float | None, typer.Option(help="Your cash. With it, orders are given in shares.")] = None,
) -> Keywords:
    """Return the account as `Trader.signal` takes it."""
    return {"holdings": None if holdings is None else read_holdings(holdings), "cash": cash}


def read_holdings(path: Path) -> dict[str, float]:
    """Return the shares held of each instrument, negative when short. Rows of one instrument are added up.

    Names stay as they are written, so that 0005 and NA are not taken for a number and a blank.

    Raises:
        ValueError: If the file cannot be read, lacks a column, or has a row without a name and a number.
    """
    from deap_gnp.support import storage

    try:
        lines = storage.read(path, _MAX_BYTES).decode("utf-8-sig").splitlines()
        header, *rows = [[cell.strip() for cell in row] for row in csv.reader(lines)] or [[]]
    except (UnicodeDecodeError, csv.Error):
        raise ValueError(f"{path}: the holdings must be a CSV file in UTF-8") from None
    name_column = _column(header, _NAME_COLUMNS, path)
    shares_column = _column(header, _SHARES_COLUMNS, path)

    holdings = defaultdict[str, float](float)
    for line, row in enumerate(rows, 2):
        if not any(row):
            continue
        if len(row) != len(header) or not row[name_column] or not _is_number(row[shares_column]):
            raise ValueError(f"{path}, line {line}: expected an instrument and a plain number of shares, not {row}")
        holdings[row[name_column]] += float(row[shares_column])
    return dict(holdings)


def _column(header: list[str], names: tuple[str, ...], path: Path) -> int:
    for number, title in enumerate(header):
        if title.lower() in names:
            return number
    raise ValueError(f"{path} has no {names[0]} column: its first line should be instrument,shares")


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
