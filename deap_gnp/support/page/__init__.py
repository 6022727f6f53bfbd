"""HTML pages that work offline, and the charts that go in them. Both applications use these."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from deap_gnp.support import storage

BLUE = "#1f5fbf"
GREY = "#8a94a0"
GREEN = "#1a9850"
RED = "#d73027"
MAX_POINTS = 3_000  # in a line: a few for each pixel of the page's width
_SCRIPT = "report-charts.js"
_CHART_HEIGHT = 320  # pixels, unless a figure has its own


class Drawing(NamedTuple):
    """A picture from `support.drawing`, which has already escaped its text."""

    svg: str


class Section(NamedTuple):
    """A heading over a chart, a drawing, a table of text, or preformatted text."""

    title: str
    content: go.Figure | Drawing | pd.DataFrame | str
    note: str = ""


class Link(NamedTuple):
    """The label of a table's row that leads to another page."""

    text: str
    path: str  # from this page's folder, with forward slashes


def write(
    path: Path,
    title: str,
    verdict: str,
    sections: Iterable[Section],
    heading: str | None = None,
    parent: Link | None = None,
) -> None:
    """Write a page. Every text is escaped.

    Args:
        path: The file.
        title: The page's name.
        verdict: The conclusion, which stands first. Each line is a paragraph.
        sections: What follows it.
        heading: What the page shows in place of a long title.
        parent: The page that leads to this one. Without one, the page holds all that it needs. With one, it shares
            the megabytes of script that `write_script` has put beside that page.
    """
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        title=title,
        heading=heading or title,
        verdict=verdict,
        sections=[(section, _picture(section.content)) for section in sections],
        parent=parent,
        script=PurePosixPath(parent.path).with_name(_SCRIPT) if parent else Markup(get_plotlyjs()),
    )
    storage.write(path, page)


def write_script(folder: Path) -> None:
    """Write the script that draws the charts of the pages whose parent is in this folder."""
    storage.write(folder / _SCRIPT, get_plotlyjs())


def _picture(content: object) -> Markup | None:
    """Return the HTML of a drawing or a chart. The template lays out other content."""
    if isinstance(content, Drawing):
        return Markup(f'<div class="drawing">{content.svg}</div>')
    if not isinstance(content, go.Figure):
        return None
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    content.update_layout(template="plotly_white", margin={"l": 10, "r": 10, "t": 20, "b": 30}, legend=legend)
    options = {"full_html": False, "include_plotlyjs": False, "config": {"displayModeBar": False}}
    return Markup(content.to_html(default_height=f"{content.layout.height or _CHART_HEIGHT}px", **options))


def line(series: pd.Series, name: str, colour: str, **options: object) -> go.Scatter:
    """Draw a series.

    Args:
        series: The values. A long series is thinned, in a way that looks the same.
        name: For the legend.
        colour: A CSS colour.
        **options: For plotly's `Scatter`.

    Returns:
        A trace for a figure.
    """
    if len(series) > MAX_POINTS:
        series = _thinned(series)
    style = {"color": colour, "width": 1.5}
    return go.Scatter(x=series.index, y=series, name=name, mode="lines", line=style, **options)


def _thinned(series: pd.Series) -> pd.Series:
    """Keep both ends, and the high and low of each short stretch."""
    n_stretches = MAX_POINTS // 2
    values = series.reset_index(drop=True).dropna()
    stretches = values.groupby(values.index * n_stretches // len(series))
    return series.iloc[np.unique([0, *stretches.idxmin(), *stretches.idxmax(), len(series) - 1])]
