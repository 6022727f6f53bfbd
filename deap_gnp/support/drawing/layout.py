"""A layered layout, after Sugiyama. Rows of nodes alternate with rows of the links' labels.

A link has a box of its own in every row that it crosses, so that it never runs through a node or another label.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

import numpy as np

MARGIN = 16  # all lengths are in pixels
_BOX_GAP = 14
_MIN_ROW_GAP = 28
_MAX_ROW_GAP = 80
_MIN_SLOPE = 0.25  # rows move apart until their links are this steep, since flat links merge
_SWEEPS = 8  # down and up again; the order has mostly settled after a few


@dataclass(eq=False)
class Box:
    """The room for a node, a label or a passing link. `x` and `y` are its centre."""

    width: float = 0
    height: float = 0
    row: int = 0
    x: float = 0
    y: float = 0
    row_height: float = 0
    neighbours: list["Box"] = field(default_factory=list, repr=False)


def arrange(nodes: Mapping[int, Box], links: Sequence[tuple[int, int, Box]]) -> list[list[Box]]:
    """Give every box its place.

    Args:
        nodes: The box of each node. If the graph has a cycle, the first node must reach all others.
        links: Each link's source, its target and the box of its label.

    Returns:
        For each link, the boxes on its way: the source, the label, any that it passes, and the target.
    """
    for node, layer in _layers(nodes, [(source, target) for source, target, _ in links]).items():
        nodes[node].row = 2 * layer
    routes = [_route(nodes[source], label, nodes[target]) for source, target, label in links]

    boxes_by_row = defaultdict(list)
    for box in [*nodes.values(), *(box for route in routes for box in route[1:-1])]:
        boxes_by_row[box.row].append(box)
    rows = [boxes_by_row[row] for row in sorted(boxes_by_row)]
    _place_across(rows)
    _place_down(rows)
    return routes


def _layers(nodes: Iterable[int], links: list[tuple[int, int]]) -> dict[int, int]:
    """Put each node below all that lead to it or, where a cycle rules that out, as near the first node as it is."""
    sources: dict[int, list[int]] = {node: [] for node in nodes}
    targets = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
        targets[source].append(target)
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError:
        return _distances(next(iter(sources)), targets)
    layers: dict[int, int] = {}
    for node in order:
        layers[node] = max((layers[source] + 1 for source in sources[node]), default=0)
    return layers


def _distances(start: int, targets: Mapping[int, list[int]]) -> dict[int, int]:
    distances = {start: 0}
    queue = [start]
    for node in queue:  # which grows
        for target in targets[node]:
            if target not in distances:
                distances[target] = distances[node] + 1
                queue.append(target)
    return distances


def _route(source: Box, label: Box, target: Box) -> list[Box]:
    """A link within a layer dips into the row below, where its label is."""
    direction = -1 if target.row < source.row else 1
    label.row = source.row + direction
    passing = [Box(row=row) for row in range(label.row + direction, target.row, direction)]
    route = [source, label, *passing, target]
    for first, second in pairwise(route):
        first.neighbours.append(second)
        second.neighbours.append(first)
    return route


def _place_across(rows: list[list[Box]]) -> None:
    """Move each box towards its neighbours, which both shortens links and uncrosses them."""
    for row in rows:
        _pack(row, [0.0] * len(row))
    for _ in range(_SWEEPS):
        for side, sweep in (-1, rows), (1, rows[::-1]):
            for row in sweep:
                wishes = {box: _centre_of_neighbours(box, [side]) for box in row}
                row.sort(key=wishes.__getitem__)
                _pack(row, [wishes[box] for box in row])
    for row in (rows + rows[::-1]) * _SWEEPS:  # with the order settled, straighten the links
        _pack(row, [_centre_of_neighbours(box, [-1, 1]) for box in row])

    left = min(row[0].x - row[0].width / 2 for row in rows)
    for row in rows:
        for box in row:
            box.x += MARGIN - left


def _centre_of_neighbours(box: Box, sides: list[int]) -> float:
    """Return the mean `x` of the neighbours above (side -1) or below (side 1); failing those, of all."""
    neighbours = [other for other in box.neighbours if other.row - box.row in sides]
    return fmean([other.x for other in neighbours or box.neighbours or [box]])


def _pack(row: list[Box], wishes: list[float]) -> None:
    """Put the boxes as near their wishes as their order and widths allow, in the sense of least squares."""
    from scipy.optimize import isotonic_regression  # slow to load

    widths = np.array([box.width + _BOX_GAP for box in row])
    offsets = widths.cumsum() - widths / 2
    for box, x in zip(row, isotonic_regression(wishes - offsets).x + offsets, strict=True):
        box.x = float(x)


def _place_down(rows: list[list[Box]]) -> None:
    top: float = MARGIN
    for row in rows:
        height = max(box.height for box in row)
        for box in row:
            box.y = top + height / 2
            box.row_height = height
        spans = [abs(other.x - box.x) for box in row for other in box.neighbours if other.row > box.row]
        gap = _MIN_SLOPE * max(spans, default=0)
        top += height + min(max(gap, _MIN_ROW_GAP), _MAX_ROW_GAP)
