"""The check that makes an unchecked walk safe: compiled code tests no bounds."""

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, START, Records, Stack
from deap_gnp.engine.jit import kernel

_LINK_MASK = 0xFFFF
_NO_FAULT = 0
_WRONG_KIND = 1
_UNKNOWN_FUNCTION = 2
_BAD_LINK = 3
_FAULTS = {
    _WRONG_KIND: "is of the wrong kind: node 0 is the start, and a node's sub-nodes are all judgments or all actions",
    _UNKNOWN_FUNCTION: "names a function that is not in the node set",
    _BAD_LINK: "links to a node that does not exist, or to the start",
}


def validate(networks: Stack, functions: np.ndarray) -> None:
    """Refuse these networks unless every walk stays within its own."""
    fault, node = _find_fault(networks.flat, networks.bounds, networks.n_subnodes, functions)
    if fault != _NO_FAULT:
        raise ValueError(f"invalid network: node {node} {_FAULTS[fault]}")


@kernel
def _find_fault(genes: Records, bounds: np.ndarray, n_subnodes: int, functions: Records) -> tuple[int, int]:
    """Return the first fault, and the node that has it."""
    for network in range(len(bounds) - 1):
        start = bounds[network]
        n_nodes = (bounds[network + 1] - start) // n_subnodes
        if genes[start].kind != START:
            return _WRONG_KIND, 0
        if not 0 < genes[start].links[0] < n_nodes:
            return _BAD_LINK, 0
        for node in range(1, n_nodes):
            first = start + node * n_subnodes
            for index in range(first, first + n_subnodes):
                gene = genes[index]
                if gene.kind != genes[first].kind or (gene.kind != JUDGMENT and gene.kind != PROCESSING):
                    return _WRONG_KIND, node
                if gene.function >= functions.shape[1] or functions[gene.kind, gene.function].n_links == 0:
                    return _UNKNOWN_FUNCTION, node
                # A link that counts is from 1 to the last node. Less 1, a link of 0 wraps round to the largest number.
                bad_links = 0
                for link in range(len(gene.links)):  # all of them, since a varying length would be a slow branch
                    bad_links |= int((int(gene.links[link]) - 1) & _LINK_MASK >= n_nodes - 1) << link
                if bad_links & ((1 << int(functions[gene.kind, gene.function].n_links)) - 1):
                    return _BAD_LINK, node
    return _NO_FAULT, 0
