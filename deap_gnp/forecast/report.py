"""The report of `forecast`."""

from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from deap_gnp.forecast.ensemble.intervals import Level
from deap_gnp.forecast.study import Study
from deap_gnp.support import page
from deap_gnp.support.drawing.svg import draw
from deap_gnp.support.page import BLUE, GREY, Section, line

# The chart of the forecast shows so many past rows for each future one, and at least _MIN_PAST_ROWS.
_PAST_ROWS_PER_STEP = 5
_MIN_PAST_ROWS = 100
_BAND_COLOUR = "rgba(31, 95, 191, 0.15)"


def write_study(path: Path, study: Study) -> None:
    """Write a page with the forecast, the test on held-out rows, and the network."""
    forecaster = study.forecaster
    sections = [Section("Forecast", forecast_chart(study.table[forecaster.target_], study.future, study.level))]
    if study.comparison is not None:
        sections.append(Section("The candidates", study.comparison_table(), study.comparison_title()))
    if study.test is not None:
        held_out = go.Figure(
            [line(study.test["actual"], "actual", GREY), line(study.test["forecast"], "evolved", BLUE)]
        )
        sections += [
            Section("Held-out rows", held_out),
            Section("Errors on those rows", study.errors().map("{:,.5g}".format), study.test_title()),
        ]
    genes = forecaster.model.genes
    drawing = page.Drawing(draw(*genes.graph(forecaster.columns_), boxes=range(1, genes.first_hidden)))
    note = "" if study.networks_share() else "It has no part in the forecast."
    sections += [Section("What was found", study.summary()), Section("The network", drawing, note)]
    page.write(path, f"A forecast of {forecaster.target_}", study.verdict(), sections)


def forecast_chart(past: pd.Series, future: pd.DataFrame, level: Level) -> go.Figure:
    """Draw a series' latest rows, and its forecast with the intervals."""
    recent = past.tail(max(_MIN_PAST_ROWS, _PAST_ROWS_PER_STEP * len(future)))
    return go.Figure([line(recent, "actual", GREY), *_bands(future, level), line(future["forecast"], "forecast", BLUE)])


def _bands(future: pd.DataFrame, level: Level) -> list[go.Scatter]:
    """Return the two edges of each interval. Narrower ones lie over wider ones, and so look darker."""
    if isinstance(level, float):
        edges = {f"{100 * level:g}": ("lower", "upper")}
    else:
        percents = [name.removeprefix("lo-") for name in future.filter(like="lo-")]
        edges = {percent: (f"lo-{percent}", f"hi-{percent}") for percent in percents}
    curves = []
    for percent, (lower, upper) in edges.items():
        curves += [
            line(future[lower], lower, _BAND_COLOUR, showlegend=False),
            line(future[upper], f"{percent}% interval", _BAND_COLOUR, fill="tonexty", fillcolor=_BAND_COLOUR),
        ]
    return curves
