"""Which bars a rule trades, and which earlier ones its indicators see."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.support import tables
from deap_gnp.trading.data.prices import date_text, locate
from deap_gnp.trading.indicators.standard import WARM_UP, Indicator

Date: TypeAlias = str | int | pd.Timestamp  # such as "2010" or "2010-06-30"

MIN_TRAINING_BARS = 30


class Span(NamedTuple):
    """Bars to trade, behind their history.

    Attributes:
        bars: All that the indicators see.
        first: The number of the first bar that the rule walks.
        skipped: How many bars it walks before the account opens.
        resumes: If the walk carries on from training, the number of the instrument.
        levels: Those of the default indicators, where training has worked them out already.
    """

    bars: pd.DataFrame
    first: int
    skipped: int = 0
    resumes: int | None = None
    levels: np.ndarray | None = None


def training_span(prices: pd.DataFrame, start: Date | None, own: Sequence[Indicator]) -> Span:
    """Return the bars from `start`, or as soon after as the user's own indicators all have values.

    Raises:
        ValueError: If that leaves too few.
    """
    first = WARM_UP if start is None else max(WARM_UP, locate(prices, start))
    ready = {each.name: first_ready_bar(each, prices) for each in own}
    if max(ready.values(), default=0) <= first:
        require_bars(prices, first, MIN_TRAINING_BARS)
        return Span(prices, first)
    slowest = max(ready, key=ready.__getitem__)
    require_bars(prices, ready[slowest], MIN_TRAINING_BARS, f"the indicator {slowest!r}")
    note = (
        f"training begins on {date_text(prices.index[ready[slowest]])}, since the indicator {slowest!r} "
        f"has no value for the first {ready[slowest] - 1:,} of {len(prices):,} bars"
    )
    tables.report(prices.attrs.get("instrument") or "prices", [note])
    return Span(prices, ready[slowest])


def first_ready_bar(indicator: Indicator, prices: pd.DataFrame) -> int:
    """Return the number of the first bar that opens with a value of the indicator known."""
    leading_blanks = int(np.isnan(indicator.values(prices)).argmin())
    return max(indicator.warm_up, leading_blanks + 1)


def require_bars(prices: pd.DataFrame, warm_up: int, to_trade: int, what: str = "the indicators") -> None:
    """Refuse prices that have too few bars to warm up `what` and then trade."""
    if len(prices) < warm_up + to_trade:
        raise ValueError(
            f"too few bars: {len(prices)}, where {warm_up + to_trade} are needed "
            f"({warm_up} to warm up {what} and {to_trade} to trade)"
        )
