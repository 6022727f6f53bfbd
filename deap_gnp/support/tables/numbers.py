"""Numbers as people write them: 3,708.62 and 13.750,99, $6.71, 36.24K and (5)."""

import pandas as pd

from deap_gnp.support import checks

_NOISE = r"[\s'’$€£¥₹₩₽%+]|^(?:[A-Z]{3}|R\$|US\$)|(?:[A-Z]{3}|zł|kr|円)$"  # noqa: RUF001
_BLANK = r"(?i)|-+|–|—|\.|\?|n/?a|null|none|nan|#n/a"  # noqa: RUF001
_MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9}
# What can only be read with this decimal mark: it is not followed by exactly three digits, or the other groups digits.
_PROOF = {
    ".": r".*\.(?:\d{0,2}|\d{4,})\D*|.*,\d{3}[.,].*|-?(?:0?|\d{4,})\.\d{3}\D*|.*\.\d+[eE].*",
    ",": r".*,(?:\d{0,2}|\d{4,})\D*|.*\.\d{3}[.,].*|-?(?:0?|\d{4,}),\d{3}\D*",
}
_NUMBER = {
    ".": r"-?(?=\.?\d)(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE]-?\d+)?",
    ",": r"-?(?=,?\d)(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d*)?(?:[eE]-?\d+)?",
}


def parse_numbers(table: pd.DataFrame, decimal: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table as floats, and a mask of the cells that held text other than a number or a blank.

    One decimal mark holds for the whole table. If no cell shows which, and it matters, `decimal` must say.
    """
    checks.choice("decimal", decimal, (None, ".", ","))
    texts = {
        position: _tidy(column)
        for position, (_, column) in enumerate(table.items())
        if not pd.api.types.is_numeric_dtype(column)
    }
    if texts and decimal is None:
        decimal = _find_decimal(list(texts.values()), some_parsed=len(texts) < table.shape[1])
    numbers, unreadable = table.copy(), pd.DataFrame(False, table.index, table.columns)
    for position, text in texts.items():
        values = _to_float(text, decimal or ".")
        numbers.isetitem(position, values.to_numpy())
        unreadable.isetitem(position, (values.isna() & ~text.str.fullmatch(_BLANK)).to_numpy())
    return numbers.astype(float), unreadable


def _tidy(column: pd.Series) -> pd.Series:
    text = column.astype(object).fillna("").astype(str).reset_index(drop=True)
    odd = text[~text.str.fullmatch(r"[-\d.,]*")].str.replace(_NOISE, "", regex=True)
    text[odd.index] = odd.str.replace("\N{MINUS SIGN}", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return text


def _find_decimal(texts: list[pd.Series], some_parsed: bool) -> str:
    cells = pd.concat([text.iloc[:: len(text) // 5000 + 1] for text in texts], ignore_index=True)
    cells = cells[cells.str.fullmatch(r"-?[\d.,]*[.,][\d.,]*[KMB]?")]
    votes = {mark: cells.str.fullmatch(proof).sum() for mark, proof in _PROOF.items()}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if cells.empty or some_parsed:
        return "."
    raise ValueError(
        f"{cells.iloc[0]} could have a decimal mark or a thousands mark: "
        "pass decimal='.' or decimal=',' (in the command, --decimal)"
    )


def _to_float(text: pd.Series, decimal: str) -> pd.Series:
    multiple = text.str[-1:].map(_MULTIPLES).astype(float).fillna(1.0)
    text = text.str.rstrip("KMB")
    plain = text.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")
    return plain.where(text.str.fullmatch(_NUMBER[decimal])).astype(float) * multiple
