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

from deap_gnp.trading.indicators.library import rsi, sma_indicator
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


def volatility(bars: pd.DataFrame) -> np.ndarray:
    """Return the usual size of one bar's move at each close: the root mean square of the latest log returns."""
    return _volatility(_column(bars, "close").tobytes())


@lru_cache(maxsize=1)  # a third of the indicators ask for it, one after another
def _volatility(closes: bytes) -> np.ndarray:
    squares = _returns(np.frombuffer(closes)) ** 2
    return np.sqrt(_mean(squares, _VOLATILITY_BARS).clip(min=0)).clip(min=_LEAST_VOLATILITY)


def _column(bars: pd.DataFrame, name: str) -> np.ndarray:
    """The arithmetic is NumPy's: on a few thousand bars, pandas spends ten times as long on its labels."""
    return bars[name].to_numpy(float)


def _earlier(values: np.ndarray, n: int, before_first: float) -> np.ndarray:
    return np.concatenate([np.full(n, before_first), values])[: len(values)]


def _returns(closes: np.ndarray) -> np.ndarray:
    logs = np.log(closes)
    return logs - _earlier(logs, 1, logs[0])


def _mean(values: np.ndarray, n: int) -> np.ndarray:
    return sma_indicator(pd.Series(values), n, fillna=True).to_numpy()  # here `fillna` only shortens the first windows


def _share(part: np.ndarray, whole: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(part, whole, out=np.full(len(part), otherwise), where=whole > 0)


def _in_volatilities(ratio: np.ndarray, bars: pd.DataFrame, n: int) -> np.ndarray:
    """A random walk spreads with the root of the time, so this reads alike at every period."""
    return np.log(ratio).round(12) / (volatility(bars) * np.sqrt(n))


def _move(bars: pd.DataFrame, n: int) -> np.ndarray:
    closes = _column(bars, "close")
    return _in_volatilities(closes / _earlier(closes, n, closes[0]), bars, n)


def _distance(bars: pd.DataFrame, n: int) -> np.ndarray:
    closes = _column(bars, "close")
    return _in_volatilities(closes / _mean(closes, n), bars, n)


def _trend(bars: pd.DataFrame, n: int) -> np.ndarray:
    closes = _column(bars, "close")
    return _in_volatilities(_mean(closes, max(2, n // 3)) / _mean(closes, n), bars, n)


def _rsi(bars: pd.DataFrame, n: int) -> np.ndarray:
    closes = _column(bars, "close")
    has_moved = np.maximum.accumulate(closes != closes[0])  # ta calls flat prices overbought
    return np.where(has_moved, rsi(pd.Series(closes), n, fillna=True) / 100, 0.5)


def _place_in_range(bars: pd.DataFrame, n: int, high: str = "high", low: str = "low") -> np.ndarray:
    """The stochastic oscillator, from 0 to 1."""
    lowest = bars[low].rolling(n, min_periods=1).min().to_numpy()
    highest = bars[high].rolling(n, min_periods=1).max().to_numpy()
    return _share(_column(bars, "close") - lowest, highest - lowest, otherwise=0.5)


def _place_among_closes(bars: pd.DataFrame, n: int) -> np.ndarray:
    return _place_in_range(bars, n, high="close", low="close")


def _rising_volume(bars: pd.DataFrame, n: int) -> np.ndarray:
    volumes = _column(bars, "volume")
    rising = volumes * (1 + np.sign(_returns(_column(bars, "close")))) / 2
    return _share(_mean(rising, n), _mean(volumes, n), otherwise=0.5)


def _relative_volatility(bars: pd.DataFrame, n: int) -> np.ndarray:
    squares = _returns(_column(bars, "close")) ** 2
    return np.sqrt(_share(_mean(squares, n), _mean(squares, _USUAL_BARS), otherwise=1.0).clip(min=0))


def _relative_volume(bars: pd.DataFrame, n: int) -> np.ndarray:
    volumes = _column(bars, "volume")
    return _share(_mean(volumes, n), _mean(volumes, _USUAL_BARS), otherwise=1.0)


def _gap(bars: pd.DataFrame) -> np.ndarray:
    opens = _column(bars, "open")
    return _in_volatilities(opens / _earlier(_column(bars, "close"), 1, opens[0]), bars, 1)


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
    compute: Callable[..., np.ndarray]  # of the bars, and of the period as the keyword `n`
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
