"""Least-squares autoregression: the yardstick that networks must beat, and what they are shrunk towards."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def lagged(values: np.ndarray, order: int) -> np.ndarray:
    """Return [1, value, the value before, ...] for each row that has `order` values."""
    return np.column_stack([np.ones(len(values) - order + 1), sliding_window_view(values, order)[:, ::-1]])


def least_squares(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(inputs, targets)[0]


def choose_order(inputs: np.ndarray, targets: np.ndarray, penalty: float = 2.0) -> tuple[int, np.ndarray]:
    """Return how many columns after the constant to use, by AIC at the default penalty, and each count's error."""
    gains = (np.linalg.qr(inputs)[0].T @ targets) ** 2  # orthogonal columns give all the nested fits at once
    errors = np.maximum(targets @ targets - gains.cumsum(), 1e-12 * (targets @ targets) + 1e-300) / len(targets)
    errors = errors[: max(1, len(targets) // 3)]
    return int(np.argmin(len(targets) * np.log(errors) + penalty * np.arange(len(errors)))), errors


def autoregression(values: np.ndarray, n_training: int, horizon: int = 1) -> np.ndarray:
    """Fit the first rows at the order that AIC prefers, and forecast each later one from `horizon` rows before it."""
    longest = max(1, min(int(10 * np.log10(n_training)), (n_training - horizon) // 4))
    training = values[:n_training]
    order = max(1, choose_order(lagged(training[:-horizon], longest), training[longest + horizon - 1 :])[0])
    inputs = lagged(values[:-horizon], order)
    targets = training[order + horizon - 1 :]
    return inputs[len(targets) :] @ least_squares(inputs[: len(targets)], targets)
