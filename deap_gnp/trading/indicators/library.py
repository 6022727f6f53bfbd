"""The one file that imports `ta`."""

from inspect import isfunction

from ta import momentum, others, trend, volatility, volume
from ta.momentum import roc, rsi, stoch
from ta.trend import macd_diff, sma_indicator

__all__ = ["LIBRARY", "macd_diff", "roc", "rsi", "sma_indicator", "stoch"]

# Every indicator that `ta` offers as a function, by name.
LIBRARY = {
    name: function
    for module in (momentum, others, trend, volatility, volume)
    for name, function in vars(module).items()
    if isfunction(function) and function.__module__ == module.__name__
}
