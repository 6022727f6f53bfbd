"""The compiled edits that change what a network asks and where its links lead. `tuning` has the smaller ones.

Each changes a draft in place, and returns the random generator's state, `rng`. The first `size` rows of a draft are the
network; see `drafts`. `functions` is the vocabulary's table, whose fields `engine.genes.FUNCTION` describes.
"""

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Records
from deap_gnp.engine.jit import helper
from deap_gnp.engine.rng import draw, draw_index
from deap_gnp.operators.graph.drafts import (
    ask,
    copy_node,
    draw_node,
    function_of,
    redirect,
    set_cut,
    set_link,
)
from deap_gnp.operators.graph.draws import (
    draw_action,
    draw_cut,
    draw_question,
    mirrored,
)

# The chances with which...
REUSED_QUESTION = 0.2  # a new judgment asks what the network already asks, at another cut
_BEFORE_ALL_LINKS = 0.35  # it goes on every link to a node, not on one of them
_WAITS = 0.7  # if it follows an action, one outcome leads back to that action
_NEW_ACTION = 0.4  # that outcome leads to a new action instead
_OWN_QUESTION = 0.5  # an action's own judgment asks something new
_OWN_CUT = 0.15  # or asks the same at another cut; otherwise the two cuts mirror each other


@helper
def insert_judgment(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Put a random question on a link."""
    rng = draw_question(rng, draft, size, size, functions, REUSED_QUESTION)
    return link_in(rng, draft, size, functions)


@helper
def link_in(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Put the question in row `size` on a link. One outcome leads to an action, and the rest where the link did."""
    rng, source = draw_index(rng, 1, size)
    rng, outcome = draw_index(rng, 0, function_of(draft, source, functions).n_links)
    target = draft[source, 0].links[outcome]
    rng, action = draw_node(rng, draft, size, PROCESSING)
    rng, chance = draw(rng)
    if chance < _BEFORE_ALL_LINKS:
        redirect(draft, size, target, size)
    else:
        set_link(draft, source, outcome, size)
        rng, chance = draw(rng)
        if draft[source, 0].kind == PROCESSING and chance < _WAITS:
            action = source
            _end_duration(draft, source, functions)

    rng, chance = draw(rng)
    if chance < _NEW_ACTION or action == target:
        copy_node(draft, size + 1, draft, target if draft[target, 0].kind == PROCESSING else action)
        if size == 2:  # the network was one action: both now lead back to the question
            set_link(draft, 1, 0, size)
            set_link(draft, size + 1, 0, size)
            draft[0, 0].links[0] = size
        action = size + 1
        rng = draw_action(rng, draft, action, functions)

    n_links = function_of(draft, size, functions).n_links
    rng, outcome_to_action = draw_index(rng, 0, n_links)
    for outcome in range(n_links):
        set_link(draft, size, outcome, action if outcome == outcome_to_action else target)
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
def change_question(rng: int, draft: Records, size: int, functions: Records) -> int:
    """Let a judgment ask something else, which keeps where it leads."""
    rng, node = draw_node(rng, draft, size, JUDGMENT)
    rng = draw_question(rng, draft, size, node, functions, REUSED_QUESTION / 2)
    return _maybe_swap_links(rng, draft, node)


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
