import copy
import multiprocessing
import random

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from hypothesis import given
from hypothesis import strategies as st

from deap_gnp import datasets, forecast
from deap_gnp.forecast import training
from deap_gnp.forecast.networks import operators

TABLE = datasets.load_series().assign(noise=np.random.default_rng(0).normal(size=289))
WINDOWS = forecast.Windows(TABLE, "value", window=(2, 20), horizon=(1, 3))


def make_toolbox(windows=WINDOWS, **options):
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Predictor", forecast.Predictor, fitness=creator.FitnessMin)
    toolbox = base.Toolbox()
    forecast.register(toolbox, creator.Predictor, windows, **options)
    toolbox.register("select", tools.selTournament, tournsize=2)
    return toolbox


def slow_output(weights, inputs):
    values = list(inputs)
    for node, row in enumerate(weights):
        total = sum(weight * value for weight, value in zip(row, values, strict=False))
        values.append(total if node == len(weights) - 1 else total / np.sqrt(1 + total**2))
    return values[-1]


def test_backpropagation_matches_numerical_gradients():
    rng = np.random.default_rng(0)
    weights = np.tril(rng.normal(size=(5, 8)), 3) * (rng.random((5, 8)) < 0.8)
    inputs, targets = rng.normal(size=(4, 37)), rng.normal(size=37)
    np.testing.assert_allclose(training.output(weights, inputs), slow_output(weights, inputs))

    values, gradient = np.vstack([inputs, np.zeros((5, 37))]), np.zeros_like(weights)
    training.forward(weights, values)
    training.backward(weights, values, targets, np.zeros((5, 37)), gradient)
    numerical = np.zeros_like(weights)
    for place in map(tuple, np.argwhere(weights)):
        nudge = np.zeros_like(weights)
        nudge[place] = 1e-6
        up, down = (np.mean((slow_output(weights + side * nudge, inputs) - targets) ** 2) / 2 for side in (1, -1))
        numerical[place] = (up - down) / 2e-6
    np.testing.assert_allclose(gradient, numerical, atol=1e-7)


@pytest.mark.parametrize("method", ["trained", "converged"])
@pytest.mark.parametrize("n_examples", [200, 1500])
def test_compiled_training_finds_the_ridge_solution(method, n_examples):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(4, n_examples)).astype(np.float32)
    targets = np.float32([1, -2, 0.5, 0]) @ inputs + rng.normal(size=n_examples).astype(np.float32)
    genes = forecast.Genes(1, (), 1, np.float32([[0.1, 0.1, 0.1, 0]]), 0.05, 0.9, 0.0, 20.0)
    expected = np.linalg.solve(inputs[:3] @ inputs[:3].T + 20 * np.eye(3), inputs[:3] @ targets)
    np.testing.assert_allclose(getattr(genes, method)(inputs, targets, 600).weights[0], [*expected, 0], atol=0.005)


def test_training_stops_within_the_tolerance():
    genes = forecast.Genes(1, (), 1, np.float32([[0.9]]), 0.05, 0.9, 0.02, 0.0)
    assert genes.trained(np.ones((1, 9), np.float32), np.ones(9, np.float32), 50).weights == genes.weights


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


def test_easimple_inherits_trained_weights_also_through_a_pool():
    def run(toolbox):
        random.seed(2)
        return algorithms.eaSimple(toolbox.population(12), toolbox, 0.5, 0.5, 3, verbose=False)[0]

    expected = run(make_toolbox(n_jobs=1))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        toolbox = make_toolbox()
        toolbox.register("map", pool.map)
        assert run(toolbox) == run(make_toolbox(n_jobs=2)) == expected
    frozen = forecast.Evaluator(WINDOWS, epochs=0)
    assert [frozen(one) for one in expected] == [one.fitness.values for one in expected]


def test_the_cycle_trains_all_mutates_the_low_ranked_and_keeps_an_image():
    toolbox, image, mutated, history = make_toolbox(epochs=5), tools.HallOfFame(1), [], []
    toolbox.register("select", tools.selBest)
    toolbox.register("mutate", lambda one: mutated.append(one.fitness.values) or (one,))
    keep = lambda population, _: history.append(copy.deepcopy(tools.selBest(population, 10)))  # noqa: E731
    _, log = forecast.eaCycle(toolbox.population(10), toolbox, 0.2, 0.3, 6, None, image, False, callback=keep)
    assert log.select("nevals") == [10] * 7
    assert mutated[:3] == [one.fitness.values for one in history[0][5:8]]
    assert history[0][0] not in history[1]
    assert image[0] == max((ranked[0] for ranked in history), key=lambda one: one.fitness)


def test_ranking_rows_are_later_the_same_for_all_horizons_and_unseen_by_scaling():
    later = [split.origins[split.n_training :] + horizon for horizon, split in WINDOWS.splits.items()]
    assert all(rows.tolist() == list(range(WINDOWS.n_training_rows, 289)) for rows in later)
    changed = TABLE.copy()
    changed.iloc[WINDOWS.n_training_rows :] *= 50
    other = forecast.Windows(changed, "value", window=(2, 20), horizon=(1, 3))
    genes = forecast.genPerceptron(WINDOWS)
    first, second = (
        forecast.Predictor(forecast.Evaluator(w)(forecast.Predictor(genes)).genes) for w in (WINDOWS, other)
    )
    assert first == second
    assert other.hints == WINDOWS.hints
