import numpy as np
import pytest

from deap_gnp import forecast
from deap_gnp.forecast import training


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
