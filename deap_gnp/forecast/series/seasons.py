"""A seasonal pattern, taken out of a series before it is forecast and put back after."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.grids import LocalClock
from deap_gnp.forecast.series.linear import TINY
from deap_gnp.support.storage import Json

USUAL_PERIODS = (4, 7, 12, 24, 52)  # tried on a series whose dates give none
_MIN_CYCLES = 3  # to find a period in such a series
_CLEAR_STRENGTH = 0.6  # it has a season only if that explains this share of the changes
_STRENGTH_MARGIN = 0.05  # a shorter period wins if it comes this close to the strongest
_MULTIPLICATIVE_MARGIN = 1.2  # factors are the usual case, so they win with up to so many times the noise of terms
_ROUNDING = 1e-12  # changes that vary by a smaller share of their squares are constant


@dataclass(frozen=True)
class Seasons:
    """A seasonal pattern. A row's phase is its place in the cycle, counted from the fitted series' first row.

    Attributes:
        effects: For each phase, a term or the log of a factor. A single 0 means that there is no season.
        multiplicative: Whether they are factors.
        clock: The clock by which phases are counted, if it may be put forward or back.
        changes: If the pattern changes, what each fitted cycle adds to `effects`. Later cycles keep the last one's.
        last_row: The row with which the last of those cycles ends.
    """

    effects: np.ndarray
    multiplicative: bool
    clock: LocalClock | None = None
    changes: np.ndarray | None = None
    last_row: int = 0

    @classmethod
    def fit(cls, values: np.ndarray, period: int | None, clock: LocalClock | None = None) -> Self:
        """Estimate the pattern by classical decomposition. Without a period, accept only an unmistakable one."""
        values = pd.Series(values).interpolate(limit_direction="both").to_numpy()
        if period is None:
            period = _find_period(values)
        if period == 1 or len(values) < 2 * period + 2:  # each phase needs a row, and the noise a few more
            return cls(np.zeros(1), multiplicative=False)

        effects, noise = decompose(values, period, clock)
        multiplicative = False
        if values.min() > 0:
            logs = np.log(values)
            log_effects, log_noise = decompose(logs, period, clock)
            noise_of_factors = log_noise * np.exp(2 * logs.mean())  # in the series' own units
            if noise_of_factors < _MULTIPLICATIVE_MARGIN * noise:
                multiplicative = True
                effects = log_effects
                noise = log_noise
        # James-Stein: keep the share of the pattern's variance that noise does not explain.
        sampling_variance = noise / (len(values) / period - 1)
        shrinkage = max(0.0, 1 - sampling_variance / max(effects.var(ddof=1), TINY))
        return cls(effects * shrinkage, multiplicative, clock)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the pattern that was saved as these fields."""
        clock = LocalClock(**fields["clock"]) if fields.get("clock") else None
        changes = np.array(fields["changes"]) if fields.get("changes") else None
        return cls(np.array(fields["effects"]), fields["multiplicative"], clock, changes, fields.get("last_row", 0))

    def remove(self, values: np.ndarray, first_row: int = 0) -> np.ndarray:
        """Take the pattern out of consecutive values."""
        effects = self._at(first_row + np.arange(len(values)))
        return values * np.exp(-effects) if self.multiplicative else values - effects

    def restore(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Put the pattern back into the values of these rows."""
        effects = self._at(rows)
        return values * np.exp(effects) if self.multiplicative else values + effects

    def find_phase(self, values: np.ndarray) -> int:
        """Return a row, no earlier than `last_row`, at whose phase the first value leaves the smoothest series."""
        rows = range(self.last_row, self.last_row + len(self.effects))
        return min(rows, key=lambda row: np.nansum(np.diff(self.remove(values, row)) ** 2))

    def phases(self, rows: np.ndarray) -> np.ndarray:
        """Return each row's place in the cycle."""
        return phases_of(rows, len(self.effects), self.clock)

    def cycles_back(self, rows: np.ndarray) -> np.ndarray:
        """Return how many whole cycles lie between each row and `last_row`."""
        return (self.last_row - rows) // len(self.effects)

    def _at(self, rows: np.ndarray) -> np.ndarray:
        phases = self.phases(rows)
        if self.changes is None:
            return self.effects[phases]
        cycles_back = np.clip(self.cycles_back(rows), 0, len(self.changes) - 1)
        return self.effects[phases] + self.changes[-1 - cycles_back, phases]


def moving_average(values: np.ndarray, period: int) -> np.ndarray:
    """Return the mean of one cycle around each row, but for half a cycle of rows at either end."""
    weights = np.ones(period) / period
    if period % 2 == 0:
        weights = np.convolve(weights, [0.5, 0.5])  # so that the average is centred on a row
    return np.convolve(values, weights, "valid")


def decompose(values: np.ndarray, period: int, clock: LocalClock | None = None) -> tuple[np.ndarray, float]:
    """Return each phase's mean distance from a centred moving average, and the variance around those means."""
    rows = np.arange(period // 2, len(values) - period // 2)
    detrended = values[rows] - moving_average(values, period)
    phases = phases_of(rows, period, clock)
    means = _mean_by_phase(detrended, phases, period)
    noise = ((detrended - means[phases]) ** 2).sum() / (len(rows) - period)
    return means - means.mean(), float(noise)


def _find_period(values: np.ndarray) -> int:
    """Return the shortest of the usual periods that is clearly there, or 1."""
    strengths = {period: strength(values, period) for period in USUAL_PERIODS if len(values) >= _MIN_CYCLES * period}
    strongest = max(strengths.values(), default=0)
    needed = max(_CLEAR_STRENGTH, strongest - _STRENGTH_MARGIN)
    return min((period for period, strength in strengths.items() if strength > needed), default=1)


def strength(values: np.ndarray, period: int) -> float:
    """The share of the variance of the changes that a pattern of this period explains, adjusted for its size."""
    changes = np.diff(np.log(values) if values.min() > 0 else values)
    if changes.var() <= _ROUNDING * (changes**2).mean():
        return 0.0
    phases = np.arange(len(changes)) % period
    residuals = changes - _mean_by_phase(changes, phases, period)[phases]
    return float(1 - residuals.var(ddof=period) / max(changes.var(ddof=1), TINY))


def phases_of(rows: np.ndarray, period: int, clock: LocalClock | None) -> np.ndarray:
    """Return each row's place in a cycle, by the clock if there is one."""
    return (clock.recount(rows) if clock else rows) % period


def _mean_by_phase(values: np.ndarray, phases: np.ndarray, period: int) -> np.ndarray:
    """A phase that has no row, as when the clocks skipped its only one, gets 0."""
    counts = np.bincount(phases, minlength=period)
    return np.bincount(phases, values, minlength=period) / np.maximum(counts, 1)
