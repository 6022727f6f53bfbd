import numpy as np
import pytest

from deap_gnp.forecast.series.intermittent import demand_bounds, is_intermittent
from deap_gnp.forecast.series.trend import Trend


def demand(chance, n_rows=200):
    rng = np.random.default_rng(0)
    return (rng.random(n_rows) < chance) * (1.0 + rng.poisson(4, n_rows))


def test_only_irregular_zeros_are_intermittent():
    assert is_intermittent(demand(0.2), 7)
    assert not is_intermittent(demand(0.95))
    assert not is_intermittent(np.resize([3.0, 4, 5, 4, 3, 0, 0], 200), 7)
    assert not is_intermittent(np.append(np.zeros(100), demand(1)))
    assert not is_intermittent(np.zeros(50))


def test_the_rate_is_steady_and_falls_once_demand_stops():
    values = demand(0.2)
    values[-1] = 12
    future = Trend.of_demand(values).future(values, 30)
    assert future[0] == future[-1] == pytest.approx(values.mean(), abs=0.5)
    stopped = np.append(demand(0.5), np.zeros(60))
    assert Trend.of_demand(stopped).future(stopped, 1) < 0.3


def test_bounds_are_the_quantiles_of_demand():
    assert demand_bounds(np.array([0.0] * 15 + [1, 2, 3, 4, 9, np.nan]), 0.9) == (0, 4)
