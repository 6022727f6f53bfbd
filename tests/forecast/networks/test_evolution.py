import copy
import multiprocessing
import random

from deap import algorithms, tools

from deap_gnp import forecast
from tests.forecast.networks.problem import WINDOWS, make_toolbox


def test_easimple_inherits_trained_weights_also_through_a_pool():
    def run(toolbox):
        random.seed(2)
        return algorithms.eaSimple(toolbox.population(12), toolbox, 0.5, 0.5, 3, verbose=False)[0]

    expected = run(make_toolbox(n_jobs=1))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        toolbox = make_toolbox()
        toolbox.register("map", pool.map)
        assert run(toolbox) == run(make_toolbox(n_jobs=2)) == expected
    frozen = forecast.Evaluator(WINDOWS, epochs=0)
    assert [frozen(one) for one in expected] == [one.fitness.values for one in expected]


def test_the_cycle_trains_all_mutates_the_low_ranked_and_keeps_an_image():
    toolbox, image, mutated, history = make_toolbox(epochs=5), tools.HallOfFame(1), [], []
    toolbox.register("select", tools.selBest)
    toolbox.register("mutate", lambda one: mutated.append(one.fitness.values) or (one,))
    keep = lambda population, _: history.append(copy.deepcopy(tools.selBest(population, 10)))  # noqa: E731
    _, log = forecast.eaCycle(toolbox.population(10), toolbox, 0.2, 0.3, 6, None, image, False, callback=keep)
    assert log.select("nevals") == [10] * 7
    assert mutated[:3] == [one.fitness.values for one in history[0][5:8]]
    assert history[0][0] not in history[1]
    assert image[0] == max((ranked[0] for ranked in history), key=lambda one: one.fitness)
