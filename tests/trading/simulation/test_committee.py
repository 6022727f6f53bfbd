"""Votes, learning after training, and what no decision may know."""

import numpy as np
import pytest
from deap import creator, tools

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading import Trader
from deap_gnp.trading.simulation.bets import BETS
from deap_gnp.trading.simulation.committee import TEMPERATURE, Committee, shares_by_fitness
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.simulator import Simulator
from tests.trading.helpers import grown, quick, tipped


def spoilt(prices, first):
    """Return the prices with everything changed from this bar's open on."""
    changed = prices.astype(float)
    factors = np.random.default_rng(first).uniform(0.7, 1.4, len(prices) - first)
    changed.iloc[first:] = changed.iloc[first:].mul(factors, axis=0)
    changed.iloc[first:] *= [1, 1.2, 0.8, 1.1, 5]
    return changed


def simulator(market, prices, start):
    names = [each.name for each in market.nodeset.judgments]
    return Simulator(market.setup, span_to_test(market.setup, prices, start, names))


@pytest.mark.parametrize("start", ["2000", None])
@pytest.mark.parametrize("bar", [400, 401, 402, 450])
def test_no_bet_or_share_of_the_vote_knows_its_own_bar(market, prices, start, bar):
    networks = grown(market, 30)
    committee = Committee(market.setup, shares_by_fitness(networks), reweights=True).after([market])
    true, changed, ending, changed_ending = (
        simulator(market, table[:stop], start) for stop in (470, bar + 1) for table in (prices, spoilt(prices, bar))
    )
    n_known = len(ending.opens)
    for network, state in zip(networks, committee.state_before(true).members, strict=True):
        assert (true.walk(network, state)[0] == changed.walk(network, state)[0])[:n_known].all()
    first, second = committee.decide(ending), committee.decide(changed_ending)
    assert first.last_shares.tolist() == second.last_shares.tolist()
    for other in second, committee.decide(true), committee.decide(changed):
        assert other.positions[:n_known].tolist() == first.positions.tolist()


@pytest.mark.parametrize("bar", [61, 62, 200])
def test_no_bet_in_training_knows_its_own_bar(market, prices, bar):
    changed = simulator(market, spoilt(prices[:400], bar), "2000")  # with the same percentiles, which training fits
    for network in grown(market, 30):
        bets, other_bets = market.walk(network, {})[0], changed.walk(network, {})[0]
        assert bets[: bar - 59].tolist() == other_bets[: bar - 59].tolist()
        assert bets.tolist() != other_bets.tolist()


def test_what_was_learnt_reaches_another_instrument_only_on_later_dates(market):
    other = datasets.load_prices("IBM")[:500]
    committee = Committee(market.setup, shares_by_fitness(grown(market, 3)), reweights=True).after([market])
    assert committee.state_before(simulator(market, other, other.index[399])).members == [{}] * 3
    carried = committee.state_before(simulator(market, other, None)).members
    assert [state["q"] for state in carried] == [state["q"] for state in committee.states[0].members]


def test_shares_follow_the_bets_that_have_come_true(market, prices):
    networks = grown(market, 4)
    test = simulator(market, prices[:460], None)
    committee = Committee(market.setup, shares_by_fitness(networks), reweights=True).after([market])
    moves = test.world.moves[2:-2]  # the last two bets are not settled when the last is made
    growth = []
    for network, state in zip(networks, committee.states[0].members, strict=True):
        bets = test.walk(network, state)[0][:-2]
        growth.append(sum(bets * moves - bets**2 / 2))
    weights = np.exp(np.array(growth) / TEMPERATURE)
    assert committee.decide(test).last_shares == pytest.approx(weights / weights.sum())
    fixed = Committee(market.setup, committee.members, False, committee.states)
    assert fixed.decide(test).last_shares == pytest.approx([0.25] * 4)


def test_a_list_or_a_hall_of_fame_averages_its_bets_and_the_fitter_count_more(prices):
    market = trading.Market(prices[:300], cost=0)
    networks = [creator.Individual(network) for network in grown(market, 5)]
    bets = np.array([market.walk(network, {})[0] for network in networks])
    assert market.backtest(networks).positions.tolist() == (bets.mean(axis=0) > 0).tolist()

    for fitness, network in enumerate(networks):
        network.fitness.values = (fitness,)
    best = tools.HallOfFame(5)
    best.update(networks)
    weights = np.exp(np.arange(5) / TEMPERATURE)
    assert market.backtest(best).positions.tolist() == (weights @ bets > 0).tolist()
    assert market.backtest(iter(networks), prices).equity.equals(market.backtest(best, prices).equity)
    assert market.rules(best).startswith("5 rules vote")
    assert f"Rule 1, with {weights[-1] / weights.sum():.0%} of the vote:" in market.rules(best)

    networks[0].fitness.values = (50,)
    assert "Rule 2, with under 1% of the vote:" in market.rules(networks)
    assert " 0%" not in market.rules(networks).split("Rule 1")[0]


def test_the_papers_networks_follow_their_majority(prices):
    market = trading.Market(prices[:300], preset="paper")
    networks = [gnp.genRandom(market.nodeset) for _ in range(3)]
    votes = sum(market.backtest(network, prices).positions for network in networks)
    assert market.backtest(networks, prices).positions.tolist() == (votes >= 2).tolist()


@pytest.mark.parametrize("options", [{}, {"short": True, "cost": 0}, {"method": "gp"}], ids=str)
def test_backtest_signal_and_a_saved_model_agree_at_each_bar(tmp_path, options):
    prices = datasets.load_prices("MSFT")[:1_000]
    trader = quick(max_evaluations=40, **options).fit(prices[:900])
    trader.save(tmp_path / "model.json")
    loaded = Trader.load(tmp_path / "model.json")
    positions = trader.backtest(prices).positions
    assert loaded.backtest(prices[840:]).positions.equals(positions)
    changes = np.flatnonzero(positions.diff().fillna(0))[:4]
    for known in {0, 1, 2, 3, 99, *changes, *(changes - 1)}:
        signal = loaded.signal(prices[840 : 900 + known])
        assert signal.position == positions.iloc[known]
        assert signal[:4] == trader.signal(prices[: 900 + known])[:4]


@pytest.mark.parametrize("bet", ["learn", "learn quickly", *(bet.name for bet in BETS if bet.expects_reversals)])
def test_a_reversing_network_turns_round_after_training(bet):
    prices, rises = tipped(np.repeat([1, -1], 600))
    market = trading.Market(prices[:600], cost=0, indicators="tip")
    ask = {"function": "tip", "cuts": [0.5], "next": [2, 3]}
    network = gnp.build(market.nodeset, {1: ask, 2: (bet, 1), 3: (bet, 1)})
    assert (market.backtest(network).positions == rises[60:600]).mean() > 0.9
    assert (market.backtest(network, prices).positions == rises[600:])[100:].mean() > 0.9


def test_a_trader_follows_a_market_that_reverses_only_if_it_learns():
    prices, rises = tipped(np.repeat([1, -1, 1, 1, -1], 300))

    def agreement(**options):
        trader = quick(indicators="tip", cost=0, max_evaluations=6_000, **options).fit(prices[:1_200])
        return (trader.backtest(prices).positions == rises[1_200:])[100:].mean()

    assert agreement() > 0.8
    assert agreement(sarsa=None) < 0.6
