import numpy as np
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

from deap_gnp.forecast.series.seasons import decompose


@pytest.mark.parametrize("period", [2, 7, 12])
def test_the_decomposition_is_statsmodels(period):
    rng = np.random.default_rng(0)
    values = rng.normal(size=101).cumsum() + np.resize(rng.normal(0, 3, period), 101)
    effects, noise = decompose(values, period)
    theirs = seasonal_decompose(values, period=period)
    np.testing.assert_allclose(effects, theirs.seasonal[:period])
    assert noise == pytest.approx(np.nanvar(theirs.resid, ddof=period))
