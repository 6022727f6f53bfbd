"""A quick look for the cells that matter, so that evolution need not stumble on them.

Two cells that matter only together give no sign one at a time, and a table has too many pairs to try each in a network.
"""

import numpy as np

_MAX_ROUNDS = 4  # each picks one cell or a pair
_EXAMPLES_PER_ROUND = 15  # fewer could not support the terms that a round adds
_MAX_PAIRED = 400  # cells; pairs are sought among the most telling
_PAIRED_FEATURES = 2  # only the line and the parabola enter products
_LEAST_DEVIATION = 1e-12  # keeps a constant from being divided by 0


def screen(cells: np.ndarray, targets: np.ndarray) -> list[int]:
    """Pick cells by greedy polynomial regression: each round adds the one or two that best explain the residuals.

    Args:
        cells: A row for each cell, and a column for each example.
        targets: A value for each example.

    Returns:
        The rows of `cells` that were picked, in order.
    """
    n_examples = len(targets)
    features = _features(cells)
    chosen: list[int] = []
    terms = [np.ones(n_examples)]
    for _ in range(min(_MAX_ROUNDS, n_examples // _EXAMPLES_PER_ROUND)):
        design = np.transpose(terms)
        coefficients = np.linalg.lstsq(design, targets)[0]
        residuals = _standardise(targets - design @ coefficients)
        for cell in _most_telling(features, residuals):
            if cell in chosen:
                continue
            terms.extend(features[:, cell])
            for earlier in chosen:
                terms.extend(_products(features, cell, earlier))
            chosen.append(cell)
    return chosen


def _features(cells: np.ndarray) -> np.ndarray:
    """Return four curves of each cell's ranks, which outliers cannot sway, as an array of curves x cells x examples."""
    ranks = cells.argsort(axis=1).argsort(axis=1)
    line = ranks * (2 / max(cells.shape[1] - 1, 1)) - 1  # evenly spread from -1 to 1
    line *= cells.std(axis=1, keepdims=True) > 0  # a constant's ranks mean nothing
    cubic = line**3 - 0.6 * line  # Legendre's, which is uncorrelated with the line
    wave = np.cos(2 * np.pi * line)
    return _standardise(np.stack([line, line**2, cubic, wave]))


def _most_telling(features: np.ndarray, residuals: np.ndarray) -> list[int]:
    """Return the cell, or the pair of cells, with the highest chi-squared score against the residuals."""
    _, n_cells, n_examples = features.shape
    single_scores = ((features @ residuals) ** 2).sum(axis=0) / n_examples
    candidates = np.argsort(-single_scores)[:_MAX_PAIRED]
    pair_scores = _pair_scores(features[:_PAIRED_FEATURES, candidates], residuals)
    pair_penalty = 2 * np.log(n_cells)  # the best pair is the best of many more tries
    if pair_scores.max() - pair_penalty > single_scores.max():
        pair = np.unravel_index(pair_scores.argmax(), pair_scores.shape)
        return candidates[list(pair)].tolist()
    return [int(single_scores.argmax())]


def _pair_scores(features: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the score of the products of each two cells' features, above the diagonal of a cells x cells matrix."""
    n_features, n_cells, n_examples = features.shape
    factors = features.reshape(-1, n_examples)
    covariances = (factors * residuals) @ factors.T
    variances = np.maximum(factors**2 @ factors.T**2, 1)
    scores = (covariances**2 / variances).reshape(n_features, n_cells, n_features, n_cells)
    return np.triu(scores.sum(axis=(0, 2)), 1)


def _products(features: np.ndarray, cell: int, other: int) -> list[np.ndarray]:
    paired = features[:_PAIRED_FEATURES]
    return [first * second for first in paired[:, cell] for second in paired[:, other]]


def _standardise(values: np.ndarray) -> np.ndarray:
    deviations = np.maximum(values.std(axis=-1, keepdims=True), _LEAST_DEVIATION)
    return (values - values.mean(axis=-1, keepdims=True)) / deviations
