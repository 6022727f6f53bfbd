import numpy as np
import pandas as pd
import pytest

from deap_gnp.trading import Backtest
from deap_gnp.trading.analysis import breakdown
from deap_gnp.trading.simulation.account import Terms


def record(prices, positions, **terms):
    dates = pd.date_range("2020-12-29", periods=len(prices))
    bars = pd.DataFrame({"open": prices, "close": prices}, dates, dtype=float)
    return Backtest(bars, np.array(positions), Terms(cash=100.0, cost=0.0)._replace(**terms), 365)


PRICES = [100, 110, 120, 120, 108, 108]
POSITIONS = [1, 1, 0, 1, 0, 0]  # a gain of 20, and then a loss of 12


def test_years_and_folds_begin_with_what_the_last_left():
    test = record(PRICES, POSITIONS)
    years = breakdown.by_year(test.equity, test.buy_and_hold, 100)
    assert years["return"].to_dict() == pytest.approx({2020: 0.2, 2021: -0.1})
    assert years["drawdown"].tolist() == pytest.approx([0, 0.1])
    folds = breakdown.by_fold(test, test.bars.index[[0, 4]])
    assert folds["drawdown"].to_dict() == pytest.approx({1: 0, 2: 0.1})
    assert breakdown.parts_text(folds).loc[2, ["Rule", "From"]].tolist() == ["-10.0%", "2021-01-02"]


def test_the_trades_figures_by_hand():
    figures = breakdown.trading_figures(record(PRICES, POSITIONS))
    kept = 1.08**-0.5  # each of the two trades keeps (1 - cost) / (1 + cost)
    expected = {"profit_factor": 20 / 12, "average_win": 0.2, "average_loss": -0.1, "holding_bars": 1.5, "costs": 0}
    assert figures == pytest.approx(expected | {"break_even_cost": (1 - kept) / (1 + kept)}, abs=2e-6)


@pytest.mark.parametrize(
    "terms", [{"stop_loss": 0.05}, {"target_volatility": 0.2, "interest_rate": 0.5}, {"slippage": 0.005}]
)
def test_at_the_break_even_cost_only_interest_is_earned(terms):
    positions = np.array(POSITIONS) * (0.5 if "target_volatility" in terms else 1)
    cost = breakdown.break_even_cost(record(PRICES, positions, **terms))
    test = record(PRICES, positions, cost=cost, **terms)
    assert test.stats["profit"] == pytest.approx(test.interest, abs=1e-3)


@pytest.mark.parametrize("positions", [[0] * 6, [0, 0, 0, 1, 1, 1], [-1] * 6])
def test_a_rule_without_profit_has_no_such_cost(positions):
    test = record(PRICES, positions)
    assert "no profit at any cost" in breakdown.trading_text(test)["Test"].tolist()
    assert len(breakdown.trades_text(test.trades)) == any(positions)
