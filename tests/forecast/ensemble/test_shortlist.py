import numpy as np

from deap_gnp.forecast import Genes, Windows
from deap_gnp.forecast.ensemble.shortlist import furthest_ahead, shortlist


def perceptron(*cells):
    weights = np.ones((1, 1 + len(cells)), np.float32)
    return Genes(5, cells, 1, weights, rate=0.1, momentum=0.9, tolerance=0.0, decay=0.1)


def test_idle_cells_and_weaker_finalists_are_dropped():
    values = np.random.default_rng(0).normal(size=(300, 3))
    values[2:, 0] = values[:-2, 1] + 0.3 * values[2:, 0]
    finalists = [perceptron((2, 0)), perceptron((0, 0), (1, 1), (2, 3))]
    members = shortlist(finalists, Windows(values, 0).view, max_lags=5, n_threads=1)
    assert [genes.cells for genes in members] == [((1, 1),)]


def test_a_network_that_ignores_the_latest_rows_sees_further():
    (genes,) = furthest_ahead([perceptron((0, 3), (1, 4))], max_horizon=3)
    assert genes.horizon == 3
    assert genes.cells == ((0, 1), (1, 2))
