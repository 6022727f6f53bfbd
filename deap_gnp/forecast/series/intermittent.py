"""Intermittent demand: a series that is often 0, at times that neither a season nor a long pause explains."""

import numpy as np

_MIN_ZERO_SHARE = 0.24  # a mean of 1.32 rows between demands, which is Syntetos and Boylan's limit
_MAX_ZERO_CORRELATION = 0.6  # zeros that follow each other more closely are a pattern, such as nights or weekends
_RECENT_ROWS = 120  # whose values give the intervals


def is_intermittent(values: np.ndarray, season: int = 1) -> bool:
    """Return whether a series, which may have NaN for gaps, is intermittent demand."""
    known = values[~np.isnan(values)]
    if not known.any() or known.min() < 0 or np.mean(known == 0) < _MIN_ZERO_SHARE:
        return False
    zeros = (values == 0) - np.mean(values == 0)
    lags = [lag for lag in {1, season} if lag < len(values)]
    return all(np.mean(zeros[lag:] * zeros[:-lag]) < _MAX_ZERO_CORRELATION * zeros.var() for lag in lags)


def demand_bounds(values: np.ndarray, level: float) -> tuple[float, float]:
    """Return bounds that hold at least this share of recent demands. Its errors are too skewed for even ones."""
    recent = values[~np.isnan(values)][-_RECENT_ROWS:]
    lower = np.quantile(recent, (1 - level) / 2, method="lower")
    # No value falls below a bound of 0, so all the misses may be above.
    upper = np.quantile(recent, level if lower == 0 else (1 + level) / 2, method="higher")
    return float(lower), float(upper)
