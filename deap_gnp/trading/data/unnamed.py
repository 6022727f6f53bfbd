"""Telling a price table's columns by their places and contents, where their names say nothing."""

import itertools

import numpy as np
import pandas as pd

from deap_gnp.support import tables

_PRICES = ["open", "high", "low", "close"]
_SAMPLE_ROWS = 20
_SAME_DRIFT = 1e-4  # on most bars, the adjusted close and the close change by the same share to within this
_MIN_FITTING_SHARE = 0.9  # of the bars lie within their high and low, if those are rightly chosen
_MAX_USUAL_RANGE = 2  # columns that are usually further apart than so many times are not prices of one thing
_MIN_BARS = 20  # fewer do not show which price follows which
_CLEARLY_SMALLER = 2 / 3


def by_position(table: pd.DataFrame) -> dict[str, int]:
    """Return each column's place, if they come in the usual order."""
    if table.shape[1] == 2:
        return {"date": 0, "close": 1}
    names = ["ticker", "date"] if _all_match(table.iloc[:, 0], r"[A-Za-z^][\w.=/-]{0,7}(?<!\d\d)") else ["date"]
    if _all_match(table.iloc[:, len(names)], r"\d{1,2}:\d{2}(:\d{2})?"):
        names.append("time")
    names += [*_PRICES, "volume"]
    if table.shape[1] == len(names) + 1:
        # One more column, before the volume or after it, is the adjusted close if it moves with the close.
        numbers, _ = tables.parse_numbers(table.iloc[:, -3:])
        close = numbers.iloc[:, 0]
        for offset in 1, 2:
            ratio = numbers.iloc[:, offset] / close
            if ratio.dropna().gt(0).all() and (ratio / ratio.shift() - 1).abs().median() < _SAME_DRIFT:
                names.insert(names.index("close") + offset, "adjusted")
                break
    return {name: place for place, name in enumerate(names[: table.shape[1]])}


def in_true_order(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Rename the four prices that `by_position` named, if the bars, in order of date, show another order.

    The high and the low enclose the others, and an open is nearer to the close before than a close to the open before.
    """
    if len(prices) < _MIN_BARS or not set(_PRICES) <= set(prices):
        return prices
    bars = prices[_PRICES][(prices[_PRICES] > 0).all(axis=1)]
    top = bars.max(axis=1)
    bottom = bars.min(axis=1)
    if not (top / bottom).median() < _MAX_USUAL_RANGE:
        return prices
    for open_, high, low, close in itertools.permutations(_PRICES):
        encloses = ((bars[high] == top) & (bars[low] == bottom)).mean() >= _MIN_FITTING_SHARE
        if encloses and _gap(bars[close], bars[open_]) < _CLEARLY_SMALLER * _gap(bars[open_], bars[close]):
            names = {open_: "open", high: "high", low: "low", close: "close"}
            if list(names) != _PRICES:
                notes.append(f"but the prices show that their order is {', '.join(names[name] for name in _PRICES)}")
            return prices.rename(columns=names)
    return prices


def _gap(closes: pd.Series, opens: pd.Series) -> float:
    return float(np.log(opens / closes.shift()).abs().median())


def _all_match(column: pd.Series, pattern: str) -> bool:
    cells = column.iloc[:_SAMPLE_ROWS].dropna()
    return not cells.empty and bool(cells.astype(str).astype(object).str.fullmatch(pattern).all())
