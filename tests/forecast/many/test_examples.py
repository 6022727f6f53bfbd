import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Genes
from deap_gnp.forecast.many.cells import OWN, SEASONAL_NAIVE
from deap_gnp.forecast.many.examples import make_examples
from deap_gnp.forecast.many.history import History, SeasonLengths
from deap_gnp.forecast.many.origins import Origins, sample_origins
from deap_gnp.forecast.many.reading import collect


def history_of(values, season=4):
    return History(collect(pd.DataFrame({"a": values}), ["a"]), SeasonLengths(season, 2 * season))


def examples_at(values, n_rows, steps=6):
    origins = Origins(np.array([0]), np.array([n_rows]), np.arange(1, steps + 1)[None])
    return make_examples(history_of(values), origins, [0, 1, 5], n_threads=1)


@pytest.mark.parametrize("n_rows", [1, 3, 8, 9, 25])
def test_an_example_knows_nothing_after_its_origin(n_rows):
    values = np.random.default_rng(0).uniform(5, 9, 40)
    changed = np.concatenate([values[:n_rows], 3 * values[n_rows:]])
    first = examples_at(values, n_rows)
    second = examples_at(changed, n_rows)
    assert np.isfinite(first.values).all()
    np.testing.assert_array_equal(first.values, second.values)
    np.testing.assert_array_equal(first.candidates, second.candidates)


def test_inputs_and_targets_do_not_depend_on_the_unit():
    values = np.random.default_rng(0).uniform(5, 9, 40)
    small = examples_at(values, 30)
    large = examples_at(1e6 * values, 30)
    np.testing.assert_allclose(small.values, large.values, atol=1e-5)
    np.testing.assert_allclose(small.targets, large.targets, atol=1e-5)


def test_smoothing_continues_a_line_with_a_season():
    values = np.arange(46) - 20 + np.resize([3.0, -1, 0, -2], 46)
    examples = examples_at(values, 40)
    np.testing.assert_allclose(examples.candidates[OWN], values[40:], atol=1e-6)
    np.testing.assert_array_equal(examples.candidates[SEASONAL_NAIVE], values[[36, 37, 38, 39, 36, 37]])


def test_origins_forecast_each_known_row_of_their_stretch_at_each_step():
    values = np.arange(30.0)
    values[22] = np.nan
    origins = sample_origins(history_of(values), 20, np.array([25]), reach=3, limit=1_000)
    pairs = {
        (known, step) for known, steps in zip(origins.n_rows, origins.steps, strict=True) for step in steps if step
    }
    assert pairs == {
        (known, step) for known in range(20, 25) for step in (1, 2, 3) if known + step - 1 in (20, 21, 23, 24)
    }


def test_training_for_absolute_error_finds_the_weighted_median():
    targets = np.random.default_rng(0).exponential(5, 2_000).astype(np.float32)
    genes = Genes(1, (), 1, np.float32([[0.1]]), rate=0.05, momentum=0.9, tolerance=0.0, decay=0.0)
    trained = genes.trained(np.ones((1, 2_000), np.float32), targets, 500, importances=np.float32(targets > 3))
    assert trained.weights[0, 0] == pytest.approx(np.median(targets[targets > 3]), abs=0.1)
