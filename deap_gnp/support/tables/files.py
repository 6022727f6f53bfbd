"""Finding the table in a file: its separator, its header and its first row."""

import csv
import io
import re
from collections import Counter
from zipfile import BadZipFile

import charset_normalizer
import pandas as pd

from deap_gnp.support import storage

MAX_BYTES = 500_000_000
MAX_COLUMNS = 2_000
_SAMPLE_LINES = 200
_SEPARATORS = "\t;|, "  # on a tie the first wins: commas and spaces also occur inside numbers and dates
_VALUE = re.compile(
    r"\W{0,3}\d[\d\W]*[KMBZ%]?|.*\d{2}:\d{2}\S*|\d{1,2}\W[^\W\d]{3,9}\W+\d{2,4}|[^\W\d]{3,9}\W+\d[\d\W]+"
)


def read_table(path: storage.File, decimal: str | None = None) -> pd.DataFrame:
    """Read delimited text or the first sheet of an .xlsx file. Without a header, columns are numbered from 0.

    A column is numeric only where that is beyond doubt; `parse_numbers` and `parse_dates` see to the rest.
    """
    text = _text_of(path)
    lines = text[:1_000_000].splitlines()[:_SAMPLE_LINES]
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(_split(lines, candidate), candidate))
    used = [line.strip() for line in lines if line.strip()]
    if used and "," not in used[0] and separator == "," and all(re.fullmatch(r"-?[\d.]+(,\d+)?", x) for x in used[1:]):
        if decimal != "," and any("," in line for line in used):
            raise ValueError(
                f"the rows under {used[0]!r} have commas: pass decimal=',' (--decimal), or name each column"
            )
        separator = ";" if decimal == "," else separator
    rows = _split(lines, separator)
    width = _usual_width(rows)
    if width > MAX_COLUMNS:
        raise ValueError(f"the file has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    filled = Counter(_filled(row) for row in rows if _is_data(row)).most_common(1)
    if not filled:
        raise ValueError("no rows of numbers were found")
    first = next(i for i, row in enumerate(rows) if _is_data(row) and _filled(row) >= min(filled[0][0], 3))
    header = _header(rows[:first], filled[0][0])
    width = max(*map(len, rows[first:]), *map(len, header or [[]]))
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            skiprows=first,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            dtype=None if separator == "," else str,  # elsewhere 13.271 may be a whole number
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"the rows are not all alike: {str(error).split('error: ')[-1].strip()}") from None
    if header:
        levels = [[*row, *[""] * (width - len(row))] for row in header]
        table.columns = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    return table.dropna(how="all").dropna(axis=1, how="all")


def _text_of(path: storage.File) -> str:
    raw = storage.read(path, MAX_BYTES)
    if raw.startswith(b"PK\x03\x04"):
        try:
            return pd.read_excel(io.BytesIO(raw), header=None, engine="openpyxl").to_csv(header=False, index=False)
        except (BadZipFile, KeyError, OSError):
            raise ValueError("the file is an archive, or a damaged .xlsx file") from None
    decoded = charset_normalizer.from_bytes(raw).best()
    if decoded is None:
        raise ValueError("the file is neither text nor .xlsx")
    return str(decoded)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    # A line at a time, so that a stray quote in a title cannot swallow the table.
    rows = (next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual_width(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if any(row)).items(), key=lambda item: item[::-1], default=(0, 0))[0]


def _regularity(rows: list[list[str]], separator: str) -> int:
    """Grade a separator: 1 if most rows split alike. The comma is next best, for a single column."""
    width, used = _usual_width(rows), [row for row in rows if any(row)]
    if width > 1 and sum(len(row) == width for row in used) * 2 >= len(used):
        return 1
    return 0 if separator == "," else -1


def _is_data(row: list[str]) -> bool:
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in row)
    return values > 0 and (values * 2 > _filled(row) or values >= 3 or bool(_VALUE.fullmatch(row[0])))


def _header(rows: list[list[str]], n_filled: int) -> list[list[str]]:
    """Return the rows of names, among those above the data: none, one, or yfinance's fields and tickers."""
    # The date column may have no name, and a title is narrower than the table.
    full = [row for row in rows if any(row) and _filled(row) + (not row[0]) >= min(n_filled, 3)]
    if len(full) > 1 and "Ticker" in (full[-2][0], full[-1][0]):
        return full[-2:]
    widest = max(map(_filled, full), default=0)
    return [row for row in full if _filled(row) == widest][-1:]
