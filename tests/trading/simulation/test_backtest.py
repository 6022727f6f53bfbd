import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.measures import bars_per_year
from tests import naive
from tests.helpers import bars


def record(positions, closes, opens=None, **terms):
    return trading.Backtest(bars(closes, opens), np.array(positions), Terms(1000.0, 0.0).with_given(**terms), 252)


@given(
    st.lists(st.tuples(st.sampled_from([-1, 0, 1]), st.floats(20, 50), st.floats(20, 50)), min_size=1, max_size=30),
    st.sampled_from([0, 0.01]),
    st.sampled_from([0, 0.003]),
    st.sampled_from([0, 1, 25]),
)
def test_the_ledger_agrees_with_the_reference(rows, cost, slippage, lot):
    positions, opens, closes = zip(*rows, strict=True)
    test = record(positions, closes, opens, cost=cost, slippage=slippage, lot=lot)
    broker = naive.Broker(1000.0, cost, slippage, lot)
    np.testing.assert_allclose(test.equity, naive.equity_curve(positions, opens, closes, broker), atol=1e-6)
    np.testing.assert_allclose(test.trades["profit"][: len(broker.profits)], broker.profits, atol=1e-6)
    assert test.trades["profit"].sum() == pytest.approx(test.stats["profit"], abs=1e-6)
    assert len(test.trades) == test.stats["trades"]
    assert np.isfinite(test.stats).all()


def test_a_round_trip_at_one_price_pays_the_cost_twice():
    assert record([1, 0], [100, 100], cost=0.01).stats["return"] == pytest.approx(0.99 / 1.01 - 1)


def test_a_short_sale_that_ruins_the_account_ends_its_trading():
    test = record([-1, -1, -1, -1, 1], [100, 210, 150, 50, 60], [100, 100, 205, 150, 50])
    assert test.positions.tolist() == [-1, -1, 0, 0, 0]
    assert test.equity.tolist() == [1000, -100, -50, -50, -50]
    assert test.stats["sharpe"] < 0 > test.stats["sortino"]
    assert "A short sale ruined the account" in test.verdict
    assert "X: A short sale ruined the account" in trading.Portfolio({"X": test}).verdict


@pytest.mark.parametrize("position", [-1, 0, 1])
def test_a_position_that_never_changes_has_no_timing(position):
    assert "no timing to judge" in record([position] * 3, [100, 101, 102]).verdict


def test_an_open_position_is_marked_to_market():
    assert record([1, 1, 1], [100, 100, 110]).equity.tolist() == [1000, 1000, 1100]
    loser = record([1, 1], [100, 80])
    assert loser.stats[["return", "drawdown", "win_rate"]].tolist() == pytest.approx([-0.2, 0.2, 0])
    assert pd.isna(loser.trades.loc[0, "exit_date"])


def test_figures_worked_by_hand():
    test = record([1, 1, 0, 1], closes=[110, 99, 50, 60], opens=[100, 110, 99, 50])
    returns = np.array([0.1, -0.1, 0, 0.2])
    expected = {
        "return": 0.188,
        "yearly_return": 1.188**63 - 1,
        "sharpe": 0.05 / returns.std(ddof=1) * 252**0.5,
        "sortino": 0.05 / 0.05 * 252**0.5,
        "drawdown": 0.1,
        "exposure": 0.75,
        "trades": 2,
        "win_rate": 0.5,
        "buy_and_hold_return": -0.4,
    }
    assert test.stats[list(expected)].to_dict() == pytest.approx(expected)
    assert test.trades["return"].tolist() == pytest.approx([-0.01, 0.2])


@pytest.mark.parametrize(("freq", "expected"), [("B", 261), ("D", 365.25), ("h", 8766), ("W", 52.2)])
def test_a_year_is_the_datas_own(freq, expected):
    assert bars_per_year(bars([1] * 800, freq=freq).index) == pytest.approx(expected, rel=0.005)


def buyer_on_a_rise(market):
    """Return a network that buys, and never sells, once the 5-bar rate of change is above 1.1."""
    network = gnp.genRandom(market.nodeset, 1, 1, 1)
    genes = network.genes
    genes["links"][0, 0, 0] = 1
    genes["function"][1:, 0] = [function.name for function in market.nodeset.judgments].index("rate of change(5)"), 0
    genes["links"][1, 0, :3] = 2
    genes["parameter"][2] = 0.5
    return network


def test_a_signal_at_the_close_fills_at_the_next_open():
    prices = bars(closes=[80] * 100 + [100, 110, 55], opens=[80] * 100 + [80, 110, 110])
    market = trading.Market(prices, preset="paper")
    network = buyer_on_a_rise(market)
    trade = market.backtest(network).trades.iloc[0]
    assert (trade["entry_date"], trade["entry_price"], trade["shares"]) == (prices.index[101], 110, 45454)
    # The loss is never realised: the paper's fitness hides it, and the others do not.
    assert gnp.Evaluator(market)(network) == (0,)
    assert gnp.Evaluator(market, objectives="return")(network)[0] == pytest.approx(-0.5, abs=1e-4)
    default = trading.Market(prices)
    assert gnp.Evaluator(default)(gnp.build(default.nodeset, {1: ("buy", 1)}))[0] < 0


def test_buy_and_hold_starts_with_the_rule_and_pays_the_same_cost():
    market = trading.Market(bars([*np.linspace(50, 100, 60), *[100] * 40]), cost=0.01)
    test = market.backtest(gnp.genRandom(market.nodeset))
    assert test.stats["buy_and_hold_return"] == pytest.approx(1 / 1.01 - 1)
