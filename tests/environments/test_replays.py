import random

import pytest
from deap import algorithms, base, tools

import deap_gnp as gnp
from deap_gnp.network import Individual


def counting_problem():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda step: step % 3, 3, name="phase")
    nodeset.add_judgment(lambda step, scale: step * scale, cuts=(0, 10), parameter=(0, 1), name="late")
    nodeset.add_action(lambda step: 0, name="no")
    nodeset.add_action(lambda step, value: value, parameter=(0, 2), name="some")
    return nodeset


def episode(agent):
    answers = [agent(step) or 0 for step in range(12)]
    agent.reward(answers[-1])
    return -sum(abs(answer - step % 2) for step, answer in enumerate(answers))


@pytest.mark.parametrize("sarsa", [None, gnp.Sarsa()])
def test_a_deterministic_simulation_skips_episodes_and_gives_the_same_run(sarsa):
    runs = []
    for deterministic in False, True:
        played = []

        def counted(agent, played=played):
            played.append(1)
            return episode(agent)

        simulation = gnp.Simulation(counting_problem(), counted, deterministic=deterministic)
        toolbox = base.Toolbox()
        gnp.register(toolbox, Individual, simulation, n_subnodes=2, sarsa=sarsa)
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("clone", gnp.learning.clone)  # so that both draw their seeds alike
        random.seed(0)
        last, _ = algorithms.eaSimple([toolbox.individual() for _ in range(30)], toolbox, 0.5, 0.5, 8, verbose=False)
        runs.append(([(each.fitness.values, each.genes.tobytes()) for each in last], len(played)))
    (plain, n_plain), (skipping, n_skipping) = runs
    assert skipping == plain
    assert n_skipping < 0.9 * n_plain


def test_a_frozen_agent_walks_as_the_interpreter_does():
    nodeset = counting_problem()
    random.seed(0)
    for _ in range(30):
        network = gnp.genRandom(nodeset, 6, 3)
        network.genes["q"] = [[random.random(), random.random()] for _ in range(10)]
        fast = gnp.compile(network, nodeset)
        slow = gnp.compile(network, nodeset, trace=True)
        for _ in range(2):
            assert [fast(step) for step in range(20)] == [slow(step) for step in range(20)]
            fast.restart()
            slow.restart()
        assert fast.genes.tobytes() == slow.genes.tobytes()
