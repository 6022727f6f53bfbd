import math
import os

import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.trading.indicators import families
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from deap_gnp.trading.simulation import complexity
from deap_gnp.trading.simulation.bets import BETS
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.positions import Spells, latch, positions_for
from deap_gnp.trading.simulation.simulator import Simulator
from tests.helpers import python
from tests.naive_betting import Bettor, moves_and_costs
from tests.trading.helpers import grown

REVERSING = next(bet.name for bet in BETS if bet.expects_reversals)


@pytest.fixture
def networks(market):
    """Grown ones, and tangled ones with every kind of bet, delay and duration, which do not always reach an action."""
    tangled = [gnp.genRandom(market.nodeset, 2 + i, 5, 1) for i in range(20)]
    for network in tangled:
        actions = network.genes[-5:, 0]
        actions["function"] = np.random.default_rng(network.seed).integers(len(BETS), size=5)
        actions["parameter"][:3] = 0
    return grown(market, 25) + grown(market, 5, learning=False) + tangled


@pytest.mark.parametrize("sarsa", [trading.FullFeedback(), None], ids=str)
def test_bets_and_scores_agree_with_the_reference(prices, networks, sarsa):
    market = trading.Market(prices[:400], cost=0.002, slippage=0.001)
    moves, costs = moves_and_costs(prices[:400], 60, 0.003, families._VOLATILITY_BARS)
    levels = (market.cells / LEVEL_STEPS).tolist()
    episodes = market.run([network.genes for network in networks], None, sarsa, 2, len(moves))
    scores = gnp.Evaluator(market, sarsa, "growth").batch(networks)
    for network, outputs, score in zip(networks, episodes.outputs, scores, strict=True):
        bettor = Bettor(network, learns=sarsa is not None)
        bets, expected = bettor.play(levels, moves, costs)
        np.testing.assert_allclose(outputs, bets, atol=1e-7)
        assert score[0] == pytest.approx(expected, abs=1e-6)
        for node, learnt in bettor.learnt.items():  # the scored network says what it believed at the end
            assert score.genes["q"][node, 0] == pytest.approx(np.sign(bettor.sign(node)) * learnt, abs=1e-7)


def test_a_backtest_holds_the_positions_that_were_scored(market, networks):
    scores = gnp.Evaluator(market, objectives="return").batch(networks[::3])
    assert scores == [(market.backtest(network).stats["return"],) for network in networks[::3]]


@pytest.mark.parametrize("split", [150, 151, 399])
def test_a_walk_that_resumes_makes_the_bets_of_an_unbroken_one(prices, networks, split):
    market = trading.Market(prices[:split])
    names = [each.name for each in market.nodeset.judgments]
    whole, rest = (
        Simulator(market.setup, span_to_test(market.setup, prices[:450], start, names)) for start in ("2000", None)
    )
    for network in networks:
        before, state = market.walk(network, {})
        after, last_state = rest.walk(network, state)
        unbroken, unbroken_state = whole.walk(network, {})
        assert [*before, *after] == unbroken.tolist()
        assert last_state == unbroken_state


def test_plain_python_bets_as_compiled_code_does():
    code = """
import random
import deap_gnp as gnp
from deap_gnp import datasets, trading
random.seed(0)
prices = datasets.load_prices()[:150]
market = trading.Market(prices[:120])
network = gnp.genSmall(market.nodeset, learning=True)
for _ in range(20):
    gnp.cxQuestion(gnp.mutGraph(network)[0], gnp.genSmall(market.nodeset, learning=True))
print(network, round(gnp.Evaluator(market)(network)[0], 6), market.backtest(network, prices).positions.tolist())
trader = trading.Trader(seed=0, max_evaluations=30).fit(prices[:120])
print(trader.rules(), trader.signal(prices).position)
"""
    assert python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) == python(code)


def test_a_side_is_taken_only_if_its_usual_spell_repays_a_round_trip():
    # A round trip costs 0.2. Each side begins with one spell of one bar, and the first bar continues a rising spell.
    # Mean spells are then: rising 2 and 3; falling 2/2 and 3/2; rising 4/2.
    bets = np.array([0.09, 0.09, -0.15, -0.15, 0.09])
    costs = np.full(5, 0.1)
    assert positions_for(bets, costs, 0, Spells())[0].tolist() == [0, 1, 1, 0, 0]
    assert positions_for(bets, costs, -1, Spells())[0].tolist() == [0, 1, 1, -1, 0]  # worth covering, not buying
    assert positions_for(bets, 0 * costs, -1, Spells())[0].tolist() == [1, 1, -1, -1, 1]


def test_positions_carry_on_from_their_spells():
    bets, costs = np.random.default_rng(0).normal(0, 0.1, 200), np.full(200, 0.1)
    first, spells = positions_for(bets[:77], costs[:77], -1, Spells())
    second, _ = positions_for(bets[77:], costs[77:], -1, spells)
    assert [*first, *second] == positions_for(bets, costs, -1, Spells())[0].tolist()


def test_a_latch_holds_until_the_other_signal():
    enter, leave = np.array([[0, 0, 0, 1, 0], [0, 1, 0, 0, 0]], bool)
    assert latch(enter, leave, -1, held=1).tolist() == [1, -1, -1, 1, 1]


def question(function, cut, below, above, delay=0):
    return {"function": function, "cuts": [cut], "parameter": delay, "next": [below, above]}


def penalty(market, nodes):
    evidence, growth = gnp.Evaluator(market, objectives=["evidence", "growth"])(gnp.build(market.nodeset, nodes))
    return growth - evidence


def test_the_penalty_for_each_part_of_a_network(market):
    actions = {"in": ("buy", "ask"), "out": ("sell", "ask")}
    simplest = {"ask": question("move(1)", 0.5, "out", "in"), **actions}
    base = penalty(market, simplest)
    assert penalty(market, {"in": ("buy", "in")}) == pytest.approx(complexity._ACTION)
    assert base == pytest.approx(complexity._MIDDLE_CUT + 2 * complexity._ACTION)

    off_centre = complexity._CUT - complexity._MIDDLE_CUT
    longest = len(market.cells) // complexity._BARS_PER_PERIOD
    usable = [each for each in market.nodeset.judgments if each.period <= longest and each.name != "hour"]
    naming = math.log(sum(each.weight for each in usable))
    (between,) = [each.weight for each in usable if each.name == "move(6)"]
    remembers = {"in": ("buy", "stay")}
    mirrored = {"ask": question("move(1)", 0.75, "out", "in"), "stay": question("move(1)", 0.25, "out", "in")}
    changes = [
        ({"unreached": question("gap", 0.25, "in", "out")}, complexity._UNVISITED),
        ({"ask": question("move(1)", 0.25, "out", "in")}, off_centre),
        ({"ask": question("move(1)", 0.5, "out", "in", delay=2)}, complexity._DELAY),
        ({"in": {"function": "buy", "parameter": 3, "next": "ask"}}, complexity._DURATION),
        ({"ask": question("move(6)", 0.5, "out", "in")}, -math.log(between)),
        ({"in": (REVERSING, "ask"), "out": (REVERSING, "ask")}, complexity._REVERSING),
        (remembers | {"stay": question("gap", 0.25, "out", "in")}, naming + complexity._CUT),
        (remembers | mirrored, off_centre + complexity._SAME_INDICATOR + complexity._SAME_CUT),
    ]
    for change, extra in changes:
        assert penalty(market, simplest | change) - base == pytest.approx(extra), change
    assert penalty(market, simplest | {"ask": question("move(250)", 0.5, "out", "in")}) > base + 50  # of 340 bars
    assert penalty(market, simplest | {"ask": question("hour", 0.5, "out", "in")}) > base + 50  # on daily ones
