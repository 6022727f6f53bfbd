"""The compiled edits behind the graph operators. Each changes a draft in place, and returns the generator's state.

The first `size` rows of a draft are the network; see `drafts`.
"""

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Record, Records
from deap_gnp.engine.jit import helper
from deap_gnp.engine.rng import draw, draw_index
from deap_gnp.operators.generation import sort_cuts
from deap_gnp.operators.graph.drafts import (
    ask,
    copy_node,
    draw_node,
    function_of,
    redirect,
    set_cut,
    set_function,
    set_link,
)
from deap_gnp.operators.graph.draws import (
    draw_action,
    draw_cut,
    draw_judgment,
    draw_parameter,
    draw_question,
    draw_steps,
    mirrored,
    moved_cut,
)

# The chances with which...
_REUSED_QUESTION = 0.2  # a new judgment asks what the network already asks, at another cut
_BEFORE_ALL_LINKS = 0.35  # it goes on every link to a node, not on one of them
_WAITS = 0.7  # if it follows an action, one outcome leads back to that action
_NEW_ACTION = 0.4  # that outcome leads to a new action instead
_OWN_QUESTION = 0.5  # an action's own judgment asks something new
_OWN_CUT = 0.15  # or asks the same at another cut; otherwise the two cuts mirror each other
_JUMP = 0.2  # a cut goes anywhere, where otherwise it moves a little
_ALONE = 1 / 3  # a nudge changes one node, not all that ask the same


@helper
def insert_judgment(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Put a random question on a link."""
    rng = draw_question(rng, draft, size, size, functions, _REUSED_QUESTION)
    return link_in(rng, draft, size, functions)


@helper
def link_in(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Put the question in row `size` on a link. One outcome leads to an action, and the rest where the link did."""
    rng, source = draw_index(rng, 1, size)
    rng, outcome = draw_index(rng, 0, function_of(draft, source, functions).n_links)
    target = draft[source, 0].links[outcome]
    rng, exception = draw_node(rng, draft, size, PROCESSING)
    rng, chance = draw(rng)
    if chance < _BEFORE_ALL_LINKS:
        redirect(draft, size, target, size)
    else:
        set_link(draft, source, outcome, size)
        rng, chance = draw(rng)
        if draft[source, 0].kind == PROCESSING and chance < _WAITS:
            exception = source
            _end_duration(draft, source, functions)

    rng, chance = draw(rng)
    if chance < _NEW_ACTION or exception == target:
        copy_node(draft, size + 1, draft, target if draft[target, 0].kind == PROCESSING else exception)
        if size == 2:  # the network was one action: both now lead back to the question
            set_link(draft, 1, 0, size)
            set_link(draft, size + 1, 0, size)
            draft[0, 0].links[0] = size
        exception = size + 1
        rng = draw_action(rng, draft, exception, functions)

    n_links = function_of(draft, size, functions).n_links
    rng, exceptional_outcome = draw_index(rng, 0, n_links)
    for outcome in range(n_links):
        set_link(draft, size, outcome, exception if outcome == exceptional_outcome else target)
    return rng


@helper
def add_memory(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Give an action its own copy of the judgment after it, with another cut or another question."""
    rng, action = draw_node(rng, draft, size, PROCESSING)
    shared = draft[action, 0].links[0]
    if draft[shared, 0].kind != JUDGMENT:
        return rng
    copy_node(draft, size, draft, shared)
    set_link(draft, action, 0, size)
    function = function_of(draft, size, functions)
    rng, chance = draw(rng)
    rng, cut = draw_cut(rng, function)
    if chance < _OWN_QUESTION or function.n_cuts == 0:
        rng = draw_question(rng, draft, size, size, functions, 0.0)
        rng = _maybe_swap_links(rng, draft, size)
    elif chance < _OWN_QUESTION + _OWN_CUT:
        set_cut(draft, size, cut)
    else:  # a band: it takes one extreme to switch one way, and the other to switch back
        set_cut(draft, size, cut)
        set_cut(draft, shared, mirrored(cut, function))
    _end_duration(draft, action, functions)
    return rng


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
    if chance < _JUMP:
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
    """Give a node a parameter, move it a little, or make it plain again."""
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
def change_question(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Let a judgment ask something else, which keeps where it leads."""
    rng, node = draw_node(rng, draft, size, JUDGMENT)
    rng = draw_question(rng, draft, size, node, functions, _REUSED_QUESTION / 2)
    return _maybe_swap_links(rng, draft, node)


@helper
def change_action(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Let an action be another of its peers. Actions that learn alike change together."""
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
def change_link(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Lead one link elsewhere: an action's to a judgment, and a judgment's to any node."""
    rng, node = draw_index(rng, 1, size)
    rng, outcome = draw_index(rng, 0, function_of(draft, node, functions).n_links)
    if draft[node, 0].kind == PROCESSING:
        rng, target = draw_node(rng, draft, size, JUDGMENT)
    else:
        rng, target = draw_index(rng, 1, size)
    set_link(draft, node, outcome, target)
    return rng


@helper
def remove_node(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Bypass a judgment, or merge an action into another."""
    rng, node = draw_index(rng, 1, size)
    if draft[node, 0].kind == JUDGMENT:
        rng, outcome = draw_index(rng, 0, function_of(draft, node, functions).n_links)
        redirect(draft, size, node, draft[node, 0].links[outcome])
    else:
        rng, heir = draw_node(rng, draft, size, PROCESSING)
        redirect(draft, size, node, heir)
    return rng


@helper
def adopt_question(rng: int, draft: Records, size: int, functions: Records, donor: Records) -> int:
    """Take one of the donor's questions, in place of one's own or on a link."""
    rng, given = draw_node(rng, donor, len(donor), JUDGMENT)
    rng, replaced = draw_node(rng, draft, size, JUDGMENT)
    rng, way = draw_index(rng, 0, 3)
    if way > 0 or draft[replaced, 0].kind != JUDGMENT:
        copy_node(draft, size, donor, given)
        return link_in(rng, draft, size, functions)
    ask(draft, replaced, donor[given, 0], functions)
    return rng


@helper
def _maybe_swap_links(rng: int, draft: Records, node: int) -> int:
    """A new question is as likely to be right one way round as the other."""
    rng, chance = draw(rng)
    if chance < 0.5:
        for gene in draft[node]:
            gene.links[0], gene.links[1] = gene.links[1], gene.links[0]
    return rng


@helper
def _end_duration(draft: Records, action: int, functions: Records) -> None:
    """Make an action's parameter plain, since a question now says how long the action goes on."""
    for gene in draft[action]:
        if functions[PROCESSING, gene.function].is_whole:
            gene.parameter = functions[PROCESSING, gene.function].low


@helper
def _draw_strides(rng: int) -> tuple[int, int]:
    """Return a few steps, or twice as many, since cuts and periods lie close together."""
    rng, steps = draw_steps(rng)
    rng, stride = draw_index(rng, 1, 3)
    return rng, stride * steps


@helper
def _draw_alone(rng: int) -> tuple[int, bool]:
    rng, chance = draw(rng)
    return rng, chance < _ALONE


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
