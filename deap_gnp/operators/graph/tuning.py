"""The compiled edits that tune a node's genes, and leave the links alone. They are called as those in `edits` are.

Nodes that have the same function are *twins*. Most changes are made to all the twins, so that they stay alike.
"""

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Record, Records
from deap_gnp.engine.jit import helper
from deap_gnp.engine.rng import draw, draw_index
from deap_gnp.operators.generation import sort_cuts
from deap_gnp.operators.graph.drafts import (
    draw_node,
    function_of,
    set_function,
)
from deap_gnp.operators.graph.draws import (
    draw_cut,
    draw_judgment,
    draw_parameter,
    draw_steps,
    mirrored,
    moved_cut,
)

# The chances with which...
JUMP = 0.2  # a cut goes anywhere, where otherwise it moves a little
ALONE = 1 / 3  # a nudge changes one node, and not its twins


@helper
def nudge_cut(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Move a cut, mostly a little, together with the cuts that repeat or mirror it."""
    rng, node = draw_node(rng, draft, size, JUDGMENT)
    function = function_of(draft, node, functions)
    if function.n_cuts == 0:
        return rng
    rng, number = draw_index(rng, 0, function.n_cuts)
    rng, steps = _draw_strides(rng)
    rng, alone = _draw_alone(rng)
    old = draft[node, 0].cuts[number]
    new = moved_cut(old, steps, function)
    rng, chance = draw(rng)
    if chance < JUMP:
        rng, new = draw_cut(rng, function)
    for other in range(1, size):
        if _goes_with(draft, other, node, alone):
            for gene in draft[other]:
                if gene.cuts[number] == old:
                    gene.cuts[number] = new
                elif gene.cuts[number] == mirrored(old, function):
                    gene.cuts[number] = mirrored(new, function)
                sort_cuts(gene)
    return rng


@helper
def nudge_period(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Ask a question over a slightly longer or shorter period, or ask another family's over about the same."""
    rng, node = draw_node(rng, draft, size, JUDGMENT)
    old = function_of(draft, node, functions)
    rng, steps = _draw_strides(rng)
    number = int(draft[node, 0].function) + steps
    rng, way = draw_index(rng, 0, 4)
    # One time in four, or past the end of its family, look anywhere for a period within a factor of 2.
    if way == 0 or not 0 <= number < old.n_of_kind or functions[JUDGMENT, number].family != old.family:
        for _ in range(16):
            rng, number = draw_judgment(rng, functions)
            if old.period / 2 <= functions[JUDGMENT, number].period <= old.period * 2:
                break
    if not _is_alike(old, functions[JUDGMENT, number]):
        return rng
    rng, alone = _draw_alone(rng)
    _replace_function(draft, size, node, number, alone)
    return rng


@helper
def nudge_parameter(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Give a node a parameter, move it a little, or take it away: set it to the low end of its range."""
    rng, node = draw_index(rng, 1, size)
    function = function_of(draft, node, functions)
    rng, way = draw_index(rng, 0, 4)
    if draft[node, 0].parameter <= function.low:
        rng, parameter = draw_parameter(rng, function, 1.0)
    elif way == 0:
        parameter = function.low
    else:
        rng, steps = draw_steps(rng)
        parameter = min(max(draft[node, 0].parameter + steps * function.step, function.low), function.high)
    rng, alone = _draw_alone(rng)
    for other in range(1, size):
        if _goes_with(draft, other, node, alone or draft[node, 0].kind == PROCESSING):
            for gene in draft[other]:
                if gene.function == draft[node, 0].function:
                    gene.parameter = parameter
    return rng


@helper
def change_action(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Give an action another function: a fixed one if it is fixed, and else one that learns, with its twins."""
    rng, node = draw_node(rng, draft, size, PROCESSING)
    rng, subnode = draw_index(rng, 0, draft.shape[1])
    gene = draft[node, subnode]
    old = functions[PROCESSING, gene.function]
    rng, number = draw_index(rng, old.first_peer, old.first_peer + old.n_peers)
    if old.learns:
        _replace_function(draft, size, node, number, False)
    else:
        gene.function = number
        gene.parameter = min(max(gene.parameter, functions[PROCESSING, number].low), functions[PROCESSING, number].high)
    return rng


@helper
def _draw_strides(rng: int) -> tuple[int, int]:
    """Return a few steps, or twice as many, since cuts and periods lie close together."""
    rng, steps = draw_steps(rng)
    rng, stride = draw_index(rng, 1, 3)
    return rng, stride * steps


@helper
def _draw_alone(rng: int) -> tuple[int, bool]:
    rng, chance = draw(rng)
    return rng, chance < ALONE


@helper
def _is_alike(first: Record, second: Record) -> bool:
    """Whether a node can change from one function to the other, and keep its links, cuts and parameter."""
    same_cuts = first.n_cuts == second.n_cuts and first.cut_low == second.cut_low and first.cut_high == second.cut_high
    return same_cuts and first.n_links == second.n_links and first.low == second.low and first.high == second.high


@helper
def _goes_with(draft: Records, other: int, node: int, alone: bool) -> bool:
    """Whether a change to `node` is made to `other` too."""
    is_twin = draft[other, 0].kind == draft[node, 0].kind and draft[other, 0].function == draft[node, 0].function
    return other == node or (is_twin and not alone)


@helper
def _replace_function(draft: Records, size: int, node: int, number: int, alone: bool) -> None:
    for other in range(1, size):
        if other != node and _goes_with(draft, other, node, alone):
            set_function(draft, other, number)
    set_function(draft, node, number)
