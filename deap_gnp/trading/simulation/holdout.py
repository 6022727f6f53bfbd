"""Which bars a trained rule is tested on, and which earlier ones its indicators then see."""

from collections.abc import Collection

import pandas as pd

from deap_gnp.trading.data.prices import date_text, locate
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Date, Span, first_ready_bar, require_bars


def span_to_test(setup: Setup, prices: pd.DataFrame, start: Date | None, used: Collection[str]) -> Span:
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
        require_bars(bars, setup.features.warm_up, 1)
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

    own = [each for each in setup.read(used) if each.is_own]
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
        return Span(prices, first, skipped=opening - first, resumes=number)
    require_bars(prices, needs[slowest], 1, slowest)
    return Span(prices, max(opening, needs[slowest]))


def _bars_needed(indicator: Indicator, prices: pd.DataFrame, origin: pd.Timestamp) -> int:
    """Return how many bars must pass before an indicator has the values that the whole history gives."""
    if prices.index[0] <= origin:
        return first_ready_bar(indicator, prices)
    if indicator.history is None:
        raise ValueError(
            f"the indicator {indicator.name!r} depends on all of its history, and the prices begin on "
            f"{date_text(prices.index[0])}: give prices from {date_text(origin)} on"
        )
    return max(indicator.history, first_ready_bar(indicator, prices))


def _bars_until(prices: pd.DataFrame, date: pd.Timestamp) -> int:
    return int((prices.index <= date).sum())
