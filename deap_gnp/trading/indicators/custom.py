"""Users' own indicators: columns, functions of `ta`, and functions of their own."""

import inspect
import warnings
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_gnp.trading.data.columns import BAR_COLUMNS, column_key
from deap_gnp.trading.indicators.library import LIBRARY
from deap_gnp.trading.indicators.standard import Indicator

# A function, or the name of a column or of a `ta` function. `RATIO` before a name divides the close by it.
Source: TypeAlias = str | Callable[..., ArrayLike]
Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source] | None
RATIO = "close/"


def by_name(indicators: Sources) -> dict[str, Source]:
    """Return the `indicators=` argument as a dict, with `ta`'s functions replaced by their names.

    Raises:
        ValueError: If an indicator is neither a name nor a function, or has no name of its own.
    """
    if indicators is None:
        return {}
    if isinstance(indicators, str) or callable(indicators):
        indicators = [indicators]
    if isinstance(indicators, list | tuple):
        named = {_name_of(source): source for source in indicators}
        if len(named) < len(indicators) or "<lambda>" in named:
            raise ValueError("each indicator needs a name of its own: pass a dict from names to indicators")
        indicators = named
    if not isinstance(indicators, Mapping):
        raise ValueError(f"indicators must be a list or a dict, not {type(indicators).__name__}")
    for name, source in indicators.items():
        if not isinstance(source, str) and not callable(source):
            raise ValueError(f"the indicator {name!r} must be a function or a name; put ready values in a column")
    library_names: dict[Source, str] = {function: name for name, function in LIBRARY.items()}
    return {str(name): library_names.get(source, source) for name, source in indicators.items()}


def column_names(sources: Mapping[str, Source]) -> list[str]:
    """Return the names among the sources, any of which may be that of an extra column."""
    return [source.removeprefix(RATIO) for source in sources.values() if isinstance(source, str)]


def make(name: str, source: Source, columns: Container[str]) -> Indicator:
    """Return the indicator that a source stands for, given the columns of the prices.

    Raises:
        ValueError: If the source names neither a column nor a function of `ta`.
    """
    if isinstance(source, str) and source.startswith(RATIO):
        level = make(name, source.removeprefix(RATIO), columns)
        return replace(level, compute=partial(_close_over, level))
    if isinstance(source, str) and column_key(source) in columns:
        return Indicator(name, itemgetter(column_key(source)), needs=column_key(source), is_own=True)
    function = LIBRARY.get(source) if isinstance(source, str) else source
    if function is None:
        raise ValueError(f"the indicator {source!r} is not a column of the prices, a function of ta, or a function")
    wanted = [each for each in inspect.signature(function).parameters if each.rstrip("_") in BAR_COLUMNS]
    return Indicator(
        name, partial(_call, name, function, wanted), needs="volume" if "volume" in wanted else "close", is_own=True
    )


def _name_of(source: Source) -> str:
    function = source.func if isinstance(source, partial) else source
    return getattr(function, "__name__", str(source))


def _close_over(level: Indicator, bars: pd.DataFrame) -> pd.Series:
    return bars["close"] / level.values(bars)


def _call(name: str, function: Callable[..., ArrayLike], wanted: list[str], bars: pd.DataFrame) -> np.ndarray:
    """Pass the columns that the function names as parameters, as `ta`'s do; or else a copy of all the bars."""
    columns = {each: bars[each.rstrip("_")].copy() for each in wanted}
    try:
        with warnings.catch_warnings(action="ignore"):
            result = function(**columns) if columns else function(bars.copy())
        return np.asarray(result, float).reshape(len(bars))
    except Exception as error:
        raise ValueError(
            f"the indicator {name!r} must give a number for each of {len(bars)} bars: {error!r}"
        ) from error
