"""The default vocabulary: families of indicators, each at many periods, so that evolution can tune a period.

A window that reaches back past the first bar covers the bars that there are. So a period of a year costs a short file
none of its bars.
"""

import calendar
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.trading.indicators.library import rsi, sma_indicator, stoch
from deap_gnp.trading.indicators.standard import Indicator

# A search starts from the main periods, and tunes its way to those between. They matter: a move over 6 bars and one
# over 7 differ in sign on one bar in eight.
_MAIN_PERIODS = (1, 2, 3, 4, 5, 7, 10, 13, 16, 20, 26, 34, 45, 60, 100, 150, 200, 250)
_BETWEEN_WEIGHT = 0.15  # against 1 for a main period: it is drawn less often, and its penalty is higher
# The periods between, of which a family takes one set. An indicator that gives all the bars in its window the same say
# needs denser periods than one whose past fades.
_DENSE_PERIODS = (*range(1, 33), *range(34, 61, 2), 70, 80, 90, 120)
_SPARSE_PERIODS = (6, 8, 9, 11, 14, 18, 23, 30, 39, 52, 80)
_VOLATILITY_BARS = 100
_LEAST_VOLATILITY = 1e-8  # stands in for none, so that flat prices divide to 0
_USUAL_BARS = 250  # what "usual" volatility and volume are measured over
_SIGMAS = "{:+z.2f} volatilities".format


def volatility(bars: pd.DataFrame) -> pd.Series:
    """Return the usual size of one bar's move at each close: the root mean square of the latest log returns."""
    return pd.Series(_volatility(bars["close"].to_numpy(float).tobytes()), bars.index)


@lru_cache(maxsize=1)  # a third of the indicators ask for it, one after another
def _volatility(closes: bytes) -> np.ndarray:
    bars = pd.DataFrame({"close": np.frombuffer(closes)})
    return np.sqrt(_mean(_returns(bars) ** 2, _VOLATILITY_BARS)).clip(lower=_LEAST_VOLATILITY).to_numpy()


def _returns(bars: pd.DataFrame) -> pd.Series:
    return np.log(bars["close"]).diff().fillna(0.0)


def _mean(values: pd.Series, n: int) -> pd.Series:
    return sma_indicator(values, n, fillna=True)  # here `fillna` only shortens the first windows


def _share(part: pd.Series, whole: pd.Series, otherwise: float) -> pd.Series:
    return (part / whole).where(whole > 0, otherwise)


def _in_volatilities(change: pd.Series, bars: pd.DataFrame, n: int) -> pd.Series:
    """A random walk spreads with the root of the time, so this reads alike at every period."""
    return change.round(12) / (volatility(bars) * np.sqrt(n))


def _move(bars: pd.DataFrame, n: int) -> pd.Series:
    earlier = bars["close"].shift(n, fill_value=bars["close"].iloc[0])
    return _in_volatilities(np.log(bars["close"] / earlier), bars, n)


def _distance(bars: pd.DataFrame, n: int) -> pd.Series:
    return _in_volatilities(np.log(bars["close"] / _mean(bars["close"], n)), bars, n)


def _trend(bars: pd.DataFrame, n: int) -> pd.Series:
    short_average = _mean(bars["close"], max(2, n // 3))
    return _in_volatilities(np.log(short_average / _mean(bars["close"], n)), bars, n)


def _rsi(bars: pd.DataFrame, n: int) -> pd.Series:
    has_moved = (bars["close"] != bars["close"].iloc[0]).cummax()
    return rsi(bars["close"], n, fillna=True).where(has_moved, 50) / 100  # ta calls flat prices overbought


def _place_in_range(bars: pd.DataFrame, n: int) -> pd.Series:
    has_range = bars["high"].rolling(n, min_periods=1).max() > bars["low"].rolling(n, min_periods=1).min()
    return stoch(bars["high"], bars["low"], bars["close"], n, fillna=True).where(has_range, 50) / 100


def _place_among_closes(bars: pd.DataFrame, n: int) -> pd.Series:
    return _place_in_range(bars.assign(high=bars["close"], low=bars["close"]), n)


def _rising_volume(bars: pd.DataFrame, n: int) -> pd.Series:
    rising = bars["volume"] * (1 + np.sign(_returns(bars))) / 2
    return _share(_mean(rising, n), _mean(bars["volume"], n), otherwise=0.5)


def _relative_volatility(bars: pd.DataFrame, n: int) -> pd.Series:
    squares = _returns(bars) ** 2
    return np.sqrt(_share(_mean(squares, n), _mean(squares, _USUAL_BARS), otherwise=1.0).clip(lower=0))


def _relative_volume(bars: pd.DataFrame, n: int) -> pd.Series:
    return _share(_mean(bars["volume"], n), _mean(bars["volume"], _USUAL_BARS), otherwise=1.0)


def _gap(bars: pd.DataFrame) -> pd.Series:
    previous_close = bars["close"].shift(fill_value=bars["open"].iloc[0])
    return _in_volatilities(np.log(bars["open"] / previous_close), bars, 1)


def _weekday(dates: pd.DatetimeIndex) -> np.ndarray:
    return dates.day_of_week.to_numpy()


def _days_from_turn_of_month(dates: pd.DatetimeIndex) -> np.ndarray:
    """The days to the nearest last day of a month."""
    return np.minimum(dates.day, dates.days_in_month - dates.day)


def _hour(dates: pd.DatetimeIndex) -> np.ndarray:
    return dates.hour + dates.minute / 60


def _weekday_text(value: float) -> str:
    return calendar.day_name[int(value)]


def _days_text(value: float) -> str:
    return str(int(value))


def _hour_text(value: float) -> str:
    hours, minutes = divmod(int(value * 60), 60)
    return f"{hours:02}:{minutes:02}"


class _Family(NamedTuple):
    """One indicator at many periods. Each is named as in "RSI(5)"."""

    name: str
    compute: Callable[..., pd.Series]  # of the bars, and of the period as the keyword `n`
    shortest: int  # below this period it repeats another family, or has too few values
    longest: int
    between: tuple[int, ...]  # its periods besides the main ones
    unit: Callable[[float], str]  # words a value, for a printed rule
    neutral: float | None = None  # the value that leans neither up nor down, where the middle cut then lies
    needs: str = "close"  # a column without which the family is not offered


_FAMILIES = (
    _Family("move", _move, 1, 250, _DENSE_PERIODS, _SIGMAS, neutral=0.0),
    _Family("distance from average", _distance, 3, 250, _SPARSE_PERIODS, _SIGMAS, neutral=0.0),
    _Family("trend of averages", _trend, 5, 250, _SPARSE_PERIODS, _SIGMAS, neutral=0.0),
    _Family("RSI", _rsi, 2, 45, _SPARSE_PERIODS, "{:.0%}".format, neutral=0.5),
    _Family("place in range", _place_in_range, 1, 20, (), "{:.0%}".format, neutral=0.5),
    _Family("place among closes", _place_among_closes, 4, 250, _SPARSE_PERIODS, "{:.0%}".format, neutral=0.5),
    _Family("rising volume", _rising_volume, 3, 60, _DENSE_PERIODS, "{:.0%}".format, neutral=0.5, needs="volume"),
    _Family("volatility", _relative_volatility, 1, 60, _DENSE_PERIODS, "{:.2f} x usual".format),
    _Family("volume", _relative_volume, 1, 60, _DENSE_PERIODS, "{:.2f} x usual".format, needs="volume"),
)

PERIODIC = tuple(
    Indicator(
        f"{family.name}({period})",
        partial(family.compute, n=period),
        neutral=family.neutral,
        needs=family.needs,
        unit=family.unit,
        family=family.name,
        period=period,
        weight=1.0 if period in _MAIN_PERIODS else _BETWEEN_WEIGHT,
    )
    for family in _FAMILIES
    for period in sorted({*_MAIN_PERIODS, *family.between})
    if family.shortest <= period <= family.longest
)
SINGLE = (
    Indicator("gap", _gap, neutral=0.0, unit=_SIGMAS),
    Indicator("weekday", _weekday, reads_dates=True, unit=_weekday_text),
    Indicator("days from turn of month", _days_from_turn_of_month, reads_dates=True, unit=_days_text),
    Indicator("hour", _hour, reads_dates=True, unit=_hour_text),
)
DEFAULT_INDICATORS = PERIODIC + SINGLE
