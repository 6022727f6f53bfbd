"""Least-squares autoregression: the yardstick that networks must beat, and what they are shrunk towards."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TINY = 1e-300  # keeps a perfect fit's error from being 0, which has no logarithm and divides nothing
_AIC_PENALTY = 2.0
_ROUNDING = 1e-12  # a smaller share of the targets' squares is only rounding error
_EXAMPLES_PER_COEFFICIENT = 3  # at least, when an order is chosen
_ROWS_PER_LAG = 4  # at least, in the yardstick


class OrderChoice(NamedTuple):
    """How many lags an autoregression should have, and its mean squared error with them."""

    order: int
    error: float


def lagged(values: np.ndarray, order: int) -> np.ndarray:
    """Return [1, value, the value before, ...] for each row that has `order` values."""
    latest_first = sliding_window_view(values, order)[:, ::-1]
    return np.column_stack([np.ones(len(latest_first)), latest_first])


def least_squares(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return a coefficient for each column of `inputs`."""
    return np.linalg.lstsq(inputs, targets)[0]


def order_by_aic(inputs: np.ndarray, targets: np.ndarray) -> OrderChoice:
    """Choose how many columns after the constant to use, by Akaike's information criterion."""
    return _choose_order(inputs, targets, _AIC_PENALTY)


def order_by_bic(inputs: np.ndarray, targets: np.ndarray) -> OrderChoice:
    """Choose how many columns after the constant to use, by the stricter Bayesian information criterion."""
    return _choose_order(inputs, targets, np.log(len(targets)))


def autoregression(values: np.ndarray, n_training: int, horizon: int = 1) -> np.ndarray:
    """Fit the first rows at the order that AIC prefers, and forecast each later one from `horizon` rows before it."""
    training = values[:n_training]
    usual_limit = int(10 * np.log10(n_training))  # as in R's `ar`
    max_order = max(1, min(usual_limit, (n_training - horizon) // _ROWS_PER_LAG))
    choice = order_by_aic(lagged(training[:-horizon], max_order), training[max_order + horizon - 1 :])
    order = max(1, choice.order)
    inputs = lagged(values[:-horizon], order)
    targets = training[order + horizon - 1 :]
    coefficients = least_squares(inputs[: len(targets)], targets)
    return inputs[len(targets) :] @ coefficients


def _choose_order(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> OrderChoice:
    n_examples = len(targets)
    total = targets @ targets
    orthogonal = np.linalg.qr(inputs).Q  # its columns give all the nested fits at once
    explained = ((orthogonal.T @ targets) ** 2).cumsum()
    errors = np.maximum(total - explained, _ROUNDING * total + TINY) / n_examples
    errors = errors[: max(1, n_examples // _EXAMPLES_PER_COEFFICIENT)]
    criteria = n_examples * np.log(errors) + penalty * np.arange(len(errors))
    order = int(criteria.argmin())
    return OrderChoice(order, errors[order])
