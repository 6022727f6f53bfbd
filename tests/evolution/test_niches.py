import random
from collections import Counter

import pytest
from deap import base, creator, tools

import deap_gnp as gnp


def bit_strings(length):
    """Return a toolbox that counts ones, and the list of all that it has evaluated."""
    evaluated = []
    creator.create("Bits", list, fitness=creator.FitnessMax)
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initRepeat, creator.Bits, lambda: random.randrange(2), length)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda bits: evaluated.append(tuple(bits)) or (sum(bits),))
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.2)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("identity", tuple)
    toolbox.register("niche", lambda bits: tuple(bits[:2]))
    return toolbox, evaluated


def test_the_survivors_are_the_best_few_of_each_niche_and_nothing_is_tried_twice():
    toolbox, evaluated = bit_strings(12)
    population, best = toolbox.population(20), tools.HallOfFame(1)
    survivors, log = gnp.eaNiches(population, toolbox, 0.3, 6, halloffame=best, verbose=False, per_niche=2)
    assert survivors is population
    assert len(log) == 7
    assert len(evaluated) == len(set(evaluated)) == sum(log.select("nevals"))
    assert max(log.select("nevals")) == 20
    assert [one.fitness.values[0] for one in survivors] == sorted(map(sum, survivors), reverse=True)
    assert sum(best[0]) == sum(survivors[0])
    for start in (0, 0), (0, 1), (1, 0), (1, 1):
        tried = sorted((sum(bits) for bits in evaluated if bits[:2] == start), reverse=True)
        assert [sum(one) for one in survivors if tuple(one[:2]) == start] == tried[:2]


def test_it_stops_when_there_is_nothing_new_or_when_told():
    toolbox, evaluated = bit_strings(3)
    gnp.eaNiches(toolbox.population(10), toolbox, 0.3, 10**6, verbose=False)
    assert len(evaluated) <= 8
    toolbox, _ = bit_strings(12)
    _, log = gnp.eaNiches(
        toolbox.population(10), toolbox, 0.3, 50, verbose=False, callback=lambda _, log: len(log) == 3
    )
    assert len(log) == 3


def test_it_runs_on_a_registered_toolbox(make_toolbox):
    toolbox = make_toolbox()
    population, _ = gnp.eaNiches(toolbox.population(30), toolbox, 0.3, 4, verbose=False, per_niche=1)
    assert set(Counter(map(toolbox.niche, population)).values()) == {1}
    assert all(one.fitness.values == toolbox.evaluate(one) for one in population)


def test_an_empty_population_is_refused(make_toolbox):
    with pytest.raises(ValueError, match="population size"):
        gnp.eaNiches([], make_toolbox(), 0.3, 1)
