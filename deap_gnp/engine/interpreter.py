"""The graph walk with its Sarsa update: the only one, for compiled and for Python worlds.

A walker is one agent's place in one network. It is always in one of four phases: about to visit a JUDGMENT node or a
PROCESSING node, BETWEEN two time steps, or FINISHED. Each function here does the work of one phase and returns the
next, which leaves a driver free to take walkers in any order. Nothing is allocated.
"""

from typing import Any, NamedTuple

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Record
from deap_gnp.engine.jit import helper, unsigned
from deap_gnp.engine.rng import SEED_BITS, draw
from deap_gnp.engine.world import CONTINUE, DONE, World, act, advance, judge

BETWEEN, FINISHED = 2, 3

WALKER = np.dtype(
    [
        ("reward", "f8"),  # earned since the last sub-node was chosen
        ("rng", "u4"),
        ("time", "i4"),  # units left in this step
        ("start", "u4"),  # this field and the next two index the flat genes
        ("node", "u4"),
        ("last", "u4"),  # the sub-node that awaits its update, or `start` if none does
        ("episode", "u4"),
        ("teammate", "u4"),  # the walker that moves next: itself, unless agents take turns
        ("failed", "?"),  # the judgment at `last` returned an outcome without a link, left in `time`
    ],
    align=True,
)


class Rules(NamedTuple):
    """The constants of a walk."""

    functions: Any
    time_limit: int
    n_agents: int
    subnodes: tuple[int, ...]  # (0, 1, ...): a tuple's length is known when compiling, so loops over it unroll


class Rates(NamedTuple):
    """Sarsa's constants. A frozen walk has None in their place."""

    alpha: float
    gamma: float
    epsilon: float


@helper
def visit(kind: int, world: World, state: Record, walker: Record, genes: Any, rules: Rules, rates: Any) -> int:
    """Run the walker's node, which is of this `kind`, and follow its link."""
    chosen = _choose(walker, genes, rules, rates)
    gene = genes[unsigned(chosen)]
    _update(walker, genes, gene.q, rates)
    walker.last = chosen

    function = rules.functions[kind][gene.function]
    outcome = 0
    if kind == JUDGMENT:
        outcome = judge(world, state, gene)
        if not 0 <= outcome < function.n_links:
            walker.failed, walker.time = True, outcome
            return FINISHED
    else:
        act(world, state, gene)
        collect(state, walker)

    gene.taken |= 1 << outcome
    walker.time -= function.delay
    next_kind = _move(walker, genes, gene.links[unsigned(outcome)], rules)
    return next_kind if walker.time > 0 else BETWEEN


@helper
def begin_step(world: World, state: Record, walker: Record, walkers: Any, genes: Any, rules: Rules, rates: Any) -> int:
    """Advance the world after the walker's step, and return the phase of its teammate, who moves next."""
    state.step += 1
    signal = advance(world, state)
    collect(state, walker)
    if signal != CONTINUE:
        restart_team(walker, walkers, genes, rules, rates)
        if signal == DONE:
            return FINISHED
    teammate = walkers[walker.teammate]
    teammate.time = rules.time_limit
    return genes[teammate.node].kind


@helper
def restart_team(walker: Record, walkers: Any, genes: Any, rules: Rules, rates: Any) -> None:
    """End each agent's walk, with nothing left to expect, and put it on the first node."""
    for _ in range(rules.n_agents):
        walker = walkers[walker.teammate]
        _update(walker, genes, 0.0, rates)
        walker.last = walker.start
        _move(walker, genes, genes[walker.start].links[0], rules)


@helper
def collect(state: Record, walker: Record) -> None:
    """Credit the walker with the reward that the world has paid."""
    walker.reward += state.reward
    state.reward = 0.0


@helper
def _choose(walker: Record, genes: Any, rules: Rules, rates: Any) -> int:
    """Pick a sub-node epsilon-greedily; ties go to the first."""
    choice, best = 0, genes[walker.node].q
    for subnode in range(1, len(rules.subnodes)):
        q = genes[walker.node + subnode].q
        choice = subnode if q > best else choice
        best = max(best, q)
    if rates is not None:
        walker.rng, _ = draw(walker.rng)
        # Each sub-node has an equal stretch of the generator's states below epsilon's share of them.
        stretch = rates.epsilon * 2**SEED_BITS / len(rules.subnodes)
        for subnode in range(len(rules.subnodes) - 1, -1, -1):
            choice = subnode if walker.rng < int(stretch * (subnode + 1)) else choice
    return walker.node + choice


@helper
def _update(walker: Record, genes: Any, next_q: float, rates: Any) -> None:
    if rates is not None and walker.last != walker.start:
        gene = genes[walker.last]
        gene.q += rates.alpha * (walker.reward + rates.gamma * next_q - gene.q)
    walker.reward = 0.0


@helper
def _move(walker: Record, genes: Any, node: int, rules: Rules) -> int:
    walker.node = walker.start + node * len(rules.subnodes)
    return genes[walker.node].kind


def new_walkers(starts: np.ndarray, seeds: np.ndarray, n_agents: int) -> np.ndarray:
    """Return a ring of walkers for each episode, whose genes begin at `starts`."""
    walkers = np.zeros((len(starts), n_agents), WALKER)
    episodes, agents = np.arange(len(starts))[:, None], np.arange(n_agents)
    walkers["start"] = walkers["last"] = starts[:, None]
    walkers["rng"] = (seeds[:, None] + agents * 0x9E3779B9) % 2**SEED_BITS  # the golden ratio spreads the streams
    walkers["episode"] = episodes
    walkers["teammate"] = episodes * n_agents + (agents + 1) % n_agents
    return walkers.reshape(-1)
