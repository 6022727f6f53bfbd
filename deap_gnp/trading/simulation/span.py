"""Which bars a rule trades, and which earlier ones its indicators see."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.support import tables
from deap_gnp.trading.data.prices import date_text, locate
from deap_gnp.trading.indicators.standard import WARM_UP, Indicator

if TYPE_CHECKING:
    from deap_gnp.trading.simulation.setup import Setup

Date: TypeAlias = str | int | pd.Timestamp  # such as "2010" or "2010-06-30"

MIN_TRAINING_BARS = 30


class Span(NamedTuple):
    """Bars to trade, behind their history.

    Attributes:
        bars: All that the indicators see.
        first: The number of the first bar that the rule walks.
        skipped: How many bars it walks before the account opens.
        resumes: If the walk carries on from training, the number of the instrument.
    """

    bars: pd.DataFrame
    first: int
    skipped: int = 0
    resumes: int | None = None


def training_span(prices: pd.DataFrame, start: Date | None, own: Sequence[Indicator]) -> Span:
    """Return the bars from `start`, or as soon after as the user's own indicators all have values.

    Raises:
        ValueError: If that leaves too few.
    """
    first = WARM_UP if start is None else max(WARM_UP, locate(prices, start))
    ready = {each.name: _first_ready(each, prices) for each in own}
    if max(ready.values(), default=0) <= first:
        _require_bars(prices, first, MIN_TRAINING_BARS)
        return Span(prices, first)
    slowest = max(ready, key=ready.__getitem__)
    _require_bars(prices, ready[slowest], MIN_TRAINING_BARS, f"the indicator {slowest!r}")
    note = (
        f"training begins on {date_text(prices.index[ready[slowest]])}, since the indicator {slowest!r} "
        f"has no value for the first {ready[slowest] - 1:,} of {len(prices):,} bars"
    )
    tables.report(prices.attrs.get("instrument") or "prices", [note])
    return Span(prices, ready[slowest])


def span_to_test(setup: "Setup", prices: pd.DataFrame, start: Date | None, used: Collection[str]) -> Span:
    """Return the bars from `start`, by default the first after training, or as soon after as the history allows.

    Args:
        setup: What training settled.
        prices: Clean prices, of any instrument.
        start: Where the account opens.
        used: The names of the indicators that the rule reads.

    Raises:
        ValueError: If there is no bar to test, or an indicator in use lacks the history that it needs.
    """
    if start is None and prices.index[-1] <= setup.last_trained:
        raise ValueError(
            f"the prices have no bar after training, which ended on {date_text(setup.last_trained)}: "
            "give later prices, or a start date"
        )
    opening = _bars_until(prices, setup.last_trained) if start is None else locate(prices, start)
    if not setup.instruments:  # the model is from a file of format 1, whose indicators see the warm-up and no more
        bars = prices.iloc[max(opening - setup.features.warm_up, 0) :]
        _require_bars(bars, setup.features.warm_up, 1)
        return Span(bars, setup.features.warm_up)

    date = prices.index[opening]
    number = setup.recognise(prices)
    if number is None:
        origin = max(each.origin for each in setup.instruments)
    else:
        origin = setup.instruments[number].origin
        prices = setup.instruments[number].with_history(prices)
    # From the same first bar as in training, even an indicator that adds up has the values that it had there.
    if date >= max(origin, setup.first_trained):
        prices = prices.loc[origin:]
    opening = prices.index.get_loc(date)

    own = [each for each in setup.features.indicators if each.is_own and each.name in used]
    needs = {f"the indicator {each.name!r}": _bars_needed(each, prices, origin) for each in own}
    needs["the indicators"] = setup.features.warm_up
    slowest = max(needs, key=needs.__getitem__)

    if number is not None and date > setup.instruments[number].last_trained:
        first = _bars_until(prices, setup.instruments[number].last_trained)
        if first < needs[slowest]:
            raise ValueError(
                f"{slowest} needs {needs[slowest]:,} bars up to the end of training, and has {first:,}: "
                f"give prices from {date_text(origin)} on"
            )
        return Span(prices, first, opening - first, number)
    _require_bars(prices, needs[slowest], 1, slowest)
    return Span(prices, max(opening, needs[slowest]))


def _bars_needed(indicator: Indicator, prices: pd.DataFrame, origin: pd.Timestamp) -> int:
    """Return how many bars must pass before an indicator has the values that the whole history gives."""
    if prices.index[0] <= origin:
        return _first_ready(indicator, prices)
    if indicator.history is None:
        raise ValueError(
            f"the indicator {indicator.name!r} depends on all of its history, and the prices begin on "
            f"{date_text(prices.index[0])}: give prices from {date_text(origin)} on"
        )
    return max(indicator.history, _first_ready(indicator, prices))


def _first_ready(indicator: Indicator, prices: pd.DataFrame) -> int:
    """Return the number of the first bar that opens with a value of the indicator known."""
    leading_blanks = int(np.isnan(indicator.values(prices)).argmin())
    return max(indicator.warm_up, leading_blanks + 1)


def _bars_until(prices: pd.DataFrame, date: pd.Timestamp) -> int:
    return int((prices.index <= date).sum())


def _require_bars(prices: pd.DataFrame, warm_up: int, to_trade: int, what: str = "the indicators") -> None:
    if len(prices) < warm_up + to_trade:
        raise ValueError(
            f"too few bars: {len(prices)}, where {warm_up + to_trade} are needed "
            f"({warm_up} to warm up {what} and {to_trade} to trade)"
        )
