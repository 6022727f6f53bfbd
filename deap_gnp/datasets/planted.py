"""Made-up markets whose best position is known, for testing a search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.support import checks

_PAST = 40


class Planted(NamedTuple):
    prices: pd.DataFrame
    best_position: pd.Series  # 1 for the bars that are expected to rise, else 0
    expected_return: pd.Series  # each bar's expected log return


class _Past:
    """What a hidden rule may look at, and what it remembers."""

    def __init__(self, volatility: float) -> None:
        self.closes, self.volumes, self.volatility = [100.0] * _PAST, [1.0] * _PAST, volatility
        self.state = 0

    def change(self, n: int, ago: int = 0) -> float:
        """The move over n bars, in standard deviations."""
        return (self.closes[-1 - ago] / self.closes[-1 - ago - n] - 1) / (self.volatility * n**0.5)

    def deviation(self, n: int, ago: int = 0) -> float:
        closes = self.closes[-n - ago :][:n]
        return (closes[-1] * n / sum(closes) - 1) / (self.volatility * (n / 3) ** 0.5)

    def rsi(self, n: int) -> float:
        moves = np.diff(self.closes[-_PAST:]) * (1 - 1 / n) ** np.arange(_PAST - 1)[::-1]
        return float(moves.clip(0).sum() / (np.abs(moves).sum() + 1e-12))

    def place(self, n: int) -> float:
        """Where the close lies in its range."""
        low, high = min(self.closes[-n:]), max(self.closes[-n:])
        return (self.closes[-1] - low) / (high - low + 1e-12)

    def rising_volume(self, n: int) -> float:
        return float(np.average(np.diff(self.closes[-n - 1 :]) > 0, weights=self.volumes[-n:]))

    def latch(self, on: bool, off: bool) -> bool:
        self.state = 1 if on else 0 if off else self.state
        return self.state == 1

    def pulse(self, event: bool, bars: int) -> bool:
        self.state = bars if event else self.state - 1
        return self.state > 0

    def sequence(self, *events: bool) -> bool:
        """Wait for each event in turn; the last one ends the rise that the one before began."""
        self.state = (self.state + events[self.state]) % len(events)
        return self.state == len(events) - 1


class Family(NamedTuple):
    rule: Callable[[_Past], bool]
    volatility: float
    needs_memory: bool


DAILY, CURRENCY, CRYPTO = 0.012, 0.005, 0.04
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
    """Return bars whose log return is `volatility * (noise + edge)` when a hidden rule says so, else `noise - edge`.

    Args:
        family: One of `FAMILIES`, each of which has a usual volatility.
    """
    rule, usual, _ = FAMILIES[checks.choice("family", family, FAMILIES)]
    volatility = usual if volatility is None else checks.number("volatility", volatility, 1e-6, 0.2)
    checks.whole("n_bars", n_bars, 1, 80_000)
    rng, past, rises = np.random.default_rng(checks.whole("seed", seed, 0)), _Past(volatility), []
    for noise, activity in rng.normal(size=(n_bars, 2)):
        rises.append(bool(rule(past)))
        past.closes.append(past.closes[-1] * np.exp(volatility * (noise + (edge if rises[-1] else -edge))))
        past.volumes.append(round(1e6 * np.exp(0.3 * activity)))
    opens, closes = np.array(past.closes[_PAST - 1 : -1]), np.array(past.closes[_PAST:])
    wicks = np.exp(np.abs(rng.normal(0, volatility / 3, (2, n_bars))))
    high, low = np.maximum(opens, closes) * wicks[0], np.minimum(opens, closes) / wicks[1]
    columns = {"open": opens, "high": high, "low": low, "close": closes, "volume": past.volumes[_PAST:]}
    prices = pd.DataFrame(columns, pd.bdate_range("2000-01-03", periods=n_bars, name="date"), dtype=float)
    best = pd.Series(rises, prices.index, int)
    return Planted(prices, best, volatility * edge * (2 * best - 1))
