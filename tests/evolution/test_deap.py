"""Networks in the hands of DEAP's own algorithms and tools."""

import copy
import functools
import math
import multiprocessing
import pickle
import random

import cloudpickle
import pytest
from deap import algorithms, base, creator, tools

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.environments import SantaFeAnt
from tests.helpers import bars, python


def run(toolbox, ngen=4, size=40, **options):
    random.seed(1)
    return algorithms.eaSimple(toolbox.population(n=size), toolbox, 0.4, 0.6, ngen, verbose=False, **options)[0]


def summary(population):
    return [(individual.fitness.values, individual.genes.tobytes()) for individual in population]


def replay(market, network):
    return market.backtest(network).stats["return"]


@pytest.mark.parametrize("options", [{}, {"n_judgment_nodes": 20}, {"sarsa": gnp.Sarsa()}], ids=str)
def test_easimple_improves_and_its_best_replay_exactly(make_toolbox, market, options):
    toolbox, best = make_toolbox(objectives="return", **options), tools.HallOfFame(5)
    first = max(individual.fitness.values for individual in run(toolbox, ngen=0))
    population = run(toolbox, ngen=15, halloffame=best)
    assert best[0].fitness.values > first
    assert sum(a == b for a in best for b in best) == 5
    for individual in [*best, *population]:
        assert individual.fitness.values == (replay(market, individual),) == toolbox.evaluate(individual)


def test_the_default_fitness_is_given_again_by_networks_that_keep_what_they_learnt(make_toolbox):
    toolbox = make_toolbox()
    for individual in run(toolbox):
        assert individual.genes["q"].any()
        assert individual.fitness.values == toolbox.evaluate(individual)


@pytest.mark.parametrize("sarsa", [trading.FullFeedback(), gnp.Sarsa(), gnp.Sarsa(scoring="online")], ids=str)
def test_one_seed_gives_one_run_at_any_thread_count(make_toolbox, sarsa):
    runs = [run(make_toolbox(sarsa=sarsa, n_jobs=n), size=130) for n in (1, 2, 7)]
    assert summary(runs[0]) == summary(runs[1]) == summary(runs[2])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_bare_pool_gives_the_same_run(make_toolbox, market, method):
    expected = summary(run(make_toolbox()))
    cls = creator.Individual
    with multiprocessing.get_context(method).Pool(2) as pool:
        after = make_toolbox()
        after.register("map", pool.map)
        before = base.Toolbox()
        before.register("map", pool.map)
        before.register("select", tools.selTournament, tournsize=2)
        gnp.register(before, cls, market)
        assert before.map.func == pool.map
        assert summary(run(after)) == summary(run(before)) == expected
    assert creator.Individual is cls


def test_evaluation_changes_nothing_until_the_fitness_is_set(make_toolbox):
    toolbox = make_toolbox(sarsa=gnp.Sarsa(scoring="online"))
    population = toolbox.population(20)
    originals = copy.deepcopy(population)
    scores = toolbox.map(toolbox.evaluate, population)
    assert population == originals
    assert scores == [toolbox.evaluate(individual) for individual in population]
    for individual, score in zip(population, scores, strict=True):
        individual.fitness.values = score
    assert population != originals


def test_a_generation_is_one_batch_through_any_partials(make_toolbox, monkeypatch):
    toolbox, sizes = make_toolbox(), []
    toolbox.register("evaluate", toolbox.evaluate)
    monkeypatch.setattr(gnp.Evaluator, "batch", lambda _, group: sizes.append(len(group)) or [(0,)] * len(group))
    toolbox.map(toolbox.evaluate, iter(toolbox.population(7)))
    assert sizes == [7]
    assert toolbox.map(toolbox.evaluate, []) == []
    assert toolbox.map(pow, [2, 3], [2, 2]) == [4, 9]


def test_decorators_are_honoured_and_learning_survives_them(make_toolbox, market):
    def minus_one(evaluate):
        return functools.wraps(evaluate)(lambda individual: (evaluate(individual)[0] - 1,))

    def feasible(individual):
        return individual.genes["function"][1, 0] % 2 == 0

    toolbox = make_toolbox(objectives="return")
    toolbox.decorate("evaluate", minus_one, tools.DeltaPenalty(feasible, -5.0))
    population = run(toolbox, ngen=1)
    assert any(individual.genes["q"].any() for individual in population)
    for individual in population:
        assert individual.fitness.values == (replay(market, individual) - 1 if feasible(individual) else -5,)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, lambda one: pickle.loads(pickle.dumps(one))])
def test_copies_have_their_own_genes_and_fitness(make_toolbox, duplicate):
    original = make_toolbox().individual()
    original.fitness.values = (1.0,)
    original.note = ["kept"]
    twin = duplicate(original)
    assert (twin, twin.fitness.values, twin.note, twin.seed) == (original, (1.0,), ["kept"], original.seed)
    assert isinstance(twin, creator.Individual)
    assert isinstance(twin.fitness, creator.FitnessMax)
    twin.genes["q"][1, 0] = 5
    del twin.fitness.values
    assert twin != original
    assert original.fitness.valid


@pytest.mark.parametrize("module", [pickle, cloudpickle])
def test_individuals_survive_pickling_and_a_rerun_cell(make_toolbox, module):
    population = run(make_toolbox(), ngen=0, size=5)
    expected = summary(population)
    for _ in range(3):
        creator.create("FitnessMax", base.Fitness, weights=(1.0,))
        creator.create("Individual", gnp.Network, fitness=creator.FitnessMax)
        cls = creator.Individual
        population = module.loads(module.dumps(population))
        assert creator.Individual is cls
        assert all(isinstance(individual, cls) for individual in population)
    assert summary(population) == expected


def test_a_pickle_does_not_grow_with_the_bars(make_toolbox, market):
    longer = trading.Market(datasets.load_prices("MSFT"))
    few, many = (len(pickle.dumps(run(make_toolbox(each), ngen=0)[0])) for each in (market, longer))
    assert many == pytest.approx(few, abs=500)


def test_fitness_is_finite_on_flat_prices():
    names = ["return", "sharpe", "sortino", "drawdown", "win_rate", "yearly_return"]
    flat = trading.Market(bars([50] * 150).assign(volume=10), cost=0)
    networks = [gnp.genRandom(flat.nodeset) for _ in range(30)]
    networks += [gnp.genSmall(flat.nodeset, learning=True) for _ in range(30)]
    assert all(math.isfinite(score) for (score,) in gnp.Evaluator(flat).batch(networks))
    scores = gnp.Evaluator(flat, objectives=names).batch(networks)
    assert max(abs(value) for score in scores for value in score) < 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objectives": ["return", "drawdown"]}, "1 weights, but objectives= gives 2"),
        ({"objectives": "luck"}, "an objective must be one of"),
        ({"objectives": lambda test: float("nan")}, "not a finite number"),
        ({"sarsa": True}, "sarsa must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"cls": list}, "creator.create"),
    ],
)
def test_impossible_options_are_named(make_toolbox, options, message):
    with pytest.raises(ValueError, match=message):
        run(make_toolbox(**options), size=3)


def test_the_plugin_loads_no_tables_or_plots():
    code = "import sys; from deap_gnp import *; print({'pandas', 'ta', 'plotly', 'sklearn'} & set(sys.modules))"
    assert python(code) == "set()"


def two_objectives(make_toolbox, **options):
    creator.create("FitnessTwo", base.Fitness, weights=(1.0, -1.0))
    creator.create("Two", gnp.Network, fitness=creator.FitnessTwo)
    return make_toolbox(cls=creator.Two, **options)


@pytest.mark.parametrize("loop", [algorithms.eaMuPlusLambda, algorithms.eaMuCommaLambda])
def test_nsga2_trades_return_against_drawdown(make_toolbox, market, loop):
    toolbox, front = two_objectives(make_toolbox, objectives=("return", "drawdown")), tools.ParetoFront()
    toolbox.register("select", tools.selNSGA2)
    stats = tools.Statistics(lambda individual: individual.fitness.values[0])
    stats.register("max", max)
    population, log = loop(toolbox.population(20), toolbox, 20, 40, 0.3, 0.5, 4, stats, front, False)
    assert log[-1]["max"] > log[0]["max"]
    for individual in [*population, *front]:
        assert individual.fitness.values == tuple(market.backtest(individual).stats[["return", "drawdown"]])


def test_score_against_size(make_toolbox):
    ant = SantaFeAnt()
    for individual in run(two_objectives(make_toolbox, environment=ant, objectives=("score", "size"))):
        assert individual.fitness.values[1] == len({visit.node for visit in ant.trace(individual)})


def test_minimising_weights_keep_only_learning_that_lowers_the_value(make_toolbox, market):
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Loser", gnp.Network, fitness=creator.FitnessMin)
    toolbox = make_toolbox(cls=creator.Loser, n_judgment_nodes=20, objectives="return")
    changes = [toolbox.evaluate(one)[0] - replay(market, one) for one in toolbox.population(30)]
    assert min(changes) < max(changes) == 0


def test_lexicase_selects_on_cases(make_toolbox):
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda x: x % 2, name="odd")
    nodeset.add_action(lambda x: 0, name="no")
    nodeset.add_action(lambda x: 1, name="yes")
    creator.create("FitnessCases", base.Fitness, weights=(1.0,) * 6)
    creator.create("Cases", gnp.Network, fitness=creator.FitnessCases)
    parity = gnp.Simulation(nodeset, lambda agent: [agent(x) == x % 2 for x in (1, 2, 2, 5, 7, 4)])
    toolbox = make_toolbox(parity, creator.Cases, n_judgment_nodes=2, n_processing_nodes=2)
    toolbox.register("select", tools.selLexicase)
    assert (1,) * 6 in [individual.fitness.values for individual in run(toolbox)]


def test_history_and_migration(make_toolbox, market):
    toolbox, history = make_toolbox(objectives="return"), tools.History()
    toolbox.decorate("mate", history.decorator)
    toolbox.decorate("mutate", history.decorator)
    islands = [toolbox.population(10) for _ in range(3)]
    for island in islands:
        history.update(island)
    for _ in range(3):
        for island in islands:
            algorithms.eaSimple(island, toolbox, 0.4, 0.6, 2, verbose=False)
        tools.migRing(islands, 2, tools.selBest, tools.selWorst)
    assert len(history.getGenealogy(islands[0][0])) > 1
    assert all(one.fitness.values == (replay(market, one),) for island in islands for one in island)


def test_a_checkpoint_resumes_to_the_same_run(make_toolbox):
    toolbox, best = make_toolbox(), tools.HallOfFame(2)
    saved = pickle.dumps((run(toolbox, 3, halloffame=best), best, random.getstate()))
    expected = summary(run(toolbox, 6))
    population, best, state = pickle.loads(saved)
    random.setstate(state)
    assert summary(algorithms.eaSimple(population, toolbox, 0.4, 0.6, 3, halloffame=best, verbose=False)[0]) == expected
