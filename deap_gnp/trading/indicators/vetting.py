"""What a user's indicator must pass before a rule is trained on it."""

import numpy as np
import pandas as pd

from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.indicators import history, leaks
from deap_gnp.trading.indicators.custom import Source
from deap_gnp.trading.indicators.filters import Comparison
from deap_gnp.trading.indicators.formulas import Column
from deap_gnp.trading.indicators.standard import Indicator

_TESTED_BARS = 10_000  # some of ta's functions are loops in Python
_AVERAGES = (1, 5, 10, 20, 50, 100, 200)  # the windows of the price averages that a level may follow
_LEAST_COMPARED = 60  # bars on which such an average must have a value
_FOLLOWS = 0.9  # the correlation with one of those
_COPIES = 0.98  # the same for a column in another unit, and for its changes
_CALM = 1.2  # a level moves no more than about as much as the close
_NEAR = 0.25  # a band or a stop lies within this share of the close on most bars


def vetted(indicator: Indicator, source: Source, prices: pd.DataFrame) -> Indicator:
    """Return the indicator with the warm-up and the history that it needs.

    Raises:
        ValueError: If it has no values, sees the future, or is a price level.
    """
    indicator, bars = _measured_and_honest(indicator, prices)
    if _is_price_level(indicator, bars):
        if isinstance(source, str):
            ratio = f"'close/{source}' (in the command, --indicator 'close/{source}')"
        else:
            ratio = 'a function that returns bars["close"] divided by it'
        raise ValueError(
            f"the indicator {indicator.name!r} is a price level, and a rule on that fails once prices move on. "
            f"Use its ratio to the close: {ratio}"
        )
    return indicator


def vetted_comparison(comparison: Comparison, prices: pd.DataFrame) -> Comparison:
    """Return a part of a filter with the warm-up and the history that it needs, or refuse it as `vetted` does."""
    margin, _ = _measured_and_honest(comparison.margin, prices)
    return comparison._replace(margin=margin)


def _measured_and_honest(indicator: Indicator, prices: pd.DataFrame) -> tuple[Indicator, pd.DataFrame]:
    """Return the indicator with the bars that it needs, and those that it was tested on."""
    has_value = np.isfinite(indicator.values(prices))
    if not has_value.any():
        raise ValueError(f"the indicator {indicator.name!r} has no value in the {len(prices):,} training bars")
    bars = prices.iloc[: has_value.argmax() + _TESTED_BARS]
    if not isinstance(indicator.formula, Column):
        has_inputs = bars[list(indicator.columns)].notna().all(axis=1).to_numpy()
        indicator = history.measured(indicator, bars.iloc[has_inputs.argmax() :])
    leaks.refuse_leaks(indicator, bars)
    return indicator, bars


def _is_price_level(indicator: Indicator, bars: pd.DataFrame) -> bool:
    values = pd.Series(indicator.values(bars), bars.index).replace([np.inf, -np.inf], np.nan)
    close = bars["close"]
    if indicator.is_ready_made:
        # An oscillator in a sideways market follows the price too, but less closely, and with larger swings.
        is_near = (values / close - 1).abs().median() < _NEAR
        is_calm = values.diff().abs().mean() < _CALM * close.diff().abs().mean()
        if is_near and is_calm:
            return _likeness(values, close) > _FOLLOWS
        return min(_likeness(values, close), _likeness(values.diff(), close.diff())) > _COPIES

    # A function can be tried on other prices. Ratios ignore a factor, and ranges and differences an offset.
    offset = close.median()
    doubled = indicator.values(bars.assign(**{name: 2 * bars[name] for name in OHLC}))
    raised = indicator.values(bars.assign(**{name: bars[name] + offset for name in OHLC}))
    if np.allclose(doubled, values, equal_nan=True) or np.allclose(raised, values, equal_nan=True):
        return False
    return bool(np.isclose((raised - values).median(), offset, rtol=_NEAR)) or _likeness(values, close) > _FOLLOWS


def _likeness(values: pd.Series, close: pd.Series) -> float:
    """Return the values' highest correlation with a moving average of the close, or 0 if they have none."""
    averages = pd.DataFrame({n: close.rolling(n).mean() for n in _AVERAGES if n + _LEAST_COMPARED <= len(close)})
    with np.errstate(all="ignore"):
        return max(averages.corrwith(values).abs().dropna(), default=0.0)
