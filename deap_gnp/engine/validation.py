"""The check that makes an unchecked walk safe: compiled code tests no bounds."""

from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, START, Records, Stack
from deap_gnp.engine.jit import kernel

_FAULTS = {
    1: "is of the wrong kind: node 0 is the start, and a node's sub-nodes are all judgments or all actions",
    2: "names a function that is not in the node set",
    3: "links to a node that does not exist, or to the start",
}


def validate(networks: Stack, functions: np.ndarray) -> None:
    """Refuse these networks unless every walk stays within its own."""
    fault, node = _find_fault(networks.flat, networks.bounds, networks.n_subnodes, functions)
    if fault:
        raise ValueError(f"invalid network: node {node} {_FAULTS[fault]}")


@kernel
def _find_fault(genes: Records, bounds: Any, n_subnodes: int, functions: Records) -> tuple[int, int]:
    for network in range(len(bounds) - 1):
        start = bounds[network]
        n_nodes = (bounds[network + 1] - start) // n_subnodes
        if genes[start].kind != START:
            return 1, 0
        if not 0 < genes[start].links[0] < n_nodes:
            return 3, 0
        for node in range(1, n_nodes):
            first = start + node * n_subnodes
            for index in range(first, first + n_subnodes):
                gene = genes[index]
                if gene.kind != genes[first].kind or (gene.kind != JUDGMENT and gene.kind != PROCESSING):
                    return 1, node
                if gene.function >= functions.shape[1] or functions[gene.kind, gene.function].n_links == 0:
                    return 2, node
                n_links = functions[gene.kind, gene.function].n_links
                astray = False
                for link in range(len(gene.links)):  # all of them, so that the loop is one vector comparison
                    astray |= (link < n_links) & ((gene.links[link] == 0) | (gene.links[link] >= n_nodes))
                if astray:
                    return 3, node
    return 0, 0
