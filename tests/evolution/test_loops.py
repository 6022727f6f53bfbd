import random

import pytest
from deap import base, creator, tools

import deap_gnp as gnp


@pytest.fixture
def onemax():
    creator.create("Bits", list, fitness=creator.FitnessMax)
    toolbox = base.Toolbox()
    toolbox.register("population", lambda n: [creator.Bits(random.choices((0, 1), k=30)) for _ in range(n)])
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=2)
    return toolbox


def test_quotas_are_the_papers(onemax):
    calls = []
    onemax.register("mate", lambda *pair: calls.append("mate") or pair)
    onemax.register("mutate", lambda one: calls.append("mutate") or (one,))
    population, log = gnp.eaElitist(onemax.population(300), onemax, 0.4, 0.6, 1, verbose=False)
    assert (calls.count("mate") * 2, calls.count("mutate"), len(population)) == (120, 179, 300)
    assert log.select("nevals") == [300, 299]


def test_the_best_is_never_lost_and_a_callback_stops_the_loop(onemax):
    stats = tools.Statistics(lambda individual: individual.fitness.values[0])
    stats.register("max", max)
    best = tools.HallOfFame(1)
    _, log = gnp.eaElitist(
        onemax.population(40), onemax, 0.4, 0.5, 500, stats, best, False, callback=lambda _, log: log[-1]["max"] == 30
    )
    assert log.select("max") == sorted(log.select("max"))
    assert log.select("max").count(30) == 1
    assert best[0] == [1] * 30


def test_shares_beyond_a_whole_generation_are_refused(onemax):
    with pytest.raises(ValueError, match="sum"):
        gnp.eaElitist(onemax.population(10), onemax, 0.7, 0.7, 1)
