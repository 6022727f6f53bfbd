import numpy as np
import pandas as pd
import pytest

from deap_gnp import trading
from deap_gnp.trading.indicators import families
from deap_gnp.trading.indicators.families import DEFAULT_INDICATORS, PERIODIC
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from tests.helpers import bars

BY_NAME = {indicator.name: indicator for indicator in DEFAULT_INDICATORS}


def definitions(prices):
    """Return each family's value at the last bar, as a function of its period."""
    close, high, low, volume = (prices[name].to_numpy() for name in ("close", "high", "low", "volume"))
    returns = np.diff(np.log(close), prepend=np.log(close[0]))
    changes = np.diff(close, prepend=close[0])
    volatility = np.sqrt(np.mean(returns[-families._VOLATILITY_BARS :] ** 2))
    usual = families._USUAL_BARS

    def in_volatilities(ratio, n):
        return np.log(ratio) / (volatility * np.sqrt(n))

    def rsi(n):
        weights = (1 - 1 / n) ** np.arange(len(close))[::-1]
        return weights @ np.maximum(changes, 0) / (weights @ abs(changes))

    def place(n, high=high, low=low):
        width = high[-n:].max() - low[-n:].min()
        return (close[-1] - low[-n:].min()) / width if width else 0.5

    return {
        "move": lambda n: in_volatilities(close[-1] / close[-n - 1 :][0], n),
        "distance from average": lambda n: in_volatilities(close[-1] / close[-n:].mean(), n),
        "trend of averages": lambda n: in_volatilities(close[-max(2, n // 3) :].mean() / close[-n:].mean(), n),
        "RSI": rsi,
        "place in range": place,
        "place among closes": lambda n: place(n, close, close),
        "rising volume": lambda n: np.average((np.sign(changes[-n:]) + 1) / 2, weights=volume[-n:]),
        "volatility": lambda n: np.sqrt(np.mean(returns[-n:] ** 2) / np.mean(returns[-usual:] ** 2)),
        "volume": lambda n: volume[-n:].mean() / volume[-usual:].mean(),
        "gap": lambda n: in_volatilities(prices["open"].iloc[-1] / close[-2], 1),
    }


@pytest.mark.parametrize("decimals", [0, 4])  # whole prices have ties, and bars without a range
def test_each_indicator_matches_its_definition(prices, decimals):
    prices = prices[:400].round(decimals)
    expected = {last: definitions(prices[: last + 1]) for last in (59, 120, 251, 399)}
    for indicator in [*PERIODIC, BY_NAME["gap"]]:
        values = indicator.values(prices)
        for last, by_family in expected.items():
            definition = by_family[indicator.family or indicator.name]
            assert values[last] == pytest.approx(definition(indicator.period), abs=1e-6), indicator.name


def test_no_indicator_sees_a_later_bar(prices):
    for indicator in DEFAULT_INDICATORS:
        whole = indicator.values(prices)
        for last in 59, 260:
            assert indicator.values(prices[: last + 1]).tolist() == whole[: last + 1].tolist(), indicator.name


def test_the_calendar():
    prices = bars([1, 2, 3, 4]).set_axis(
        pd.to_datetime(["2024-02-02 09:30", "2024-02-14 00:00", "2024-02-26 16:00", "2024-02-29 23:45"])
    )
    assert BY_NAME["weekday"].values(prices).tolist() == [4, 2, 0, 3]
    assert BY_NAME["days from turn of month"].values(prices).tolist() == [2, 14, 3, 0]
    assert BY_NAME["hour"].values(prices).tolist() == [9.5, 0, 16, 23.75]


def test_flat_prices_and_no_trades_read_as_neutral():
    flat = bars([50.1] * 300).assign(volume=0.0)
    for indicator in PERIODIC:
        neutral = 1.0 if indicator.neutral is None else indicator.neutral
        assert set(indicator.values(flat)) == {neutral}, indicator.name


def test_the_middle_cut_tells_up_from_down(prices):
    rising = prices[:400].mul(np.geomspace(1, 9, 400), axis=0).round()  # with ties
    market = trading.Market(rising)
    for indicator, levels in zip(market.setup.features.indicators, market.cells.T, strict=True):
        if indicator.neutral is not None:
            is_up = indicator.values(rising)[59:].round(10) > indicator.neutral
            assert ((levels > LEVEL_STEPS / 2) == is_up).all(), indicator.name
