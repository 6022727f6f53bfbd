"""From prices to the positions that an account holds."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from deap_gnp.trading.export.program.prices import clean_bars
from deap_gnp.trading.indicators.custom import Source, Sources, by_name
from deap_gnp.trading.indicators.filters import allowed
from deap_gnp.trading.simulation.dealer import Dealer
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.ledger import Quotes, ledger_with_journal
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Date, Span


def held_positions(
    vote: Callable[[Setup, Span], np.ndarray], setup: Setup, prices: pd.DataFrame, start: Date | None
) -> pd.Series:
    """Take the vote at each bar, and return what a new account that follows it holds after each open."""
    names = [each.name for each in setup.features.indicators]
    span = span_to_test(setup, clean_bars(prices), start, names)
    dealer = Dealer(setup, span, allowed(setup.filter, span.bars, span.first)[span.first :])
    wanted = dealer.positions(vote(setup, span))
    bars = span.bars.iloc[span.first + span.skipped :]
    _, journal = ledger_with_journal(wanted[span.skipped :], Quotes.of(bars), setup.terms)
    kind = float if setup.terms.target_volatility else int
    return pd.Series(journal["position"].astype(kind), bars.index, name="position")


def own_functions(indicators: Sources, needed: list[str]) -> Mapping[str, Source]:
    """Return the user's functions by name.

    Raises:
        ValueError: If one that the rules read is missing.
    """
    given = by_name(indicators)
    missing = [name for name in needed if not callable(given.get(name))]
    if missing:
        raise ValueError(f"the rules use your functions {missing}: pass them to positions as indicators=")
    return given
