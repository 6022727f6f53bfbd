import numpy as np

import deap_gnp as gnp
from deap_gnp.environments import Tileworld
from deap_gnp.environments import tileworld as tiles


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
