import json

import numpy as np
import pytest
from ta.momentum import rsi

import deap_gnp as gnp
from deap_gnp import trading
from tests.trading.helpers import quick, tipped

FILTER = "close > sma(80) and rsi(14) <= 70"


def allowed(prices):
    holds = (prices["close"] > prices["close"].rolling(80).mean()) & (rsi(prices["close"]) <= 70)
    return holds.shift(fill_value=False)


@pytest.mark.parametrize("options", [{}, {"method": "ga"}, {"method": "gp"}, {"preset": "paper"}])
def test_nothing_is_held_unless_the_filter_holds(prices, options, tmp_path):
    trader = quick(indicators="rsi(2)", only_own=True, filter=FILTER, short=True, max_evaluations=200, **options)
    trader.fit(prices[:400]).save(tmp_path / "model.json")
    loaded = trading.Trader.load(tmp_path / "model.json")
    positions = loaded.backtest(prices).positions
    assert positions.equals(trader.backtest(prices).positions)
    assert positions.any()
    assert not positions[~allowed(prices)].any()
    assert set(loaded.importance().index) <= {"rsi(2)"}
    assert (loaded.filter, loaded.only_own) == (FILTER, True)


def test_signals_follow_the_filter_as_the_backtest_does(prices):
    last = 300 + int(np.argmin(allowed(prices)[299:-1].to_numpy() | allowed(prices)[300:].to_numpy()))
    trader = quick(filter=FILTER, short=True, max_evaluations=100).fit(prices[:last])
    first = trader.signal(prices[:last])
    assert (first.position, first.order) == (0, "hold")
    assert "does not hold" in first.reason
    positions = trader.backtest(prices).positions
    for bar in np.flatnonzero(positions.diff().fillna(0))[:2]:
        assert trader.signal(prices[: last + bar]).position == positions.iloc[bar]


def test_rules_are_scored_and_taught_only_where_the_filter_holds():
    signs = np.where(np.arange(1_500) // 50 % 3 == 0, 1, -1)  # the tip mostly misleads
    prices, _ = tipped(signs)
    market = trading.Market(prices.assign(calm=np.roll(signs, -1)), indicators="tip", filter="calm > 0")
    ask = {"function": "tip", "parameter": 0, "cuts": [0.5], "next": ["low", "high"]}
    network = gnp.build(market.nodeset, {"ask": ask, "low": ("learn", "ask"), "high": ("learn", "ask")})
    bets, state = market.walk(network, {})
    assert np.mean((bets[-200:] > 0) == (prices["tip"].shift()[-200:] > 0)) > 0.9
    assert np.sum(state["experience"][1:]) <= market.allowed.sum()

    free = trading.Market(prices.assign(calm=np.roll(signs, -1)), cost=0, filter="calm > 0")
    (growth,) = gnp.Evaluator(free, objectives=["growth"])(gnp.build(free.nodeset, {1: ("buy", 1)}))
    assert growth == pytest.approx(np.sum(0.16 * free.world.moves[2:][free.allowed] - 0.16**2 / 2))


def test_walking_forward_and_checkpoints_keep_the_filter(prices, tmp_path):
    settings = {"max_evaluations": 100, "n_jobs": 1, "checkpoint": tmp_path, "indicators": "rsi(2)", "only_own": True}
    positions = trading.walk_forward(quick(filter=FILTER, **settings), prices, folds=2).positions
    assert not positions[~allowed(prices)].any()
    assert trading.walk_forward(quick(filter=FILTER, **settings), prices, folds=2).positions.equals(positions)
    with pytest.raises(ValueError, match="filter"):
        trading.walk_forward(quick(filter="close > sma(70)", **settings), prices, folds=2)
    saved = json.loads((tmp_path / "fold-0" / "checkpoint-result.json").read_text())
    assert saved["trader"]["settings"]["filter"] == FILTER


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "close"}, "must be a comparison"),
        ({"filter": "close > 1 or close < 1"}, "must be a comparison"),
        ({"filter": lambda close: close > 1}, "must be a comparison"),
        ({"filter": "close < 0"}, "holds on no training bar"),
        ({"filter": "tomorrow > close"}, "sees the future"),
        ({"only_own": True}, "needs indicators of your own"),
    ],
)
def test_a_bad_idea_is_refused(prices, options, message):
    with pytest.raises(ValueError, match=message):
        trading.Market(prices.assign(tomorrow=prices["close"].shift(-1)), **options)
