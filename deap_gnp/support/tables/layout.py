"""Where a table lies among rows of cells: its titles, its header and its first row of data."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from deap_gnp.support.tables.days import month_of
from deap_gnp.support.tables.numbers import is_blank, is_number

Row = list[str]

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 300  # the layout is judged from so many rows at the top

_WIDE_ENOUGH = 3  # a row with so many cells is no title, however wide the table
_TOTAL = re.compile(r"(?i)(?:grand )?(?:totale?s?|sum|summe|gesamt|average|mean|合計|合计|итого):?")


@dataclass(frozen=True)
class Layout:
    """The rows of names (none, one, or yfinance's fields and tickers), and the number of the first row of data."""

    header: list[Row]
    first_row: int

    def name(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """Give the rows of data their column names, and drop the header where joined files repeat it."""
        if not self.header:
            return table
        width = table.shape[1]
        levels = [(row + [""] * width)[:width] for row in self.header]
        repeats = table
        for position, name in enumerate(levels[0]):
            if name:
                repeats = repeats[repeats.iloc[:, position].isin([name])]
        if len(repeats):
            notes.append(f"dropped {len(repeats)} x repeated header")
        names = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
        return table.drop(repeats.index).set_axis(names, axis=1)


def find_layout(rows: list[Row], notes: list[str]) -> Layout | None:
    """Return the layout of a table that begins with these rows, or None if they hold no numbers."""
    value_columns = [{column for column, cell in enumerate(row) if is_value(cell)} for row in rows]
    usual_columns = _usual_columns(value_columns)
    if not usual_columns:
        return None
    first_row = next((i for i, columns in enumerate(value_columns) if _is_like(columns, usual_columns)), 0)

    n_filled = usual([_count_filled(row) for row, columns in zip(rows, value_columns, strict=True) if columns])
    header_rows = _find_header(rows[:first_row], n_filled)
    # Rows with blanks or flaws are data too, if they lie under the header.
    below_header = header_rows[-1] + 1 if header_rows else 0
    for i in reversed(range(below_header, first_row)):
        if value_columns[i] and (header_rows or _count_filled(rows[i]) >= n_filled):
            first_row = i

    skipped = [i for i in range(first_row) if value_columns[i] and i not in header_rows]
    if skipped:
        notes.append(f"skipped {len(skipped)} x row with numbers above the table")
    header = [[" ".join(name.split()) for name in rows[i]] for i in header_rows]
    return Layout(header, first_row)


def without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty columns and rows. Amid a lone column, an empty row is a missing value, and keeps its place."""
    table = table.dropna(axis=1, how="all").reset_index(drop=True)
    if table.shape[1] == 1:
        return table.loc[table.first_valid_index() : table.last_valid_index()].reset_index(drop=True)
    return table.dropna(how="all").reset_index(drop=True)


def without_totals(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the rows at the foot of a table that sum it up."""
    end = len(table)
    while end > 1 and _TOTAL.fullmatch(str(table.iloc[end - 1, 0]).strip()):
        end -= 1
    if not is_value(str(table.iloc[end - 1, 0])):  # among other words, "Total" is a label like the rest
        return table
    notes.extend(f"dropped the row {label!r}" for label in table.iloc[end:, 0])
    return table.iloc[:end]


def is_value(cell: str) -> bool:
    """Say whether a cell is a number, a date or a time, rather than a name."""
    if not re.search(r"\d", cell):
        return False
    if is_number(cell) or re.search(r"\d:\d\d", cell):
        return True
    words = re.findall(r"[^\W\d_]{3,}", cell)
    if words:
        return len(words) <= 2 and any(map(month_of, words))
    # Dates and periods such as 2020-01-31, 2016M01, Q1 2020 and FY2019.
    return len(re.findall(r"\d", cell)) >= 3 and re.match(r"(?:[QHW]|FY ?)?\d", cell) is not None


def usual(counts: list[int]) -> int:
    """Return the most common of some counts, and the larger on a tie."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def check_width(width: int) -> None:
    """Refuse a table with more than `MAX_COLUMNS` columns."""
    if width > MAX_COLUMNS:
        raise ValueError(f"the file has {width:,} columns, and the limit is {MAX_COLUMNS:,}")


def _usual_columns(value_columns: list[set[int]]) -> list[int]:
    """Return the columns that hold values at least half as often as the fullest one."""
    counts = Counter(column for columns in value_columns for column in columns)
    most = max(counts.values(), default=0)
    return sorted(column for column, count in counts.items() if 2 * count >= most)


def _is_like(columns: set[int], usual_columns: list[int]) -> bool:
    """A row of data has the first of the usual values, which is the date if there is one, and half of the others."""
    first, *others = usual_columns
    return first in columns and 2 * len(columns.intersection(others)) >= len(others)


def _find_header(rows: list[Row], n_filled: int) -> list[int]:
    """Return which of the rows above the data hold its names."""
    # The date column may have no name, and a title is narrower than the table.
    wide = [
        i
        for i, row in enumerate(rows)
        if any(row) and _count_filled(row) + (not row[0]) >= min(n_filled, _WIDE_ENOUGH) and not _has_fraction(row)
    ]
    if not wide and rows and _count_filled(rows[-1]) >= max(2, n_filled / 2) and not any(map(is_value, rows[-1])):
        return [len(rows) - 1]  # too few names, perhaps because decimal commas split the numbers
    if {rows[i][0] for i in wide[-2:]} == {"Price", "Ticker"}:
        return wide[-2:]
    # A row of units repeats itself, so the header is the row with the most different names.
    n_names = {i: len({cell for cell in rows[i] if not is_blank(cell) and not is_value(cell)}) for i in wide}
    return sorted(wide, key=n_names.__getitem__)[-1:]


def _has_fraction(row: Row) -> bool:
    """Columns may be named by years or codes, but not by numbers such as 24.48."""
    return any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in row)


def _count_filled(row: Row) -> int:
    return sum(map(bool, row))
