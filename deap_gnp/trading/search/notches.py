"""Where the search puts cuts: at notches, which are round steps in an indicator's own unit from its neutral value."""

import numpy as np

from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading.indicators.features import Features

REACH = 60  # notches on each side
ROUND = 5  # every so many is a round number, such as an RSI of 30%
NOTCHES = np.arange(-REACH, REACH + 1)
IS_ROUND = NOTCHES % ROUND == 0


def notch_levels(features: Features) -> np.ndarray:
    """Return each indicator's cut at each notch, or NaN. One with patterns has only notch 0, which is infinite."""
    table = np.tile(np.where(NOTCHES, np.nan, np.inf), (len(features.indicators), 1))
    for row, indicator in zip(table, features.indicators, strict=True):
        if quantiles := features.quantiles.get(indicator.name):
            if indicator.neutral is None:  # of a user's own, so go by percentiles
                levels = 0.5 + NOTCHES / 100
            else:
                levels = quantiles.level((indicator.neutral + NOTCHES * _step(quantiles, indicator.neutral)).round(10))
            row[:] = np.where(abs(levels - 0.5) < 0.495, levels.astype(np.float32), np.nan)  # as precise as the cells
    return table


def _step(quantiles: Quantiles, neutral: float) -> float:
    """Return the least of 1, 2 and 5 times a power of ten with which the notches reach nearly all values."""
    least = max(abs(quantiles.value(level) - neutral) for level in (0.02, 0.98)) / REACH or 1.0
    power = 10 ** np.floor(np.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
