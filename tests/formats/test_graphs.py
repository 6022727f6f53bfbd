from itertools import combinations
from xml.etree import ElementTree

import pytest

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt
from deap_gnp.formats.outline import outline

ANT = SantaFeAnt()
FORAGER = gnp.build(ANT.nodeset, {1: ("food ahead", 2, 3), 2: ("left", 1), 3: ("forward", 3)})


def captions(svg):
    """Return the text and the left, top, right and bottom of every node and label."""
    found = []
    for frame, *lines in ElementTree.fromstring(svg).findall("{*}g"):
        x, y, width, height = (float(frame.get(name)) for name in ("x", "y", "width", "height"))
        found.append((" ".join(line.text for line in lines), (x, y, x + width, y + height)))
    return found


def test_graph_and_dot():
    nodes, edges, labels = gnp.graph(FORAGER)
    assert nodes == [0, 1, 2, 3]
    assert edges == [(0, 1), (1, 2), (1, 3), (2, 1), (3, 3)]
    assert labels[3] == "forward"
    assert '1 -> 3 [label="yes"]' in gnp.to_dot(FORAGER)


def test_a_notebook_shows_layers_with_back_links_dashed():
    svg = FORAGER._repr_svg_()
    top = {text: frame[1] for text, frame in captions(svg)}
    assert top["start"] < top["1. food ahead?"] < top["no"] == top["yes"] < top["2. left"] == top["3. forward"]
    assert svg.count("<path") == 5
    assert svg.count("stroke-dasharray") == 2


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (20, 10)])
def test_every_link_is_drawn_and_no_text_overlaps_or_leaves_the_picture(market, size):
    network = gnp.genRandom(market.nodeset, *size)
    svg = gnp.to_svg(network)
    assert svg.count("<path") == 1 + sum(len(node.branches) for node in outline(network).values())
    _, _, width, height = map(float, ElementTree.fromstring(svg).get("viewBox").split())
    frames = [frame for _, frame in captions(svg)]
    assert all(left >= 0 and top >= 0 and right <= width and bottom <= height for left, top, right, bottom in frames)
    for a, b in combinations(frames, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_names_stay_text():
    nodeset = gnp.NodeSet()
    nodeset.add_judgment("<b>a & b</b>", ['"no"', "yes\0"])
    nodeset.add_action("買う")
    network = gnp.build(nodeset, {1: ("<b>a & b</b>", 1, 2), 2: ("買う", 1)})
    texts = {text for text, _ in captions(gnp.to_svg(network))}
    assert texts == {"start", "1. <b>a & b</b>?", "2. 買う", '"no"', r"yes\x00"}


def test_a_huge_network_is_refused_and_a_notebook_falls_back_on_its_repr():
    ring = gnp.build(ANT.nodeset, {node: ("left", (node + 1) % 201) for node in range(201)})
    with pytest.raises(ValueError, match="at most 200"):
        gnp.to_svg(ring)
    assert ring._repr_svg_() is None
