from functools import partial

import numpy as np
import pandas as pd
import pytest
from ta import volatility

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.indicators.standard import STANDARD
from deap_gnp.trading.indicators.vetting import vetted
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.simulator import Simulator

PRICES = datasets.load_prices("MSFT")


def golden_cross(close):
    above = close.rolling(50).mean() > close.rolling(200).mean()
    return above & ~above.shift(fill_value=True)


SLOW = {
    "filter": lambda close: close > close.rolling(200).mean(),
    "cross": golden_cross,
    "ewm": lambda close: close / close.ewm(span=200).mean(),
    "atr": partial(volatility.average_true_range, window=100),
    "kst": "kst",
    "obv": "on_balance_volume",
}


def vet(source, prices):
    return vetted(custom.make("it", source, prices), source, prices)


def cells_of_test(market, prices, used):
    return Simulator(market.setup, span_to_test(market.setup, prices, None, used), used).cells


@pytest.fixture(scope="module")
def slow_market():
    return trading.Market(PRICES[:900], indicators=SLOW)


@pytest.mark.parametrize("first_row", [0, 840])
def test_a_test_reads_the_values_of_the_whole_history(slow_market, first_row):
    features = slow_market.setup.features
    cells = cells_of_test(slow_market, PRICES[first_row:1_100], [each.name for each in features.indicators])
    np.testing.assert_array_equal(cells, features.levels(PRICES[:1_100], 900))


def test_the_bars_needed_are_measured(slow_market):
    needed = {each.name: (each.warm_up, each.history) for each in slow_market.setup.features.indicators}
    assert needed["filter"] == (200, 200)
    assert needed["cross"][1] == 201
    assert needed["atr"][0] == 100
    assert needed["kst"] == (60, 60)
    assert needed["obv"] == (60, None)


def test_prices_from_after_training_wait_for_history_or_are_refused(slow_market):
    assert len(cells_of_test(slow_market, PRICES[1_000:1_300], ["filter"])) == 101
    with pytest.raises(ValueError, match="to warm up the indicator 'filter'"):
        cells_of_test(slow_market, PRICES[1_000:1_150], ["filter"])
    with pytest.raises(ValueError, match="'obv' depends on all of its history"):
        cells_of_test(slow_market, PRICES[1_000:1_300], ["obv"])


def test_a_sum_longer_than_the_kept_bars_needs_the_first_bar():
    market = trading.Market(PRICES[:2_700], indicators="on_balance_volume")
    with pytest.raises(ValueError, match="give prices from 2000-03-01 on"):
        cells_of_test(market, PRICES[2_600:], ["on_balance_volume"])


def test_leading_blanks_are_noted_and_later_ones_stop_the_rules_that_read_them(prices, caplog):
    noise = pd.Series(np.random.default_rng(0).random(700), prices.index)
    prices = prices.assign(mood=noise[250:].drop(prices.index[600]))
    market = trading.Market(prices[:400], indicators="mood")
    assert market.bars.index[0] == prices.index[251]
    assert "'mood' has no value for the first 250 of 400 bars" in caplog.text

    blank = f"{prices.index[600].date()}: the column 'mood' is blank"
    with pytest.raises(ValueError, match=blank):
        trading.Market(prices, indicators="mood")
    nodes = {"ask": {"function": "mood", "parameter": 0, "cuts": [0.5, 0.5], "next": ["in", "out", "out"]}}
    reader = gnp.build(market.nodeset, nodes | {"in": ("buy", "ask"), "out": ("sell", "ask")})
    with pytest.raises(ValueError, match=blank):
        market.backtest(reader, prices)
    assert "ready-made column 'mood'" in market.backtest(reader, prices[:601]).verdict
    assert "ready-made" not in market.backtest(gnp.build(market.nodeset, {"in": ("buy", "in")}), prices).verdict


@pytest.mark.parametrize("source", ["sma_indicator", "bollinger_hband", "average", lambda close: np.log(close)])
def test_a_price_level_is_refused_with_the_ratio_to_use(prices, source):
    prices = prices.assign(average=prices["close"].rolling(50).mean())
    with pytest.raises(ValueError, match=r"is a price level.*ratio to the close"):
        vet(source, prices)
    if isinstance(source, str):
        assert np.nanmedian(vet(f"close/{source}", prices).values(prices)) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", ["kst_sig", "macd", "rsi", "adx", "bollinger_wband"])
def test_oscillators_and_ranges_pass(prices, name):
    assert vet(name, prices[:300]).warm_up == 60


@pytest.mark.parametrize(
    "leak",
    [
        lambda b: b["low"] == b["low"].rolling(5, center=True).min(),
        lambda b: b["close"] != b["close"].rolling(11, center=True).max(),
        lambda b: (b["low"] == b["low"].rolling(9, center=True).min()).shift(1, fill_value=False),
        lambda b: b["close"] > b["close"].rolling(11, center=True).mean(),
        lambda b: b["close"].shift(-4) < 0.9 * b["close"],
        lambda b: b["close"] / b["close"].rolling(21, center=True).mean(),
    ],
)
def test_a_centred_column_is_refused(prices, leak):
    with pytest.raises(ValueError, match="sees the future"):
        vet("column", prices.assign(column=leak(prices).astype(float)))


def test_honest_columns_pass_even_if_they_predict(prices):
    next_return = prices["close"].pct_change().shift(-1).fillna(0)
    tip = next_return / next_return.std() + np.random.default_rng(0).normal(0, 2, len(prices))
    columns = [
        tip,
        tip > 3,
        prices["low"] == prices["low"].rolling(5).min(),
        (prices["low"] == prices["low"].rolling(5, center=True).min()).shift(2, fill_value=False),
        prices["close"].pct_change() > 0.04,
        *(100 * indicator.values(prices) for indicator in STANDARD[::5]),
    ]
    for column in columns:
        assert vet("column", prices.assign(column=np.asarray(column, float))).is_ready_made
