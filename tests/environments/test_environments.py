import os
import random

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import check_estimator

import deap_gnp as gnp
from deap_gnp.classification import GNPClassifier
from deap_gnp.engine.jit import kernel
from deap_gnp.environments import GymTask, SantaFeAnt, Tileworld
from deap_gnp.environments import tileworld as tiles
from tests.helpers import python

ANT = SantaFeAnt()
KOZA = {
    1: ("food ahead", 3, 2),
    2: ("forward", 1),
    3: ("left", 4),
    4: ("food ahead", 6, 5),
    5: ("forward", 7),
    6: ("right", 7),
    7: ("right", 8),
    8: ("left", 9),
    9: ("right", 10),
    10: ("food ahead", 12, 11),
    11: ("forward", 2),
    12: ("left", 2),
}


def test_kozas_program_eats_the_whole_trail():
    assert (ANT.world.pellets.shape, ANT.world.pellets.max()) == ((32, 32), 89)
    assert gnp.Evaluator(ANT)(gnp.build(ANT.nodeset, KOZA)) == (89,)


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


def test_tileworld_scores_a_push_worked_by_hand():
    world = Tileworld(0)
    grid = world.world.grids[0].reshape(12, 12)
    grid[1:-1, 1:-1] = tiles.FLOOR
    for i, row in enumerate((2, 5, 8)):  # each agent faces east, with a tile and a hole in line
        grid[row, [1, 2, 5]] = tiles.AGENT, tiles.TILE, tiles.HOLE
        world.world.places[0, :, i] = 12 * row + np.array([2, 5, 1])
    world.world.headings[:] = 1
    pusher = gnp.build(world.nodeset, {1: ("nearest tile", 2, 3, 3, 3, 3), 2: ("forward", 1), 3: ("stay", 1)})
    assert gnp.Evaluator(world, objectives=("score", "dropped"))(pusher) == (300 + 20 * 9 + 3 * 57, 3)
    # Each agent has a node of its own, so all three take the first step of a sequence.
    sequence = gnp.build(world.nodeset, {1: ("left", 2), 2: ("right", 1)})
    assert [visit.function for visit in world.trace(sequence)[:6]] == ["left"] * 3 + ["right"] * 3


def test_evolve_stops_at_its_target_or_budget_and_leaves_random_alone():
    before = random.getstate()
    result = gnp.evolve(ANT, seed=1, target=89)
    assert result.best.fitness.values == gnp.Evaluator(ANT)(result.best) == (89,)
    assert result.evaluations == sum(result.logbook.select("nevals")) < 50_000
    assert gnp.evolve(ANT, seed=1, target=89, n_jobs=1).best == result.best
    assert 450 < gnp.evolve(Tileworld(0), seed=0, max_evaluations=500, sarsa=gnp.Sarsa()).evaluations <= 500
    assert gnp.evolve(ANT, seed=0, target=89, population=[gnp.build(ANT.nodeset, KOZA)]).evaluations == 1
    assert random.getstate() == before


def test_a_gymnasium_task_is_learnt():
    task = GymTask("CartPole-v1", n_episodes=3)
    assert np.mean(task.returns(gnp.evolve(task, seed=0, target=200).best, range(100, 105))) > 80
    with pytest.raises(ValueError, match="discrete"):
        GymTask("Pendulum-v1")


def test_the_classifier_conforms_and_ignores_row_order():
    check_estimator(GNPClassifier(n_networks=3, max_evaluations=2_400), on_skip=None)
    X, y = load_wine(return_X_y=True)
    first, second = (GNPClassifier(5, 10_000, 0).fit(X[::step], y[::step]) for step in (1, -1))
    assert first.predict(X).tolist() == second.predict(X[::-1])[::-1].tolist()
    assert first.score(X, y) > 0.9
    assert "class = 2" in first.rules()


WORLD = """
from typing import NamedTuple
import deap_gnp as gnp
from prize import prize

class World(NamedTuple):
    steps: int
    def advance(self, state): return gnp.DONE if state.step == self.steps else gnp.CONTINUE
    def judge(self, state, gene): return 0
    def act(self, state, gene): state.score += {factor} * prize()

def score():
    nodeset = gnp.NodeSet(); nodeset.add_judgment("ask"); nodeset.add_action("do")
    return gnp.Evaluator(gnp.CompiledEnvironment(nodeset, World(1)))(gnp.build(nodeset, {{1: ("do", 1)}}))[0]
"""


def test_the_disk_cache_serves_no_stale_or_foreign_code(tmp_path):
    def run(prize, *modules):
        (tmp_path / "prize.py").write_text(f"import deap_gnp\n@deap_gnp.helper\ndef prize(): return {prize}")
        code = "; ".join(f"import {name}; print({name}.score())" for name in modules)
        return python(code, cwd=tmp_path, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}).split()

    for name, factor in ("one", 1), ("ten", 10):
        (tmp_path / f"{name}.py").write_text(WORLD.format(factor=factor))
    assert run(2, "one", "ten") == ["2.0", "20.0"]
    (tmp_path / "one.py").unlink()
    assert run(3, "ten") == ["30.0"]


LAYOUT = """
import enum
from typing import NamedTuple
import deap_gnp as gnp

Bonus = enum.IntEnum("Bonus", {{"USUAL": {bonus}}})
Pay = NamedTuple("Pay", [(name, float) for name in {fields}])

class World(NamedTuple):
    pay: Pay
    def advance(self, state): return gnp.DONE if state.step else gnp.CONTINUE
    def judge(self, state, gene): return 0
    def act(self, state, gene): state.score += self.pay.gain - self.pay.loss + Bonus.USUAL.value

nodeset = gnp.NodeSet(); nodeset.add_judgment("ask"); nodeset.add_action("do")
world = gnp.CompiledEnvironment(nodeset, World(Pay(gain=50.0, loss=5.0)))
print(gnp.Evaluator(world)(gnp.build(nodeset, {{1: ("do", 1)}}))[0])
"""


def test_the_disk_cache_sees_the_order_of_fields_and_the_values_of_enums(tmp_path):
    for fields, bonus in (("gain", "loss"), 0), (("loss", "gain"), 0), (("loss", "gain"), 100):
        (tmp_path / "layout.py").write_text(LAYOUT.format(fields=fields, bonus=bonus))
        assert (
            float(python("import layout", cwd=tmp_path, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}))
            == 45 + bonus
        )


def test_without_a_writable_folder_kernels_compile_in_memory(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


def test_a_simulation_that_draws_from_random_replays():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(bool)
    nodeset.add_action(int)
    evaluate, network = gnp.Evaluator(gnp.Simulation(nodeset, lambda _: random.random()), None), gnp.genRandom(nodeset)
    outside = random.getstate()
    assert evaluate(network) == evaluate(network) == (random.Random(network.seed).random(),)
    assert random.getstate() == outside
