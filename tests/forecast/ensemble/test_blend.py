from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Forecaster
from deap_gnp.forecast.ensemble.blend import Blend
from deap_gnp.forecast.ensemble.candidates import local_means, seasonal_naive
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.ensemble.rolling import RollingTest

RNG = np.random.default_rng


@pytest.fixture(scope="module")
def hourly():
    hours = pd.date_range("2024-01-01", periods=6 * 168, freq="h")
    expected = pd.Series(50 + 20 * np.sin(2 * np.pi * hours.hour / 24) * (hours.day_of_week < 5), hours)
    noisy = expected + RNG(0).normal(size=len(hours))
    return Forecaster(window=1, seed=0, n_jobs=1).fit(noisy[:-168]), expected[-168:]


def test_the_day_and_the_week_come_from_the_dates(hourly):
    forecaster, expected = hourly
    assert forecaster.seasons_ == [24, 168]
    assert (forecaster.forecast(168) - expected).abs().mean() < 0.6
    scores = forecaster.compare(168)
    assert scores["MAE"]["blend"] < scores["MAE"]["seasonal naive (168)"] < scores["MAE"]["seasonal naive (24)"]
    assert scores["weight"].drop("blend").sum() == pytest.approx(1)


def test_more_steps_do_not_change_the_first(hourly):
    single = hourly[0].single
    short, long = (Blend(single.history, single.model).forecast(np.zeros((steps, 0))) for steps in (20, 70))
    np.testing.assert_allclose(short, long[:20])


def test_no_candidate_sees_past_its_origin(hourly):
    history, model = hourly[0].single.history, hourly[0].model
    test = RollingTest.run(history, model, 5)
    changed = history.values + 100 * (np.arange(len(history.values)) > test.origins[9])
    other = RollingTest.run(replace(history, values=changed), model, 5)
    for name in test.forecasts.keys() - {"networks"}:
        np.testing.assert_array_equal(other.forecasts[name][:10], test.forecasts[name][:10])


def test_networks_that_drift_lose_their_weight(hourly):
    class Drifting(Model):
        def corrections(self, origins, steps):
            return np.tile(0.2 * np.arange(steps), (1 if origins is None else len(origins), 1))

    forecaster, expected = hourly
    model = forecaster.model
    drifting = Drifting(model.values, model.scaling, replace(model.committee, trust=1.0), model.max_lags, 0)
    blend = Blend(forecaster.single.history, drifting)
    weights = blend.weights(100)["networks"]
    assert (weights[0], weights[30:].max()) == (1, 0)
    assert np.abs(blend.forecast(np.zeros((100, 0))) - expected[:100]).max() < 3


def test_local_means_forget_a_passing_disturbance():
    series = RNG(0).normal(size=2000)
    for row in range(1, len(series)):
        series[row] += 0.8 * series[row - 1]
    series[-1] = 5
    forecast = local_means(series, 64)
    assert forecast[0] == pytest.approx(4, abs=0.5)
    assert abs(forecast[-1]) < 0.7


def test_seasonal_naive_looks_past_a_gap():
    assert seasonal_naive(np.array([1, 2, 3, 4, np.nan, 6, 7]), 3, 4, None).tolist() == [2, 6, 7, 2]


def test_intermittent_demand_gets_its_mean_rate_and_a_skewed_interval():
    demand = (RNG(0).random(150) < 0.25) * RNG(1).integers(1, 12, 150)
    table = Forecaster(window=1, seed=0).fit(demand).forecast(12, 0.9)
    np.testing.assert_allclose(table["forecast"], demand.mean(), rtol=0.3)
    assert (table["lower"] == 0).all()
    assert 0.88 <= np.mean(demand <= table["upper"].iloc[0]) <= 0.96
