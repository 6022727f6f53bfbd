"""Cross-validation: training networks without a stretch of rows, and measuring them on that stretch."""

import numpy as np

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.networks.surgery import with_random_weights
from deap_gnp.forecast.series.view import View
from deap_gnp.support.parallel import map_in_threads

N_FOLDS = 5
_STEP_RANGE = (30, 1_000)  # of L-BFGS
_MAX_EXAMPLES = 8_000  # networks this small gain nothing from more
_MIN_EXAMPLES_FOR_THREADS = 100  # on fewer, threads only wait for the GIL


def training_steps(n_examples: int) -> int:
    """Return how long a network is trained for use: a step for each example, since few examples are soon overfitted."""
    return int(np.clip(n_examples, *_STEP_RANGE))


def fresh_starts(genes: Genes) -> list[Genes]:
    """Return a copy of the network with new weights for each fold."""
    return [with_random_weights(genes) for _ in range(N_FOLDS)]


def cross_validate(starts: list[Genes], view: View, max_lags: int, n_threads: int) -> tuple[list[Genes], np.ndarray]:
    """Train each network without one fold, in turn. There must be equally many networks for each fold.

    Returns:
        The trained networks, and for each example the residual of the mean of those that were not trained on it.
    """
    origins, targets = view.examples(max_lags, starts[0].horizon)
    n_examples = len(targets)
    folds = np.arange(n_examples) * N_FOLDS // n_examples
    steps = training_steps(n_examples)
    stride = 1 + n_examples // _MAX_EXAMPLES

    def train(index: int) -> tuple[Genes, np.ndarray]:
        start = starts[index]
        held_out = folds == index % N_FOLDS
        rows = np.flatnonzero(~held_out)[::stride]
        trained = start.converged(view.inputs(start.cells, origins[rows]), targets[rows], steps)
        return trained, trained.output(view.inputs(start.cells, origins[held_out]))

    if n_examples <= _MIN_EXAMPLES_FOR_THREADS:
        n_threads = 1
    results = map_in_threads(train, list(range(len(starts))), n_threads)
    networks = [network for network, _ in results]
    outputs_by_round = np.concatenate([output for _, output in results]).reshape(-1, n_examples)
    return networks, targets - outputs_by_round.mean(axis=0, dtype=float)
