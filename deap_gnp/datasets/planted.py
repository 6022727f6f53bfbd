"""Made-up markets whose best position is known, for testing a search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.support import checks

_PAST = 40  # flat bars before the first, for the hidden rules to look back on
_MAX_BARS = 80_000
_USUAL_VOLUME = 1e6
_VOLUME_SPREAD = 0.3  # the standard deviation of its logarithm
_TINY = 1e-12  # spares flat prices a division by zero


class Planted(NamedTuple):
    """A made-up market, with the truth about it.

    Attributes:
        prices: Its daily bars.
        best_position: 1 for the bars that are expected to rise, else 0.
        expected_return: Each bar's expected log return.
    """

    prices: pd.DataFrame
    best_position: pd.Series
    expected_return: pd.Series


class _Past:
    """What a hidden rule may look at, and what it remembers."""

    def __init__(self, volatility: float) -> None:
        self.closes = [100.0] * _PAST
        self.volumes = [1.0] * _PAST
        self.volatility = volatility
        self.state = 0

    def change(self, n: int, ago: int = 0) -> float:
        """The move over n bars, in standard deviations."""
        return (self.closes[-1 - ago] / self.closes[-1 - ago - n] - 1) / (self.volatility * n**0.5)

    def deviation(self, n: int, ago: int = 0) -> float:
        """How far the close is above its mean over n bars, in standard deviations."""
        closes = self.closes[-n - ago :][:n]
        return (closes[-1] * n / sum(closes) - 1) / (self.volatility * (n / 3) ** 0.5)

    def rsi(self, n: int) -> float:
        """The share of the recent moves that was upward, with older ones fading over about n bars."""
        moves = np.diff(self.closes[-_PAST:]) * (1 - 1 / n) ** np.arange(_PAST - 1)[::-1]
        return float(moves.clip(0).sum() / (np.abs(moves).sum() + _TINY))

    def place(self, n: int) -> float:
        """Where the close lies in its range."""
        low = min(self.closes[-n:])
        high = max(self.closes[-n:])
        return (self.closes[-1] - low) / (high - low + _TINY)

    def rising_volume(self, n: int) -> float:
        """The share of n bars' volume that was on rising bars."""
        return float(np.average(np.diff(self.closes[-n - 1 :]) > 0, weights=self.volumes[-n:]))

    def latch(self, on: bool, off: bool) -> bool:
        """True from `on` until `off`."""
        if on:
            self.state = 1
        elif off:
            self.state = 0
        return self.state == 1

    def pulse(self, event: bool, bars: int) -> bool:
        """True for so many bars after each event."""
        self.state = bars if event else self.state - 1
        return self.state > 0

    def sequence(self, *events: bool) -> bool:
        """Wait for each event in turn; the last one ends the rise that the one before began."""
        self.state = (self.state + events[self.state]) % len(events)
        return self.state == len(events) - 1


class Family(NamedTuple):
    """A kind of made-up market.

    Attributes:
        rule: Whether the next bar is expected to rise.
        volatility: The usual standard deviation of a bar's log return.
        needs_memory: Whether the rule depends on more than the indicators' latest values.
    """

    rule: Callable[[_Past], bool]
    volatility: float
    needs_memory: bool


# The daily volatility of a share, a currency and a coin.
DAILY = 0.012
CURRENCY = 0.005
CRYPTO = 0.04

FAMILIES = {
    "revert": Family(lambda p: p.change(5) < 0, DAILY, False),
    "trend": Family(lambda p: p.deviation(13) > 0, CURRENCY, False),
    "range": Family(lambda p: p.place(20) < 0.45, CRYPTO, False),
    "volume": Family(lambda p: p.rising_volume(13) > 0.5, DAILY, False),
    "latch": Family(lambda p: p.latch(p.rsi(5) < 0.2, p.rsi(5) > 0.8), DAILY, True),
    "delayed": Family(lambda p: p.change(5, ago=4) < 0, CRYPTO, True),
    "armed": Family(lambda p: p.sequence(p.rsi(5) < 0.25, p.deviation(5) > 0, p.rsi(13) > 0.62), CURRENCY, True),
    "breakout": Family(lambda p: p.latch(p.deviation(26) > 1, p.deviation(26) < -1), CRYPTO, True),
    "pulse": Family(lambda p: p.pulse(p.deviation(5, ago=2) < -1.1, 8), CURRENCY, True),
    "relay": Family(lambda p: p.latch(p.rising_volume(5) > 0.85, p.change(13) < -0.8), DAILY, True),
}


def planted_market(
    family: str = "latch", n_bars: int = 4_500, seed: int = 0, *, volatility: float | None = None, edge: float = 1 / 6
) -> Planted:
    """Make up a market in which a hidden rule says whether each bar tends to rise or to fall.

    A bar's log return is `volatility * (noise + edge)` when the rule says so, and else `volatility * (noise - edge)`.

    Args:
        family: The name of the hidden rule: one of `FAMILIES`.
        n_bars: How many daily bars to make, up to 80,000.
        seed: One seed gives one market.
        volatility: The standard deviation of a bar's noise; by default the family's own.
        edge: The size of the expected move, in those standard deviations.

    Returns:
        The bars, the best position for each, and its expected return.

    Raises:
        ValueError: If the family is unknown, or a number is out of range.

    Example:
        >>> prices, best_position, expected_return = planted_market("revert", 500)
        >>> len(prices), sorted(set(best_position))
        (500, [0, 1])
    """
    hidden = FAMILIES[checks.choice("family", family, FAMILIES)]
    volatility = hidden.volatility if volatility is None else checks.number("volatility", volatility, 1e-6, 0.2)
    checks.whole("n_bars", n_bars, 1, _MAX_BARS)
    rng = np.random.default_rng(checks.whole("seed", seed, 0))
    past = _Past(volatility)
    rises = []
    for noise, activity in rng.normal(size=(n_bars, 2)):
        will_rise = bool(hidden.rule(past))
        drift = edge if will_rise else -edge
        rises.append(will_rise)
        past.closes.append(past.closes[-1] * np.exp(volatility * (noise + drift)))
        past.volumes.append(round(_USUAL_VOLUME * np.exp(_VOLUME_SPREAD * activity)))
    closes = np.array(past.closes[_PAST - 1 :])
    return planted_bars(closes, np.array(past.volumes[_PAST:]), np.array(rises), volatility, edge, rng)


def planted_bars(
    closes: np.ndarray, volumes: np.ndarray, rises: np.ndarray, volatility: float, edge: float, rng: np.random.Generator
) -> Planted:
    """Return bars that each open at the close before, with random highs and lows. The first close only opens one."""
    opens = closes[:-1]
    closes = closes[1:]
    upper_wicks, lower_wicks = np.exp(np.abs(rng.normal(0, volatility / 3, (2, len(closes)))))
    columns = {
        "open": opens,
        "high": np.maximum(opens, closes) * upper_wicks,
        "low": np.minimum(opens, closes) / lower_wicks,
        "close": closes,
        "volume": volumes,
    }
    prices = pd.DataFrame(columns, pd.bdate_range("2000-01-03", periods=len(closes), name="date"), dtype=float)
    best_position = pd.Series(rises, prices.index, int)
    return Planted(prices, best_position, volatility * edge * (2 * best_position - 1))
