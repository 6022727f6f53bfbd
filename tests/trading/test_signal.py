import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading import Trader, clock
from deap_gnp.trading.live import next_signal
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.committee import Committee
from tests.helpers import bars
from tests.trading.test_trader import KINDS, quick


@pytest.fixture(scope="module")
def trader(prices):
    return quick().fit(prices[:400])


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"short": True}], ids=str)
def test_a_networks_test_is_the_rest_of_one_long_walk(prices, options):
    market = trading.Market(prices[:400], **options)
    for _ in range(25):
        network = gnp.genRandom(market.nodeset)
        whole = market.backtest(network, prices, start="2000").positions
        assert market.backtest(network, prices[340:]).positions.equals(whole[prices.index[400] :])


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_a_committees_test_is_the_rest_of_one_long_walk_also_when_loaded(prices, tmp_path, options):
    quick(**options).fit(prices[:400]).save(tmp_path / "model.json")
    trader = Trader.load(tmp_path / "model.json")
    whole = trader.backtest(prices, start="2000").positions
    for first in 400, 450:
        assert trader.backtest(prices[340:], prices.index[first]).positions.equals(whole[prices.index[first] :])


def test_a_rule_that_is_long_at_the_end_of_training_is_bought_at_once_and_needs_no_order(prices):
    prices = prices.mul(np.geomspace(1, 1e3, len(prices)), axis=0)  # any rule learns to hold this
    trader = quick().fit(prices[:400])
    signal = trader.signal(prices[:400])
    assert (signal.position, signal.order) == (1, "hold")
    assert "already long" in str(signal)
    assert trader.backtest(prices).trades["entry_date"][0] == prices.index[400]


def test_each_instrument_of_one_rule_carries_on_from_its_own_last_bar(prices):
    other = datasets.load_prices("IBM")[:700]
    trader = quick().fit([prices[:400], other[:350]])
    for each in prices, other:
        whole = trader.backtest(each, start="2000").positions
        assert trader.backtest(each).positions.equals(whole[prices.index[400] :])
        assert trader.signal(each[:380] if each is other else each).instrument == each.attrs["instrument"]


def test_an_instrument_is_known_by_its_returns_and_not_by_its_name(trader, prices):
    readjusted = (prices * 0.93).round(2)
    readjusted.iloc[:380, :4] *= 0.99
    readjusted.attrs["instrument"] = "download"
    assert str(trader.signal(readjusted)).startswith("MSFT, after")

    impostor = datasets.load_prices("IBM")[:700]
    impostor.attrs["instrument"] = "MSFT"
    with pytest.raises(ValueError, match=r"trained on MSFT.*--other-instrument"):
        trader.signal(impostor)
    signal = trader.signal(impostor[:-1], other_instrument=True)
    assert signal.position == trader.backtest(impostor).positions.iloc[-1]
    assert "not on these prices" in str(signal)


def test_an_open_bar_is_not_used_and_stale_prices_are_said(trader, prices, monkeypatch):
    def signal_after(hours, **options):
        monkeypatch.setattr(clock, "clocks", lambda: [prices.index[-1] + pd.Timedelta(hours=hours)])
        return trader.signal(prices, **options)

    assert signal_after(15).as_of == prices.index[-2]
    assert "may not have closed" in str(signal_after(15))
    for signal in signal_after(17, closed=True), signal_after(30), signal_after(80):
        assert (signal.as_of, signal.notes) == (prices.index[-1], ())
    assert "stale: the last bar is 20 days old" in str(signal_after(480))


def test_a_blank_last_cell_stops_a_signal():
    prices, best, _ = datasets.planted_market("relay", 700, edge=0.4)
    prices["tip"] = best.shift(-1)
    trader = quick(method="gp", indicators="tip", max_evaluations=3_000).fit(prices[:600])
    assert "ready-made column 'tip'" in trader.backtest(prices).verdict
    with pytest.raises(ValueError, match=f"{prices.index[-1].date()}: the column 'tip' is blank"):
        trader.signal(prices)


def test_a_model_of_format_1_is_migrated_and_says_what_it_lacks(prices, tmp_path):
    trader = Trader.load(Path(__file__).parents[1] / "released/0.1.0/trader-gnp.json")
    assert "fit it again" in str(trader.signal(prices))
    trader.save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())
    assert (saved["version"], saved["trader"]["states"]) == (2, [])


@pytest.mark.parametrize("positions", [[0, 0.5, 0.5], [0, 2, 2], [0, np.nan, 1], [1, 1]])
def test_positions_other_than_all_or_nothing_are_refused(positions):
    with pytest.raises(ValueError, match=r"2020-01-02: the position is|one for each bar"):
        trading.Backtest(bars([100, 101, 102]), np.array(positions), Terms(), 252)


@pytest.mark.parametrize(("cost", "position"), [(0, 1), (0.4, 0)])
def test_a_signal_says_when_a_bet_would_not_repay_its_costs(prices, cost, position):
    market = trading.Market(prices[:100], cost=cost)
    members = [(gnp.build(market.nodeset, {1: (name, 1)}), share) for name, share in [("buy", 0.7), ("sell", 0.3)]]
    signal = next_signal(Committee(market.setup, members, False).after([market]), prices[:110], False, False)
    assert signal.position == position
    assert signal.reason.startswith("On average the rules bet on a rise. Those that do have 70% of the vote.")
    assert ("to repay the costs" in signal.reason) == (position == 0)
    assert "went: buy." in signal.reason
