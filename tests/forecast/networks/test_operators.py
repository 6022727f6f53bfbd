import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_gnp import forecast
from deap_gnp.forecast.networks import operators
from tests.forecast.networks.problem import make_toolbox


def test_parents_outputs_become_their_childs_hidden_nodes():
    toolbox = make_toolbox()
    worse, better = toolbox.population(2)
    worse.genes = forecast.Genes(3, ((0, 0), (0, 2)), 1, np.float32([[0.1, 0.2, 0.3]]), 0.1, 0.9, 0, 0)
    better.genes = forecast.Genes(2, ((1, 1), (0, 0)), 3, np.float32([[0.4, 0.5, 0.6]]), 0.1, 0.9, 0, 0)
    worse.fitness.values, better.fitness.values = (2,), (1,)
    for child in forecast.cxStack(worse, better):
        assert (child.genes.cells, child.genes.horizon, child.genes.window) == (((0, 0), (0, 2), (1, 1)), 3, 3)
        np.testing.assert_allclose(2 * child.genes.weights[:2, :4], [[0.1, 0.2, 0.3, 0], [0.4, 0.6, 0, 0.5]])
    assert worse.genes.output(np.ones((4, 1), np.float32)) == pytest.approx(0.7 * 0.6 + 0.3 * 1.5, rel=0.15)


@given(st.integers(0, 2**32))
def test_children_are_valid_and_bounded(seed):
    random.seed(seed)
    toolbox = make_toolbox()
    pair = toolbox.population(2)
    assert pair[0].genes.n_hidden == 0
    for _ in range(8):
        pair = [toolbox.mutate(child)[0] for child in toolbox.mate(*pair)]
        for genes in (child.genes for child in pair):
            assert genes.weights.shape == (genes.n_hidden + 1, 1 + len(genes.cells) + genes.n_hidden)
            assert not np.triu(genes.weights, 1 + len(genes.cells)).any()
            assert genes.n_hidden <= operators.MAX_HIDDEN
            assert 0 < len(set(genes.cells)) == len(genes.cells) <= operators.MAX_INPUTS
            assert max(lag for _, lag in genes.cells) < genes.window <= 20
