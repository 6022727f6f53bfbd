"""How many bars an indicator needs, found by comparing its values on parts of the prices with those on the whole."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
import pandas as pd

from deap_gnp.trading.indicators.standard import WARM_UP, Indicator

_N_STARTS = 6  # later starts to compare, spread over the first quarter of the bars
_TOLERANCE = 1e-4  # of the indicator's standard deviation: far less than the step between two of its percentiles
_SETTLED_BY = 0.8  # values that still differ this far into the shortest part may never agree


def measured(indicator: Indicator, bars: pd.DataFrame) -> Indicator:
    """Return the indicator with the `warm_up` and the `history` that it shows on these bars."""
    whole = indicator.values(bars)
    tolerance = _TOLERANCE * whole[np.isfinite(whole)].std()
    starts = np.linspace(0, len(bars) // 4, _N_STARTS + 1, dtype=int)[1:]
    parts = [_values_or_blanks(indicator, bars.iloc[start:]) for start in starts]

    needs = [_bars_to_agree(part, whole[-len(part) :], tolerance) for part in parts]
    # A rare flag agrees nearly everywhere, however little it has seen. So ask too what it takes to raise it.
    for extreme in np.nanmax(whole), np.nanmin(whole):
        last = int(np.flatnonzero(whole == extreme)[-1])
        needs.append(_bars_to_repeat(indicator, bars.iloc[: last + 1], extreme, tolerance))
    history = max(needs)

    placeholders = min(_leading_placeholders(values) for values in [whole, *parts])
    warm_up = max(WARM_UP, min(placeholders + 1, history))
    has_settled = history <= max(WARM_UP, _SETTLED_BY * len(parts[-1]))
    return replace(indicator, warm_up=warm_up, history=max(history, warm_up) if has_settled else None)


def _values_or_blanks(indicator: Indicator, bars: pd.DataFrame) -> np.ndarray:
    try:
        return indicator.values(bars)
    except ValueError:  # some of ta's functions fail on fewer bars than their window
        return np.full(len(bars), np.nan)


def _bars_to_agree(part: np.ndarray, whole: np.ndarray, tolerance: float) -> int:
    """Return the number of bars from which a part's values are always those of the whole."""
    differences = np.flatnonzero(~np.isclose(part, whole, atol=tolerance, rtol=1e-9, equal_nan=True))
    return int(differences[-1]) + 2 if len(differences) else 1


def _bars_to_repeat(indicator: Indicator, bars: pd.DataFrame, value: float, tolerance: float) -> int:
    """Return how many of the latest bars it takes to give the last one this value."""

    def is_enough(count: int) -> bool:
        last_value = _values_or_blanks(indicator, bars.iloc[-count:])[-1]
        return bool(np.isclose(last_value, value, atol=tolerance, rtol=1e-9))

    return bisect_left(range(len(bars)), True, lo=1, key=is_enough)


def _leading_placeholders(values: np.ndarray) -> int:
    """Count the blanks at the start, or the zeros or Falses that stand in for them."""
    has_begun = ~np.isnan(values) & (values != values[0])
    return int(has_begun.argmax()) if has_begun.any() else len(values)
