"""One HTML page that works offline, and the charts that go in it. Both applications use these."""

from collections.abc import Iterable
from pathlib import Path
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
_CHART_HEIGHT = 320  # pixels, unless a figure has its own


class Drawing(NamedTuple):
    """A picture from `support.drawing`, which has already escaped its text."""

    svg: str


class Section(NamedTuple):
    """A heading over a chart, a drawing, a table of text, or preformatted text."""

    title: str
    content: go.Figure | Drawing | pd.DataFrame | str
    note: str = ""


def write(path: Path, title: str, verdict: str, sections: Iterable[Section]) -> None:
    """Write a page that holds all that it needs. Every text is escaped.

    Args:
        path: The file.
        title: The page's heading.
        verdict: The conclusion, which stands first.
        sections: What follows it.
    """
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    shown = [(section, _picture(section.content)) for section in sections]
    page = template.render(title=title, verdict=verdict, sections=shown, plotly=Markup(get_plotlyjs()))
    storage.write(path, page)


def _picture(content: object) -> Markup | None:
    """Return the HTML of a drawing or a chart. The template lays out other content."""
    if isinstance(content, Drawing):
        return Markup(f'<div class="drawing">{content.svg}</div>')
    if not isinstance(content, go.Figure):
        return None
    legend = {"orientation": "h", "y": 1.12}
    content.update_layout(template="plotly_white", margin={"l": 60, "r": 20, "t": 20, "b": 40}, legend=legend)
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
