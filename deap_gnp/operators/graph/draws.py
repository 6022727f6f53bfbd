"""Random genes for the graph operators. They lie on a grid, so that a search can tell what it has tried before."""

import math

from deap_gnp.engine.genes import GRID, JUDGMENT, PROCESSING, Record, Records
from deap_gnp.engine.jit import helper
from deap_gnp.engine.rng import draw, draw_index
from deap_gnp.operators.generation import sort_cuts
from deap_gnp.operators.graph.drafts import ask, draw_node

# A parameter is "plain" at the low end of its range: in a market, no delay or no duration. These are the chances that
# a new judgment's, and a new action's, is not.
JUDGMENT_PARAMETER = 0.15
ACTION_PARAMETER = 0.25
MIDDLE_CUT = 0.2  # the chance of the cut in the middle, which tells up from down
MEAN_EXTRA_STEPS = 1.2  # of a nudge, beyond the first


@helper
def draw_question(rng: int, draft: Records, size: int, node: int, functions: Records, reuse: float) -> int:
    """Give a node a random question. With the chance `reuse` it is one of the network's own, at another cut."""
    gene = draft[node, 0]
    rng, other = draw_node(rng, draft, size, JUDGMENT)
    model = draft[other, 0]
    rng, chance = draw(rng)
    if chance < reuse and model.kind == JUDGMENT:
        function = functions[JUDGMENT, model.function]
        ask(draft, node, model, functions)
        if function.n_cuts > 0:
            rng, cut = draw_cut(rng, function)
            gene.cuts[0] = mirrored(gene.cuts[0], function) if chance < reuse / 2 else cut
    else:
        rng, gene.function = draw_judgment(rng, functions)
        function = functions[JUDGMENT, gene.function]
        rng, gene.parameter = draw_parameter(rng, function, JUDGMENT_PARAMETER)
        for number in range(len(gene.cuts)):
            gene.cuts[number] = math.inf
            if number < function.n_cuts:
                rng, gene.cuts[number] = draw_cut(rng, function)
    sort_cuts(gene)
    ask(draft, node, gene, functions)
    return rng


@helper
def draw_judgment(rng: int, functions: Records) -> tuple[int, int]:
    """Return the number of a judgment, drawn by its weight."""
    while True:
        rng, number = draw_index(rng, 0, functions[JUDGMENT, 0].n_of_kind)
        rng, chance = draw(rng)
        if chance < functions[JUDGMENT, number].weight:
            return rng, number


@helper
def draw_action(rng: int, draft: Records, node: int, functions: Records) -> int:
    """Make a copied action differ from its original. One that learns will differ by what it learns."""
    for gene in draft[node]:
        old = functions[PROCESSING, gene.function]
        if not old.learns:
            rng, gene.function = draw_index(rng, old.first_peer, old.first_peer + old.n_peers)
        rng, gene.parameter = draw_parameter(rng, functions[PROCESSING, gene.function], ACTION_PARAMETER)
        gene.q = 0.0
    return rng


@helper
def draw_parameter(rng: int, function: Record, chance_of_any: float) -> tuple[int, float]:
    """Return a plain parameter or, with this chance, any other. Only whole numbers have a plain value."""
    rng, chance = draw(rng)
    if function.low == function.high or (function.is_whole and chance >= chance_of_any):
        return rng, function.low
    rng, steps = draw_index(rng, 1, round((function.high - function.low) / function.step) + 1)
    return rng, min(function.low + steps * function.step, function.high)


@helper
def draw_cut(rng: int, function: Record) -> tuple[int, float]:
    """Return the middle cut, or any but the outermost."""
    rng, chance = draw(rng)
    rng, place = draw_index(rng, 2, GRID - 1)
    return rng, _cut_at(GRID // 2 if chance < MIDDLE_CUT else place, function)


@helper
def draw_steps(rng: int) -> tuple[int, int]:
    """Return a small number of steps, up or down."""
    rng, chance = draw(rng)
    steps = 1 + int(-MEAN_EXTRA_STEPS * math.log(1 - chance))
    rng, chance = draw(rng)
    return rng, steps if chance < 0.5 else -steps


@helper
def moved_cut(cut: float, steps: int, function: Record) -> float:
    """Return the cut so many steps along the grid, within its range."""
    return _cut_at(_place_of(cut, function) + steps, function)


@helper
def mirrored(cut: float, function: Record) -> float:
    """Return the cut as far on the other side of the middle: an RSI of 70% for one of 30%."""
    return _cut_at(GRID - _place_of(cut, function), function)


@helper
def _place_of(cut: float, function: Record) -> int:
    width = function.cut_high - function.cut_low
    return round((cut - function.cut_low) / width * GRID) if width > 0 else 0


@helper
def _cut_at(place: int, function: Record) -> float:
    return function.cut_low + min(max(place, 1), GRID - 1) / GRID * (function.cut_high - function.cut_low)
