"""`deap-gnp forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from deap_gnp.cli.console import (
    AsJson,
    CheckpointFolder,
    Preset,
    Seed,
    progress_bar,
    say,
    say_json,
    say_table,
)
from deap_gnp.cli.files import DayFirst, Decimal, Encoding, Sheet
from deap_gnp.cli.output import Out, Overwrite, output_folder, remove_former_results


def forecast(
    file: Annotated[Path | None, typer.Argument(help="A series or a table; by default yearly sunspots.")] = None,
    target: Annotated[str | None, typer.Option(help="The column to forecast, if there are several.")] = None,
    window: Annotated[str | None, typer.Option(help="Rows to look back: 12, or a range such as 1:12.")] = None,
    horizon: Annotated[str, typer.Option(help="Rows ahead for the network: 1, or a range such as 1:3.")] = "1",
    steps: Annotated[int, typer.Option(help="How many values to forecast.")] = 10,
    season: Annotated[int | None, typer.Option(help="Rows in a seasonal cycle; by default from the dates.")] = None,
    absent: Annotated[
        str | None, typer.Option(help="What a date without a row means: zero, unknown, or skip to close the gap.")
    ] = None,
    preset: Preset = None,
    seed: Seed = 0,
    checkpoint: CheckpointFolder = None,
    out: Out = None,
    overwrite: Overwrite = False,
    dayfirst: DayFirst = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Evolve a neural forecaster, test it on held-out rows, and forecast."""
    from deap_gnp import datasets
    from deap_gnp.forecast import Forecaster, read_series
    from deap_gnp.forecast.study import Study
    from deap_gnp.support import storage

    if file:
        table = read_series(file, dayfirst=dayfirst, decimal=decimal, encoding=encoding, sheet=sheet)
    else:
        table = datasets.load_series()
    forecaster = Forecaster(
        window=_span("--window", window) if window else None,
        horizon=_span("--horizon", horizon),
        season=season,
        absent=absent,  # type: ignore[arg-type]  # Forecaster checks it
        preset=preset,
        seed=seed,
        checkpoint=checkpoint,
    )
    with output_folder(out, overwrite):
        with progress_bar("Evolving", checkpoint) as progress:
            study = Study(forecaster, table, target, steps, progress)
        if out:
            from deap_gnp.forecast.report import write_study

            remove_former_results(out)
            forecaster.save(out / "model.json")
            storage.write(out / "forecast.csv", study.future.to_csv(index_label="time"))
            write_study(out / "report.html", study)
    if as_json:
        say_json(study.to_json())
        return
    say(study.summary())
    say(f"\n{study.test_title()}")
    if study.test is not None:
        say_table(study.errors().map("{:,.5g}".format))
    say("Forecast, with a 90% interval:")
    say_table(study.future.map("{:,.5g}".format).set_axis(study.future.index.astype(str)))


def _span(option: str, text: str) -> int | tuple[int, int]:
    low, colon, high = text.partition(":")
    try:
        return (int(low), int(high)) if colon else int(low)
    except ValueError:
        raise ValueError(f"{option} takes a whole number or a range such as 1:3, not {text!r}") from None
