import pandas as pd
import pytest

from deap_gnp import datasets, trading
from deap_gnp.trading.orders import orders_for
from deap_gnp.trading.signals import with_orders
from deap_gnp.trading.simulation.account import Terms
from tests.trading.helpers import quick

FREE = Terms(cost=0.0)


@pytest.fixture(scope="module")
def instruments():
    return {name: datasets.load_prices(name)[:260] for name in ("MSFT", "IBM")}


@pytest.fixture(scope="module")
def trader(instruments):
    risk = {"stop_loss": 0.03, "take_profit": 0.05, "trailing_stop": 0.04, "cooldown": 2, "target_volatility": 0.2}
    return quick(max_evaluations=50, **risk).fit({name: prices[:200] for name, prices in instruments.items()})


@pytest.mark.parametrize(
    ("weight", "held", "text"),
    [
        (1, 0, "buy 333 shares at about 30, to hold 333."),
        (0.5, 300, "sell 134 shares at about 30, to hold 166."),
        (-0.5, 100, "sell and sell short 266 shares at about 30, to hold 166 short."),
        (0, -2.5, "cover 2.5 shares at about 30, to hold none."),
        (0.01, 0, "buy 3.33 shares at about 30, to hold 3.33."),
        (1, 331, "no order; keep 331."),
    ],
)
def test_orders_worked_by_hand(weight, held, text):
    assert str(orders_for({"X": weight}, {"X": 30}, {"X": held}, 10_000, FREE)["X"]) == f"X: {text}"


def test_orders_are_in_lots_and_leave_room_for_costs():
    terms = Terms(cost=0.01, lot=10)
    orders = orders_for({"X": 1, "Y": 0}, {"X": 10, "Y": 100}, {"Y": 100}, 10_000, terms)
    assert (orders["X"].shares, orders["Y"].shares) == (980, -100)


def test_instruments_share_the_equity_and_a_drifted_holding_is_left_alone():
    signals = {name: trading.Signal(1, "hold", pd.Timestamp(0), "", name, close=10.0) for name in "XY"}
    signals = with_orders(signals, {"X": 600}, 4_000, FREE)
    assert [(each.order, each.trade.shares) for each in signals.values()] == [("hold", 0), ("buy", 400)]


def test_each_signal_has_the_position_and_the_stops_of_the_backtest(trader, instruments):
    prices = instruments["MSFT"]
    test = trader.backtest(prices)
    entries = set(test.trades["entry_date"])
    reasons = ""
    for date in test.bars.index[:24]:
        signal = trader.signal(prices[prices.index < date])
        assert signal.position == test.positions[date]
        if not signal.position:
            assert (signal.stop, signal.take_profit) == (None, None)
        elif date not in entries:
            assert [signal.stop, signal.take_profit] == test.stop_levels.loc[date].tolist()
        if "cooldown" in signal.reason:
            assert signal.order == "hold"  # the stop has sold already
        reasons += signal.reason
    assert "cooldown has not ended" in reasons


def test_several_instruments_get_orders_from_one_account(trader, instruments):
    date = trader.backtest(instruments["IBM"]).trades["entry_date"].iloc[-1]
    instruments = {name: prices[prices.index < date] for name, prices in instruments.items()}
    signals = trader.signal(instruments, holdings={"IBM": -50}, cash=100_000)
    equity = 100_000 - 50 * instruments["IBM"]["close"].iloc[-1]
    assert any(signal.position for signal in signals.values())
    for name, signal in signals.items():
        assert signal.position == trader.signal(instruments[name]).position
        assert signal.trade.target * signal.close == pytest.approx(signal.position * equity / 2, rel=0.02)
    assert signals["IBM"].order.startswith("cover")


@pytest.mark.parametrize(
    ("account", "message"),
    [
        ({"holdings": {"MSFT": 5}}, "--cash"),
        ({"holdings": {"MSTF": 5}, "cash": 0}, r"no prices for the holdings \['MSTF'\]"),
        ({"holdings": {"MSFT": float("nan")}, "cash": 0}, "the holding of MSFT"),
        ({"holdings": 5, "cash": 0}, "must be a dict"),
        ({"cash": 0}, "nothing to trade with"),
    ],
)
def test_an_unsound_account_is_refused(trader, instruments, account, message):
    with pytest.raises(ValueError, match=message):
        trader.signal(instruments["MSFT"], **account)
