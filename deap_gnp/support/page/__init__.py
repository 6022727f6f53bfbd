"""One HTML page that works offline, and the charts that go in it. Both applications use these."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from deap_gnp.support import storage

BLUE, GREY, GREEN, RED = "#1f5fbf", "#8a94a0", "#1a9850", "#d73027"
MAX_POINTS = 3_000


class Drawing(NamedTuple):
    """A picture from `support.drawing`, which has already escaped its text."""

    svg: str


class Section(NamedTuple):
    """A heading over a chart, a drawing, a table of text, or preformatted text."""

    title: str
    content: go.Figure | Drawing | pd.DataFrame | str
    note: str = ""


def write(path: Path, title: str, verdict: str, sections: Iterable[Section]) -> None:
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    shown = [(section, _chart(section.content)) for section in sections]
    storage.write(path, template.render(title=title, verdict=verdict, sections=shown, plotly=Markup(get_plotlyjs())))


def _chart(content: object) -> Markup | None:
    if isinstance(content, Drawing):
        return Markup(f'<div class="drawing">{content.svg}</div>')
    if not isinstance(content, go.Figure):
        return None
    legend = {"orientation": "h", "y": 1.12}
    content.update_layout(template="plotly_white", margin={"l": 60, "r": 20, "t": 20, "b": 40}, legend=legend)
    options = {"full_html": False, "include_plotlyjs": False, "config": {"displayModeBar": False}}
    return Markup(content.to_html(default_height=f"{content.layout.height or 320}px", **options))


def line(series: pd.Series, name: str, colour: str, **options: Any) -> go.Scatter:
    """Draw a series. A long one is thinned to each stretch's high and low, which looks the same."""
    if len(series) > MAX_POINTS:
        stretches = pd.Series(series.to_numpy()).dropna().groupby(lambda row: row * MAX_POINTS // 2 // len(series))
        series = series.iloc[np.unique([0, *stretches.idxmin(), *stretches.idxmax(), len(series) - 1])]
    return go.Scatter(
        x=series.index, y=series, name=name, mode="lines", line={"color": colour, "width": 1.5}, **options
    )
