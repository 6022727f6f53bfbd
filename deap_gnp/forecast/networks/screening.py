"""A quick look for the cells that matter, so that evolution need not stumble on them.

Two cells that matter only together give no sign one at a time, and a table has too many pairs to try each in a network.
"""

import numpy as np

_MAX_PAIRED = 400  # cells; pairs are sought among the most telling


def screen(cells: np.ndarray, targets: np.ndarray, rounds: int = 4) -> list[int]:
    """Return the rows of `cells` that greedy polynomial regression picks, in order, one or two at a time."""
    n_cells, n_examples = cells.shape
    uniform = cells.argsort(axis=1).argsort(axis=1) * (2 / max(n_examples - 1, 1)) - 1
    uniform *= cells.std(axis=1, keepdims=True) > 0
    curves = _standardise(np.stack([uniform, uniform**2, uniform**3 - 0.6 * uniform, np.cos(2 * np.pi * uniform)]))
    chosen: list[int] = []
    terms = [np.ones(n_examples)]
    for _ in range(min(rounds, n_examples // 15)):
        basis = np.transpose(terms)
        rest = _standardise(targets - basis @ np.linalg.lstsq(basis, targets)[0])
        alone = ((curves @ rest) ** 2).sum(axis=0) / n_examples  # chi-squared statistics, as `paired` are
        among = np.argsort(-alone)[:_MAX_PAIRED]
        simple = curves[:2, among].reshape(-1, n_examples)
        paired = (((simple * rest) @ simple.T) ** 2 / np.maximum(simple**2 @ simple.T**2, 1)).reshape(
            2, len(among), 2, -1
        )
        paired = np.triu(paired.sum(axis=(0, 2)), 1)
        picks = [int(alone.argmax())]
        if paired.max() - 2 * np.log(n_cells) > alone.max():  # a pair is the best of many more tries
            picks = among[list(np.unravel_index(paired.argmax(), paired.shape))].tolist()
        for pick in picks:
            if pick not in chosen:
                terms += [
                    *curves[:, pick],
                    *(a * b for old in chosen for a in curves[:2, pick] for b in curves[:2, old]),
                ]
                chosen.append(pick)
    return chosen


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=-1, keepdims=True)) / np.maximum(values.std(axis=-1, keepdims=True), 1e-12)
