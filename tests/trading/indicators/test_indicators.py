import numpy as np
import pytest
from scipy.stats import spearmanr

from deap_gnp import trading
from deap_gnp.trading.indicators.features import LEVEL_STEPS, _read_sections
from deap_gnp.trading.indicators.standard import STANDARD, WARM_UP
from tests.helpers import bars

BY_NAME = {indicator.name: indicator for indicator in STANDARD}


def compute(name, prices):
    return np.asarray(BY_NAME[name].compute(prices.reset_index(drop=True)), float)


def test_there_are_the_papers_21():
    assert len(BY_NAME) == 21


@pytest.mark.parametrize("name", BY_NAME)
def test_no_indicator_sees_a_later_bar(prices, name):
    whole = compute(name, prices)
    for last in (WARM_UP - 1, 61, 200, 433):
        assert compute(name, prices.iloc[: last + 1])[-1] == pytest.approx(whole[last], abs=1e-12)


def test_values_match_their_definitions(prices):
    prices = prices.iloc[:200].round(0)  # with ties
    close, high, low, volume = (prices[name].to_numpy() for name in ("close", "high", "low", "volume"))
    change = np.diff(close, prepend=np.nan)

    def percent_k(t):
        lowest = low[t - 11 : t + 1].min()
        return (close[t] - lowest) / (high[t - 11 : t + 1].max() - lowest)

    def rsi(t):
        weights = 0.8 ** np.arange(t)[::-1]
        return weights @ np.maximum(change[1 : t + 1], 0) / (weights @ np.abs(change[1 : t + 1]))

    definitions = {
        "deviation(13)": lambda t: close[t] / close[t - 12 : t + 1].mean() - 1,
        "RSI(5)": rsi,
        "rate of change(26)": lambda t: close[t] / close[t - 26],
        "volume ratio(5)": lambda t: np.average(
            (np.sign(change[t - 4 : t + 1]) + 1) / 2, weights=volume[t - 4 : t + 1]
        ),
        "RCI(27)": lambda t: spearmanr(range(27), close[t - 26 : t + 1])[0],
        "stochastic(12)": lambda t: np.mean([percent_k(t - back) for back in range(3)]),
    }
    for name, definition in definitions.items():
        np.testing.assert_allclose(compute(name, prices)[60:], [definition(t) for t in range(60, 200)], atol=1e-9)


@pytest.mark.parametrize("name", ["average cross", "MACD"])
def test_a_cross_lasts_three_bars(name):
    values = compute(name, bars([*np.linspace(100, 80, 60) - np.linspace(0, 3, 60) ** 2, *[150] * 5]))
    assert values[58:].tolist() == [1, 1, 2, 2, 2, 1, 1]


def test_the_eight_candlesticks():
    labels = [label for label, _ in BY_NAME["candlestick"].patterns]
    candles = [(13, 14), (14, 13), (8, 9), (9, 8), (9, 11), (11, 11), (9, 10), (11, 9)]  # after one from 10 to 12
    found = [labels[int(compute("candlestick", bars([12, close], [10, start]))[1])] for start, close in candles]
    assert found == labels
    assert found[:2] == ["white gap up", "black gap up"]


@pytest.mark.parametrize(
    ("name", "value", "section", "imx"),
    [
        ("deviation(5)", -0.2, 0, 1),
        ("deviation(5)", -0.075, 1, 0.75),
        ("deviation(5)", 0.0, 2, 0),
        ("deviation(5)", 0.09, 3, -0.9),
        ("deviation(5)", 3.0, 4, -1),
        ("RSI(5)", 0.1, 0, 0.85),
        ("RSI(5)", 1.0, 2, -1),
        ("rate of change(5)", 1.2, 2, 1),
        ("volume ratio(5)", 0.15, 0, 0.9),
        ("RCI(9)", 0.85, 2, -0.85),
    ],
)
def test_the_papers_sections_and_imx(name, value, section, imx):
    assert np.concatenate(_read_sections(np.array([value]), BY_NAME[name].sections)) == pytest.approx([section, imx])


def test_default_sections_come_from_the_training_bars(prices):
    calm = trading.Market(prices**0.02)  # moves as small as a currency's within an hour
    cells = calm.setup.restyled(calm.span).features.table(calm.span.bars, calm.span.first)[:, 0]
    for levels in cells["level"], calm.cells[:, 0] / LEVEL_STEPS:
        assert np.histogram(levels, 4, (0, 1))[0] / len(levels) == pytest.approx([0.25] * 4, abs=0.04)
    np.testing.assert_allclose(cells["imx"], 1 - 2 * cells["level"], atol=1e-6)


def test_flat_prices_read_as_neutral():
    market = trading.Market(bars([50] * 120).assign(volume=0.0), preset="paper")
    assert not market.cells["imx"].any()
