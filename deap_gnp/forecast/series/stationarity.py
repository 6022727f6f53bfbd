"""Whether a series keeps returning to its mean, or wanders like a random walk."""

from typing import NamedTuple

import numpy as np

from deap_gnp.forecast.series.linear import lagged, least_squares, order_by_bic

_MIN_ROWS = 40  # the test has no power on fewer
_MAX_ORDER = 12
_ROWS_PER_LAG = 10
# Limits for the Dickey-Fuller statistic: one that needs any lead over smoothing, and one that needs a wide lead.
_CLEAR_RETURN = -3.4  # about the 1% critical value
_WEAK_RETURN = -2.2
_WIDE_LEAD = 0.7  # autoregression's error, as a share of smoothing's


class UnitRootTest(NamedTuple):
    """The result of an augmented Dickey-Fuller test."""

    statistic: float  # the further below 0, the surer the return to the mean
    order: int  # the lags of the test's autoregression
    error: float  # that autoregression's mean squared error


def is_stationary(values: np.ndarray, smoothing_error: float) -> bool:
    """Return whether a unit-root test rejects wandering, and autoregression also beats smoothing.

    Args:
        values: The series.
        smoothing_error: The mean squared error to beat, as a share of the series' variance.
    """
    n_rows = len(values)
    if n_rows < _MIN_ROWS:
        return False
    standardised = (values - values.mean()) / (values.std() or 1)
    test = dickey_fuller(standardised, max_order=min(_MAX_ORDER, n_rows // _ROWS_PER_LAG))
    bic_penalty = n_rows ** (test.order / n_rows)
    error_ratio = test.error * bic_penalty / smoothing_error
    if test.statistic < _CLEAR_RETURN and error_ratio < 1:
        return True
    # The test is weak against long cycles, which show instead as a wide lead over smoothing.
    return bool(test.statistic < _WEAK_RETURN and error_ratio < _WIDE_LEAD)


def dickey_fuller(values: np.ndarray, max_order: int) -> UnitRootTest:
    """Test for a unit root: that the coefficients of an autoregression, whose order BIC chooses, add up to 1."""
    inputs = lagged(values[:-1], max_order)
    targets = values[max_order:]
    order, error = order_by_bic(inputs, targets)
    inputs = inputs[:, : max(order, 1) + 1]
    persistence = least_squares(inputs, targets)[1:].sum()
    standard_error = np.sqrt(error * np.linalg.pinv(inputs.T @ inputs)[1:, 1:].sum())
    return UnitRootTest((persistence - 1) / standard_error, order, error)
