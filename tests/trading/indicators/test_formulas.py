import numpy as np
import pandas as pd
import pytest
from ta import momentum, trend

from deap_gnp import trading
from deap_gnp.trading.indicators import custom


def values(source, prices):
    return custom.make("it", source, prices).values(prices)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rsi(2)", lambda b: momentum.rsi(b["close"], 2)),
        (" RSI( window = 2 ) ", lambda b: momentum.rsi(b["close"], 2)),
        ("macd(window_fast=5)", lambda b: trend.macd(b["close"], window_fast=5)),
        ("stoch(5, 2)", lambda b: momentum.stoch(b["high"], b["low"], b["close"], 5, 2)),
        ("sma(5)/sma(20)", lambda b: b["close"].rolling(5).mean() / b["close"].rolling(20).mean()),
        ("volume/sma(volume, 20)", lambda b: b["volume"] / b["volume"].rolling(20).mean()),
        ("close/P/E", lambda b: b["close"] / b["pe"]),
    ],
)
def test_a_formula_has_the_values_that_it_says(prices, text, expected):
    prices = prices.assign(pe=np.arange(len(prices)) + 1.0)
    np.testing.assert_allclose(values(text, prices), expected(prices))


def test_a_function_of_a_column_begins_where_the_column_does(prices):
    late = prices.assign(spy=prices["close"].iloc[100:])
    np.testing.assert_array_equal(values("rsi(SPY, 2)", late)[100:], values("rsi(2)", prices[100:]))
    assert np.isnan(values("rsi(SPY, 2)", late)[:100]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rsii(2)", "did you mean rsi"),
        ("rsi(2, 3)", r"write it as rsi\(window\)"),
        ("rsi(period=2)", "cannot take 'period=2'"),
        ("roc(-1)", "must be a number from 0"),
        ("wma(999999999)", "must be a number from 0"),
        ("rsi(1 + 1)", "no column"),
        ("rsi(len('ab'))", "not a column"),
        ("rsi(SPY, 2)", "with_instrument"),
        ("money_flow_index(high, 5)", "needs a volume too"),
        ("close/" * 100, "may have 200 characters"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(prices, text, message):
    with pytest.raises(ValueError, match=message):
        values(text, prices)


def test_a_function_sees_the_dates_if_it_names_them(prices):
    np.testing.assert_array_equal(values(lambda dates: dates.month, prices), prices.index.month)
    both = values(lambda bars, dates: bars["close"][0] * dates.day, prices)
    np.testing.assert_array_equal(both, prices["close"].iloc[0] * prices.index.day)
    np.testing.assert_array_equal(values(lambda bars: bars.index, prices), range(len(prices)))
    with pytest.raises(ValueError, match="a parameter named dates"):
        values(lambda bars: bars.index.month, prices)


def test_the_next_bars_date_is_in_the_future(prices):
    with pytest.raises(ValueError, match="sees the future"):
        trading.Market(prices, indicators={"eve": lambda dates: pd.Series(dates.month).diff(-1).abs() > 0})
