"""Indicators as Pine expressions. The functions that they call are in `indicators.pine.jinja`."""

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


def expression(indicator: Indicator) -> str:
    """Return the Pine code of an indicator's value.

    Raises:
        ValueError: If there is none.
    """
    pattern = None if indicator.is_own else _BUILT_IN.get(indicator.family or indicator.name)
    if pattern is None:
        raise ValueError(f"the indicator {indicator.name!r} cannot be exported to Pine: export to Python")
    return pattern.format(n=indicator.period)
