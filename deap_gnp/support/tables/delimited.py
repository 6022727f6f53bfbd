"""Delimited text: its separator, its quotes, and one row of the table for each row of the file."""

import csv
import io
import re

import pandas as pd

from deap_gnp.support.tables import layout
from deap_gnp.support.tables.layout import Row
from deap_gnp.support.tables.numbers import is_number, looks_grouped

_SEPARATORS = "\t;|, "  # on a tie the first wins: commas and spaces also occur inside numbers and dates
_MAX_LINE = 100_000  # of a longer line, only so many characters count in finding the layout
_MOSTLY_FILLED = 0.6  # a lone column with fewer of its lines filled is double-spaced
# Codes and dates that a number would spoil: 000001, 050104, 01.2020 and 2020.10.
_KEPT_AS_TEXT = re.compile(r"0\d.*|(?:19|20)\d\d\.(?:0\d|1[0-2])")
# A spreadsheet that expected another separator keeps each row in one cell, and saves it between quotes.
_WHOLLY_QUOTED = re.compile(r'"(?:(?:[^",]|"")*,){2}(?:[^"]|"")*"')


def read_delimited(text: str, decimal: str | None, notes: list[str]) -> pd.DataFrame:
    """Return the table in a text. The arguments are those of `read_table`."""
    if "\0" in text.rstrip("\0"):
        raise ValueError("the file is damaged or is not text. If it is text, pass encoding= (--encoding)")
    lines = text.rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if all(_WHOLLY_QUOTED.fullmatch(line) for line in _top(lines)):
        lines = [line.removeprefix('"').removesuffix('"').replace('""', '"') for line in lines]
    separator = _find_separator(_top(lines), decimal)
    if separator == " ":
        lines = [line.strip() for line in lines]
    if '"' in text:
        _settle_quotes(lines, separator, notes)
    if "\N{REPLACEMENT CHARACTER}" in text:
        notes.append("some letters could not be decoded: encoding= (--encoding) names the file's encoding")

    line_numbers = [number for number, line in enumerate(lines) if line][: layout.SAMPLE_ROWS]
    rows = [_split(lines[number], separator) for number in line_numbers]
    layout.check_width(_usual_width(rows))
    found = layout.find_layout(rows, notes)
    if found is None:
        raise ValueError("no rows of numbers were found")
    rows = rows[found.first_row :]
    if _lacks_first_name(found.header, rows):
        found = layout.Layout([["", *found.header[0]]], found.first_row)
    width = max(map(len, found.header), default=_usual_width(rows))
    layout.check_width(width)

    first_line = line_numbers[found.first_row]
    _check_long_rows(lines, first_line, separator, width, notes)
    return found.name(_parse(lines[first_line:], rows, separator, width, decimal), notes)


def _top(lines: list[str]) -> list[str]:
    return [line for line in lines[: layout.SAMPLE_ROWS] if line.strip()]


def _split(line: str, separator: str) -> Row:
    cells = next(csv.reader([line[:_MAX_LINE]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _usual_width(rows: list[Row]) -> int:
    return layout.usual([len(row) for row in rows if any(map(layout.is_value, row[: layout.MAX_COLUMNS]))])


def _find_separator(lines: list[str], decimal: str | None) -> str:
    """Return the first separator that splits most lines of numbers alike."""
    if _is_one_column_with_commas(lines):
        if decimal is None:
            raise ValueError(
                f"the rows under {lines[0]!r} have commas: pass decimal=',' (--decimal), or name each column"
            )
        return ";"
    with_digits = [line.strip(" ") for line in lines if re.search(r"\d", line)]
    for separator in _SEPARATORS:
        rows = [_split(line, separator) for line in with_digits]
        width = _usual_width(rows)
        if width > 1 and 2 * sum(len(row) >= width for row in rows) >= len(rows):
            return separator
    return ","


def _is_one_column_with_commas(lines: list[str]) -> bool:
    if len(lines) < 2 or "," in lines[0]:
        return False
    cells = [line.strip() for line in lines[1:]]
    return any("," in cell for cell in cells) and all(re.fullmatch(r"-?[\d.]+(,\d+)?", cell) for cell in cells)


def _settle_quotes(lines: list[str], separator: str, notes: list[str]) -> None:
    """Put each row on a line of its own, in place.

    A quote that its line does not close either begins a cell of several lines, or is a stray one, such as a ditto
    mark. It is stray if the cell would swallow rows of the table.
    """
    width = _usual_width([_split(line, separator) for line in _top(lines)])

    def is_row(line: str) -> bool:
        cells = line.replace('"', "").split(separator)
        return len(cells) >= width and any(layout.is_value(cell.strip()) for cell in cells)

    def is_one_row(part: list[str]) -> bool:
        first, *middle, last = part
        return not any(map(is_row, middle)) and not (is_row(last) and first.count(separator) >= width - 1)

    unclosed = [number for number, line in enumerate(lines) if line.count('"') % 2]
    n_stray = 0
    while unclosed:
        end = unclosed.pop()
        start = unclosed[-1] if unclosed else end
        if start < end and is_one_row(lines[start : end + 1]):
            joined = " ".join(lines[start : end + 1])
            lines[start : end + 1] = [joined] + [""] * (end - start)  # the lines keep their numbers
            unclosed.pop()
        else:
            lines[end] = _quote_as_text(lines[end], separator)
            n_stray += 1
    if n_stray:
        notes.append(f"took {n_stray} x unpaired quote as text")


def _quote_as_text(line: str, separator: str) -> str:
    """Return the line with each cell that has a stray quote written as CSV requires."""
    mark = re.escape(separator)
    cells = re.findall(rf'{mark}(?:("(?:[^"]|"")*")(?={mark}|$)|([^{mark}]*))', separator + line)
    return separator.join(quoted or '"{}"'.format(bare.replace('"', '""')) for quoted, bare in cells)


def _lacks_first_name(header: list[Row], rows: list[Row]) -> bool:
    """R writes no name, and no separator, above its column of row numbers or dates."""
    if len(header) != 1 or not all(len(row) == len(header[0]) + 1 and row[-1] for row in rows):
        return False
    counts_rows = all(row[0] == str(number) for number, row in enumerate(rows, 1))
    return counts_rows or re.search(r"(?i)open|close", header[0][0]) is not None


def _check_long_rows(lines: list[str], first_line: int, separator: str, width: int, notes: list[str]) -> None:
    """Refuse a row whose numbers spill past the last column: a separator inside a cell has moved them."""
    n_remarks = 0
    for number, line in enumerate(lines[first_line:], first_line + 1):
        if line.count(separator) < width:
            continue
        surplus = _split(line, separator)[width:]
        if any(map(is_number, surplus)):
            raise ValueError(
                f"line {number} has {width + len(surplus)} cells, but the table has {width} columns: {line[:80]!r}. "
                f"Name every column, and put quotes round any cell that holds {separator!r}"
            )
        n_remarks += any(surplus)
    if n_remarks:
        notes.append(f"left out {n_remarks} x text beyond the last column")


def _parse(lines: list[str], rows: list[Row], separator: str, width: int, decimal: str | None) -> pd.DataFrame:
    """Return the lines as a table, with numbers where their decimal mark is beyond doubt."""
    column_numbers = separator.join(map(str, range(width)))
    content = "\n".join([column_numbers, *lines]).encode()
    n_rows = sum(1 for line in lines if line.strip(' \t"'))
    blanks_are_gaps = width == 1 and n_rows > _MOSTLY_FILLED * len(lines)

    def read(dtype: type | dict[int, type]) -> pd.DataFrame:
        try:
            table = pd.read_csv(
                io.BytesIO(content),
                sep=separator,
                usecols=range(width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=not blanks_are_gaps,
                dtype=dtype,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise ValueError(f"the rows are not all alike: {str(error).split('error: ')[-1].strip()}") from None
        if len(table) < n_rows:
            raise ValueError(f"stray quotes run {n_rows - len(table)} rows into others: remove them from the file")
        return table.set_axis(range(width), axis=1)

    # Only between commas is a point likely to be the decimal mark. Elsewhere 13.271 may be a whole number.
    if decimal == "," or (decimal is None and separator != ","):
        return read(str)
    as_text = {column: str for row in rows for column, cell in enumerate(row[:width]) if _KEPT_AS_TEXT.fullmatch(cell)}
    table = read(dict(as_text))
    in_doubt = decimal is None and any(looks_grouped(column) for _, column in table.select_dtypes(float).items())
    return read(str) if in_doubt else table
