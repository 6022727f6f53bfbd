"""Numbers as people write them: 3,708.62 and 13.750,99, $6.71, 36.24K and (5)."""

import re

import pandas as pd

from deap_gnp.support import checks

_SAMPLE_CELLS = 5_000  # of each column, to find the decimal mark
_NOISE = re.compile(r"[\s'’$€£¥￥₹₩₽%+]|^(?:[A-Z]{3}|R\$|US\$)|(?:[A-Z]{3}|zł|kr|円|p)$")  # noqa: RUF001
_FULL_WIDTH = {code + 0xFEE0: code for code in b"0123456789.,+-"}  # as East Asian keyboards type them
_BLANK = r"(?i)|-+|–|—|\.+|:|\?|n/?a|null|none|nan|#n/?a(?:n/a)?"  # noqa: RUF001
_MULTIPLES = {"K": 1e3, "k": 1e3, "M": 1e6, "B": 1e9}
# What can only be read with this decimal mark: it is not followed by exactly three digits, or the other groups digits.
_PROOF = {
    ".": r".*\.(?:\d{0,2}|\d{4,})\D*|.*,\d{3}[.,].*|.*,\d\d,\d{3}|-?(?:0?|\d{4,})\.\d{3}\D*|.*\.\d+[eE].*",
    ",": r".*,(?:\d{0,2}|\d{4,})\D*|.*\.\d{3}[.,].*|-?(?:0?|\d{4,}),\d{3}\D*|.*,\d+[eE].*",
}
_NUMBER = {
    ".": r"-?(?:(?:\d+|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE]-?\d+)?",
    ",": r"-?(?:(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE]-?\d+)?",
}
_ANY_NUMBER = f"(?:{_NUMBER['.']}|{_NUMBER[',']})[KkMB]?"
# In a column of 784, 924 and 1.358 the mark groups thousands: it takes several whole numbers this many times larger
# than the least marked one to show that.
_GROUPED_RATIO = 50
_GROUPED_WITNESSES = 3


class DoubtfulDecimal(ValueError):
    """The cells do not show their decimal mark. `doubt` says so without the remedy, which depends on the caller."""

    def __init__(self, doubt: str) -> None:
        super().__init__(doubt)
        self.doubt = doubt

    def __str__(self) -> str:
        return f"{self.doubt}: pass decimal='.' or decimal=',' (in the command, --decimal)"


def parse_numbers(table: pd.DataFrame, decimal: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a table's cells as numbers. One decimal mark holds for the whole table.

    Args:
        table: Cells of any type.
        decimal: The decimal mark, "." or ",". By default the cells must show it, if it matters.

    Returns:
        The table as floats, and a mask of the cells that held text other than a number or a blank.

    Raises:
        ValueError: If the cells leave the decimal mark in doubt.
    """
    checks.choice("decimal", decimal, (None, ".", ","))
    columns = [column.reset_index(drop=True) for _, column in table.items()]
    numbers = [_ready_numbers(column) for column in columns]
    texts = {
        position: _tidy(column[numbers[position].isna()].dropna())
        for position, column in enumerate(columns)
        if not pd.api.types.is_numeric_dtype(column)
    }
    if texts and decimal is None:
        has_fractions = any((column % 1 > 0).any() for column in numbers)
        decimal = _find_decimal(list(texts.values()), has_fractions)

    floats = pd.DataFrame(dict(enumerate(numbers)), index=range(len(table)))
    unreadable = pd.DataFrame(False, floats.index, floats.columns)
    for position, text in texts.items():
        values = _to_float(text, decimal or ".")
        floats[position] = floats[position].fillna(values)
        unread = text[values.isna()]
        unreadable.loc[unread.index[~unread.str.fullmatch(_BLANK)], position] = True
    return _labelled_like(floats, table), _labelled_like(unreadable, table)


def is_number(cell: str) -> bool:
    """Say whether a cell is a number, with either decimal mark. A bound such as "<1" counts, but "EMA20" does not."""
    if re.fullmatch(r"[A-Z]{3} ?\d+", cell):
        return False
    return re.fullmatch(_ANY_NUMBER, _without_noise(cell).lstrip("<>")) is not None


def is_blank(cell: str) -> bool:
    """Say whether a cell is empty, or holds a mark for a missing value such as "NA"."""
    return re.fullmatch(_BLANK, cell) is not None


def looks_grouped(values: pd.Series) -> bool:
    """Say whether numbers that were read with a decimal mark make more sense with a thousands mark in its place."""
    sizes = values.abs().dropna()
    marked = sizes[sizes % 1 > 0]
    if marked.empty or marked.min() < 1 or sizes.max() >= 1000 or (marked.round(3) != marked).any():
        return False
    whole = sizes[sizes % 1 == 0]
    all_three_digits = (marked.round(2) != marked).any()
    return bool(all_three_digits and whole[whole > _GROUPED_RATIO * marked.min()].nunique() >= _GROUPED_WITNESSES)


def _labelled_like(values: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return values.set_axis(table.index).set_axis(table.columns, axis=1)


def _ready_numbers(column: pd.Series) -> pd.Series:
    """Return the cells that are numbers already, as a workbook's are among its text, and NaN for the others."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return column.where(column.map(pd.api.types.is_number)).astype(float)
    return pd.Series(float("nan"), column.index)


def _tidy(column: pd.Series) -> pd.Series:
    text = column.astype(str)
    odd = ~text.str.fullmatch(r"-?[0-9.,]*")
    return text.mask(odd, text[odd].map(_without_noise)) if odd.any() else text


def _without_noise(cell: str) -> str:
    """Remove spaces and currencies, and put a minus sign where accountants have brackets or a trailing one."""
    cell = _NOISE.sub("", cell.strip().translate(_FULL_WIDTH)).replace("\N{MINUS SIGN}", "-")
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell.endswith("-") else cell


def _find_decimal(texts: list[pd.Series], has_fractions: bool) -> str:
    samples = [text.iloc[:: len(text) // _SAMPLE_CELLS + 1] for text in texts]
    samples = [sample[sample.str.fullmatch(_ANY_NUMBER)] for sample in samples]
    cells = pd.concat(samples, ignore_index=True)
    marked = cells[cells.str.contains(r"[.,]")]
    votes = {mark: marked.str.fullmatch(proof).sum() for mark, proof in _PROOF.items()}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if marked.empty or has_fractions:
        return "."
    for thousands_mark, decimal_mark in (",", "."), (".", ","):
        if any(looks_grouped(_to_float(sample, thousands_mark)) for sample in samples if _has(sample, thousands_mark)):
            return decimal_mark
    raise DoubtfulDecimal(f"{marked.iloc[0]} could have a decimal mark or a thousands mark")


def _has(text: pd.Series, mark: str) -> bool:
    return bool(text.str.contains(mark, regex=False).any())


def _to_float(text: pd.Series, decimal: str) -> pd.Series:
    thousands_mark = "," if decimal == "." else "."
    readable = text[text.str.fullmatch(_NUMBER[decimal] + "[KkMB]?")]
    digits = readable.str.rstrip("KkMB")
    multiples = readable[readable != digits].str[-1:].map(_MULTIPLES).astype(float)
    values = digits.str.replace(thousands_mark, "").str.replace(",", ".").astype(float)
    return (values * multiples.reindex(values.index, fill_value=1.0)).reindex(text.index)
