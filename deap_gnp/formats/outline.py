"""What a frozen network does: the nodes that it can reach, in words. Text and graphs are both made from this."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.network import Network
from deap_gnp.nodes import Function, Wording


class Branch(NamedTuple):
    """A link, with the outcomes that take it."""

    label: str
    target: int


class Node(NamedTuple):
    """A node as the frozen network uses it."""

    title: str
    is_judgment: bool
    branches: list[Branch]


def frozen_genes(network: Network) -> np.ndarray:
    """Return the sub-node that each node chooses when it does not explore: the first with the highest Q-value."""
    genes = network.genes
    return genes[np.arange(len(genes)), genes["q"].argmax(axis=1)]


def outline(network: Network, wording: Wording | None = None, repeats: bool = True) -> dict[int, Node]:
    """Return the nodes that the frozen network can reach.

    Args:
        network: The network.
        wording: How to put genes into words; by default the network's own way.
        repeats: Whether the walk goes on after its first action.

    Returns:
        The nodes by number, nearest the start first.

    Raises:
        ValueError: If the genes are not a network.
    """
    network.validate()
    wording = wording or network.wording
    genes = frozen_genes(network)
    nodes: dict[int, Node] = {}
    queue = [int(network.genes["links"][0, 0, 0])]
    for number in queue:  # which grows
        if number in nodes:
            continue
        gene = genes[number]
        function = network.vocabulary.function(gene)
        is_judgment = bool(gene["kind"] == JUDGMENT)
        branches = _branches(function, gene, wording) if is_judgment or repeats else []
        title = wording.title(function, gene["parameter"])
        if function.learns:
            title += wording.learnt(function, gene["q"])
        nodes[number] = Node(title, is_judgment, branches)
        queue += [branch.target for branch in branches]
    return nodes


def questions(network: Network) -> set[str]:
    """Return the names of the judgments that the frozen network can reach."""
    genes = frozen_genes(network)[list(outline(network))]
    return {network.vocabulary.function(gene).name for gene in genes[genes["kind"] == JUDGMENT]}


def _branches(function: Function, gene: np.void, wording: Wording) -> list[Branch]:
    targets = gene["links"][: len(function.outcomes)].tolist()
    if len(targets) > 1 and len(set(targets)) == 1:
        return [Branch("always", targets[0])]
    if function.cuts:
        return _section_branches(function, gene["cuts"][: function.n_cuts], targets, wording)
    outcomes_by_target: dict[int, list[str]] = {}
    for outcome, target in zip(function.outcomes, targets, strict=True):
        outcomes_by_target.setdefault(target, []).append(outcome)
    return [Branch(" or ".join(outcomes), target) for target, outcomes in outcomes_by_target.items()]


def _section_branches(function: Function, cuts: np.ndarray, targets: list[int], wording: Wording) -> list[Branch]:
    """Label the sections between cuts, as one where neighbours lead to the same node."""
    cut_texts = [wording.cut(function, cut) for cut in cuts]
    empty_sections = 1 + np.flatnonzero(np.diff(cuts) == 0)  # between two equal cuts
    sections = np.delete(range(len(targets)), empty_sections)
    branches = []
    for target, group in groupby(sections, targets.__getitem__):
        neighbours = list(group)
        bounds = []
        if neighbours[0] > 0:
            bounds.append(f"above {cut_texts[neighbours[0] - 1]}")
        if neighbours[-1] < len(cuts):
            bounds.append(f"up to {cut_texts[neighbours[-1]]}")
        branches.append(Branch(" and ".join(bounds) or "always", target))
    return branches
