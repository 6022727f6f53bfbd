"""A draft is a network's genes followed by spare rows, so that an edit can add nodes without making a new array.

An edit may leave nodes that nothing leads to. `canonical` turns a draft into a network again.
"""

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Record, Records
from deap_gnp.engine.jit import helper
from deap_gnp.engine.rng import draw_index
from deap_gnp.operators.generation import sort_cuts

SPARE_ROWS = 2  # an edit adds at most a judgment and an action


@helper
def write_draft(draft: Records, genes: Records) -> None:
    """Copy the genes to the first rows of `draft`, and blank the spare rows after them."""
    for node in range(len(genes)):
        copy_node(draft, node, genes, node)
    for node in range(len(genes), len(genes) + SPARE_ROWS):
        for subnode in range(draft.shape[1]):
            draft[node, subnode] = draft[len(draft) - 1, 0]  # the last row is never written


@helper
def canonical(draft: Records, functions: Records, out: Records, scratch: np.ndarray) -> int:
    """Write the nodes that matter to `out`, numbered in the order in which the start node reaches them.

    It returns how many rows that took. What an episode left on them is cleared too. So networks that are the same graph
    have the same bytes. `scratch` is two rows of whole numbers, as long as the draft.
    """
    _bypass_idle_judgments(draft, scratch[0])
    order = scratch[0]
    numbers = scratch[1]
    for node in range(len(draft)):
        numbers[node] = 0
    order[0] = 0
    size = 1
    node = 0
    while node < size:
        copy_node(out, node, draft, order[node])
        for subnode in range(out.shape[1]):
            gene = out[node, subnode]
            for outcome in range(len(gene.links)):
                target = gene.links[outcome]
                if target != 0 and numbers[target] == 0:
                    numbers[target] = size
                    order[size] = target
                    size += 1
                gene.links[outcome] = numbers[target]
            gene.taken = 0
            if node > 0 and functions[gene.kind, gene.function].learns:  # it learns anew in each episode
                gene.q = 0.0
                gene.experience = 0.0
        node += 1
    return size


@helper
def may_never_act(genes: Records, leads_to_actions: np.ndarray) -> bool:
    """Whether some judgments form a cycle, in which a walk could spend all its time. The array is scratch space."""
    for node in range(len(genes)):
        leads_to_actions[node] = node == 0  # a link of 0 is no link
    for _ in range(len(genes)):
        n_unsettled = 0
        for node in range(len(genes) - 1, 0, -1):
            settled = True
            for subnode in range(genes.shape[1]):
                gene = genes[node, subnode]
                for outcome in range(len(gene.links)):
                    settled &= gene.kind != JUDGMENT or leads_to_actions[gene.links[outcome]] != 0
            leads_to_actions[node] = settled
            n_unsettled += not settled
        if n_unsettled == 0:
            return False
    return True


@helper
def _bypass_idle_judgments(draft: Records, is_bypassed: np.ndarray) -> None:
    """Bypassing one can leave the judgment before it with nothing to decide, so go on until none is found."""
    for node in range(len(draft)):
        is_bypassed[node] = False
    has_found = True
    while has_found:
        has_found = False
        for node in range(len(draft) - 1, 0, -1):
            if not is_bypassed[node] and _decides_nothing(draft, node):
                redirect(draft, len(draft), node, draft[node, 0].links[0])
                is_bypassed[node] = True
                has_found = True


@helper
def _decides_nothing(draft: Records, node: int) -> bool:
    """Whether the node is a judgment whose every outcome leads to the same other node."""
    successor = draft[node, 0].links[0]
    is_idle = draft[node, 0].kind == JUDGMENT and successor != 0 and successor != node
    for gene in draft[node]:
        for target in gene.links:
            is_idle &= target == 0 or target == successor
    return is_idle


@helper
def draw_node(rng: int, genes: Records, size: int, kind: int) -> tuple[int, int]:
    """Draw a node of this kind, or node 1 if there is none."""
    found = 1
    count = 0
    for node in range(1, size):
        if genes[node, 0].kind == kind:
            count += 1
            rng, place = draw_index(rng, 0, count)  # reservoir sampling
            found = node if place == 0 else found
    return rng, found


@helper
def function_of(genes: Records, node: int, functions: Records) -> Record:
    """Return the function of a node's first sub-node, which speaks for the node in an edit."""
    return functions[genes[node, 0].kind, genes[node, 0].function]


@helper
def copy_node(draft: Records, node: int, source: Records, original: int) -> None:
    """Copy a node of `source`, which may be the draft itself, with all its sub-nodes."""
    for subnode in range(draft.shape[1]):
        draft[node, subnode] = source[original, subnode]


@helper
def redirect(draft: Records, size: int, old: int, new: int) -> None:
    """Lead every link to one node to another."""
    for node in range(size):
        for gene in draft[node]:
            for outcome in range(len(gene.links)):
                if gene.links[outcome] == old:
                    gene.links[outcome] = new


@helper
def set_link(draft: Records, node: int, outcome: int, target: int) -> None:
    """Lead an outcome to the target, in each of the node's sub-nodes."""
    for gene in draft[node]:
        if gene.links[outcome] != 0:  # else the sub-node's function has no such outcome
            gene.links[outcome] = target


@helper
def set_cut(draft: Records, node: int, cut: float) -> None:
    """Replace the node's lowest cut."""
    for gene in draft[node]:
        if gene.function == draft[node, 0].function:
            gene.cuts[0] = cut
            sort_cuts(gene)


@helper
def set_function(draft: Records, node: int, number: int) -> None:
    """Give the node another function that has the same links, cuts and parameter."""
    old = draft[node, 0].function
    for gene in draft[node]:
        if gene.function == old:
            gene.function = number


@helper
def ask(draft: Records, node: int, model: Record, functions: Records) -> None:
    """Let a node ask the model's question. It keeps its links, and further outcomes lead where the last one did."""
    n_links = functions[JUDGMENT, model.function].n_links
    for gene in draft[node]:
        gene.kind = JUDGMENT
        gene.function = model.function
        gene.parameter = model.parameter
        for number in range(len(gene.cuts)):
            gene.cuts[number] = model.cuts[number]
        gene.links[0] = max(gene.links[0], 1)
        for outcome in range(1, len(gene.links)):
            if outcome >= n_links:
                gene.links[outcome] = 0
            elif gene.links[outcome] == 0:
                gene.links[outcome] = gene.links[outcome - 1]
