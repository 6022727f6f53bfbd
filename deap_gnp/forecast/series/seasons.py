"""A fixed seasonal pattern, taken out of a series before it is forecast and put back after."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_USUAL_PERIODS = (4, 7, 12, 24, 52)
_CLEAR_STRENGTH = 0.6  # an undated series has a season only if it explains this share of the changes
_STRENGTH_MARGIN = 0.05  # a shorter period wins if it comes this close to the strongest


@dataclass(frozen=True)
class Seasons:
    effects: np.ndarray  # for each phase, from the series' first row: a term, or the log of a factor
    multiplicative: bool

    @classmethod
    def fit(cls, values: np.ndarray, period: int | None) -> Self:
        """Estimate the pattern by classical decomposition. Without a period, accept only an unmistakable one."""
        values = pd.Series(values).interpolate(limit_direction="both").to_numpy()
        if period is None:
            strengths = {p: _strength(values, p) for p in _USUAL_PERIODS if len(values) >= 3 * p}
            best = max(strengths.values(), default=0)
            needed = max(_CLEAR_STRENGTH, best - _STRENGTH_MARGIN)
            period = next((p for p, strength in strengths.items() if strength > needed), 1)
        if period == 1 or len(values) < 2 * period + 2:
            return cls(np.zeros(1), False)

        effects, noise = _decompose(values, period)
        multiplicative = False
        if values.min() > 0:
            log_effects, log_noise = _decompose(np.log(values), period)
            # Factors are the usual case, so terms must fit clearly better.
            multiplicative = bool(log_noise * np.exp(2 * np.log(values).mean()) < 1.2 * noise)
            if multiplicative:
                effects, noise = log_effects, log_noise
        # James-Stein: keep the share of the pattern's variance that noise does not explain.
        chance = noise / (len(values) / period - 1)
        return cls(effects * max(0.0, 1 - chance / max(effects.var(ddof=1), 1e-300)), multiplicative)

    def remove(self, values: np.ndarray, first_row: int = 0) -> np.ndarray:
        effects = self._at(first_row + np.arange(len(values)))
        return values * np.exp(-effects) if self.multiplicative else values - effects

    def restore(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return values * np.exp(self._at(rows)) if self.multiplicative else values + self._at(rows)

    def find_phase(self, values: np.ndarray) -> int:
        """Return the phase of the first value: the one that leaves the smoothest series."""
        return min(range(len(self.effects)), key=lambda row: np.nansum(np.diff(self.remove(values, row)) ** 2))

    def _at(self, rows: np.ndarray) -> np.ndarray:
        return self.effects[rows % len(self.effects)]


def _decompose(values: np.ndarray, period: int) -> tuple[np.ndarray, float]:
    """Return each phase's mean distance from a centred moving average, and the variance around those means."""
    weights = np.ones(period) / period if period % 2 else np.convolve(np.ones(period) / period, [0.5, 0.5])
    rows = np.arange(period // 2, len(values) - period // 2)
    detrended = values[rows] - np.convolve(values, weights, "valid")
    means = np.bincount(rows % period, detrended) / np.bincount(rows % period)
    return means - means.mean(), float(((detrended - means[rows % period]) ** 2).sum() / (len(rows) - period))


def _strength(values: np.ndarray, period: int) -> float:
    """The share of the variance of the changes that a pattern of this period explains, adjusted for its size."""
    changes = np.diff(np.log(values) if values.min() > 0 else values)
    phases = np.arange(len(changes)) % period
    rest = changes - (np.bincount(phases, changes) / np.bincount(phases))[phases]
    strength = 1 - rest.var(ddof=period) / max(changes.var(ddof=1), 1e-300)
    return float(strength) if changes.var() > 1e-12 * (changes**2).mean() else 0.0
