"""Programs and pickles of release 0.1.0, on today's market."""

import pytest
from deap import algorithms, base, creator, tools

import deap_gnp as gnp
from deap_gnp import datasets, trading
from tests.helpers import bars
from tests.released.test_released_files import EXPECTED, population
from tests.trading.helpers import quick


def evolve(toolbox, individuals):
    return algorithms.eaSimple(individuals, toolbox, cxpb=0.4, mutpb=0.6, ngen=3, verbose=False)[0]


@pytest.mark.parametrize("options", [{}, {"n_judgment_nodes": 20}, {"sarsa": None}, {"objectives": "sharpe"}], ids=str)
def test_a_pickled_population_evolves_on_in_todays_toolbox(make_toolbox, market, prices, options):
    toolbox = make_toolbox(**options)
    networks = evolve(toolbox, population("networks") * 5)
    best = tools.selBest(networks, 1)[0]
    for network in filter(lambda network: network not in population("networks"), networks):
        assert network.fitness.values[0] == pytest.approx(
            market.backtest(network).stats[options.get("objectives", "return")]
        )
    assert len(market.backtest(networks, prices).positions) == 300
    assert "->" in market.rules(best)


@pytest.mark.parametrize("method", ["ga", "gp"])
def test_pickled_rivals_trade_and_print(market, prices, method):
    individuals = population(method)
    assert len(individuals) == len(EXPECTED["populations"][method])
    for individual in individuals:
        whole = market.backtest(individual, prices, start="2000").positions
        assert market.backtest(individual, prices).positions.equals(whole[400 - 60 :])
        assert market.rules(individual).startswith("score =" if method == "ga" else "hold while")
    assert market.rules(individuals).startswith("4 rules vote")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_judgment_nodes": 5, "n_processing_nodes": 3},
        {"n_subnodes": 3},
        {"sarsa": None, "n_subnodes": 2},
        {"sarsa": gnp.Sarsa(scoring="online")},
        {"objectives": "closed_profit"},
        {"objectives": "log_return"},
        {"objectives": lambda test: test.stats["sharpe"] - len(test.trades) / 100},
    ],
    ids=lambda options: ",".join(options),
)
def test_the_readmes_program_with_each_option_of_register(market, prices, options):
    toolbox = base.Toolbox()
    gnp.register(toolbox, creator.Individual, market, **options)
    toolbox.register("select", tools.selTournament, tournsize=2)
    best = tools.selBest(evolve(toolbox, toolbox.population(n=20)), 1)[0]
    assert market.backtest(best, prices).positions.index.equals(prices.index[400:])
    assert gnp.from_json(gnp.to_json(best), market.nodeset) == best
    assert "digraph" in gnp.to_dot(best)


@pytest.mark.parametrize("mutate", [gnp.mutUniform, gnp.mutMixed, gnp.mutInsert, gnp.mutUnused])
@pytest.mark.parametrize("mate", [gnp.cxUniform, gnp.cxOnePoint, gnp.cxSubgraph])
def test_the_releases_operators_work_on_grown_networks(make_toolbox, market, mate, mutate):
    toolbox = make_toolbox(objectives="return")
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    for network in evolve(toolbox, toolbox.population(n=8)):
        assert network.fitness.values == (market.backtest(network).stats["return"],)


def test_evolve_takes_a_market(market):
    best = gnp.evolve(market, seed=0, max_evaluations=300).best
    assert best.fitness.values == gnp.Evaluator(market)(best)
    best = gnp.evolve(market, seed=0, max_evaluations=300, objective="return", sarsa=gnp.Sarsa()).best
    assert best.fitness.values == (market.backtest(best).stats["return"],)
    positions = market.backtest(best).positions
    assert market.backtest(gnp.trim(best) or best).positions.equals(positions)


CASES = {
    "sarsa": lambda prices: ({"sarsa": gnp.Sarsa()}, prices),
    "sortino": lambda prices: ({"objective": "sortino", "method": "ga"}, prices),
    "paper without sarsa": lambda prices: ({"preset": "paper", "sarsa": None, "objective": "profit"}, prices),
    "no volume": lambda prices: ({"short": True}, prices.drop(columns="volume")),
    "flat": lambda prices: ({"objective": "sharpe"}, bars([7] * 300)),
    "hourly": lambda prices: ({}, bars(prices["close"], freq="h")),
    "built-in names": lambda prices: (
        {"indicators": {"gap": lambda b: b["high"] / b["low"], "RSI(5)": "williams_r"}},
        prices,
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("several", [False, True])
def test_a_trader_fits_saves_and_signals(prices, tmp_path, case, several):
    options, table = CASES[case](prices[:300])
    _, other = CASES[case](datasets.load_prices("IBM")[:300])
    trader = quick(max_evaluations=60, **options).fit([table[:200], other[:180]] if several else table[:200])
    trader.save(tmp_path / "model.json")
    loaded = trading.Trader.load(tmp_path / "model.json", options.get("indicators"))
    assert loaded.rules() == trader.rules()
    assert loaded.signal(table[:-1]).position == trader.backtest(table).positions.iloc[-1]
