import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.trading.analysis.report import write_study
from deap_gnp.trading.analysis.study import Study
from deap_gnp.trading.search import scoring
from deap_gnp.trading.search.scoring import Scoring
from deap_gnp.trading.simulation.committee import Committee
from tests.helpers import bars
from tests.trading.helpers import grown, quick


def unit(market, objective):
    return Scoring([market], objective, Checkpoint()).unit


def test_a_traders_fitness_is_that_of_a_users_toolbox(market):
    networks = grown(market, 20)
    assert gnp.Evaluator(Scoring([market], "growth", Checkpoint())).batch(networks) == gnp.Evaluator(market).batch(
        networks
    )


def test_a_section_between_equal_cuts_is_not_shown(market):
    question = {"function": "RSI(5)", "cuts": [0.5, 0.5], "parameter": 0, "next": [2, 3, 2]}
    network = gnp.build(market.nodeset, {1: question, 2: ("buy", 1), 3: ("sell", 1)})
    assert str(network).splitlines() == [" 1. RSI(5)? always -> 2", " 2. buy -> 1"]


def test_evolution_joins_three_questions_where_that_pays():
    prices, *_ = datasets.planted_market("revert", 1_500, edge=0)
    rng = np.random.default_rng(0)
    tips = rng.random((3, len(prices)))
    rises = np.roll((tips > 0.2).all(axis=0), 1)
    close = 100 * np.exp(np.cumsum(np.where(rises, 0.01, -0.01) + rng.normal(0, 0.005, len(prices))))
    opens = np.append(100, close[:-1])
    prices = prices.assign(open=opens, close=close, high=np.maximum(opens, close), low=np.minimum(opens, close))
    prices[["a", "b", "c"]] = tips.T
    trader = trading.Trader(cost=0, indicators=["a", "b", "c"], seed=0, max_evaluations=30_000).fit(prices[:1_000])
    assert {"a", "b", "c"} <= set(trader.importance().index)
    assert (trader.backtest(prices).positions == rises[1_000:]).mean() > 0.95


def test_an_edge_that_costs_more_than_it_earns_is_left_alone():
    prices, *_ = datasets.planted_market("revert", 3_000, edge=0.3)
    free, dear = (quick(cost=cost, max_evaluations=3_000).fit(prices[:1_500]).backtest(prices) for cost in (0, 0.03))
    assert len(dear.trades) < len(free.trades) / 20


def test_an_objective_is_scaled_by_what_luck_spreads(market):
    rng = np.random.default_rng(1)
    timings = (rng.random((400, len(market.opens) // 10)) < 0.5).repeat(10, axis=1).astype(np.int16)
    spread = market.measure(timings, ["log_return"])[0].std()
    assert unit(market, "log_return") == pytest.approx(spread / scoring._WORTHWHILE_EDGE, rel=0.2)


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_without_an_edge_little_is_spent_on_costs(short, seed):
    prices, *_ = datasets.planted_market("revert", 1_000, seed, edge=0)
    trader = trading.Trader(cost=0.01, short=short, seed=0, max_evaluations=2_000).fit(prices)
    assert len(trader.backtest(prices, "2000").trades) <= 10


def test_flat_prices_are_not_traded(tmp_path):
    prices = bars([100] * 200)
    trader = trading.Trader(seed=0, max_evaluations=500).fit(prices[:150])
    assert trader.backtest(prices).trades.empty
    asks_nothing = gnp.build(trader.setup.nodeset, {1: ("buy", 1)})
    assert Committee(trader.setup, [(asks_nothing, 1.0)], True).describe().startswith("No indicator earned its place")
    write_study(tmp_path / "report.html", Study(trader, {"flat": prices}), "")


def test_the_size_of_a_penalty_does_not_set_the_price_of_a_rule(market):
    def unit_with(penalty):
        return unit(market, lambda t: t.stats["sharpe"] if t.stats["exposure"] > 0.5 else penalty)

    assert unit_with(-1e9) == unit_with(-100) == pytest.approx(unit(market, "sharpe"), rel=0.3)
