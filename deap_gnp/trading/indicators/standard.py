"""What an indicator is, and the paper's 21 judgment functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_gnp.engine.jit import kernel
from deap_gnp.trading.data.columns import BAR_COLUMNS
from deap_gnp.trading.indicators.formulas import Column, Formula
from deap_gnp.trading.indicators.library import macd_diff, roc, rsi, sma_indicator, stoch

WARM_UP = 60  # bars before the first trade, at the least. The built-in indicators have mostly settled by then.


class Sections(NamedTuple):
    """The paper's fixed reading of an index."""

    edges: tuple[float, ...]  # the index's lower bound, the cuts, and its upper bound
    imx: tuple[tuple[float, float], ...]  # at the low and the high end of each section


@dataclass(frozen=True)
class Indicator:
    """A number for each bar, known at its close; or, if it has `patterns`, the number of one of those."""

    name: str
    compute: Callable[..., ArrayLike]  # of the bars, or of their dates
    direction: int = -1  # +1 where a high value means buy
    neutral: float | None = None  # the value that leans neither up nor down
    sections: Sections | None = None
    patterns: tuple[tuple[str, int], ...] = ()  # a label and an IMX; an IMX of 0 is left out of the mean
    needs: str = "close"  # a column that the prices must have
    also_needs: tuple[str, ...] = ()  # any further ones
    unit: str | Callable[[float], str] = ".3g"  # the format of a value in a rule, or a function that words it
    family: str | None = None  # shared by the indicators that differ only in their period
    period: int = 1
    weight: float = 1.0  # how likely it is beforehand to be the one that matters
    reads_dates: bool = False
    is_own: bool = False  # whether a user supplied it
    formula: Formula | None = None  # what a user's text stands for
    warm_up: int = WARM_UP  # the bars that it takes to give a first real value
    history: int | None = WARM_UP  # the bars after which older ones no longer matter; None if they always do

    @classmethod
    def own(cls, name: str, compute: Callable[[pd.DataFrame], ArrayLike], columns: Sequence[str]) -> Self:
        """Return a user's indicator, which is a function of the dated bars and reads these columns."""
        extra = [column for column in dict.fromkeys(columns) if column not in BAR_COLUMNS]
        volume = ["volume"] if "volume" in columns else []
        needs, *also_needs = extra + volume or ["close"]
        return cls(name, compute, needs=needs, also_needs=tuple(also_needs), unit=".4g", is_own=True)

    @property
    def columns(self) -> tuple[str, ...]:
        """All that the prices must have."""
        return self.needs, *self.also_needs

    @property
    def is_ready_made(self) -> bool:
        """Whether it reads a column that was computed elsewhere."""
        return self.needs not in BAR_COLUMNS

    @property
    def ready_made_columns(self) -> list[str]:
        """The columns computed elsewhere that it reads. One that is itself the indicator goes by the user's name."""
        extra = [column for column in self.columns if column not in BAR_COLUMNS]
        return [self.name] if extra and isinstance(self.formula, Column) else extra

    def values(self, bars: pd.DataFrame) -> np.ndarray:
        """Return its value at each bar's close.

        Raises:
            ValueError: If the bars lack a column that it needs.
        """
        self.require_columns(bars)
        if self.is_own:
            return np.array(self.compute(bars), float)
        return np.array(self.compute(bars.index if self.reads_dates else bars.reset_index(drop=True)), float)

    def require_columns(self, bars: pd.DataFrame) -> None:
        """Refuse bars that lack a column that it needs."""
        missing = [column for column in self.columns if column not in bars]
        if missing:
            advice = ". If that is another instrument, add it with trading.with_instrument (in the command, --other)"
            problem = f"the prices have no {missing[0]} column, which {self.name} needs"
            raise ValueError(problem if missing[0] in BAR_COLUMNS else problem + advice)


def in_unit(value: float, unit: str | Callable[[float], str]) -> str:
    """Return an indicator's value as text."""
    return format(value, unit) if isinstance(unit, str) else unit(value)


def _deviation(bars: pd.DataFrame, n: int) -> pd.Series:
    return bars["close"] / sma_indicator(bars["close"], n) - 1


def _rsi(bars: pd.DataFrame, n: int) -> pd.Series:
    has_moved = (bars["close"] != bars["close"].iloc[0]).cummax()
    return rsi(bars["close"], n).where(has_moved, 50) / 100  # ta calls flat prices overbought


def _rate_of_change(bars: pd.DataFrame, n: int) -> pd.Series:
    return 1 + roc(bars["close"], n) / 100


def _volume_ratio(bars: pd.DataFrame, n: int) -> pd.Series:
    """Return the share of the volume that was on rising bars, with half of that on unchanged ones."""
    rising = bars["volume"] * (1 + np.sign(bars["close"].diff())) / 2
    total = bars["volume"].rolling(n).sum()
    return (rising.rolling(n).sum() / total).mask(total == 0, 0.5)


def _rci(bars: pd.DataFrame, n: int) -> np.ndarray:
    return _rank_correlation(bars["close"].to_numpy(copy=True), n)


@kernel
def _rank_correlation(values: np.ndarray, n: int) -> np.ndarray:
    """Spearman's correlation with time over each n values, with ties at their mean rank; 0 if all are tied."""
    result = np.full(len(values), np.nan)
    ranks = np.zeros(len(values))  # within the window, centred on 0, and kept up as it slides
    for last in range(len(values)):
        first = max(0, last - n + 1)
        covariance = 0.0
        variance = 0.0
        for i in range(first, last + 1):
            if i < last:
                above = np.sign(values[i] - values[last]) / 2
                above_dropped = np.sign(values[i] - values[first - 1]) / 2 if first else 0.0
                ranks[i] += above - above_dropped
                ranks[last] -= above
            covariance += ranks[i] * (i - first)
            variance += ranks[i] ** 2
        if last >= n - 1:
            result[last] = covariance / np.sqrt(variance * n * (n * n - 1) / 12) if variance else 0.0
    return result


def _stochastic(bars: pd.DataFrame, n: int) -> pd.Series:
    percent_k = stoch(bars["high"], bars["low"], bars["close"], n)
    flat = ~np.isfinite(percent_k) & (bars.index >= n - 1)
    return sma_indicator(percent_k.mask(flat, 50), 3) / 100


def _recent_cross(gap: pd.Series) -> pd.Series:
    """Return 2 for three bars after the gap turns positive, 0 after it turns negative, and otherwise 1."""
    side = np.sign(gap.round(10)).replace(0, np.nan).ffill()  # touching is not crossing
    return side.where(side == -side.shift()).ffill(limit=2).fillna(0) + 1


def _average_cross(bars: pd.DataFrame) -> pd.Series:
    return _recent_cross(sma_indicator(bars["close"], 5) / sma_indicator(bars["close"], 26) - 1)


def _macd_cross(bars: pd.DataFrame) -> pd.Series:
    return _recent_cross(macd_diff(bars["close"], window_slow=26, window_fast=5, window_sign=9) / bars["close"])


def _candlestick(bars: pd.DataFrame) -> np.ndarray:
    """Return the number of each bar's pattern in `_CANDLES`."""
    before = bars[["open", "high", "low"]].shift()
    gap_up = bars["low"] > before["high"]
    gap_down = bars["high"] < before["low"]
    higher = bars["close"] > before["open"]
    place = np.select([gap_up, gap_down, higher], [0, 1, 2], default=3)
    is_black = (bars["close"] <= bars["open"]).to_numpy()
    return 2 * place + is_black


def _family(name: str, compute: Callable[..., ArrayLike], periods: tuple[int, ...], **rest: Any) -> list[Indicator]:
    """Return an indicator for each period. `rest` are further fields of `Indicator`."""
    return [Indicator(f"{name}({n})", partial(compute, n=n), **rest) for n in periods]


def _contrarian(*edges: float, weakest: float = 0.7) -> Sections:
    """Return three sections, in which a low value means buy and a high one sell."""
    return Sections(edges, ((1, weakest), (0, 0), (-weakest, -1)))


_DEVIATION = Sections((-1, -0.1, -0.05, 0.05, 0.1, 1), ((1, 1), (1, 0.5), (0, 0), (-0.5, -1), (-1, -1)))
_CHANGE = Sections((0, 0.9, 1.1, 2), ((-1, -1), (0, 0), (1, 1)))
_VOLUME = _contrarian(0, 0.3, 0.7, 1, weakest=0.8)
_CROSSES = (("crossed down", -1), ("no cross", 0), ("crossed up", 1))
_CANDLES = tuple(
    (f"{body} {place}", 0) for place in ("gap up", "gap down", "higher", "lower") for body in ("white", "black")
)

STANDARD = (
    *_family("deviation", _deviation, (5, 13, 26), sections=_DEVIATION, unit="+z.2%"),
    *_family("RSI", _rsi, (5, 13, 26), sections=_contrarian(0, 0.2, 0.8, 1), unit=".0%"),
    *_family("rate of change", _rate_of_change, (5, 13, 26), sections=_CHANGE, direction=1, unit=".4f"),
    *_family("volume ratio", _volume_ratio, (5, 13, 26), sections=_VOLUME, needs="volume", unit=".0%"),
    *_family("RCI", _rci, (9, 18, 27), sections=_contrarian(-1, -0.7, 0.7, 1), unit="+z.2f"),
    *_family("stochastic", _stochastic, (12, 20, 30), sections=_contrarian(0, 0.3, 0.7, 1), unit=".0%"),
    Indicator("average cross", _average_cross, patterns=_CROSSES),
    Indicator("MACD", _macd_cross, patterns=_CROSSES),
    Indicator("candlestick", _candlestick, patterns=_CANDLES),
)
# Models saved by release 0.1.0 read these too.
EXTRA = tuple(_family("rate of change", _rate_of_change, (1, 3, 10, 20), direction=1, unit=".4f"))
