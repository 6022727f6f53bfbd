import pandas as pd
import pytest


@pytest.mark.parametrize("n_dates", [300, 350, 402])  # as training ends, later, and in a halt
def test_the_signal_is_the_next_position_of_the_backtest(trader, record, panel, n_dates):
    signal = trader.signal(panel.between(0, n_dates))
    held = record.positions.loc[panel.dates[n_dates]]
    assert signal.positions.to_dict() == held[held != 0].to_dict()
    assert signal.as_of == panel.dates[n_dates - 1]
    assert ("taken as halted: S001" in str(signal)) == (n_dates == 402)


def test_orders_start_from_the_holdings_and_never_overspend(trader, panel):
    leads = trader.signal(panel, cash=1.0).leads
    closes = pd.Series(panel.last_closes[-1], panel.names)
    best, worst = leads.index[0], leads.index[-1]
    holdings = {name: 1000 / closes[name] for name in (best, worst, "S002")}
    signal = trader.signal(panel, holdings=holdings, cash=0)
    assert signal.changes == {worst: "sell", "S002": "sell", leads.index[1]: "buy", leads.index[2]: "buy"}
    assert [order.action for order in signal.orders] == ["sell", "sell", "buy", "buy"]
    values = pd.Series([order.shares * order.price for order in signal.orders])
    assert -20 < values.sum() + 0.001 * values.abs().sum() <= 0  # rounding leaves under 1% of the 2,000 unspent
    assert all(order.shares == pytest.approx(float(f"{order.shares:.3g}")) for order in signal.orders[2:])
    assert "given up: S002" in str(signal)


def test_a_signal_needs_enough_to_go_on(trader, panel):
    for prices, account, message in [
        (panel.between(310, 520), {}, "every date since training"),
        (panel.between(310, 520), {"cash": 1000}, "need 250 bars"),
        (panel, {"cash": 1000, "holdings": {"XYZ": 1}}, "no prices for the holdings"),
    ]:
        with pytest.raises(ValueError, match=message):
            trader.signal(prices, **account)
