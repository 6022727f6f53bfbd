"""Users' own indicators: formulas, and functions of their own."""

import inspect
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_gnp.trading.indicators import filters, formulas
from deap_gnp.trading.indicators.library import LIBRARY
from deap_gnp.trading.indicators.standard import Indicator

Source: TypeAlias = str | Callable[..., ArrayLike]  # the text of a formula, or a function
Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source] | None

# What "moves(SPY)" stands for: its changes, and its ratios to its averages. None outlasts the usual warm-up.
_MOVES = (
    *(f"roc({{0}}, {period})" for period in (1, 2, 5, 10, 20, 50)),
    *(f"{{0}}/sma({{0}}, {period})" for period in (10, 50)),
)


def by_name(indicators: Sources) -> dict[str, Source]:
    """Return the `indicators=` argument as a dict, with names for `ta`'s functions, and each "moves" spelt out.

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
    sources: dict[str, Source] = {}
    for name, source in indicators.items():
        sources |= _moves(source) or {str(name): library_names.get(source, source)}
    return sources


def column_names(sources: Mapping[str, Source], filter_text: str | None = None) -> list[str]:
    """Return the names among the sources and in a filter, any of which may be that of an extra column."""
    texts = [source for source in sources.values() if isinstance(source, str)]
    names = [name for text in texts for name in formulas.names_in(text)]
    return list(dict.fromkeys(names + filters.names_in(filter_text)))


def make(name: str, source: Source, columns: Container[str]) -> Indicator:
    """Return the indicator that a source stands for, given the columns of the prices.

    Raises:
        ValueError: If the source is a text, and no formula.
    """
    if isinstance(source, str):
        formula = formulas.parse(source, columns)
        return replace(Indicator.own(name, partial(_values, formula), formula.columns), formula=formula)
    needed = [parameter.rstrip("_") for parameter in formulas.series_parameters(source)]
    return Indicator.own(name, partial(_call, name, source), needed)


def _name_of(source: Source) -> str:
    function = source.func if isinstance(source, partial) else source
    return getattr(function, "__name__", str(source))


def _moves(source: Source) -> dict[str, Source]:
    call = formulas.CALL.fullmatch(source.strip()) if isinstance(source, str) else None
    if call is None or call["name"] != "moves":
        return {}
    texts = [pattern.format(call["arguments"].strip()) for pattern in _MOVES]
    return {text: text for text in texts}


def _values(formula: formulas.Formula, bars: pd.DataFrame) -> np.ndarray:
    """A plain function, which an exported program can name as it cannot a bound method."""
    return formula.values(bars)


def _call(name: str, function: Callable[..., ArrayLike], bars: pd.DataFrame) -> np.ndarray:
    """Pass the columns and the dates that the function names as parameters, and to any other a copy of the bars."""
    numbered = bars.reset_index(drop=True)  # some of ta's functions are wrong on any other index
    named = {each: numbered[each.rstrip("_")].copy() for each in formulas.series_parameters(function)}
    required = [each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty]
    if "dates" in required:
        named["dates"] = bars.index
    if named and "bars" in required:
        named["bars"] = numbered.copy()
    try:
        return formulas.numbers_from(name, lambda: function(**named) if named else function(numbered.copy()), len(bars))
    except ValueError as error:
        if "RangeIndex" not in str(error):
            raise
        raise ValueError(f"{error}. Its rows are numbered: for their dates, give it a parameter named dates") from error
