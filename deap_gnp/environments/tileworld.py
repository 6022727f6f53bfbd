"""Tileworld: three agents, which share one network, push three tiles into three holes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper
from deap_gnp.engine.world import CONTINUE, DONE, RESTART
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks

SIDE = 12
COUNT = 3  # of tiles, of holes and of agents
N_STEPS = 60  # for each agent in each world
N_OBSTACLES = 10

_POINTS_PER_DROP = 100
_POINTS_PER_CELL = 20  # by which the tiles have come nearer to holes
_POINTS_PER_SPARE_STEP = 3

FLOOR, OBSTACLE, TILE, HOLE, AGENT = range(5)  # what a cell holds
FORWARD, LEFT, RIGHT, STAY = range(4)  # the actions
# Judgments 0 to 3 look at the cell on each side. These tell on which side something lies.
NEAREST_TILE, SECOND_TILE, NEAREST_HOLE, HOLE_NEAREST_TILE = range(4, 8)

# A place is row * SIDE + column, and headings run clockwise from north.
GONE = -1  # the place of a tile that was dropped, and of the hole that it filled
_MOVES = (-SIDE, 1, SIDE, -1)  # for each heading
_SIDES = ("ahead", "behind", "left", "right")
_AHEAD, _BEHIND, _ON_LEFT, _ON_RIGHT, _NOWHERE = range(5)
_TURNS = (0, 2, 3, 1)  # the right turns that would face each side


def _geometry() -> tuple[np.ndarray, np.ndarray]:
    """Return the distance between any two places, and for each heading the side that the second lies on."""
    rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
    south = rows - rows[:, None]
    east = columns - columns[:, None]
    sides = []
    for ahead, right in (-south, east), (east, south), (south, -east), (-east, -south):
        lengthways = np.where(ahead > 0, _AHEAD, _BEHIND)
        sideways = np.where(right < 0, _ON_LEFT, _ON_RIGHT)
        sides.append(np.where(abs(ahead) >= abs(right), lengthways, sideways))
    return (abs(south) + abs(east)).astype(np.int8), np.array(sides, np.int8)


_DISTANCE, _SIDE_OF = _geometry()


@helper
def _nearest(places: np.ndarray, origin: int, other_than: int) -> int:
    best = GONE
    least = 2 * SIDE
    for place in places:
        if place != GONE and place != other_than and _DISTANCE[origin, place] < least:
            best = place
            least = _DISTANCE[origin, place]
    return best


@helper
def _distance_left(state: Record) -> int:
    """Return the sum of the distances from each tile to its nearest hole."""
    total = 0
    for tile in state.tiles:
        if tile != GONE:
            total += int(_DISTANCE[tile, _nearest(state.holes, tile, GONE)])
    return total


@helper
def _replace(places: np.ndarray, old: int, new: int) -> None:
    for index in range(len(places)):
        if places[index] == old:
            places[index] = new


@helper
def _pay(state: Record, points: int) -> None:
    state.score += points
    state.reward += points


@helper
def _push(state: Record, tile: int, beyond: int) -> None:
    """Move a tile on to the floor or into the hole beyond it, and pay for that."""
    distance_before = _distance_left(state)
    state.grid[tile] = FLOOR
    if state.grid[beyond] == HOLE:
        state.grid[beyond] = FLOOR
        _replace(state.tiles, tile, GONE)
        _replace(state.holes, beyond, GONE)
        state.tiles_left -= 1
        state.dropped += 1
        _pay(state, _POINTS_PER_DROP)
    else:
        state.grid[beyond] = TILE
        _replace(state.tiles, tile, beyond)
    _pay(state, _POINTS_PER_CELL * (distance_before - _distance_left(state)))


class Worlds(NamedTuple):
    """An episode plays each world in turn."""

    grids: np.ndarray
    places: np.ndarray  # worlds x (tiles, holes, agents) x 3
    headings: np.ndarray

    def advance(self, state: Record) -> int:
        """Begin the next agent's turn, or the next world once this one is cleared or out of time."""
        state.turn += 1
        if state.world >= 0:
            if state.tiles_left and state.turn < COUNT * N_STEPS:
                return CONTINUE
            steps_begun = (state.turn + COUNT - 1) // COUNT
            _pay(state, _POINTS_PER_SPARE_STEP * (N_STEPS - steps_begun))
        state.world += 1
        if state.world == len(self.grids):
            return DONE
        for place in range(SIDE * SIDE):
            state.grid[place] = self.grids[state.world, place]
        for i in range(COUNT):
            state.tiles[i] = self.places[state.world, 0, i]
            state.holes[i] = self.places[state.world, 1, i]
            state.agents[i] = self.places[state.world, 2, i]
            state.headings[i] = self.headings[state.world, i]
        state.turn = 0
        state.tiles_left = COUNT
        return RESTART

    def judge(self, state: Record, gene: Record) -> int:
        """Return what is in a cell next to the agent, or the side on which a tile or a hole lies."""
        agent = state.step % COUNT
        here = state.agents[agent]
        heading = state.headings[agent]
        if gene.function < NEAREST_TILE:
            return state.grid[here + _MOVES[(heading + _TURNS[gene.function]) % 4]]
        sought = _nearest(state.holes if gene.function == NEAREST_HOLE else state.tiles, here, GONE)
        if gene.function == SECOND_TILE:
            sought = _nearest(state.tiles, here, sought)
        elif gene.function == HOLE_NEAREST_TILE:
            sought = _nearest(state.holes, sought, GONE)
        return _NOWHERE if sought == GONE else _SIDE_OF[heading, here, sought]

    def act(self, state: Record, gene: Record) -> None:
        """Turn, stay, or step forward, pushing any tile that has room to move."""
        agent = state.step % COUNT
        grid = state.grid
        if gene.function == LEFT or gene.function == RIGHT:
            right_turns = 3 if gene.function == LEFT else 1
            state.headings[agent] = (state.headings[agent] + right_turns) % 4
        elif gene.function == FORWARD:
            here = state.agents[agent]
            move = _MOVES[state.headings[agent]]
            ahead = here + move
            beyond = ahead + move
            if grid[ahead] == TILE and (grid[beyond] == FLOOR or grid[beyond] == HOLE):
                _push(state, ahead, beyond)
            if grid[ahead] == FLOOR:
                grid[here] = FLOOR
                grid[ahead] = AGENT
                state.agents[agent] = ahead


class Tileworld(CompiledEnvironment):
    """Three agents share one network, and push three tiles into three holes in walled 12 x 12 worlds.

    Each world is played for 60 steps. The "score" is 100 for a tile dropped, 3 for a step left over and 20 for each
    cell by which tiles have come nearer to holes. The objective "dropped" counts the tiles.

    Args:
        seeds: An episode plays one random world for each.

    Raises:
        ValueError: If there is no seed, or one is not a whole number from 0.
    """

    def __init__(self, seeds: int | Sequence[int] = range(10)) -> None:
        nodeset = NodeSet()
        for side in "ahead", "behind", "on the left", "on the right":
            nodeset.add_judgment(side, ("floor", "obstacle", "tile", "hole", "agent"))
        for sought in "nearest tile", "second tile", "nearest hole", "hole nearest the tile":
            nodeset.add_judgment(sought, (*_SIDES, "none"))
        for name in "forward", "left", "right", "stay":
            nodeset.add_action(name)
        worlds = [_generate(checks.whole("a seed", seed, 0)) for seed in np.atleast_1d(seeds)]
        checks.whole("the number of seeds", len(worlds), 1)
        state = {name: np.zeros(COUNT, np.int64) for name in ("tiles", "holes", "agents", "headings")}
        counters = {"world": -1, "turn": 0, "tiles_left": 0, "dropped": 0, "grid": np.zeros(SIDE * SIDE, np.int8)}
        grids, places, headings = map(np.array, zip(*worlds, strict=True))
        super().__init__(nodeset, Worlds(grids, places, headings), state | counters, n_agents=COUNT)


def _generate(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scatter everything at random, except that each tile starts with room on all four sides to be pushed."""
    rng = np.random.RandomState(seed)  # whose stream NumPy promises never to change
    grid = np.pad(np.full((SIDE - 2, SIDE - 2), FLOOR, np.int8), 1, constant_values=OBSTACLE).ravel()
    grid[rng.choice(np.flatnonzero(grid == FLOOR), N_OBSTACLES, replace=False)] = OBSTACLE
    places = np.zeros((3, COUNT), np.int64)
    for row, thing in zip(places, (TILE, HOLE, AGENT), strict=True):
        for i in range(COUNT):
            free = np.flatnonzero(grid == FLOOR)
            if thing == TILE:
                neighbours = grid[free[:, None] + _MOVES]
                free = free[(neighbours == FLOOR).all(axis=1)]
            row[i] = rng.choice(free)
            grid[row[i]] = thing
    return grid, places, rng.randint(4, size=COUNT).astype(np.int64)
