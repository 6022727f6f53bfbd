"""The graph walk with its Sarsa update: the only one, for compiled and for Python worlds.

An episode is always in one of three phases: at a JUDGMENT node, at a PROCESSING node, or BETWEEN two time steps. The
functions here do a small piece of work each, and all that they remember is in the episode's state, which leaves a
driver free to take episodes in any order. Nothing is allocated.
"""

from typing import Any, NamedTuple

from deap_gnp.engine.genes import JUDGMENT, Record, Records
from deap_gnp.engine.jit import either, helper, unsigned
from deap_gnp.engine.rng import SEED_BITS, draw
from deap_gnp.engine.world import CONTINUE, DONE, World, act, advance, judge

BETWEEN = 2


class Rules(NamedTuple):
    """The constants of a walk."""

    functions: Records
    time_limit: int
    subnodes: tuple[int, ...]  # (0, 1, ...): a tuple's length is known when compiling, so loops over it unroll


class Rates(NamedTuple):
    """Sarsa's constants. A frozen walk has None in their place."""

    alpha: float
    gamma: float
    epsilon: float


def walk_fields(n_agents: int) -> list[tuple[Any, ...]]:
    """Return the fields that the walk adds to a world's state. One record for both spares a lookup at every node."""
    return [
        ("_start", "u4"),  # this field and the next two index the flat genes
        ("_node", "u4"),
        ("_last", "u4"),  # the sub-node that was chosen last and awaits its update, or `_start` if none does
        ("_rng", "u4"),
        ("_time", "i4"),  # units left in this step
        ("_agent", "u2"),  # whose turn it is
        ("_finished", "?"),
        ("_failed", "?"),  # the judgment at `_last` returned `_outcome`, which has no link
        ("_outcome", "i8"),
        ("_waiting", "f8", (n_agents, 3)),  # each agent's node, last sub-node and reward, between its turns
    ]


@helper
def phase(state: Record, genes: Records) -> int:
    return either(state._time > 0, genes[state._node].kind, BETWEEN)


@helper
def choose(state: Record, genes: Records, rules: Rules, rates: Rates | None) -> None:
    """Pick a sub-node of the current node epsilon-greedily, with ties to the first, and update the one before."""
    choice, best = 0, genes[state._node].q
    for subnode in range(1, len(rules.subnodes)):
        q = genes[unsigned(state._node + subnode)].q
        choice = subnode if q > best else choice
        best = max(best, q)
    if rates is not None:
        state._rng, _ = draw(state._rng)
        # Each sub-node has an equal stretch of the generator's states below epsilon's share of them.
        stretch = rates.epsilon * 2**SEED_BITS / len(rules.subnodes)
        for subnode in range(len(rules.subnodes) - 1, -1, -1):
            choice = subnode if state._rng < int(stretch * (subnode + 1)) else choice
    chosen = unsigned(state._node + choice)
    _update(state, genes, genes[chosen].q, rates)
    state._last = chosen


@helper
def visit(kind: int, world: World, state: Record, genes: Records, rules: Rules) -> None:
    """Run the chosen sub-node, which is of this `kind`, and follow its link."""
    gene = genes[state._last]
    function = rules.functions[kind][gene.function]
    outcome = 0
    if kind == JUDGMENT:
        outcome = judge(world, state, gene)
        if not 0 <= outcome < function.n_links:
            state._finished, state._failed, state._outcome, state._time = True, True, outcome, 0
            return
    else:
        act(world, state, gene)
    gene.taken |= 1 << outcome
    state._node = state._start + gene.links[unsigned(outcome)] * len(rules.subnodes)
    state._time -= function.delay


@helper
def begin_step(world: World, state: Record, genes: Records, rules: Rules, rates: Rates | None) -> None:
    """Advance the world and, unless it is done, give the next agent its time."""
    state.step += 1
    signal = advance(world, state)
    if signal != CONTINUE:
        restart(state, genes, rules, rates)
        if signal == DONE:
            state._finished = True
            return
    _pass_turn(state)
    state._time = rules.time_limit


@helper
def begin_episode(state: Record, genes: Records, rules: Rules) -> None:
    """Prepare a state whose `_start` and `_rng` are set."""
    state._agent = len(state._waiting) - 1
    restart(state, genes, rules, None)


@helper
def restart(state: Record, genes: Records, rules: Rules, rates: Rates | None) -> None:
    """End each agent's walk, with nothing left to expect, and put it on the first node."""
    for _ in range(len(state._waiting)):
        _pass_turn(state)
        _update(state, genes, 0.0, rates)
        state._last = state._start
        state._node = state._start + genes[state._start].links[0] * len(rules.subnodes)


@helper
def _update(state: Record, genes: Records, next_q: float, rates: Rates | None) -> None:
    if rates is not None and state._last != state._start:
        gene = genes[state._last]
        gene.q += rates.alpha * (state.reward + rates.gamma * next_q - gene.q)
    state.reward = 0.0


@helper
def _pass_turn(state: Record) -> None:
    if len(state._waiting) > 1:  # known when compiling
        place = state._waiting[state._agent]
        place[0], place[1], place[2] = state._node, state._last, state.reward
        state._agent = (state._agent + 1) % len(state._waiting)
        place = state._waiting[state._agent]
        state._node, state._last, state.reward = int(place[0]), int(place[1]), place[2]
