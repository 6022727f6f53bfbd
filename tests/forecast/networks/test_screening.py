import numpy as np

from deap_gnp.forecast.networks.screening import screen


def test_two_cells_that_matter_only_together_come_first():
    cells = np.random.default_rng(0).normal(size=(40, 300))
    assert sorted(screen(cells, cells[7] * cells[31])[:2]) == [7, 31]
