"""One HTML page that works offline, and the charts that go in it. Both applications use these."""

import html
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from deap_gnp.support import storage

BLUE, GREY, GREEN, RED = "#1f5fbf", "#8a94a0", "#1a9850", "#d73027"
MAX_POINTS = 3_000


class Section(NamedTuple):
    """A heading over a chart, a table of text, or preformatted text."""

    title: str
    content: go.Figure | pd.DataFrame | str
    note: str = ""


def write(path: Path, title: str, verdict: str, sections: Iterable[Section]) -> None:
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    shown = [(section, _chart(section.content)) for section in sections]
    storage.write(path, template.render(title=title, verdict=verdict, sections=shown, plotly=Markup(get_plotlyjs())))


def _chart(content: Any) -> Markup | None:
    if not isinstance(content, go.Figure):
        return None
    legend = {"orientation": "h", "y": 1.12}
    content.update_layout(template="plotly_white", margin={"l": 60, "r": 20, "t": 20, "b": 40}, legend=legend)
    options = {"full_html": False, "include_plotlyjs": False, "config": {"displayModeBar": False}}
    return Markup(content.to_html(default_height=f"{content.layout.height or 320}px", **options))


def plain(text: object) -> str:
    """Plotly reads tags in labels, so users' names are escaped."""
    return html.escape(str(text), quote=False)


def line(series: pd.Series, name: str, colour: str, **options: Any) -> go.Scatter:
    """Draw a series. A long one is thinned to each stretch's high and low, which looks the same."""
    if len(series) > MAX_POINTS:
        stretches = pd.Series(series.to_numpy()).dropna().groupby(lambda row: row * MAX_POINTS // 2 // len(series))
        series = series.iloc[np.unique([0, *stretches.idxmin(), *stretches.idxmax(), len(series) - 1])]
    return go.Scatter(
        x=series.index, y=series, name=name, mode="lines", line={"color": colour, "width": 1.5}, **options
    )


def network(labels: dict[int, str], edges: list[tuple[int, int, str]], boxes: Container[int]) -> go.Figure:
    """Draw a graph, with the labels of its edges if there is room for them."""
    graph = nx.DiGraph([(source, target) for source, target, _ in edges])
    graph.add_nodes_from(labels)
    if nx.is_directed_acyclic_graph(graph):
        places = nx.multipartite_layout(graph, dict(enumerate(nx.topological_generations(graph))))
    else:
        places = nx.kamada_kawai_layout(graph.to_undirected())
    figure = go.Figure(go.Scatter(x=[x for x, _ in places.values()], y=[y for _, y in places.values()], opacity=0))
    for source, target, _ in edges:
        (x0, y0), (x1, y1) = places[source], places[target]
        ends = {"x": x1, "y": y1, "ax": x0, "ay": y0, "axref": "x", "ayref": "y", "standoff": 26, "startstandoff": 14}
        figure.add_annotation(text="", arrowhead=2, arrowwidth=1.5, arrowcolor=GREY, **ends)
    for source, target, label in [edge for edge in edges if edge[2] and len(edges) <= 16]:
        x, y = 0.55 * places[source] + 0.45 * places[target]
        figure.add_annotation(x=x, y=y, text=plain(label), showarrow=False, bgcolor="white", font_size=11)
    for node, (x, y) in places.items():
        fill = "#dff0e3" if node in boxes else "#e1ebfa"
        figure.add_annotation(x=x, y=y, text=plain(labels[node]), showarrow=False, bgcolor=fill, borderpad=5)
    hidden = {"visible": False}
    return figure.update_layout(xaxis=hidden, yaxis=hidden, hovermode=False, height=460 if len(labels) < 10 else 640)
