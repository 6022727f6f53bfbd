"""Workbooks: which sheets hold the table, and its cells."""

import io
import warnings
from collections.abc import Iterable, Sequence

import openpyxl
import pandas as pd
import python_calamine

from deap_gnp.support.tables import layout

Cells = dict[int, object]  # a row's filled cells by column, so that a stray cell far away costs nothing

_MAIN_SHARE = 0.1  # a sheet with other columns and under this share of the longest one's rows is a summary or a note


def read_workbook(content: bytes, sheet: str | int | None, notes: list[str]) -> pd.DataFrame:
    """Return the table in an .xlsx or .xls file. The arguments are those of `read_table`."""
    sheets = _load(content)
    if sheet is not None:
        name = _choose(list(sheets), sheet)
        sheets = {name: sheets[name]}
    remarks: dict[str, list[str]] = {name: [] for name in sheets}
    found = {name: _table_of(rows, remarks[name]) for name, rows in sheets.items()}
    tables = {name: table for name, table in found.items() if table is not None}
    if not tables:
        raise ValueError(f"no rows of numbers were found in the sheets {', '.join(sheets)}")

    longest = max(tables.values(), key=len)
    parts = {name: table for name, table in tables.items() if table.columns.equals(longest.columns)}
    others = [name for name in tables if name not in parts]
    if _overlap(list(parts.values())) or not all(_is_aside(tables[name], longest) for name in others):
        raise ValueError(f"the sheets {', '.join(tables)} hold different tables: pass sheet= (--sheet) to choose one")
    notes.extend(remark for name in parts for remark in remarks[name])
    if len(parts) > 1:
        notes.append(f"joined the sheets {', '.join(parts)}")
    if others:
        notes.append(f"left out the sheets {', '.join(others)}, which have other columns")
    return pd.concat(parts.values(), ignore_index=True)


def _load(content: bytes) -> dict[str, list[Cells]]:
    """Return each sheet's filled rows."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and merged cells, which do not matter here
            return _load_xlsx(content) if content.startswith(b"PK") else _load_xls(content)
    except MemoryError:
        raise
    except Exception as error:  # the readers pass on whatever their parsers of ZIP and XML raise
        raise ValueError(f"the workbook is damaged or locked ({error}): save it again as .xlsx or CSV") from None


def _load_xlsx(content: bytes) -> dict[str, list[Cells]]:
    # openpyxl streams the rows. calamine would fill the whole rectangle up to the farthest cell.
    workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()
    return {sheet.title: _filled(sheet.values) for sheet in workbook.worksheets}


def _load_xls(content: bytes) -> dict[str, list[Cells]]:
    workbook = python_calamine.load_workbook(io.BytesIO(content))
    return {name: _filled(workbook.get_sheet_by_name(name).to_python()) for name in workbook.sheet_names}


def _filled(rows: Iterable[Sequence[object]]) -> list[Cells]:
    filled = ({column: cell for column, cell in enumerate(row) if cell not in (None, "")} for row in rows)
    return [cells for cells in filled if cells]


def _choose(names: list[str], sheet: str | int) -> str:
    for name in names:
        if name.casefold() == str(sheet).casefold():
            return name
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise ValueError(f"there is no sheet {sheet!r}, only {', '.join(names)}")


def _table_of(rows: list[Cells], notes: list[str]) -> pd.DataFrame | None:
    """Return a sheet's table, or None if it has none."""
    top = rows[: layout.SAMPLE_ROWS]
    columns = sorted({column for cells in top for column in cells})
    layout.check_width(len(columns))
    found = layout.find_layout([[_as_text(cells.get(column, "")) for column in columns] for cells in top], notes)
    if found is None:
        return None
    rows = rows[found.first_row :]
    table = pd.DataFrame([[cells.get(column) for column in columns] for cells in rows])

    # A column without a name is part of the table only if it is mostly filled.
    named = [any(row[position] for row in found.header) for position in range(len(columns))]
    kept = (table.notna().mean() > 0.5).to_numpy() | named
    n_stray = sum(map(len, rows)) - table.loc[:, kept].count().sum()
    if n_stray:
        notes.append(f"left out {n_stray} x cell outside the table")
    table = found.name(table, notes).loc[:, kept]
    return table if found.header else table.set_axis(range(table.shape[1]), axis=1)


def _as_text(cell: object) -> str:
    return str(cell).strip().removesuffix(".0")


def _overlap(parts: list[pd.DataFrame]) -> bool:
    """Sheets that continue each other share few dates. Those that share many are about different things."""
    if len(parts) < 2:
        return False
    # The dates are in the first column, or next to a column of tickers or row numbers.
    dated = [position for position, name in enumerate(parts[0].columns) if "date" in str(name).lower()]
    labels = [part.iloc[:, dated[0] if dated else 0].dropna().drop_duplicates() for part in parts]
    n_shared = pd.concat(labels).duplicated().sum()
    return bool(2 * n_shared > min(map(len, labels)))


def _is_aside(table: pd.DataFrame, longest: pd.DataFrame) -> bool:
    """Say whether a sheet is a summary or a note, rather than a rival to the table or a part of it."""
    n_shared = len(set(table.columns) & set(longest.columns))
    resembles = table.shape[1] == longest.shape[1] > 2 or 2 * n_shared > longest.shape[1]
    return len(table) <= _MAIN_SHARE * len(longest) and not resembles
