"""The series as they are forecast: their seasons, and their values without gaps and with evener noise."""

from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.many.collection import Collection
from deap_gnp.forecast.series.cycles import Cycles, Season
from deap_gnp.forecast.series.intermittent import is_intermittent
from deap_gnp.forecast.series.seasons import USUAL_PERIODS, strength

_SAMPLE_SERIES = 200  # among which a season is sought where the dates give none
# It must explain this share of their changes, on average. Chance explains less, the more series there are.
_LEAST_STRENGTH = 0.1
_CHANCE_STRENGTH = 0.5
_NEARLY_AS_STRONG = 0.7  # a shorter period wins with this share of the best one's strength
_MIN_CYCLES = 3
_MAX_LONG_SEASON = 2_016  # a week of five-minute rows. Every origin reads several such cycles


class SeasonLengths(NamedTuple):
    """The rows in the cycle that smoothing takes out, and in the longest one, which is left to the networks."""

    short: int
    long: int


class History:
    """The values that forecasts are made from.

    Noise usually grows with the level, so a series that is never negative is forecast as its square root.

    Attributes:
        actual: Those values, end to end as in the collection, with NaN for gaps.
        filled: The same, with each gap filled from the values before it.
        naive_errors: For each series, the mean error of repeating the last cycle, in those values.
        is_rooted: For each series, whether they are square roots.
        is_intermittent: For each series, whether it is intermittent demand, which networks neither learn nor forecast.
    """

    def __init__(self, collection: Collection, seasons: SeasonLengths) -> None:
        self.collection = collection
        self.seasons = seasons
        lowest = np.fmin.reduceat(collection.values, collection.starts)
        self.is_rooted = lowest >= 0
        self.is_intermittent = np.array(
            [
                low == 0 and is_intermittent(values, seasons.short)
                for low, values in zip(lowest, collection, strict=True)
            ]
        )
        rooted_rows = self.is_rooted.repeat(collection.lengths)
        self.actual = np.sqrt(collection.values, out=collection.values.copy(), where=rooted_rows)
        self.filled = self.actual.copy()
        gaps = np.flatnonzero(np.isnan(self.actual))
        starts = collection.starts.repeat(collection.lengths)[gaps]
        for gap, start in zip(gaps.tolist(), starts.tolist(), strict=True):
            a_cycle_before = gap - seasons.short
            self.filled[gap] = self.filled[a_cycle_before if a_cycle_before >= start else gap - 1]
        filled_series = np.split(self.filled, collection.starts[1:])
        self.naive_errors = np.array([naive_error(values, seasons.short) for values in filled_series])

    def restore(self, forecasts: np.ndarray) -> np.ndarray:
        """Return forecasts, which have a row for each series, in the series' own units."""
        return np.where(self.is_rooted[:, None], np.maximum(forecasts, 0) ** 2, forecasts)


def naive_error(values: np.ndarray, season: int) -> float:
    """Return the mean absolute error of repeating the last cycle, which is the scale of the MASE."""
    lag = season if len(values) > season else 1
    errors = np.abs(values[lag:] - values[:-lag])
    return float(np.nansum(errors) / max(1, np.isfinite(errors).sum()))


def find_seasons(collection: Collection, season: Season | None) -> SeasonLengths:
    """Return the seasons that are asked for, or else those of the dates, or else one that the series share."""
    if isinstance(season, SeasonLengths):
        return season
    lags = Cycles.of(collection.calendar, collection.usual_length, season).lags() or [_shared_period(collection)]
    return SeasonLengths(lags[0], max(lag for lag in lags if lag <= max(lags[0], _MAX_LONG_SEASON)))


def _shared_period(collection: Collection) -> int:
    sample = list(collection)[:: 1 + len(collection) // _SAMPLE_SERIES]
    strengths = {}
    for period in USUAL_PERIODS:
        usable = [values for values in sample if len(values) >= _MIN_CYCLES * period and np.isfinite(values).all()]
        if 2 * len(usable) >= len(sample):
            mean = np.mean([strength(values, period) for values in usable])
            if mean > _LEAST_STRENGTH + _CHANCE_STRENGTH / np.sqrt(len(usable)):
                strengths[period] = mean
    needed = _NEARLY_AS_STRONG * max(strengths.values(), default=0)
    return min((period for period, mean in strengths.items() if mean >= needed), default=1)
