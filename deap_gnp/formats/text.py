"""Networks as rules to read."""

from deap_gnp.formats.outline import Node, outline
from deap_gnp.network import Network
from deap_gnp.nodes import Wording


def to_text(network: Network, wording: Wording | None = None, repeats: bool = True) -> str:
    """Return the frozen network as rules. This is what `print(network)` shows.

    Args:
        network: The network.
        wording: How to put genes into words. By default a trading network speaks in its indicators' own units.
        repeats: Whether the walk goes on after its first action.

    Returns:
        A line for each node that the network can reach. The walk begins on the first.

    Raises:
        ValueError: If the genes are not a network.

    Example:
        >>> import deap_gnp as gnp
        >>> ant = gnp.environments.SantaFeAnt()
        >>> network = gnp.build(ant.nodeset, {1: ("food ahead", 2, 3), 2: ("left", 1), 3: ("forward", 1)})
        >>> gnp.to_text(network).splitlines()
        [' 1. food ahead? no -> 2; yes -> 3', ' 2. left -> 1', ' 3. forward -> 1']
    """
    return "\n".join(f"{number:>2}. {_rule(node)}" for number, node in outline(network, wording, repeats).items())


def _rule(node: Node) -> str:
    if node.is_judgment:
        answers = "; ".join(f"{label} -> {target}" for label, target in node.branches)
        return f"{node.title}? {answers}"
    if node.branches:
        return f"{node.title} -> {node.branches[0].target}"
    return node.title
