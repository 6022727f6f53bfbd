import numpy as np
import pytest

from deap_gnp import trading
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.significance import holm
from tests.helpers import bars


def test_p_values_are_uniform_without_an_edge_and_cash_earns_no_credit():
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        calm = rng.random(30).repeat(10) < 0.7
        closes = 100 * np.exp(np.cumsum(rng.normal(0.001, np.where(calm, 0.005, 0.03))))
        found.append(trading.Backtest(bars(closes, np.append(100, closes[:-1])), 1 * ~calm, Terms(), 252).p_value)
    assert np.mean(np.less(found, 0.05)) <= 0.08
    assert np.mean(found) == pytest.approx(0.5, abs=0.07)
    assert trading.Backtest(bars(np.linspace(100, 50, 99)), np.zeros(99, int), Terms(), 252).p_value == 1
    assert holm([0.04, 0.01, 0.5]) == pytest.approx([0.08, 0.03, 0.5])
