"""The report of `forecast`."""

from pathlib import Path

import plotly.graph_objects as go

from deap_gnp.forecast.study import Study
from deap_gnp.support import page
from deap_gnp.support.drawing.svg import draw
from deap_gnp.support.page import BLUE, GREY, Section, line


def write_study(path: Path, study: Study) -> None:
    forecaster = study.forecaster
    future = study.future
    recent = study.table[forecaster.target_].tail(max(100, 5 * len(future)))
    band = "rgba(31, 95, 191, 0.15)"
    curves = [
        line(recent, "actual", GREY),
        line(future["lower"], "lower", band, showlegend=False),
        line(future["upper"], "90% interval", band, fill="tonexty", fillcolor=band),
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
    drawing = page.Drawing(draw(*genes.graph(forecaster.columns_), boxes=range(1, 1 + len(genes.cells))))
    sections += [Section("What evolved", study.summary()), Section("The network", drawing)]
    page.write(path, f"A forecast of {forecaster.target_}", verdict, sections)
