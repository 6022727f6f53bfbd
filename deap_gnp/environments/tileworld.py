"""Tileworld: three agents, which share one network, push three tiles into three holes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper
from deap_gnp.engine.world import CONTINUE, DONE, RESTART
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks

SIDE, COUNT, N_STEPS, N_OBSTACLES = 12, 3, 60, 10
FLOOR, OBSTACLE, TILE, HOLE, AGENT = range(5)
FORWARD, LEFT, RIGHT, STAY = range(4)
GONE = -1

# A place is row * SIDE + column. Headings run clockwise from north, and sides are ahead, behind, left and right.
_MOVES = (-SIDE, 1, SIDE, -1)
_TURNS = (0, 2, 3, 1)
_SIDES = ("ahead", "behind", "left", "right")


def _geometry() -> tuple[np.ndarray, np.ndarray]:
    """Return the distance between any two places, and for each heading the side that the second lies on."""
    rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
    south, east = rows - rows[:, None], columns - columns[:, None]
    views = (-south, east), (east, south), (south, -east), (-east, -south)
    sides = [np.where(abs(on) >= abs(right), np.where(on > 0, 0, 1), np.where(right < 0, 2, 3)) for on, right in views]
    return (abs(south) + abs(east)).astype(np.int8), np.array(sides, np.int8)


_DISTANCE, _SIDE_OF = _geometry()


@helper
def _nearest(places: Any, origin: int, other_than: int) -> int:
    best, least = GONE, 2 * SIDE
    for place in places:
        if place != GONE and place != other_than and _DISTANCE[origin, place] < least:
            best, least = place, _DISTANCE[origin, place]
    return best


@helper
def _distance_left(state: Record) -> int:
    total = 0
    for tile in state.tiles:
        total += int(_DISTANCE[tile, _nearest(state.holes, tile, GONE)]) if tile != GONE else 0
    return total


@helper
def _replace(places: Any, old: int, new: int) -> None:
    for index in range(len(places)):
        if places[index] == old:
            places[index] = new


@helper
def _pay(state: Record, points: int) -> None:
    state.score += points
    state.reward += points


class Worlds(NamedTuple):
    """An episode plays each world in turn."""

    grids: np.ndarray
    places: np.ndarray  # worlds x (tiles, holes, agents) x 3
    headings: np.ndarray

    def advance(self, state: Record) -> int:
        state.turn += 1
        if state.world >= 0:
            if state.tiles_left and state.turn < COUNT * N_STEPS:
                return CONTINUE
            _pay(state, 3 * (N_STEPS - (state.turn + COUNT - 1) // COUNT))
        state.world += 1
        if state.world == len(self.grids):
            return DONE
        for place in range(SIDE * SIDE):
            state.grid[place] = self.grids[state.world, place]
        for i in range(COUNT):
            state.tiles[i], state.holes[i] = self.places[state.world, 0, i], self.places[state.world, 1, i]
            state.agents[i], state.headings[i] = self.places[state.world, 2, i], self.headings[state.world, i]
        state.turn, state.tiles_left = 0, COUNT
        return RESTART

    def judge(self, state: Record, gene: Record) -> int:
        here, heading = state.agents[state.step % COUNT], state.headings[state.step % COUNT]
        if gene.function < 4:
            return state.grid[here + _MOVES[(heading + _TURNS[gene.function]) % 4]]
        sought = _nearest(state.holes if gene.function == 6 else state.tiles, here, GONE)
        if gene.function == 5:
            sought = _nearest(state.tiles, here, sought)
        elif gene.function == 7:
            sought = _nearest(state.holes, sought, GONE)
        return 4 if sought == GONE else _SIDE_OF[heading, here, sought]

    def act(self, state: Record, gene: Record) -> None:
        agent, grid = state.step % COUNT, state.grid
        if gene.function == LEFT or gene.function == RIGHT:
            state.headings[agent] = (state.headings[agent] + (3 if gene.function == LEFT else 1)) % 4
        elif gene.function == FORWARD:
            here, move = state.agents[agent], _MOVES[state.headings[agent]]
            ahead, beyond = here + move, here + 2 * move
            if grid[ahead] == TILE and (grid[beyond] == FLOOR or grid[beyond] == HOLE):
                before, drops = _distance_left(state), int(grid[beyond] == HOLE)
                _replace(state.tiles, ahead, GONE if drops else beyond)
                _replace(state.holes, beyond, GONE)
                grid[ahead], grid[beyond] = FLOOR, FLOOR if drops else TILE
                state.tiles_left -= drops
                state.dropped += drops
                _pay(state, 100 * drops + 20 * (before - _distance_left(state)))
            if grid[ahead] == FLOOR:
                grid[here], grid[ahead], state.agents[agent] = FLOOR, AGENT, ahead


class Tileworld(CompiledEnvironment):
    """Walled 12 x 12 worlds, one for each seed, played for 60 steps each.

    The "score" is 100 for a tile dropped, 3 for a step left over and 20 for each cell by which tiles have come nearer
    to holes. "dropped" counts the tiles.
    """

    def __init__(self, seeds: int | Sequence[int] = range(10)) -> None:
        nodeset = NodeSet()
        for side in _SIDES:
            nodeset.add_judgment(
                side if side in ("ahead", "behind") else f"on the {side}",
                ("floor", "obstacle", "tile", "hole", "agent"),
            )
        for sought in "nearest tile", "second tile", "nearest hole", "hole nearest the tile":
            nodeset.add_judgment(sought, (*_SIDES, "none"))
        for name in "forward", "left", "right", "stay":
            nodeset.add_action(name)
        worlds = [_generate(checks.whole("a seed", seed, 0)) for seed in np.atleast_1d(seeds)]
        checks.whole("the number of seeds", len(worlds), 1)
        state = {name: np.zeros(COUNT, np.int64) for name in ("tiles", "holes", "agents", "headings")}
        counters = {"world": -1, "turn": 0, "tiles_left": 0, "dropped": 0, "grid": np.zeros(SIDE * SIDE, np.int8)}
        super().__init__(nodeset, Worlds(*map(np.array, zip(*worlds, strict=True))), state | counters, n_agents=COUNT)


def _generate(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scatter everything at random, except that each tile starts with room on all four sides to be pushed."""
    rng = np.random.RandomState(seed)  # whose stream NumPy promises never to change
    grid = np.pad(np.full((SIDE - 2, SIDE - 2), FLOOR, np.int8), 1, constant_values=OBSTACLE).ravel()
    grid[rng.choice(np.flatnonzero(grid == FLOOR), N_OBSTACLES, replace=False)] = OBSTACLE
    places = np.zeros((3, COUNT), np.int64)
    for row, thing in zip(places, (TILE, HOLE, AGENT), strict=True):
        for i in range(COUNT):
            free = np.flatnonzero(grid == FLOOR)
            row[i] = rng.choice(free[(grid[free[:, None] + _MOVES] == FLOOR).all(axis=1)] if thing == TILE else free)
            grid[row[i]] = thing
    return grid, places, rng.randint(4, size=COUNT).astype(np.int64)
