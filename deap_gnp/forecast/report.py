"""The report of `forecast`."""

from pathlib import Path

import plotly.graph_objects as go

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
    future = study.future
    recent = study.table[forecaster.target_].tail(max(_MIN_PAST_ROWS, _PAST_ROWS_PER_STEP * len(future)))
    curves = [
        line(recent, "actual", GREY),
        line(future["lower"], "lower", _BAND_COLOUR, showlegend=False),
        line(future["upper"], "90% interval", _BAND_COLOUR, fill="tonexty", fillcolor=_BAND_COLOUR),
        line(future["forecast"], "forecast", BLUE),
    ]
    sections = [Section("Forecast", go.Figure(curves))]
    verdict = study.test_title()
    if study.test is not None:
        evolved, naive, linear = study.errors()["RMSE"]
        verdict = (
            f"On held-out rows the typical error is {evolved:.4g}, against {naive:.4g} naive and {linear:.4g} linear."
        )
        held_out = go.Figure(
            [line(study.test["actual"], "actual", GREY), line(study.test["forecast"], "evolved", BLUE)]
        )
        sections += [
            Section("Held-out rows", held_out),
            Section("Errors", study.errors().map("{:,.5g}".format), study.test_title()),
        ]
    genes = forecaster.model.genes
    drawing = page.Drawing(draw(*genes.graph(forecaster.columns_), boxes=range(1, genes.first_hidden)))
    sections += [Section("What evolved", study.summary()), Section("The network", drawing)]
    page.write(path, f"A forecast of {forecaster.target_}", verdict, sections)
