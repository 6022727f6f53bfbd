"""`deap-gnp forecast` with `--id` or `--wide`: many series at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deap_gnp.cli.console import progress_bar, say, say_json, say_table
from deap_gnp.cli.output import output_folder, remove_former_results

if TYPE_CHECKING:
    from deap_gnp.forecast import Forecaster
    from deap_gnp.forecast.ensemble.intervals import Level
    from deap_gnp.forecast.many.collection import Collection
    from deap_gnp.forecast.many_study import ManyStudy

Id = Annotated[str | None, typer.Option("--id", help="Forecast many series: the column that names each row's.")]
Wide = Annotated[bool, typer.Option("--wide", help="Forecast many series: one in each column of numbers.")]
Time = Annotated[str | None, typer.Option(help="With many series, the column of times, if it is not found.")]

_SERIES_SHOWN = 2
_SKIPPED_SHOWN = 10


def forecast_many(
    forecaster: "Forecaster",
    collection: "Collection",
    steps: int,
    level: "Level",
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Evolve networks that the series share, test them, and forecast every series."""
    from deap_gnp.forecast.many.collection import ID
    from deap_gnp.forecast.many_study import ManyStudy
    from deap_gnp.support import storage, tables

    with output_folder(out, overwrite):
        with progress_bar("Evolving", Path(forecaster.checkpoint) if forecaster.checkpoint else None) as progress:
            study = ManyStudy(forecaster, collection, steps, level, progress)
        if out:
            from deap_gnp.forecast.many_report import write_many_study

            remove_former_results(out)
            forecaster.save(out / "model.json")
            future = study.future.assign(**{ID: tables.as_spreadsheet_text(study.future[ID])})
            storage.write(out / "forecast.csv", future.to_csv(index=False))
            write_many_study(out / "report.html", study)
    if as_json:
        say_json(study.to_json())
    else:
        _say_study(study, out)


def _say_study(study: "ManyStudy", out: Path | None) -> None:
    from deap_gnp.forecast.many.collection import ID, TIME

    say(study.summary())
    skipped = study.collection.skipped
    for name in list(skipped)[:_SKIPPED_SHOWN]:
        say(f"Left out: {name}, since {skipped[name]}")
    if len(skipped) > _SKIPPED_SHOWN:
        say(f"Left out: {len(skipped) - _SKIPPED_SHOWN:,} more, which --json lists")
    say(f"\n{study.verdict()}\n{study.scores_title()}")
    say_table(study.score_table())
    say(study.test_title())
    if study.test:
        say_table(study.test_table())

    shown = study.future.head(_SERIES_SHOWN * study.steps).set_index(ID)
    say("Forecast, with intervals:")
    say_table(shown[[TIME]].astype(str).assign(**shown.drop(columns=TIME).map("{:,.5g}".format)))
    if (n_others := len(study.collection) - _SERIES_SHOWN) > 0:
        where = f"are in {out / 'forecast.csv'}" if out else "are written by --out DIR, or printed by --json"
        say(f"These and the other {n_others:,} series {where}.")
