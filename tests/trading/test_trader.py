import json
import random

import numpy as np
import pytest
from deap import algorithms
from ta import momentum

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading import Trader
from deap_gnp.trading.simulation.account import Terms
from tests.trading.helpers import quick

KINDS = [
    {},
    {"method": "ga"},
    {"method": "gp"},
    {"preset": "paper"},
    {"short": True, "sarsa": gnp.Sarsa(), "objective": "sharpe"},
]


@pytest.mark.parametrize(("method", "family"), [("gnp", "delayed"), ("gnp", "relay"), ("ga", "trend"), ("gp", "range")])
def test_a_plain_edge_is_found_and_called_one(method, family):
    prices, best, _ = datasets.planted_market(family, 2_000, edge=0.5)
    test = (
        Trader(method, cost=0, seed=0, max_evaluations=30_000 if method == "gnp" else 6_000)
        .fit(prices[:1_200])
        .backtest(prices)
    )
    assert (test.positions == best[1_200:]).mean() > 0.85
    assert test.p_value < 0.05
    assert test.verdict.startswith("There is evidence")


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_a_run_repeats_keeps_its_budget_and_loads_as_it_was_saved(prices, tmp_path, options):
    before = random.getstate()
    trader, again = (quick(n_jobs=n, **options).fit(prices[:400]) for n in (1, 2))
    assert random.getstate() == before
    assert 450 < trader.history_.index[-1] <= 900
    trader.save(tmp_path / "model.json")
    for other in again, Trader.load(tmp_path / "model.json"):
        assert other.backtest(prices).equity.equals(trader.backtest(prices).equity)
        assert other.rules() == trader.rules()
    assert trader.backtest(prices, start="2000").p_value is None
    assert (trader.backtest(prices).positions.min() == -1) == ("short" in options)


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_the_signal_is_the_backtests_next_position(prices, options):
    trader = quick(**options).fit(prices[:400])
    positions = trader.backtest(prices).positions
    held = trader.backtest(prices, start="2000").positions
    for end in [400, *(400 + np.flatnonzero(positions.diff().fillna(0))[:4]), 555]:
        signal = trader.signal(prices[:end])
        assert signal.position == positions.iloc[end - 400]
        assert (signal.order == "hold") == (signal.position == held[prices.index[end - 1]])
        assert trader.signal(prices[340:end] * 0.97)[:3] == signal[:3]
    for lacking in prices[380:], prices[:390], prices.drop(prices.index[450:500]):
        with pytest.raises(ValueError, match=r"needs the 60 bars|lack the bars"):
            trader.signal(lacking)


def test_a_keyword_beats_the_preset():
    assert Trader(preset="paper").terms == Terms(5e6, 0, 0, 1)
    assert (Trader(preset="paper", cost=0.01).terms.cost, Trader(preset="paper", sarsa=None).sarsa) == (0.01, None)


def test_an_objective_of_the_users_own(prices):
    trader = quick(objective=lambda test: -abs(test.stats["exposure"] - 0.2), max_evaluations=1_500).fit(prices[:300])
    assert trader.backtest(prices[:300], "2000").stats["exposure"] == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("baseline", [trading.ga, trading.gp])
def test_the_baselines_are_toolboxes(market, baseline):
    toolbox = baseline.toolbox(market)
    population, _ = algorithms.eaSimple(toolbox.population(n=30), toolbox, 0.5, 0.5, 3, verbose=False)
    assert all(one.fitness.values == toolbox.evaluate(one) for one in population)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "not valid JSON"),
        (lambda text: text.replace('"cost": 0.001', '"cost": 0.002'), "checksum"),
        (lambda text: text.replace('"version": 2', '"version": 7'), "format version 7"),
        (lambda text: json.dumps({"weights": []}), "not a trader"),
    ],
)
def test_a_damaged_or_foreign_model_is_refused(prices, tmp_path, spoil, message):
    path = tmp_path / "model.json"
    quick().fit(prices[:200]).save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ValueError, match=message):
        Trader.load(path)


def test_own_indicators_become_judgments_and_survive_saving(tmp_path):
    prices, best, _ = datasets.planted_market("relay", 900, edge=0.4)
    prices["Tip"] = best.shift(-1, fill_value=0)
    own = {
        "tip": "Tip",
        "psar": "psar_up_indicator",
        "williams": momentum.williams_r,
        "slow": lambda b: b["close"].pct_change(99),
    }
    trader = quick(indicators=own, max_evaluations=25_000).fit(prices[:600])
    assert (trader.importance().index[0], trader.setup.features.warm_up) == ("tip", 100)
    trader.save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="'slow'"):
        Trader.load(tmp_path / "model.json")
    assert Trader.load(tmp_path / "model.json", own).backtest(prices).equity.equals(trader.backtest(prices).equity)


@pytest.mark.parametrize(
    "source",
    [
        lambda b: b["close"] / b["close"].rolling(5, center=True).mean(),
        "tomorrow",
        lambda b: b["close"].shift(-1) < 0.93 * b["close"],
        lambda b: b["close"].shift(-1),
        lambda b: b["close"] / b["close"].mean(),
    ],
)
def test_an_indicator_that_sees_the_future_is_refused_by_name(prices, source):
    with pytest.raises(ValueError, match="'peek' sees the future"):
        trading.Market(prices.assign(tomorrow=prices["close"].shift(-1)), indicators={"peek": source})


def test_a_signal_needs_the_bar_size_of_training(prices):
    with pytest.raises(ValueError, match="7 days"):
        quick().fit(prices[:400]).signal(prices[prices.index.day_of_week == 2])


def test_a_lot_that_the_cash_never_buys_is_refused(prices):
    with pytest.raises(ValueError, match="the cash of 100 never buys one lot"):
        quick(cash=100, lot=100).fit(prices)


def test_an_objective_that_is_not_finite_is_named(prices):
    with pytest.raises(ValueError, match=r"gave nan, .* for a rule with 0 trades"):
        quick(objective=lambda test: 1.0 if len(test.trades) else np.nan).fit(prices)
