import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.stattools import adfuller

from deap_gnp.forecast.series.stationarity import dickey_fuller


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("coefficients", [[1.0], [0.6], [1.3, -0.6], [1.5, -0.5], [0.4, 0.0, 0.5]])
def test_the_statistic_is_statsmodels(coefficients):
    values = lfilter([1], [1, *-np.array(coefficients)], np.random.default_rng(0).normal(size=400))
    ours = dickey_fuller(values, max_order=8)
    assert ours.order == len(coefficients)
    theirs = adfuller(values[8 - ours.order :], maxlag=ours.order - 1, autolag=None)[0]
    n_examples = 400 - 8
    degrees_of_freedom = n_examples - ours.order - 1  # by which statsmodels divides the squared errors
    assert ours.statistic * np.sqrt(degrees_of_freedom / n_examples) == pytest.approx(theirs)
