import math
import random

import numpy as np
import pytest

import deap_gnp as gnp
from tests.environments.test_ant import ANT


class PlainAnt:
    def __init__(self):
        self.food, self.place, self.heading = {complex(*cell) for cell in np.argwhere(ANT.world.pellets)}, 0, 1j

    def ahead(self):
        place = self.place + self.heading
        return complex(place.real % 32, place.imag % 32)

    def forward(self):
        self.place = self.ahead()
        self.food.discard(self.place)


def forage(agent):
    ant = PlainAnt()
    for _ in range(600):
        before = len(ant.food)
        agent(ant)
        agent.reward(before - len(ant.food))
    return 89 - len(ant.food)


@pytest.mark.parametrize("scoring", ["online", "greedy"])
def test_plain_callables_and_compiled_code_agree_exactly(scoring):
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda ant: ant.ahead() in ant.food, name="food ahead")
    nodeset.add_action(PlainAnt.forward)
    nodeset.add_action(lambda ant: setattr(ant, "heading", ant.heading * 1j), name="left")
    nodeset.add_action(lambda ant: setattr(ant, "heading", ant.heading * -1j), name="right")
    networks = [gnp.genRandom(nodeset, 5, 8) for _ in range(20)]
    plain = gnp.Simulation(nodeset, forage)
    slow, fast = (gnp.Evaluator(each, gnp.Sarsa(scoring=scoring)).batch(networks) for each in (plain, ANT))
    assert slow == fast
    assert [score.genes.tobytes() for score in slow] == [score.genes.tobytes() for score in fast]
    assert plain.trace(networks[0]) == ANT.trace(networks[0])


@pytest.mark.parametrize("outcome", [2, -1, None, 0.5])
def test_a_callables_bad_outcome_names_it(outcome):
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda: outcome, name="wild")
    nodeset.add_action(print)
    with pytest.raises(ValueError, match=f"'wild' returned {outcome}"):
        gnp.compile(gnp.build(nodeset, {1: ("wild", 1, 1)}), nodeset)()


def test_a_simulation_that_draws_from_random_replays():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(bool)
    nodeset.add_action(int)
    evaluate, network = gnp.Evaluator(gnp.Simulation(nodeset, lambda _: random.random()), None), gnp.genRandom(nodeset)
    outside = random.getstate()
    assert evaluate(network) == evaluate(network) == (random.Random(network.seed).random(),)
    assert random.getstate() == outside


def test_nan_in_a_python_world_is_refused():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(float, cuts=(0, 1))
    nodeset.add_action(str)
    network = gnp.build(nodeset, {1: {"function": "float", "cuts": [0.5], "next": [2, 2]}, 2: ("str", 1)})
    agent = gnp.compile(network, nodeset)
    assert agent(math.inf) == "inf"
    with pytest.raises(ValueError, match="finite number, not nan"):
        agent.reward(math.nan)
    with pytest.raises(ValueError, match="'float' returned nan"):
        agent(math.nan)
