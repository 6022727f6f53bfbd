"""The report of `forecast` on many series."""

from pathlib import Path

import numpy as np
import pandas as pd

from deap_gnp.forecast.many.collection import ID, TIME
from deap_gnp.forecast.many_study import ManyStudy
from deap_gnp.forecast.report import forecast_chart
from deap_gnp.support import page
from deap_gnp.support.page import Section

_CHARTS = 6  # of the largest series
_MAX_SKIPPED_SHOWN = 200


def write_many_study(path: Path, study: ManyStudy) -> None:
    """Write a page with both tests, the series that were left out, and the forecasts of the largest."""
    collection = study.collection
    sections = [
        Section("What was fitted", study.summary()),
        Section("Rolling origins", study.score_table(), study.scores_title()),
    ]
    if study.test:
        sections.append(Section("Unseen rows", study.test_table(), study.test_title()))
    if collection.skipped:
        note = f"Series without a forecast: {len(collection.skipped):,}."
        sections.append(Section("Left out", study.skipped().head(_MAX_SKIPPED_SHOWN), note))

    series = list(collection)
    sizes = np.array([np.nanmean(np.abs(values)) for values in series])
    for number in np.argsort(-sizes)[:_CHARTS]:
        name = collection.names[number]
        past = pd.Series(series[number], collection.past_times(number))
        future = study.future[study.future[ID] == name].set_index(TIME)
        sections.append(Section(f"Series {name}", forecast_chart(past, future, study.level)))
    page.write(path, f"A forecast of {len(collection):,} series", study.verdict(), sections)
