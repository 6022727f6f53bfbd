import numpy as np
import pytest

from deap_gnp import trading
from deap_gnp.trading.simulation.account import Terms
from tests.helpers import bars


def test_a_portfolio_weighs_equally_whatever_the_cash():
    tests = {
        cash: trading.Backtest(bars([100, last]), np.ones(2), Terms(cash, 0.0), 252)
        for cash, last in ((1e5, 110), (1e3, 130))
    }
    assert trading.Portfolio(tests).stats["return"] == pytest.approx(0.2)
