"""The GA and GP, in a user's hands."""

import json
import multiprocessing
import pickle
import random

import pytest
from deap import algorithms, tools

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.engine.genes import GRID
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from deap_gnp.trading.search import strategy as strategies
from deap_gnp.trading.search.strategy import Holding, Join, Strategy
from deap_gnp.trading.simulation.nodesets import MAX_QUESTIONS


@pytest.fixture(params=["ga", "gp"])
def method(request):
    return getattr(trading, request.param)


def varied(toolbox, size=40, generations=12):
    population = toolbox.population(size)
    for _ in range(generations):
        population = algorithms.varAnd(population, toolbox, 0.5, 1.0)
    return population


def evolved(toolbox, **options):
    random.seed(1)
    return algorithms.eaSimple(toolbox.population(n=30), toolbox, 0.4, 0.6, 4, verbose=False, **options)[0]


def is_met(condition, levels, day):
    if isinstance(condition, Join):
        answers = [is_met(part, levels, day) for part in (condition.first, condition.second)]
        return all(answers) if condition.operator == "and" else any(answers)
    level = levels[max(0, day - condition.delay)][condition.indicator]
    return (level / LEVEL_STEPS > condition.cut / GRID) == condition.above


def wants_to_buy(strategy, levels):
    entered, until = False, 0
    for day in range(len(levels) - 1):
        if strategy.holding.always:
            entered = True
        elif strategy.exit is None:
            if is_met(strategy.entry, levels, day):
                until = day + max(1, strategy.holding.duration)
            entered = day < until
        else:
            entered = not is_met(strategy.exit, levels, day) if entered else is_met(strategy.entry, levels, day)
        yield entered == strategy.holding.buys


def test_an_individual_trades_as_its_strategy_says_and_is_scored_as_its_network(prices, method):
    market = trading.Market(prices[:260], cost=0)
    toolbox, levels = method.toolbox(market), market.cells.tolist()
    population = varied(toolbox)
    for individual in population:
        strategy = individual.strategy
        assert (strategy.walk(market, {})[0] > 0).tolist() == list(wants_to_buy(strategy, levels))
        assert toolbox.evaluate(individual) == gnp.Evaluator(market)(individual.network)
        assert len(individual.network) <= 2 + MAX_QUESTIONS
        assert Strategy.from_data(json.loads(json.dumps(strategy.to_data()))) == strategy
    assert market.backtest(population[0]).positions.tolist() == list(wants_to_buy(population[0].strategy, levels))


def test_variation_leaves_the_parents_of_clones_alone(market, method):
    toolbox = method.toolbox(market)
    parents = varied(toolbox)
    before = [each.strategy for each in parents]
    children = algorithms.varAnd(parents, toolbox, 1.0, 1.0)
    assert [each.strategy for each in parents] == before != [each.strategy for each in children]


def test_stock_loops_and_archives_keep_distinct_individuals_that_replay(market, prices, method):
    toolbox, best = method.toolbox(market), tools.HallOfFame(5)
    population = evolved(toolbox, halloffame=best)
    assert sum(a == b for a in best for b in best) == 5
    assert all(one.fitness.values == toolbox.evaluate(one) for one in [*best, *population])
    assert market.rules(best).startswith("5 rules vote")
    assert market.backtest(best, prices).equity.equals(market.backtest(list(best), prices).equity)


def test_individuals_print_and_pickle(market, prices, method):
    toolbox = method.toolbox(market)
    population = varied(toolbox, 6)
    for individual in population:
        individual.fitness.values = toolbox.evaluate(individual)
    for individual, twin in zip(population, pickle.loads(pickle.dumps(population)), strict=True):
        assert (twin, twin.fitness.values) == (individual, individual.fitness.values)
        assert str(twin) == str(individual)
        assert market.rules(twin) == market.rules(individual)
        assert market.backtest(twin, prices).equity.equals(market.backtest(individual, prices).equity)
        assert toolbox.evaluate(toolbox.mutate(twin)[0])


def test_a_process_pool_gives_the_same_run(market, method):
    toolbox = method.toolbox(market)
    expected = [(str(one), one.fitness.values) for one in evolved(toolbox)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        toolbox.register("map", pool.map)
        assert [(str(one), one.fitness.values) for one in evolved(toolbox)] == expected


def test_rivals_run_on_the_papers_market_and_vote_with_networks(market, prices, method):
    paper = trading.Market(prices[:400], preset="paper")
    best = tools.selBest(evolved(method.toolbox(paper)), 1)[0]
    assert paper.rules(best) == market.rules(best)
    assert paper.backtest(best, prices).terms == paper.setup.terms
    mixed = [method.toolbox(market).individual(), gnp.genSmall(market.nodeset, learning=True)]
    assert len(market.backtest(mixed, prices).positions) == 300


def test_a_rule_of_another_market_is_refused(market, prices, method):
    without_volume = trading.Market(prices[:400].drop(columns="volume"))
    individual = method.toolbox(market).individual()
    for use in without_volume.backtest, without_volume.rules, method.toolbox(without_volume).evaluate:
        with pytest.raises(ValueError, match="another node set"):
            use(individual)


def test_a_strategy_in_words(market):
    names = [each.name for each in market.nodeset.judgments]
    up = strategies.Test(names.index("RSI(5)"), GRID // 2, True, 0)
    was_down = strategies.Test(names.index("move(1)"), GRID // 2, False, 2)
    entry = Join("and", up, Join("or", was_down, up))
    assert Strategy(entry, None, Holding(True, 0, 3)).words(
        market.nodeset.vocabulary, market.nodeset.wording
    ).splitlines() == [
        "buy for 3 bars when RSI(5) is above 50% and "
        "(move(1) 2 bars ago is up to +0.00 volatilities or RSI(5) is above 50%)",
        "otherwise sell",
    ]
