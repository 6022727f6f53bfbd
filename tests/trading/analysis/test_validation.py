import pandas as pd
import pytest

from deap_gnp import datasets, trading
from tests.trading.helpers import quick


@pytest.mark.parametrize("rolling", [False, True])
def test_walking_forward_joins_rules_that_saw_only_the_past(prices, rolling):
    test = trading.walk_forward(quick(n_jobs=1), prices[:600], 2, rolling=rolling)
    first, second = quick().fit(prices[:300]), quick(seed=1).fit(prices[150 * rolling : 450])
    assert test.positions.equals(
        pd.concat([first.backtest(prices[:450]).positions, second.backtest(prices[:600]).positions])
    )
    assert trading.walk_forward(quick(n_jobs=2), prices[:600], 2, rolling=rolling).equity.equals(test.equity)


def test_shuffling_destroys_an_edge():
    assert trading.shuffle_test(quick(n_jobs=1), datasets.planted_market("revert", 600, edge=0.6).prices, 9) == 0.1
