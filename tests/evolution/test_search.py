import random

import pytest

import deap_gnp as gnp
from deap_gnp.environments import Tileworld
from tests.environments.test_ant import ANT, KOZA


def test_evolve_stops_at_its_target_or_budget_and_leaves_random_alone():
    before = random.getstate()
    result = gnp.evolve(ANT, seed=1, target=89)
    assert result.best.fitness.values == gnp.Evaluator(ANT)(result.best) == (89,)
    assert result.evaluations == sum(result.logbook.select("nevals")) < 50_000
    assert gnp.evolve(ANT, seed=1, target=89, n_jobs=1).best == result.best
    assert 450 < gnp.evolve(Tileworld(0), seed=0, max_evaluations=500, sarsa=gnp.Sarsa()).evaluations <= 500
    assert gnp.evolve(ANT, seed=0, target=89, population=[gnp.build(ANT.nodeset, KOZA)]).evaluations == 1
    assert random.getstate() == before


def parity(time_limit):
    nodeset = gnp.NodeSet(time_limit)
    nodes = {}
    for bit in range(5):
        nodeset.add_judgment(lambda bits, bit=bit: bits >> bit & 1, name=f"bit {bit}")
        nodes |= {(bit, odd): (f"bit {bit}", (bit + 1, odd), (bit + 1, 1 - odd)) for odd in (0, 1)}
    for odd in 0, 1:
        nodeset.add_action(lambda bits, odd=odd: odd, name=f"say {odd}")
        nodes[5, odd] = (f"say {odd}", (0, 0))
    return nodeset, nodes


def count_right(agent):
    return sum(agent.restart() or agent(bits) == bits.bit_count() % 2 for bits in range(32))


@pytest.mark.parametrize(("time_limit", "right"), [(5, 0), (6, 32)])
def test_the_user_is_told_when_steps_end_before_their_action(time_limit, right, caplog):
    nodeset, nodes = parity(time_limit)
    assert count_right(gnp.compile(gnp.build(nodeset, nodes), nodeset)) == right
    assert ("NodeSet(time_limit=6)" in caplog.text) == (right == 0)
    caplog.clear()
    gnp.evolve(gnp.Simulation(nodeset, count_right), seed=0, target=32, max_evaluations=20)
    assert ("NodeSet(time_limit=6)" in caplog.text) == (right == 0)


def test_healthy_runs_and_waiting_loops_are_not_remarked_on(caplog):
    nodeset, _ = parity(5)
    gnp.build(nodeset, {1: ("bit 0", 1, 2), 2: ("say 1", 1)})
    gnp.evolve(gnp.Simulation(nodeset, count_right), seed=0, target=16)
    assert not caplog.text
