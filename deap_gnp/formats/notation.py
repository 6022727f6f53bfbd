"""Networks as plain data: written by hand, or saved as JSON."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypedDict

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, MAX_NODES, MAX_SUBNODES, PROCESSING, START
from deap_gnp.formats.timing import note_late_actions
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet, Vocabulary
from deap_gnp.support import checks, storage
from deap_gnp.support.storage import Json


class SubnodeFields(TypedDict, total=False):
    """A sub-node in full. Only `function` and `next` are always needed."""

    function: str
    next: Hashable | Sequence[Hashable]
    cuts: Sequence[float]
    parameter: float
    q: float


Subnode: TypeAlias = SubnodeFields | tuple[Hashable, ...]
Nodes: TypeAlias = Mapping[Any, Subnode | list[Subnode]]  # by names of any one hashable type

_KEYS = tuple(SubnodeFields.__annotations__)


def build(nodeset: NodeSet, nodes: Nodes, *, start: Hashable = None, n_subnodes: int | None = None) -> Network:
    """Return the network with these nodes, which are named as the user likes.

    Args:
        nodeset: The judgments and actions.
        nodes: Each is a sub-node or a list of sub-nodes. A sub-node is a tuple of a function's name and the next node
            for each outcome; or a dict of "function", "next" and, as needed, "cuts", "parameter" and "q".
        start: The first node; by default the first given.
        n_subnodes: A node with fewer has its last repeated. By default, the most that any node has.

    Returns:
        The network. If `time_limit` can end one of its steps before the action, a note says so.

    Raises:
        ValueError: If a node does not fit its function, or leads to one that does not exist.

    Example:
        >>> import deap_gnp as gnp
        >>> nodes = {"look": ("food ahead", "turn", "eat"), "turn": ("left", "look"), "eat": ("forward", "look")}
        >>> gnp.build(gnp.environments.SantaFeAnt().nodeset, nodes)
        <Network: 3 nodes of 1 sub-nodes>
    """
    network = _assemble(nodeset, nodes, start, n_subnodes)
    note_late_actions(network)
    return network


def _assemble(nodeset: NodeSet, nodes: Nodes, start: Hashable, n_subnodes: int | None) -> Network:
    try:
        return _assemble_from(nodeset, nodes, start, n_subnodes)
    except ValueError:
        if nodeset.former is not None:
            with suppress(ValueError):
                return _assemble_from(nodeset.former(), nodes, start, n_subnodes)
        raise


def _assemble_from(nodeset: NodeSet, nodes: Nodes, start: Hashable, n_subnodes: int | None) -> Network:
    checks.whole("the number of nodes", len(nodes), 1, MAX_NODES)
    vocabulary = nodeset.vocabulary
    numbers = {name: number for number, name in enumerate(nodes, 1)}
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


def _write(gene: np.void, subnode: Subnode, nodeset: NodeSet, numbers: dict[Hashable, int]) -> None:
    """Check a sub-node and put it in `gene`. `numbers` gives each node's number by its name."""
    if isinstance(subnode, tuple):
        subnode = {"function": str(subnode[0]), "next": subnode[1:]}
    for key in subnode:
        checks.choice("a key", key, _KEYS)
    places = {
        function.name: (kind, index)
        for kind, functions in ((JUDGMENT, nodeset.judgments), (PROCESSING, nodeset.actions))
        for index, function in enumerate(functions)
    }
    gene["kind"], gene["function"] = places[checks.choice("the function", subnode.get("function", ""), places)]
    function = nodeset.vocabulary.function(gene)

    following = subnode.get("next", ())
    targets = following if isinstance(following, list | tuple) else [following]
    cuts = [checks.number("a cut", cut, -np.inf) for cut in subnode.get("cuts", ())]
    if len(targets) != len(function.outcomes) or len(cuts) != function.n_cuts or cuts != sorted(cuts):
        raise ValueError(
            f"{function.name!r} needs {len(function.outcomes)} next nodes and {function.n_cuts} rising cuts"
        )
    gene["links"][: len(targets)] = [numbers[checks.choice("a next node", target, numbers)] for target in targets]
    gene["cuts"][:] = cuts + [np.inf] * (len(gene["cuts"]) - len(cuts))
    gene["q"] = checks.number("q", subnode.get("q", 0), -np.inf)
    if function.parameter:
        plain = function.parameter[0] if function.is_whole else None
        gene["parameter"] = checks.number("parameter", subnode.get("parameter", plain), *function.parameter)


def to_data(network: Network) -> Json:
    """Return all of a network, in the terms of `build`, for a saved file."""
    network.validate()
    nodes = [[_read(gene, network.vocabulary) for gene in node] for node in network.genes[1:]]
    return {"start": str(network.genes["links"][0, 0, 0]), "seed": network.seed, "nodes": nodes}


def _read(gene: np.void, vocabulary: Vocabulary) -> SubnodeFields:
    function = vocabulary.function(gene)
    return {
        "function": function.name,
        "next": [str(target) for target in gene["links"][: len(function.outcomes)]],
        "cuts": gene["cuts"][: function.n_cuts],
        "parameter": gene["parameter"],
        "q": gene["q"],
    }


def from_data(data: Json, nodeset: NodeSet) -> Network:
    """Return the network that `to_data` described."""
    nodes = {str(number): node for number, node in enumerate(data["nodes"], 1)}
    network = _assemble(nodeset, nodes, data["start"], None)
    network.seed = data["seed"]
    return network


def to_json(network: Network) -> str:
    """Save all of a network as text that, unlike a pickle, runs no code when it is loaded.

    Args:
        network: The network. Its Q-values and seed are saved, but not its fitness.

    Returns:
        JSON with a format version, for `from_json`.

    Raises:
        ValueError: If the genes are not a network.

    Example:
        >>> import deap_gnp as gnp
        >>> nodeset = gnp.environments.SantaFeAnt().nodeset
        >>> network = gnp.genRandom(nodeset)
        >>> gnp.from_json(gnp.to_json(network), nodeset) == network
        True
    """
    return storage.dumps("network", to_data(network))


def from_json(text: str, nodeset: NodeSet) -> Network:
    """Load a network.

    Args:
        text: What `to_json` wrote.
        nodeset: The judgments and actions, which are found by name.

    Returns:
        The network, without a fitness. `creator.Individual(network)` gives it one.

    Raises:
        ValueError: If the text is not a saved network, or its functions do not fit the node set.
    """
    return storage.loads("network", text, lambda data: from_data(data, nodeset))
