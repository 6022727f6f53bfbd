"""Indicators as Pine expressions. The functions that they call are in `indicators.pine.jinja`."""

import inspect

from deap_gnp.trading.data.columns import BAR_COLUMNS
from deap_gnp.trading.indicators.filters import Comparison
from deap_gnp.trading.indicators.formulas import Call, Column, Formula, Number, Ratio
from deap_gnp.trading.indicators.library import LIBRARY
from deap_gnp.trading.indicators.standard import Indicator

# By family, or by name for an indicator that has none. `n` is the period.
_BUILT_IN = {
    "move": "move({n})",
    "distance from average": "distanceFromAverage({n})",
    "trend of averages": "trendOfAverages({n})",
    "RSI": "relativeStrength(close, {n}, 0.5)",
    "place in range": "placeInRange(high, low, {n})",
    "place among closes": "placeInRange(close, close, {n})",
    "rising volume": "risingVolume({n})",
    "volatility": "relativeVolatility({n})",
    "volume": "relativeVolume({n})",
    "gap": "inVolatilities(open / nz(close[1], open), 1)",
    "weekday": "float((dayofweek(barTime, zone) + 5) % 7)",  # Monday is 0
    "days from turn of month": "daysFromTurnOfMonth()",
    "hour": "hour(barTime, zone) + minute(barTime, zone) / 60.0",
}
# By the name of a function of `ta`. `column` is the series that it reads, and `n` its window.
_CALLS = {
    "ema_indicator": "exponentialAverage({column}, {n})",
    "roc": "(100 * ({column} / {column}[{n}] - 1))",
    "rsi": "(100 * relativeStrength({column}, {n}, 1.0))",
    "sma_indicator": "ta.sma({column}, {n})",
}


def expression(indicator: Indicator) -> str:
    """Return the code of an indicator's value.

    Raises:
        ValueError: If there is none.
    """
    if indicator.formula is not None:
        return _formula(indicator.formula, indicator.name)
    if indicator.is_own:
        raise _refusal(indicator.name, "it is a Python function")
    pattern = _BUILT_IN.get(indicator.family or indicator.name)
    if pattern is None:
        raise _refusal(indicator.name, "the strategy has no code for it")
    return pattern.format(n=indicator.period)


def condition(comparison: Comparison) -> str:
    """Return the code of one part of a filter.

    Raises:
        ValueError: If there is none.
    """
    name = comparison.margin.name
    return f"{_formula(comparison.left, name)} {comparison.relation} {_formula(comparison.right, name)}"


def _formula(formula: Formula, name: str) -> str:
    """Only numbers and the names of a bar's own columns go into the code."""
    extra = [column for column in formula.columns if column not in BAR_COLUMNS]
    if extra:
        raise _refusal(name, f"a chart has no column {extra[0]!r}")
    match formula:
        case Number(value):
            return repr(value)
        case Column(column):
            return column
        case Ratio(numerator, denominator):
            return f"({_formula(numerator, name)} / {_formula(denominator, name)})"
        case Call(function, _, arguments) if function in _CALLS:
            usual = inspect.signature(LIBRARY[function]).parameters["window"].default
            window = dict(arguments).get("window", usual)
            if isinstance(window, int):
                return _CALLS[function].format(column=formula.columns[0], n=window)
    raise _refusal(name, "of ta's functions, the strategy has only sma, ema, rsi and roc, over whole bars")


def _refusal(name: str, reason: str) -> ValueError:
    return ValueError(f"{name!r} cannot be exported to Pine, since {reason}: export to Python")
