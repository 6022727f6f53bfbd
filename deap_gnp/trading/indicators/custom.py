"""Users' own indicators, and the test that they do not see the future."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from deap_gnp.trading.data.columns import BAR_COLUMNS, column_key
from deap_gnp.trading.indicators.standard import LIBRARY, Indicator

_TESTED_BARS, _CUTS = 10_000, 8


def by_name(indicators: Any) -> dict[str, Any]:
    """Return the `indicators=` argument as a dict. A value is a column's or a `ta` function's name, or a function."""
    if not isinstance(indicators, Mapping | list | tuple | str | None) and not callable(indicators):
        raise ValueError(f"indicators must be a list or a dict, not {type(indicators).__name__}")
    if not isinstance(indicators, Mapping):
        items = [indicators] if isinstance(indicators, str) or callable(indicators) else list(indicators or ())
        indicators = {getattr(getattr(item, "func", item), "__name__", str(item)): item for item in items}
        if len(indicators) < len(items) or "<lambda>" in indicators:
            raise ValueError("each indicator needs a name of its own: pass a dict from names to indicators")
    for name in (name for name, source in indicators.items() if not isinstance(source, str) and not callable(source)):
        raise ValueError(f"the indicator {name!r} must be a function or a name; put ready values in a column")
    names = {function: name for name, function in LIBRARY.items()}
    return {str(name): names.get(source, source) for name, source in indicators.items()}


def make(name: str, source: Any, columns: Any) -> Indicator:
    if isinstance(source, str) and column_key(source) in columns:
        return Indicator(name, itemgetter(column_key(source)), needs=column_key(source))
    function = LIBRARY.get(source) if isinstance(source, str) else source
    if not callable(function):
        raise ValueError(f"the indicator {source!r} is not a column of the prices, a function of ta, or a function")
    wanted = [each for each in inspect.signature(function).parameters if each.rstrip("_") in BAR_COLUMNS]
    return Indicator(name, partial(_call, name, function, wanted), needs="volume" if "volume" in wanted else "close")


def _call(name: str, function: Callable[..., Any], wanted: list[str], bars: pd.DataFrame) -> np.ndarray:
    """Pass the columns that the function names as parameters, as `ta`'s do; or else a copy of all the bars."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = (
                function(**{each: bars[each.rstrip("_")].copy() for each in wanted})
                if wanted
                else function(bars.copy())
            )
        return np.asarray(result, float).reshape(len(bars))
    except Exception as error:
        raise ValueError(
            f"the indicator {name!r} must give a number for each of {len(bars)} bars: {error!r}"
        ) from error


def check(indicator: Indicator, prices: pd.DataFrame, warm_up: int) -> int:
    """Refuse an indicator whose values change when later bars are cut off. Return the warm-up that it needs."""
    bars = prices.iloc[:_TESTED_BARS].reset_index(drop=True)
    whole = np.asarray(indicator.compute(bars), float)
    if not np.isfinite(whole).any():
        raise ValueError(f"the indicator {indicator.name!r} has no value in the first {len(bars)} bars")
    warm_up = max(warm_up, int(np.isfinite(whole).argmax()) + 1)
    # A flag for a rare event shows its leak only where it is raised, so cut at the jumps and extremes too.
    later = pd.Series(whole).iloc[warm_up:].replace([np.inf, -np.inf], np.nan)
    notable = later.nlargest(_CUTS), later.nsmallest(_CUTS), later.diff().abs().nlargest(_CUTS)
    for last in pd.concat([*notable, later.iloc[:: len(later) // _CUTS + 1]]).index.unique():
        first = max(0, last - 2 * warm_up)
        cut, uncut = (indicator.compute(bars.iloc[first : last + end].reset_index(drop=True)) for end in (1, 200))
        if not np.allclose(cut, np.asarray(uncut)[: len(cut)], 1e-9, 1e-12, equal_nan=True):
            raise ValueError(f"the indicator {indicator.name!r} sees the future: later bars change its earlier values")

    # A ready-made column passes that test however it was made. But nothing honest foretells prices this well.
    values, close = pd.Series(whole), bars["close"]
    clues = pd.DataFrame({"value": values, "change": values.diff(), "to price": values / close}).rank()
    for ahead in 1, 2, 3, 5, 10, 20:
        with np.errstate(all="ignore"):
            foresight = clues.corrwith((close.shift(-ahead) / close).rank()).abs().max()
        if foresight > max(0.6, 5 * np.sqrt(ahead / len(bars))):
            raise ValueError(f"the indicator {indicator.name!r} sees the future: it knows the price {ahead} bars on")
    return warm_up
