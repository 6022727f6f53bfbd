"""Networks for people to read: as rules, and as graphs. Both show the frozen policy, as far as it can reach."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.network import Network
from deap_gnp.nodes import Function
from deap_gnp.support.dot import digraph


class Wording:
    """How genes are put into words. An environment's subclass can speak in its own units."""

    def title(self, function: Function, parameter: float) -> str:
        return function.name if function.parameter is None else f"{function.name}({parameter:.3g})"

    def cut(self, function: Function, cut: float) -> str:
        return f"{cut:.4g}"


PLAIN = Wording()


class Node(NamedTuple):
    """A node as the frozen network uses it."""

    title: str
    is_judgment: bool
    branches: list[tuple[str, int]]  # a label and the node that it leads to


def frozen_genes(network: Network) -> np.ndarray:
    """Return the sub-node that each node chooses when it does not explore."""
    genes = network.genes
    return genes[np.arange(len(genes)), genes["q"].argmax(axis=1)]


def outline(network: Network, wording: Wording = PLAIN, repeats: bool = True) -> dict[int, Node]:
    """Return the nodes that the frozen network can reach, by number, nearest the start first.

    Without `repeats`, the walk is taken to end at its first action.
    """
    network.validate()
    genes = frozen_genes(network)
    nodes: dict[int, Node] = {}
    queue = [int(network.genes["links"][0, 0, 0])]
    for number in queue:
        if number not in nodes:
            gene = genes[number]
            function = network.vocabulary.function(gene)
            branches = _branches(function, gene, wording.cut)
            if not repeats and gene["kind"] != JUDGMENT:
                branches = []
            nodes[number] = Node(wording.title(function, gene["parameter"]), gene["kind"] == JUDGMENT, branches)
            queue += [target for _, target in branches]
    return nodes


def questions(network: Network) -> set[str]:
    """Return the names of the judgments that the frozen network can reach."""
    genes = frozen_genes(network)[list(outline(network))]
    return {network.vocabulary.function(gene).name for gene in genes[genes["kind"] == JUDGMENT]}


def to_text(network: Network, wording: Wording = PLAIN, repeats: bool = True) -> str:
    """Return the frozen network as rules, a line for each node that it can reach. The walk begins on the first."""
    lines = []
    for number, node in outline(network, wording, repeats).items():
        if node.is_judgment:
            lines.append(f"{number:>2}. {node.title}? " + "; ".join(f"{label} -> {to}" for label, to in node.branches))
        else:
            lines.append(f"{number:>2}. {node.title}" + "".join(f" -> {to}" for _, to in node.branches))
    return "\n".join(lines)


def graph(network: Network) -> tuple[list[int], list[tuple[int, int]], dict[int, str]]:
    """Return nodes, edges and labels, as `gp.graph` does. Node 0 is the start."""
    labels, edges, _ = drawing(network)
    return list(labels), list(dict.fromkeys((source, target) for source, target, _ in edges)), labels


def to_dot(network: Network, wording: Wording = PLAIN) -> str:
    """Return the graph in Graphviz's language, with actions as boxes."""
    return digraph(*drawing(network, wording))


def drawing(network: Network, wording: Wording = PLAIN) -> tuple[dict[int, str], list[tuple[int, int, str]], set[int]]:
    """Return the nodes' labels, the labelled edges, and the nodes that act."""
    nodes = outline(network, wording)
    labels = {0: "start"} | {number: node.title for number, node in nodes.items()}
    edges = [(number, target, label) for number, node in nodes.items() for label, target in node.branches]
    return labels, [(0, next(iter(nodes)), ""), *edges], {n for n, node in nodes.items() if not node.is_judgment}


def _branches(function: Function, gene: np.void, word_cut: Callable[[Function, float], str]) -> list[tuple[str, int]]:
    """Label each link, as one where outcomes (or sections next to each other) lead to the same node."""
    targets = gene["links"][: len(function.outcomes)].tolist()
    if len(targets) > 1 and len(set(targets)) == 1:
        return [("always", targets[0])]
    if not function.cuts:
        return [
            (" or ".join(label for label, to in zip(function.outcomes, targets, strict=True) if to == target), target)
            for target in dict.fromkeys(targets)
        ]
    cuts = [word_cut(function, cut) for cut in gene["cuts"][: function.n_cuts]]
    empty = 1 + np.flatnonzero(np.diff(gene["cuts"][: function.n_cuts]) == 0)  # between two equal cuts
    branches = []
    for target, run in groupby(np.delete(range(len(targets)), empty), targets.__getitem__):
        sections = list(run)
        above = [f"above {cuts[sections[0] - 1]}"] if sections[0] > 0 else []
        below = [f"up to {cuts[sections[-1]]}"] if sections[-1] < len(cuts) else []
        branches.append((" and ".join(above + below) or "always", target))
    return branches
