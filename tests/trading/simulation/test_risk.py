import numpy as np
import pandas as pd
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading.analysis.validation import joined
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.positions import Spells, positions_for
from tests import naive_risk
from tests.helpers import bars
from tests.trading.helpers import quick, tipped

CALM = (100, 101, 99, 100)
LEVERED = {"target_volatility": 0.2, "max_leverage": 2}


def record(positions, rows, freq="D", **terms):
    dates = pd.date_range("2020-01-01", periods=len(rows), freq=freq)
    prices = pd.DataFrame(rows, dates, ["open", "high", "low", "close"], float)
    return trading.Backtest(prices, np.array(positions), Terms(1000.0, 0.0).with_given(**terms), 365)


def flat(*prices):
    return [(price,) * 4 for price in prices]


@pytest.mark.parametrize("seed", range(40))
def test_the_ledger_agrees_with_the_reference(seed):
    rng = np.random.default_rng(seed)
    steps = 100 * np.exp(rng.normal(0, 0.015, 160).cumsum())
    prices = bars(steps[1::2], steps[::2])
    prices["high"] *= 1 + rng.exponential(0.01, 80)
    prices["low"] /= 1 + rng.exponential(0.01, 80)
    options = {"stop_loss": 0.03, "take_profit": 0.04, "trailing_stop": 0.04, "target_volatility": 0.2}
    options |= {"slippage": 0.002, "borrow_rate": 0.2, "interest_rate": 0.1}
    terms = Terms(cooldown=3, max_leverage=2.0)._replace(**{k: v for k, v in options.items() if rng.random() < 0.6})
    wanted = rng.choice([-1, 0, 1], 10).repeat(8) * (rng.uniform(0.2, 2, 80) if terms.target_volatility else 1)

    test = trading.Backtest(prices, wanted, terms, 252)
    account, positions, equity = naive_risk.run(wanted.tolist(), prices, terms)
    assert test.positions.tolist() == positions
    np.testing.assert_allclose(test.equity, equity, rtol=1e-9)
    assert test.costs == pytest.approx(account.costs)
    exits = test.trades.dropna()[["exit_date", "exit_price", "exit_reason"]].to_numpy().tolist()
    assert exits == [[prices.index[bar], pytest.approx(price), reason] for bar, price, reason in account.exits]
    assert test.trades["profit"].sum() + test.interest == pytest.approx(test.stats["profit"])
    assert test.stats[["trades", "win_rate"]].tolist() == [len(test.trades), (test.trades["profit"] > 0).mean()]
    assert test.buy_and_hold.equals(trading.Backtest(prices, np.ones(80), terms.plain(), 252).equity)


@pytest.mark.parametrize(
    ("side", "bar", "price", "reason"),
    [
        (1, (99, 100, 94, 99), 95, "stop loss"),
        (1, (90, 99, 88, 99), 90, "stop loss"),
        (1, (101, 112, 100, 101), 110, "take profit"),
        (1, (115, 116, 90, 101), 115, "take profit"),
        (1, (100, 112, 94, 111), 95, "stop loss"),
        (-1, (100, 106, 88, 89), 105, "stop loss"),
        (-1, (108, 109, 100, 100), 108, "stop loss"),
        (-1, (99, 100, 88, 99), 90, "take profit"),
    ],
)
def test_a_stop_fills_at_its_level_or_at_an_open_beyond_it(side, bar, price, reason):
    test = record([side] * 3, [CALM, bar, CALM], stop_loss=0.05, take_profit=0.1)
    (trade,) = test.trades.itertuples()
    assert (trade.exit_date, trade.exit_price, trade.exit_reason) == (test.bars.index[1], pytest.approx(price), reason)
    assert test.positions.tolist() == [side, side, 0]
    assert test.equity.iloc[1:].tolist() == pytest.approx([1000 + side * 10 * (price - 100)] * 2)


def test_a_trailing_stop_follows_the_highs_of_closed_bars():
    test = record([1] * 3, [CALM, (100, 120, 99, 115), (115, 116, 100, 101)], trailing_stop=0.1, stop_loss=0.05)
    assert test.stop_levels["stop"].tolist() == pytest.approx([95, 95, 108])
    assert test.trades.loc[0, ["exit_price", "exit_reason"]].tolist() == [pytest.approx(108), "trailing stop"]


def test_a_stopped_side_waits_for_the_cooldown_or_for_the_rule_to_leave_it():
    rows = [(100, 100, 90, 100), *[CALM] * 4]
    assert record([1] * 5, rows, stop_loss=0.05, cooldown=3).positions.tolist() == [1, 0, 0, 0, 1]
    assert record([1, 0, 1, 1, 1], rows, stop_loss=0.05).positions.tolist() == [1, 0, 1, 1, 1]
    assert record([1, -1, 1, 1, 1], rows, stop_loss=0.05).positions.tolist() == [1, -1, 1, 1, 1]


def test_a_sized_position_is_that_share_of_the_equity_at_each_open():
    test = record([0.5, 0.5, 2], [(100, 120, 100, 120), (120, 120, 60, 60), (60, 66, 60, 66)], **LEVERED)
    assert test.equity.tolist() == pytest.approx([1100, 825, 990])
    assert len(test.trades) == 1
    with pytest.raises(ValueError, match="must be from -2 to 2"):
        record([2.5], [CALM], **LEVERED)


def test_leverage_can_ruin_an_account():
    test = record([2] * 4, [(100, 100, 52, 52), *flat(52, 60, 70)], **LEVERED)
    assert (test.positions.tolist(), test.trades["exit_reason"].tolist()) == ([2, 0, 0, 0], ["ruin"])
    assert "Leverage ruined the account on 2020-01-01" in test.verdict


@pytest.mark.parametrize(("position", "gain"), [(0, 40), (0.5, 20), (1, 0), (2, -50), (-1, 40 - 10)])
def test_a_year_of_rates(position, gain):
    test = record([position] * 2, flat(100, 100), "8766h", interest_rate=0.04, borrow_rate=0.01, **LEVERED)
    assert test.stats[["profit", "buy_and_hold_profit"]].tolist() == pytest.approx([gain, 0])
    assert test.interest - test.costs == pytest.approx(gain)


def test_interest_alone_earns_no_sharpe_ratio():
    test = record([0] * 20, flat(*[100] * 20), "B", interest_rate=0.05)
    assert test.stats["sharpe"] == trading.Portfolio({"X": test}).stats["sharpe"] == 0


def test_joined_tests_are_stopped_as_one_account():
    rows = flat(100, 97, 94, 94)
    whole = record([1] * 4, rows, stop_loss=0.05, cooldown=1)
    parts = [trading.Backtest(part, np.ones(2), whole.terms, 365) for part in (whole.bars[:2], whole.bars[2:])]
    assert joined(parts).trades.equals(whole.trades)


def test_sizing_holds_the_volatility_near_its_target_within_the_leverage():
    moves = np.random.default_rng(0).normal(0, np.repeat([0.03, 0.01, 0.002], 500))
    closes = 100 * np.exp(moves.cumsum())
    market = trading.Market(bars(closes, np.append(100, closes[:-1])), target_volatility=0.2, max_leverage=2)
    test = market.record(np.ones(1440))
    returns = test.equity.pct_change()
    assert [returns[a : a + 400].std() * 261**0.5 for a in (0, 520)] == pytest.approx([0.2, 0.2], rel=0.1)
    assert 1.8 < test.positions.iloc[-1] <= test.positions.max() <= 2
    assert test.positions.iloc[0] == pytest.approx(0.2 / np.sqrt(np.mean(moves[10:60] ** 2) * 261), rel=1e-3)


def test_with_shorting_a_faint_bet_is_flat_and_the_rates_raise_the_bar():
    bets = np.array([0.1, 0.01, -0.1, -0.01, -0.05, 0.05])
    free = np.zeros(6)
    assert positions_for(bets, free, -1, Spells())[0].tolist() == [1, 0, -1, 0, -1, 1]
    assert positions_for(bets, free, 0, Spells())[0].tolist() == [1, 1, 0, 0, 0, 1]
    assert positions_for(bets, free, -1, Spells(), np.outer([0, 0.06], np.ones(6)))[0].tolist() == [1, 0, -1, 0, 0, 1]
    assert positions_for(bets, free, 0, Spells(), np.outer([0.06, 0], np.ones(6)))[0].tolist() == [1, 0, 0, 0, 0, 0]


def evidence(action, prices, **terms):
    market = trading.Market(prices, short=True, **terms)
    return gnp.Evaluator(market)(gnp.build(market.nodeset, {1: (action, 1)}))[0]


def test_each_term_changes_the_evidence_as_it_changes_the_account():
    closes = 100 * np.exp(np.random.default_rng(0).normal(0.003, 0.01, 400).cumsum())
    rising = bars(closes, np.append(100, closes[:-1]))
    falling = bars(1e4 / rising["close"], 1e4 / rising["open"])
    buying = evidence("buy", rising)
    assert evidence("buy", rising, stop_loss=0.9) == pytest.approx(buying)
    assert evidence("buy", rising, take_profit=0.01) < buying / 2
    assert evidence("buy", falling, stop_loss=0.01) > evidence("buy", falling) / 2
    assert evidence("sell", falling, borrow_rate=0.2) < evidence("sell", falling) - 1
    assert evidence("buy", rising, interest_rate=0.2) < buying - 2
    assert evidence("buy", rising, target_volatility=0.05) == pytest.approx(buying, rel=0.2)
    assert evidence("buy", rising, target_volatility=0.05) != buying


def test_the_search_finds_the_rule_that_suits_its_stops():
    # Two columns foretell rises. Those of one often begin with a dip, which a stop loss turns into a loss.
    rng = np.random.default_rng(0)
    kinds = rng.integers(4, size=1_300)
    rough = kinds == 0
    smooth = kinds == 1
    drifts = np.roll(0.012 * (rough | smooth), 1) - 0.005
    closes = 100 * np.exp(rng.normal(drifts, 0.01).cumsum())
    prices = bars(closes, np.append(100, closes[:-1])).assign(rough=rough * 1.0, smooth=smooth * 1.0)
    prices["low"] *= np.where(np.roll(rough, 1) & (rng.random(1_300) < 0.5), 0.95, 1)
    options = {"indicators": ["rough", "smooth"], "only_own": True, "max_evaluations": 900, "n_jobs": 1, "cost": 0}
    stops = {"stop_loss": 0.04, "cooldown": 1}
    plain = quick(**options).fit(prices[:900]).backtest(prices)
    aware = quick(**options, **stops).fit(prices[:900]).backtest(prices)
    stopped_afterwards = trading.Backtest(plain.bars, plain.positions, aware.terms, plain.yearly_bars)
    assert aware.stats["return"] > 0 > stopped_afterwards.stats["return"]


def test_the_papers_fitness_goes_through_the_stops():
    market = trading.Market(datasets.load_prices()[:300], preset="paper", stop_loss=0.02)
    networks = [gnp.genRandom(market.nodeset) for _ in range(10)]
    closed = [market.backtest(network).trades.dropna() for network in networks]
    assert any("stop loss" in set(trades["exit_reason"]) for trades in closed)
    scores = gnp.Evaluator(market, sarsa=None).batch(networks)
    assert [score[0] for score in scores] == pytest.approx([trades["profit"].sum() for trades in closed])


def test_the_terms_are_saved_stated_and_checked_on_resuming(tmp_path):
    prices, _ = tipped(np.ones(200))
    terms = {"trailing_stop": 0.02, "cooldown": 2, "target_volatility": 0.1, "max_leverage": 1.5, "borrow_rate": 0.01}
    trader = quick(max_evaluations=50, checkpoint=tmp_path, **terms).fit(prices[:150])
    loaded = quick(max_evaluations=50, checkpoint=tmp_path, **terms).fit(prices[:150])
    assert loaded.backtest(prices).equity.equals(trader.backtest(prices).equity)
    assert terms.items() <= loaded.conditions().items()
    assert "trailing stop 2%, with a cooldown of 2 bars; sized to a volatility of 10%" in loaded.conditions_text()
    with pytest.raises(ValueError, match=r"other settings \(stop_loss\)"):
        quick(max_evaluations=50, checkpoint=tmp_path, stop_loss=0.1, **terms).fit(prices[:150])


@pytest.mark.parametrize(
    "terms",
    [
        {"stop_loss": 5},
        {"stop_loss": 0},
        {"take_profit": -0.1},
        {"target_volatility": 15},
        {"max_leverage": 2},
        {"cooldown": 3},
    ],
)
def test_terms_that_make_no_sense_are_refused_by_name(terms):
    with pytest.raises(ValueError, match=next(iter(terms))):
        trading.Trader(**terms)


def test_a_percentage_in_place_of_a_share_is_told_what_to_give():
    with pytest.raises(ValueError, match=r"stop_loss is a share.*for 8%, give 0\.08$"):
        trading.Trader(stop_loss=8)
    for terms in {"stop_loss": 800}, {"max_leverage": 8, "target_volatility": 0.1}:
        with pytest.raises(ValueError, match="must be a number from"):
            trading.Trader(**terms)
