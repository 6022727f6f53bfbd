"""A user's filter: comparisons that must all hold at a bar's close, or nothing is held from the next open."""

import operator
import re
from collections.abc import Container, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.trading.indicators import formulas
from deap_gnp.trading.indicators.features import known_at_opens
from deap_gnp.trading.indicators.formulas import Formula
from deap_gnp.trading.indicators.standard import Indicator

_RELATIONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_RELATION = re.compile(f"({'|'.join(_RELATIONS)})")
_ROUNDING = 1e-10  # two sides this near are equal, as flat prices and their average are


class Comparison(NamedTuple):
    """One part of a filter, such as "close > sma(200)"."""

    left: Formula
    relation: str
    right: Formula
    margin: Indicator  # the left less the right, which is vetted and given its history as any indicator is


def checked(text: object) -> str | None:
    """Return the `filter=` argument, or refuse one that is not made of comparisons."""
    if text is None:
        return None
    if not isinstance(text, str) or any(len(_RELATION.split(part)) != 3 for part in _parts(text)):
        raise ValueError(
            f"the filter must be a comparison such as 'close > sma(200)', or several joined by 'and', not {text!r}. "
            "For anything else, compute a column and compare that"
        )
    return text


def names_in(text: str | None) -> list[str]:
    """Return all in a filter that may be the name of an extra column."""
    sides = [side for part in _parts(text) for side in _RELATION.split(part)[::2]]
    return [name for side in sides for name in formulas.names_in(side)]


def parse(text: str | None, columns: Container[str]) -> list[Comparison]:
    """Return a filter's comparisons, given the columns of the prices."""
    comparisons = []
    for part in _parts(text):
        left_text, relation, right_text = _RELATION.split(part)
        left = formulas.parse(left_text, columns)
        right = formulas.parse(right_text, columns)
        margin = Indicator.own(part, partial(_margin, left, right), left.columns + right.columns)
        comparisons.append(Comparison(left, relation, right, margin))
    return comparisons


def allowed(comparisons: Sequence[Comparison], bars: pd.DataFrame, first: int) -> np.ndarray:
    """Return whether a position may be held from each bar's open, the first bar's included.

    Raises:
        ValueError: If a comparison has a blank that bar number `first`, or a later one, would read.
    """
    holds = np.ones(len(bars), bool)
    for comparison in comparisons:
        known_at_opens(comparison.margin, bars, first)
        margins = np.append(np.nan, comparison.margin.values(bars)[:-1])
        holds &= ~np.isnan(margins) & _RELATIONS[comparison.relation](margins, 0)
    return holds


def _parts(text: str | None) -> list[str]:
    return [] if text is None else re.split(r"\s+and\s+", text.strip())


def _margin(left: Formula, right: Formula, bars: pd.DataFrame) -> np.ndarray:
    lefts = left.values(bars)
    rights = right.values(bars)
    return np.where(np.isclose(lefts, rights, rtol=_ROUNDING, atol=0), 0.0, lefts - rights)
