import numpy as np
import pytest
from statsmodels.tsa.holtwinters import Holt

from deap_gnp.forecast.series.trend import Trend

WALK = np.random.default_rng(0).normal(0.2, 1, 120).cumsum()


@pytest.mark.parametrize(
    ("level_gain", "slope_share", "damping", "drift"),
    [(0.3, 0.1, 0.9, 0.0), (0.6, 0.6, 0.8, 0.2), (0.1, 0.4, 0.98, -1)],
)
def test_a_smoother_is_statsmodels_damped_holt_plus_a_drift(level_gain, slope_share, damping, drift):
    trend = Trend(0.0, np.array([[1, level_gain, level_gain * slope_share, damping, drift]]))
    line = drift * np.arange(130)
    # After resting at 0, ours has stopped averaging its first rows and is in the state from which Holt's starts.
    series = np.append(np.zeros(10), WALK[:110])
    holt = Holt(series[10:], damped_trend=True, initialization_method="known", initial_level=0, initial_trend=0).fit(
        smoothing_level=level_gain, smoothing_trend=slope_share, damping_trend=damping, optimized=False
    )
    drifting = series + line[:120]
    np.testing.assert_allclose(trend.ahead(drifting, 1)[9:-1], holt.fittedvalues + line[10:120], atol=1e-9)
    np.testing.assert_allclose(trend.future(drifting, 10), holt.forecast(10) + line[120:])


def test_the_impulse_response_is_what_a_surprise_does_to_the_forecast():
    trend = Trend.fit(WALK)
    surprised = WALK.copy()
    surprised[-1] += 1
    np.testing.assert_allclose(trend.impulse_response(6)[1:], trend.future(surprised, 5) - trend.future(WALK, 5))


def test_a_walk_wanders_and_its_steps_do_not():
    assert Trend.fit(WALK).wanders
    assert not Trend.fit(np.random.default_rng(0).normal(size=200)).wanders
