import numpy as np
import pytest
from deap_gnp.trading.search.moves import Moves
from deap_gnp.trading.search.notches import IS_ROUND, REACH, notch_levels

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading.analysis.report import write_study
from deap_gnp.trading.analysis.study import Study
from deap_gnp.trading.search import pricing, shapes
from deap_gnp.trading.search.task import Task
from tests.helpers import bars


@pytest.fixture(scope="module")
def levels(market):
    return notch_levels(market.setup.features)


def event(market, name, side, notch=0):
    names = [each.name for each in market.setup.features.indicators]
    return np.array((names.index(name), side, notch), shapes.EVENT)


def network_of(plans, market, levels):
    vocabulary = market.nodeset.vocabulary
    return gnp.Network.from_genes(shapes.build(plans, levels, vocabulary)[0], vocabulary)


def by_hand(shape, answers, duration):
    """Yield each bar's position under a shape, given the answers to its three questions."""
    held, armed, left = False, False, 0
    for a, b, c in answers:
        left -= 1
        if shape in (shapes.ALWAYS, shapes.NEVER):
            held = shape == shapes.ALWAYS
        elif shape == shapes.THRESHOLD:
            held = a
        elif shape == shapes.BOTH:
            held = a and b
        elif shape == shapes.LATCH:
            held = a or (held and not b)
        elif shape == shapes.TIMER:
            left = duration if a else left
            held = left > 0
        elif shape == shapes.ARMED_TIMER:
            left, armed = (duration, False) if armed and b else (left, armed or a)
            held = left > 0
        elif held:
            held = not c
        else:
            held, armed = (True, False) if armed and b else (False, armed or a)
        yield int(held)


@pytest.mark.parametrize("shape", shapes.N_SLOTS)
@pytest.mark.parametrize("lag", [0, 3])
def test_a_plan_trades_as_its_shape_says(market, levels, shape, lag):
    events = [event(market, "RSI(5)", 0, -20), event(market, "MACD", 2), event(market, "RCI(9)", 1, 25)]
    cells = market.cells[(np.arange(len(market.opens)) - lag).clip(0)]
    rsi, macd, rci = (cells[:, each["function"]] for each in events)
    low, high = (levels[each["function"], REACH + each["notch"]] for each in events[::2])
    answers = zip(rsi["level"] <= low, macd["section"] == 2, rci["level"] > high, strict=True)
    network = network_of(shapes.make(shape, *events, lag=lag, duration=4), market, levels)
    expected = list(by_hand(shape, answers, 4))
    assert market.positions([network])[0].tolist() == expected
    if shape not in (shapes.BOTH, shapes.NEVER):  # the others must trade, or the comparison proves little
        assert sum(expected) > 10


def test_notches_are_round_numbers_in_the_indicators_own_unit(market, levels):
    oversold = event(market, "RSI(5)", 0, -20)
    rules = market.rules(network_of(shapes.make(shapes.LATCH, oversold, shapes.opposite(oversold)), market, levels))
    assert rules.splitlines()[:3:2] == [
        " 1. RSI(5)? up to 30% -> 3; above 30% -> 2",
        " 2. RSI(5)? up to 70% -> 5; above 70% -> 4",
    ]


def test_a_section_between_equal_cuts_is_not_shown(market, levels):
    network = network_of(shapes.make(shapes.THRESHOLD, event(market, "RSI(5)", 0)), market, levels)
    network.genes["links"][1, 0, :3] = 2, 3, 2
    assert market.rules(network).splitlines() == [" 1. RSI(5)? always -> 2", " 2. buy -> 1"]


def test_every_move_makes_a_valid_network(market, levels):
    moves, rng = Moves(levels, market.nodeset.vocabulary), np.random.default_rng(0)
    groups, seen = moves.simplest(), set()
    for _ in range(3):
        plans = np.concatenate([rng.choice(group, 4) for group in groups])
        groups = []
        for shape in np.unique(plans["shape"]):
            alike = plans[plans["shape"] == shape]
            for plan in rng.permutation(alike[moves.exist(alike)])[:6]:
                network_of(plan[None], market, levels).validate()
                groups += moves.far(plan) + moves.near(plan)
                seen.add(shape)
    assert seen == set(shapes.N_SLOTS)


def test_simpler_rules_are_cheaper(market, levels):
    def price(shape, *events, **rest):
        return pricing.plan_nats(shapes.make(shape, *events, **rest), pricing.cut_nats(levels))[0]

    neutral, round_, fine, other = (event(market, "RSI(5)", 0, notch) for notch in (0, -20, -21, -10))
    assert IS_ROUND[REACH + round_["notch"]]
    assert price(shapes.THRESHOLD, neutral) < price(shapes.THRESHOLD, round_) < price(shapes.THRESHOLD, fine)
    assert price(shapes.THRESHOLD, neutral) < price(shapes.THRESHOLD, neutral, lag=2)
    exits = shapes.opposite(round_), shapes.opposite(other), event(market, "RCI(9)", 1, 25)
    symmetric, same_indicator, another = (price(shapes.LATCH, round_, each) for each in exits)
    assert symmetric < same_indicator < another


def test_a_change_of_the_first_node_has_a_price(market, levels):
    network = network_of(shapes.make(shapes.THRESHOLD, event(market, "RSI(5)", 0)), market, levels)
    changed = network.genes.copy()
    changed["links"][0, 0, 0] = 2
    played = market.run([network.genes, changed]).genes
    assert pricing.edit_nats(played, network.genes).tolist() == [0, 4]


def test_evolution_goes_beyond_the_shapes_where_that_pays():
    prices, *_ = datasets.planted_market("revert", 1_500, edge=0)
    rng = np.random.default_rng(0)
    tips = rng.random((3, len(prices)))
    rises = np.roll((tips > 0.2).all(axis=0), 1)  # no shape asks three questions in a bar
    close = 100 * np.exp(np.cumsum(np.where(rises, 0.01, -0.01) + rng.normal(0, 0.005, len(prices))))
    opens = np.append(100, close[:-1])
    prices = prices.assign(open=opens, close=close, high=np.maximum(opens, close), low=np.minimum(opens, close))
    prices[["a", "b", "c"]] = tips.T
    trader = trading.Trader(cost=0, indicators=["a", "b", "c"], seed=0).fit(prices[:1_000])
    assert {"a", "b", "c"} <= set(trader.importance().index)
    assert (trader.backtest(prices).positions == rises[1_000:]).mean() > 0.95


def test_an_edge_that_costs_more_than_it_earns_is_left_alone():
    prices, *_ = datasets.planted_market("revert", 3_000, edge=0.3)
    free, dear = (trading.Trader(cost=cost, seed=0).fit(prices[:1_500]).backtest(prices) for cost in (0, 0.03))
    assert len(dear.trades) < len(free.trades) / 20


def test_a_nat_is_a_sixth_of_what_luck_spreads(market):
    task, rng = Task([market], "log_return", 100), np.random.default_rng(1)
    timings = (rng.random((400, len(market.opens) // 10)) < 0.5).repeat(10, axis=1).astype(np.int16)
    assert task.nat == pytest.approx(market.measure(timings, ["log_return"])[0].std() / 6, rel=0.2)


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_is_no_worse_in_training_than_doing_nothing(short, seed):
    prices, *_ = datasets.planted_market("revert", 1_000, seed, edge=0)
    trader = trading.Trader(cost=0.01, short=short, seed=0, max_evaluations=2_000).fit(prices)
    stats = trader.backtest(prices, "2000").stats
    assert stats["return"] >= max(0, stats["buy_and_hold_return"])


def test_flat_prices_get_a_rule_that_asks_nothing(tmp_path):
    prices = bars([100] * 200)
    trader = trading.Trader(seed=0, max_evaluations=500).fit(prices[:150])
    assert trader.backtest(prices).trades.empty
    assert trader.rules().startswith("No indicator earned its place")
    write_study(tmp_path / "report.html", Study(trader, {"flat": prices}), "")


def test_the_size_of_a_penalty_does_not_set_the_price_of_a_rule(market):
    def nat(penalty):
        return Task([market], lambda t: t.stats["sharpe"] if t.stats["exposure"] > 0.5 else penalty, 100).nat

    assert nat(-1e9) == nat(-100) == pytest.approx(Task([market], "sharpe", 100).nat, rel=0.3)
