"""Networks as plain data: written by hand, or saved as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, MAX_NODES, MAX_SUBNODES, PROCESSING, START
from deap_gnp.formats.timing import note_late_actions
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support import checks, storage

_KEYS = ("function", "next", "cuts", "parameter", "q")


def build(nodeset: NodeSet, nodes: Mapping[Any, Any], *, start: Any = None, n_subnodes: int | None = None) -> Network:
    """Return the network with these nodes, which are named as the user likes.

    Args:
        nodes: Each is a sub-node or a list of sub-nodes. A sub-node is a tuple of a function's name and the next node
            for each outcome; or a dict of "function", "next" and, as needed, "cuts", "parameter" and "q".
        start: The first node; by default the first given.
        n_subnodes: A node with fewer has its last repeated. By default, the most that any node has.

    Returns:
        The network. If `time_limit` can end one of its steps before the action, a note says so.

    Raises:
        ValueError: If a node does not fit its function, or leads to one that does not exist.
    """
    network = _assemble(nodeset, nodes, start, n_subnodes)
    note_late_actions(network)
    return network


def _assemble(nodeset: NodeSet, nodes: Mapping[Any, Any], start: Any, n_subnodes: int | None) -> Network:
    checks.whole("the number of nodes", len(nodes), 1, MAX_NODES)
    vocabulary, numbers = nodeset.vocabulary, {name: number for number, name in enumerate(nodes, 1)}
    rows = [node if isinstance(node, list) else [node] for node in nodes.values()]
    most = max(map(len, rows))
    n_subnodes = checks.whole("n_subnodes", most if n_subnodes is None else n_subnodes, most, MAX_SUBNODES)
    genes = np.zeros((1 + len(rows), n_subnodes), vocabulary.dtype)
    genes["kind"][0] = START
    genes["links"][0, 0, 0] = 1 if start is None else numbers[checks.choice("start", start, numbers)]
    for name, row in zip(nodes, rows, strict=True):
        try:
            for index, gene in enumerate(genes[numbers[name]]):
                _write(gene, row[min(index, len(row) - 1)], nodeset, numbers)
        except (ValueError, TypeError, LookupError) as error:
            raise ValueError(f"node {name!r}: {error}") from None
    network = Network.from_genes(genes, vocabulary, wording=nodeset.wording)
    network.validate()
    return network


def _write(gene: np.void, subnode: Any, nodeset: NodeSet, numbers: dict[Any, int]) -> None:
    if isinstance(subnode, tuple):
        subnode = {"function": subnode[0], "next": subnode[1:]}
    for key in subnode:
        checks.choice("a key", key, _KEYS)
    places = {
        function.name: (kind, index)
        for kind, functions in ((JUDGMENT, nodeset.judgments), (PROCESSING, nodeset.actions))
        for index, function in enumerate(functions)
    }
    gene["kind"], gene["function"] = places[checks.choice("the function", subnode.get("function"), places)]
    function, targets = nodeset.vocabulary.function(gene), subnode.get("next", ())
    targets = targets if isinstance(targets, list | tuple) else [targets]
    cuts = [checks.number("a cut", cut, -np.inf) for cut in subnode.get("cuts", ())]
    if len(targets) != len(function.outcomes) or len(cuts) != function.n_cuts or cuts != sorted(cuts):
        raise ValueError(
            f"{function.name!r} needs {len(function.outcomes)} next nodes and {function.n_cuts} rising cuts"
        )
    gene["links"][: len(targets)] = [numbers[checks.choice("a next node", target, numbers)] for target in targets]
    gene["cuts"][:] = cuts + [np.inf] * (len(gene["cuts"]) - len(cuts))
    gene["q"] = checks.number("q", subnode.get("q", 0), -np.inf)
    if function.parameter:
        gene["parameter"] = checks.number("parameter", subnode.get("parameter"), *function.parameter)


def to_data(network: Network) -> dict[str, Any]:
    """Return all of a network, in the terms of `build`."""

    def subnode(gene: np.void) -> dict[str, Any]:
        function = network.vocabulary.function(gene)
        targets = [str(target) for target in gene["links"][: len(function.outcomes)]]
        values = function.name, targets, gene["cuts"][: function.n_cuts], gene["parameter"], gene["q"]
        return dict(zip(_KEYS, values, strict=True))

    network.validate()
    nodes = [list(map(subnode, row)) for row in network.genes[1:]]
    return {"start": str(network.genes["links"][0, 0, 0]), "seed": network.seed, "nodes": nodes}


def from_data(data: dict[str, Any], nodeset: NodeSet) -> Network:
    nodes = {str(number): node for number, node in enumerate(data["nodes"], 1)}
    network = _assemble(nodeset, nodes, data["start"], None)
    network.seed = data["seed"]
    return network


def to_json(network: Network) -> str:
    return storage.dumps("network", to_data(network))


def from_json(text: str, nodeset: NodeSet) -> Network:
    """Return the network that `to_json` wrote. Functions are found in `nodeset` by name."""
    return storage.loads("network", text, lambda data: from_data(data, nodeset))
