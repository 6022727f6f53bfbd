"""The compiled loop that makes a batch of children by the graph operators, each in canonical form.

One kernel serves mutation, crossover and the canonical form alone, since compiling each apart takes seconds.
"""

from enum import IntEnum

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Records, Stack
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.engine.rng import draw, draw_between
from deap_gnp.operators.graph import edits, tuning
from deap_gnp.operators.graph.drafts import SPARE_ROWS, canonical, copy_node, may_never_act, write_draft
from deap_gnp.operators.mutation import check_functions

_MAX_TRIES = 20  # to find an edit that changes the network and leaves it sound
_MAX_EDITS = 50  # of one child, which bounds the room that it needs
_NO_EDITS = np.zeros(0)


class Edit(IntEnum):
    """The kinds of change that `mutGraph` chooses from.

    Attributes:
        INSERT: Put a new judgment on a link. One of its outcomes leads to an action, which may be new too.
        MEMORY: Give an action its own copy of the judgment after it, with another cut or question. What the network
            asks then depends on what it did last.
        CUT: Move a cut, mostly a little, with the cuts that repeat or mirror it.
        PERIOD: Ask over a slightly longer or shorter period, or ask another family's question over about the same.
        PARAMETER: Give a node a parameter, such as a delay or a duration; move it a little; or take it away.
        QUESTION: Let a judgment ask something else.
        ACTION: Let an action do something else, or learn in another way.
        LINK: Lead a link elsewhere.
        REMOVE: Bypass a judgment, or merge two actions.
    """

    INSERT = 0
    MEMORY = 1
    CUT = 2
    PERIOD = 3
    PARAMETER = 4
    QUESTION = 5
    ACTION = 6
    LINK = 7
    REMOVE = 8


def breed(
    parents: Stack,
    functions: Records,
    seeds: np.ndarray,
    max_nodes: int,
    *,
    ladder: np.ndarray = _NO_EDITS,
    again: float = 0.0,
    donors: Stack | None = None,
) -> Stack:
    """Return a child of each parent: by edits if there is a `ladder`, and otherwise with a question of its donor's.

    Args:
        parents: They are not changed.
        functions: The vocabulary's table.
        seeds: One for each parent.
        max_nodes: No child grows past this. With 0, the children are the parents in canonical form.
        ladder: The running sum of the edits' weights, in the order of `Edit`: a uniform draw falls between two rungs.
        again: The probability of another edit after each.
        donors: One for each parent.
    """
    nodes, bounds = parents.rows
    sizes = np.diff(bounds)
    room = np.clip(1 + max_nodes, sizes, sizes + SPARE_ROWS * _MAX_EDITS)
    children = np.empty((room.sum(), parents.n_subnodes), nodes.dtype)
    child_bounds = np.zeros_like(bounds)
    n_rows = room.max() + SPARE_ROWS + 1
    benches = np.zeros((3, n_rows, parents.n_subnodes), nodes.dtype)
    scratch = np.zeros((2, n_rows), np.int64)
    donor_rows = (nodes, bounds) if donors is None else donors.rows
    settings = (ladder, float(again), max_nodes)
    _breed(nodes, bounds, *donor_rows, seeds, functions, *settings, children, child_bounds, benches, scratch)
    return Stack.from_rows(children, child_bounds)


def canonical_forms(networks: Stack, functions: Records) -> Stack:
    """Return each network in canonical form."""
    return breed(networks, functions, np.zeros(len(networks), np.int64), max_nodes=0)


@kernel
def _breed(
    parents: Records,
    bounds: np.ndarray,
    donors: Records,
    donor_bounds: np.ndarray,
    seeds: np.ndarray,
    functions: Records,
    ladder: np.ndarray,
    again: float,
    max_nodes: int,
    children: Records,
    child_bounds: np.ndarray,
    benches: Records,
    scratch: np.ndarray,
) -> None:
    """Fill `children` and their bounds. The three `benches` hold a draft, a candidate, and the parent as it was."""
    draft = benches[0]
    for number in range(len(seeds)):
        rng = seeds[number]
        parent = parents[bounds[number] : bounds[number + 1]]
        donor = donors[donor_bounds[number] : donor_bounds[number + 1]]
        _check(parent, functions)
        _check(donor, functions)
        write_draft(draft, parent)
        size = canonical(draft[: len(parent)], functions, benches[2], scratch)
        original = benches[2, :size]
        child = children[child_bounds[number] :]
        _copy(child, original)
        n_edits = 0
        n_tries = 0
        can_change = max_nodes > 0 and (len(ladder) > 0 or _asks(donor))
        while can_change and n_tries < _MAX_TRIES and n_edits < _MAX_EDITS:
            current = child[:size]
            write_draft(draft, current)
            if len(ladder):
                rng = _edit(rng, draft, size, functions, ladder)
            else:
                rng = edits.adopt_question(rng, draft, size, functions, donor)
            candidate = benches[1, : canonical(draft[: size + SPARE_ROWS], functions, benches[1], scratch)]
            is_new = _differs(candidate, current) and _differs(candidate, original)  # one edit may undo another
            if not (is_new and _is_sound(candidate, current, max_nodes, scratch[0])):
                n_tries += 1
                continue
            _copy(child, candidate)
            size = len(candidate)
            n_edits += 1
            rng, chance = draw(rng)
            if chance >= again:
                break
        child_bounds[number + 1] = child_bounds[number] + size


@helper
def _copy(out: Records, genes: Records) -> None:
    for node in range(len(genes)):
        copy_node(out, node, genes, node)


@helper
def _check(genes: Records, functions: Records) -> None:
    """Stop before genes that were edited by hand send an edit outside its arrays."""
    check_functions(genes, functions)
    for node in range(len(genes)):
        for subnode, gene in enumerate(genes[node]):
            is_astray = gene.links[0] == 0 and (node > 0 or subnode == 0)
            for target in gene.links:
                is_astray |= target >= len(genes)
            if is_astray:
                raise ValueError("invalid network: a node links to one that does not exist, or to the start")


@helper
def _edit(rng: int, draft: Records, size: int, functions: Records, ladder: np.ndarray) -> int:
    rng, pick = draw_between(rng, 0, ladder[-1])
    edit = 0
    while pick >= ladder[edit]:
        edit += 1
    if edit == Edit.INSERT:
        return edits.insert_judgment(rng, draft, size, functions)
    if edit == Edit.PARAMETER:
        return tuning.nudge_parameter(rng, draft, size, functions)
    if edit == Edit.ACTION:
        return tuning.change_action(rng, draft, size, functions)
    if edit == Edit.REMOVE:
        return edits.remove_node(rng, draft, size, functions)
    if not _asks(draft[:size]):  # the rest need a judgment
        return rng
    if edit == Edit.MEMORY:
        return edits.add_memory(rng, draft, size, functions)
    if edit == Edit.CUT:
        return tuning.nudge_cut(rng, draft, size, functions)
    if edit == Edit.PERIOD:
        return tuning.nudge_period(rng, draft, size, functions)
    if edit == Edit.QUESTION:
        return edits.change_question(rng, draft, size, functions)
    return edits.change_link(rng, draft, size, functions)


@helper
def _asks(genes: Records) -> bool:
    n_judgments = 0
    for node in range(1, len(genes)):
        n_judgments += genes[node, 0].kind == JUDGMENT
    return n_judgments > 0


@helper
def _is_sound(child: Records, parent: Records, max_nodes: int, scratch: np.ndarray) -> bool:
    """Whether the child is no worse than its parent in size or in the risk of never acting."""
    if len(child) > max(1 + max_nodes, len(parent)):
        return False
    return not may_never_act(child, scratch) or may_never_act(parent, scratch)


@helper
def _differs(child: Records, parent: Records) -> bool:
    if len(child) != len(parent):
        return True
    differs = False
    for node in range(len(child)):
        for subnode in range(child.shape[1]):
            new = child[node, subnode]
            old = parent[node, subnode]
            differs |= (new.kind != old.kind) | (new.function != old.function)
            differs |= (new.parameter != old.parameter) | (new.q != old.q)
            for cut in range(len(new.cuts)):
                differs |= new.cuts[cut] != old.cuts[cut]
            for link in range(len(new.links)):
                differs |= new.links[link] != old.links[link]
    return differs
