import numpy as np
import pytest

from deap_gnp import trading
from deap_gnp.trading import Trader


def test_compare_has_a_row_for_each_method(prices):
    table = trading.compare(prices, n_seeds=2, seed=0, max_evaluations=400, n_jobs=1)
    assert table.index.tolist() == ["GNP", "GNP-Sarsa", "GA", "GP", "buy and hold", "random timing"]
    tests = [Trader("ga", seed=seed, max_evaluations=400).fit(prices[:525]).backtest(prices) for seed in (0, 1)]
    assert table.loc["GA", "return"] == pytest.approx(np.mean([test.stats["return"] for test in tests]))
