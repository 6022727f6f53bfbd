"""Searches on problems whose episodes are random."""

import multiprocessing
import pickle
import random
from functools import partial
from itertools import groupby

import numpy as np
import pytest
from deap import algorithms, base, creator, tools

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.environments import SantaFeAnt
from tests.evolution.test_deap import summary

GUESSES = gnp.NodeSet()
GUESSES.add_judgment(bool, name="last was heads")
GUESSES.add_action(bool, name="same")
GUESSES.add_action(np.logical_not, name="other")
SMALL = {"n_judgment_nodes": 2, "n_processing_nodes": 2}


def guess(agent, draw=random.random):
    return sum(bool(agent(draw() < 0.5)) == (draw() < 0.5) for _ in range(10))


def guess_with_numpy(agent):
    return guess(agent, np.random.random)


def guess_fixed_tosses(agent):
    random.seed(3)
    return guess(agent)


class Counted(gnp.Simulation):
    """Keeps each episode's seed."""

    def __init__(self, episode=guess):
        self.seeds = []
        super().__init__(GUESSES, lambda agent: self.seeds.append(agent.seed) or episode(agent))

    def runs(self):
        return [len(list(run)) for _, run in groupby(self.seeds)]


@pytest.mark.parametrize(
    "episode",
    [
        guess,
        guess_with_numpy,
        lambda agent: guess(agent, np.random.default_rng().random),
        partial(guess, draw=random.Random(0).random),
        lambda agent: guess(agent, random.Random(agent.seed).random),
    ],
    ids=["random", "numpy", "unseeded", "persistent", "agent.seed"],
)
def test_guessing_coins_reports_about_half(episode):
    coins = Counted(episode)
    result = gnp.evolve(coins, seed=0, max_evaluations=1_000, target=9)
    assert result.best.fitness.values[0] == result.logbook[-1]["max"] == pytest.approx(5, abs=1.5)
    assert 950 < result.evaluations == len(coins.seeds) == sum(result.logbook.select("nevals")) <= 1_000
    assert not set(coins.seeds[-20:]) & set(coins.seeds[:-30])


@pytest.mark.parametrize("sarsa", [None, gnp.Sarsa(), gnp.Sarsa(scoring="online")], ids=str)
@pytest.mark.parametrize("budget", [24, 25, 31, 60, 170])
def test_every_episode_is_counted_within_any_budget(sarsa, budget):
    coins = Counted()
    result = gnp.evolve(coins, seed=budget, max_evaluations=budget, sarsa=sarsa)
    assert result.evaluations == len(coins.seeds) <= budget


def test_a_random_cue_is_remembered():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(int, outcomes=3, name="cue")
    nodeset.add_action(lambda _: 1, name="left")
    nodeset.add_action(lambda _: 2, name="right")

    def recall(agent):
        cue = random.choice((1, 2))
        answers = [agent(seen) for seen in [cue] + [0] * random.randint(2, 6)]
        return answers[-1] == cue

    result = gnp.evolve(gnp.Simulation(nodeset, recall), seed=0, max_evaluations=20_000, target=1)
    assert result.best.fitness.values == (1,)
    assert result.evaluations < 10_000
    assert all(recall(gnp.compile(result.best, nodeset)) for _ in range(100))


def test_a_seed_repeats_the_run_and_leaves_the_generators_alone():
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    first, second = (gnp.evolve(Counted(guess_with_numpy), seed=1, max_evaluations=200).best for _ in range(2))
    assert summary([first]) == summary([second])
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_fixed_trials_pay_for_few_replays_and_keep_their_exact_score():
    coins = Counted(guess_fixed_tosses)
    result = gnp.evolve(coins, seed=0, max_evaluations=600)
    assert result.best.fitness.values == gnp.Evaluator(coins, None)(result.best)
    coins.is_deterministic = True
    unchecked = gnp.evolve(coins, seed=0, max_evaluations=580)
    assert result.logbook.select("max")[:100] == unchecked.logbook.select("max")[:100]
    assert len(result.logbook) >= len(unchecked.logbook)


def test_a_noisy_objective_of_a_bundled_problem_is_found_out():
    result = gnp.evolve(SantaFeAnt(20), seed=0, max_evaluations=1_000, objective=lambda _: random.gauss(0, 1))
    assert abs(result.best.fitness.values[0]) < 0.8


def test_the_elite_meets_each_generations_episode_and_the_hall_of_fame_holds_no_luck(make_toolbox):
    coins = Counted()
    toolbox = make_toolbox(coins, sarsa=None, **SMALL)
    hall = tools.HallOfFame(2)
    _, logbook = gnp.eaElitist(toolbox.population(30), toolbox, 0.4, 0.6, 5, halloffame=hall, verbose=False)
    assert coins.runs().count(30) == 6
    assert sum(logbook.select("nevals")) == len(coins.seeds)
    assert [network.fitness.values[0] for network in hall] == pytest.approx([5, 5], abs=1)


def test_niches_score_their_survivors_again(make_toolbox):
    coins = Counted()
    toolbox = make_toolbox(coins, sarsa=None)
    survivors, _ = gnp.eaNiches(toolbox.population(10), toolbox, 0.2, 3, verbose=False)
    assert {network.seed for network in survivors} == {coins.seeds[-1]}
    assert all(network.fitness.values == toolbox.evaluate(network) for network in survivors)


def test_a_climb_with_the_users_own_evaluate(make_toolbox):
    toolbox = make_toolbox(Counted(), **SMALL)
    toolbox.register("evaluate", lambda network: (guess(gnp.compile(network, GUESSES)),))
    hall = tools.HallOfFame(1)
    peaks, logbook = gnp.eaClimb(toolbox, 800, halloffame=hall, verbose=False)
    assert hall[0].fitness.values[0] == peaks[0].fitness.values[0] == pytest.approx(5, abs=1.2)
    assert sum(logbook.select("nevals")) <= 800


def test_minimising_races_downhill(make_toolbox):
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Loser", gnp.Network, fitness=creator.FitnessMin)
    heads = Counted(lambda agent: 10 + sum(bool(agent(random.random() < 0.5)) for _ in range(10)))
    toolbox = make_toolbox(heads, creator.Loser, sarsa=None, **SMALL)
    toolbox.register("mutate", gnp.mutMixed)
    assert gnp.eaClimb(toolbox, 800, verbose=False)[0][0].fitness.values == (10,)


def test_a_generation_of_easimple_meets_one_fresh_episode(make_toolbox):
    coins = Counted()
    toolbox = make_toolbox(coins, sarsa=None, **SMALL)
    population, logbook = algorithms.eaSimple(toolbox.population(20), toolbox, 0.4, 0.6, 4, verbose=False)
    assert coins.runs() == logbook.select("nevals")
    assert len(set(coins.seeds)) == 5
    assert all(network.fitness.values == toolbox.evaluate(network) for network in population)


@pytest.mark.parametrize("loop", [algorithms.eaSimple, gnp.eaElitist])
def test_a_pool_and_a_resumed_run_give_the_same_population(make_toolbox, loop):
    toolbox = make_toolbox(gnp.Simulation(GUESSES, guess_with_numpy), **SMALL)

    def run(ngen, population=None):
        if population is None:
            random.seed(1)
            population = toolbox.population(12)
        return loop(population, toolbox, 0.4, 0.6, ngen, halloffame=tools.HallOfFame(1), verbose=False)[0]

    expected = summary(run(4))
    assert summary(run(2, pickle.loads(pickle.dumps(run(2))))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        toolbox.register("map", pool.map)
        assert summary(run(4)) == expected


def test_learning_that_explores_nothing_is_not_taken_for_luck(make_toolbox):
    for objective in "evidence", lambda test: test.stats["return"]:
        toolbox = make_toolbox(objectives=objective)
        _, logbook = gnp.eaElitist(toolbox.population(10), toolbox, 0.4, 0.6, 4, verbose=False)
        assert min(logbook.select("nevals")) == 9


def test_the_papers_elite_trades_anew_and_its_rule_is_chosen_frozen(prices):
    training = prices.iloc[:300]
    trader = trading.Trader(preset="paper", seed=0, max_evaluations=1_500).fit(training)
    assert trader.history_.index.tolist() == [300, 600, 900, 1_200, 1_500]
    frozen = gnp.Evaluator(trading.Market(training, preset="paper"), sarsa=None)
    assert frozen(trader.members_[0][0]) == (trader.history_.iloc[-1],)
