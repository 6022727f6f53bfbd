"""The graph walk: the only one, for compiled and for Python worlds. Without a learning rule it is frozen.

A time step is `begin_step` and then, while `state._time` is left, `choose` and a visit to the chosen sub-node. These
functions do a small piece of work each, and all that they remember is in the episode's state, which leaves a driver
free to take episodes in any order. Nothing is allocated.
"""

from typing import NamedTuple

import numpy as np

from deap_gnp.engine import learning_rule
from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Record, Records
from deap_gnp.engine.jit import helper, unsigned
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.world import CONTINUE, DONE, World, act, advance, judge

Field = tuple[str, np.dtype | str] | tuple[str, np.dtype | str, tuple[int, ...]]  # of a structured array


class Rules(NamedTuple):
    """What a walk needs to know of the node set and of the networks' shape."""

    functions: Records  # a table of `genes.FUNCTION`, indexed by [kind][function]
    time_limit: int  # the units of delay in one time step
    subnodes: tuple[int, ...]  # (0, 1, ...): a tuple's length is known when compiling, so loops over it unroll


def walk_fields(n_agents: int) -> list[Field]:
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
def choose(state: Record, genes: Records, rules: Rules, learning: LearningRule | None) -> None:
    """Pick a sub-node of the current node, and update the one before. A frozen walk picks the first of the best."""
    node = state._node
    choice = 0
    best = genes[node].q
    for subnode in range(1, len(rules.subnodes)):
        q = genes[unsigned(node + subnode)].q
        choice = subnode if q > best else choice
        best = max(best, q)
    if learning is not None:
        choice = learning_rule.choose(learning, state, choice, len(rules.subnodes))
    chosen = unsigned(node + choice)
    _update(state, genes, genes[chosen].q, best, learning)
    state._last = chosen


@helper
def visit_judgment(world: World, state: Record, genes: Records, rules: Rules) -> None:
    """Ask the chosen sub-node's question, and follow the link of its outcome."""
    gene = genes[state._last]
    function = rules.functions[JUDGMENT][gene.function]
    outcome = judge(world, state, gene)
    if 0 <= outcome < function.n_links:
        _follow(state, gene, outcome, function.delay, rules)
    else:
        state._finished = True
        state._failed = True
        state._outcome = outcome
        state._time = 0


@helper
def visit_action(world: World, state: Record, genes: Records, rules: Rules) -> bool:
    """Take the chosen sub-node's action, and follow its link. Return whether the world must then `follow_up`."""
    gene = genes[state._last]
    function = rules.functions[PROCESSING][gene.function]
    must_follow_up = act(world, state, gene)
    _follow(state, gene, 0, function.delay, rules)
    return must_follow_up


@helper
def _follow(state: Record, gene: Record, link: int, delay: int, rules: Rules) -> None:
    gene.taken |= 1 << link
    state._node = state._start + gene.links[unsigned(link)] * len(rules.subnodes)
    state._time -= delay


@helper
def begin_step(world: World, state: Record, genes: Records, rules: Rules, learning: LearningRule | None) -> bool:
    """Advance the world and give the next agent its time. Return False if the world is done instead."""
    state.step += 1
    signal = advance(world, state)
    if signal != CONTINUE:
        restart(state, genes, rules, learning)
        if signal == DONE:
            state._finished = True
            return False
    if learning is not None:
        learning_rule.observe(learning, state, genes)
    _pass_turn(state)
    state._time = rules.time_limit
    return True


@helper
def begin_episode(state: Record, genes: Records, rules: Rules) -> None:
    """Prepare a state whose `_start` and `_rng` are set."""
    state._agent = len(state._waiting) - 1
    restart(state, genes, rules, None)


@helper
def restart(state: Record, genes: Records, rules: Rules, learning: LearningRule | None) -> None:
    """End each agent's walk, with nothing left to expect, and put it on the first node."""
    for _ in range(len(state._waiting)):
        _pass_turn(state)
        _update(state, genes, 0.0, 0.0, learning)
        state._last = state._start
        state._node = state._start + genes[state._start].links[0] * len(rules.subnodes)


@helper
def _update(state: Record, genes: Records, next_q: float, best_q: float, learning: LearningRule | None) -> None:
    """Let the learning rule update the sub-node that awaits it, which uses up the reward gathered since."""
    if learning is not None and state._last != state._start:
        learning_rule.update(learning, state, genes[state._last], next_q, best_q)
    state.reward = 0.0


@helper
def _pass_turn(state: Record) -> None:
    """Put the current agent's place in the walk aside, and take up the next agent's."""
    if len(state._waiting) > 1:  # known when compiling
        saved = state._waiting[state._agent]
        saved[0] = state._node
        saved[1] = state._last
        saved[2] = state.reward
        state._agent = (state._agent + 1) % len(state._waiting)
        saved = state._waiting[state._agent]
        state._node = int(saved[0])
        state._last = int(saved[1])
        state.reward = saved[2]
