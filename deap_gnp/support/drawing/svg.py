"""A directed graph as SVG. It has no script, style sheet or id, so any number of them can share a page."""

import textwrap
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

from deap_gnp.support.drawing.layout import MARGIN, Box, arrange

_FONT_SIZE = 12  # all lengths are in pixels
_LETTER_WIDTH = 7  # a generous mean, since the viewer chooses the font
_LINE_HEIGHT = 14
_LINE_LETTERS = 18
_NODE_PADDING = 12
_LABEL_PADDING = 2
_PORT_GAP = 24  # between the ends of two links on one side of a node
_ARROW_LENGTH = 8
_LOOP_WIDTH = 12

_INK = "#1c2430"
_FORWARD = {"stroke": "#5b6573"}
_BACK = {"stroke": "#b45309", "stroke-dasharray": "5 3"}
_ROUND_NODE = {"fill": "#e1ebfa", "stroke": "#1f5fbf", "rx": "14"}
_SQUARE_NODE = {"fill": "#dff0e3", "stroke": "#1a9850"}


class _Port(NamedTuple):
    """Where a link meets a node."""

    x: float
    y: float
    side: int  # -1 for the top, and 1 for the bottom


def draw(labels: Mapping[int, str], edges: Sequence[tuple[int, int, str]], boxes: Container[int]) -> str:
    """Draw a graph in layers from the top down. A link that does not lead down is dashed.

    Args:
        labels: The text of each node. If the graph has a cycle, the first node must reach all others.
        edges: Each link's source, target and text.
        boxes: The nodes that are square and green. The others are round and blue.

    Returns:
        An `<svg>` element.
    """
    nodes = {node: _box_for(label, _NODE_PADDING) for node, label in labels.items()}
    links = [(source, target, _box_for(label, _LABEL_PADDING)) for source, target, label in edges]
    routes = arrange(nodes, links)
    ports = _ports(routes)

    svg = _canvas([*nodes.values(), *(box for route in routes for box in route)])
    for number, route in enumerate(routes):
        _add_link(svg, route, ports[number, 0], ports[number, -1])
    for (_, _, label), route in zip(edges, routes, strict=True):
        if label:
            _add_text(svg, route[1], label, {"fill": "white"}, _style(route)["stroke"])
    for node, box in nodes.items():
        _add_text(svg, box, labels[node], _SQUARE_NODE if node in boxes else _ROUND_NODE, _INK)
    return tostring(svg, encoding="unicode")


def _lines(text: str) -> list[str]:
    """Wrap a text. XML cannot hold control characters, so they are spelt out."""
    printable = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
    return textwrap.wrap(printable, _LINE_LETTERS, break_on_hyphens=False)


def _box_for(text: str, padding: int) -> Box:
    lines = _lines(text)
    widths = [sum(2 if east_asian_width(letter) in "WF" else 1 for letter in line) for line in lines]
    return Box(_LETTER_WIDTH * max(widths, default=0) + 2 * padding, _LINE_HEIGHT * len(lines) + padding)


def _canvas(boxes: list[Box]) -> Element:
    width = round(max(box.x + box.width / 2 for box in boxes) + MARGIN)
    height = round(max(box.y + box.height / 2 for box in boxes) + MARGIN)
    size = {"width": str(width), "height": str(height)}
    font = {"font-family": "Helvetica, Arial, sans-serif", "font-size": str(_FONT_SIZE), "text-anchor": "middle"}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}"} | size | font)
    SubElement(svg, "rect", size | {"fill": "white"})  # for notebooks with a dark theme
    return svg


def _ports(routes: list[list[Box]]) -> dict[tuple[int, int], _Port]:
    """Spread the links' ends along each side of a node. The key is a link's number, and 0 or -1 for its end."""
    ends_by_side = defaultdict(list)
    for number, route in enumerate(routes):
        for end, nearest in (0, route[1]), (-1, route[-2]):
            node = route[end]
            ends_by_side[node, nearest.row - node.row].append((nearest.x, number, end))
    ports = {}
    for (node, side), ends in ends_by_side.items():
        gap = min(_PORT_GAP, (node.width - _NODE_PADDING) / len(ends))
        for place, (_, number, end) in enumerate(sorted(ends)):
            x = node.x + gap * (place - (len(ends) - 1) / 2)
            ports[number, end] = _Port(x, node.y + side * node.height / 2, side)
    return ports


def _style(route: list[Box]) -> dict[str, str]:
    return _FORWARD if route[-1].row > route[0].row else _BACK


def _add_link(svg: Element, route: list[Box], start: _Port, end: _Port) -> None:
    source, label, target = route[0], route[1], route[-1]
    leaves_row = source.y + start.side * source.row_height / 2
    enters_row = target.y + end.side * (target.row_height / 2 + _ARROW_LENGTH)
    arrow_base = end.y + end.side * _ARROW_LENGTH

    path = [f"M{start.x:.1f},{start.y:.1f} V{leaves_row:.1f}"]
    if source.row == target.row and source is not target and label.height < _LINE_HEIGHT:
        path.append("C" + _points([(start.x, label.y), (end.x, label.y), (end.x, enters_row)]))
    elif source.row == target.row:
        path.append(_dip(start.x, leaves_row, label, end.x, enters_row))
    else:
        x, y = start.x, leaves_row
        for box in route[1:-1]:
            half_row = start.side * box.row_height / 2
            path.append(_bend(x, y, box.x, box.y - half_row))
            x, y = box.x, box.y + half_row
            path.append(f"V{y:.1f}")
        path.append(_bend(x, y, end.x, enters_row))
    path.append(f"V{arrow_base:.1f}")

    style = _style(route)
    SubElement(svg, "path", style | {"d": " ".join(path), "fill": "none", "stroke-width": "1.3"})
    corners = [(end.x, end.y), (end.x - _ARROW_LENGTH / 2, arrow_base), (end.x + _ARROW_LENGTH / 2, arrow_base)]
    SubElement(svg, "polygon", points=_points(corners), fill=style["stroke"])


def _bend(from_x: float, from_y: float, to_x: float, to_y: float) -> str:
    """Return a curve that is upright at both ends."""
    middle = (from_y + to_y) / 2
    return "C" + _points([(from_x, middle), (to_x, middle), (to_x, to_y)])


def _dip(from_x: float, from_y: float, label: Box, to_x: float, to_y: float) -> str:
    """Return a curve down to one end of the label, along it, and up from its other end."""
    half_width = max(label.width, _LOOP_WIDTH) / 2 * (1 if to_x > from_x else -1)
    near, far = label.x - half_width, label.x + half_width
    top = label.y - label.row_height / 2
    along = "C" + _points([(near, label.y), (near, label.y), (label.x, label.y)])
    along += " C" + _points([(far, label.y), (far, label.y), (far, top)])
    return f"{_bend(from_x, from_y, near, top)} {along} {_bend(far, top, to_x, to_y)}"


def _points(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _add_text(svg: Element, box: Box, text: str, background: dict[str, str], colour: str) -> None:
    group = SubElement(svg, "g")
    frame = {"x": box.x - box.width / 2, "y": box.y - box.height / 2, "width": box.width, "height": box.height}
    SubElement(group, "rect", background | {name: f"{length:.1f}" for name, length in frame.items()})
    lines = _lines(text)
    first_baseline = box.y - _LINE_HEIGHT * (len(lines) - 1) / 2 + _FONT_SIZE / 3
    for number, line in enumerate(lines):
        baseline = first_baseline + number * _LINE_HEIGHT
        SubElement(group, "text", x=f"{box.x:.1f}", y=f"{baseline:.1f}", fill=colour).text = line
