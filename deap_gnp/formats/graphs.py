"""Networks as graphs: of the frozen network, as far as it can reach. Node 0 is the start."""

from typing import NamedTuple

from deap_gnp.formats.outline import outline
from deap_gnp.network import Network
from deap_gnp.nodes import Wording
from deap_gnp.support.dot import digraph
from deap_gnp.support.drawing.svg import draw

MAX_DRAWN_NODES = 200  # beyond this nobody can follow a link, and the layout's work grows with the square


class _Graph(NamedTuple):
    labels: dict[int, str]
    edges: list[tuple[int, int, str]]  # source, target and label
    actions: set[int]


def graph(network: Network) -> tuple[list[int], list[tuple[int, int]], dict[int, str]]:
    """Return the frozen network as `deap.gp.graph` returns a tree, for a graph library of your choice.

    Args:
        network: The network.

    Returns:
        The nodes' numbers, the edges as pairs of them, and the label of each node. Node 0 is the start.

    Raises:
        ValueError: If the genes are not a network.
    """
    labels, edges, _ = _graph(network, None)
    pairs = dict.fromkeys((source, target) for source, target, _ in edges)
    return list(labels), list(pairs), labels


def to_dot(network: Network, wording: Wording | None = None) -> str:
    """Return the frozen network in Graphviz's language, with actions as boxes.

    Args:
        network: The network.
        wording: How to put genes into words. By default a trading network speaks in its indicators' own units.

    Returns:
        The source of a `digraph`.

    Raises:
        ValueError: If the genes are not a network.
    """
    return digraph(*_graph(network, wording))


def to_svg(network: Network, wording: Wording | None = None) -> str:
    """Draw the frozen network in layers from its start node. This is what a notebook shows.

    Judgments are round and blue, and actions square and green. A link that leads back, or stays in its layer, is
    dashed. Nodes have the numbers that `to_text` gives them.

    Args:
        network: The network.
        wording: How to put genes into words. By default a trading network speaks in its indicators' own units.

    Returns:
        An `<svg>` element, to save as a UTF-8 file or to put in a page.

    Raises:
        ValueError: If the genes are not a network, or it can reach more than 200 nodes.

    Example:
        >>> import deap_gnp as gnp
        >>> ant = gnp.environments.SantaFeAnt()
        >>> network = gnp.build(ant.nodeset, {1: ("food ahead", 2, 3), 2: ("left", 1), 3: ("forward", 1)})
        >>> "1. food ahead?" in gnp.to_svg(network)
        True
    """
    titles, edges, actions = _graph(network, wording)
    start = titles.pop(0)
    if len(titles) > MAX_DRAWN_NODES:
        raise ValueError(
            f"the network reaches {len(titles):,} nodes, and to_svg draws at most {MAX_DRAWN_NODES}: use to_dot"
        )
    labels = {0: start}
    for number, title in titles.items():
        labels[number] = f"{number}. {title}" if number in actions else f"{number}. {title}?"
    return draw(labels, edges, actions)


def can_draw(network: Network) -> bool:
    """Return whether the network reaches few enough nodes for `to_svg`."""
    return len(outline(network)) <= MAX_DRAWN_NODES


def _graph(network: Network, wording: Wording | None) -> _Graph:
    nodes = outline(network, wording)
    labels = {0: "start"} | {number: node.title for number, node in nodes.items()}
    edges = [(0, next(iter(nodes)), "")]
    edges += [(number, target, label) for number, node in nodes.items() for label, target in node.branches]
    actions = {number for number, node in nodes.items() if not node.is_judgment}
    return _Graph(labels, edges, actions)
