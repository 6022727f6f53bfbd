"""`deap-gnp forecast`."""

from functools import partial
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
from deap_gnp.cli.forecast_many import Id, Time, Wide, forecast_many
from deap_gnp.cli.output import Out, Overwrite, output_folder, remove_former_results


def forecast(
    file: Annotated[Path | None, typer.Argument(help="A series or a table; by default yearly sunspots.")] = None,
    target: Annotated[str | None, typer.Option(help="The column to forecast, if there are several.")] = None,
    id: Id = None,
    wide: Wide = False,
    time: Time = None,
    window: Annotated[str | None, typer.Option(help="Rows to look back: 12, or a range such as 1:12.")] = None,
    horizon: Annotated[str, typer.Option(help="Rows ahead for the network: 1, or a range such as 1:3.")] = "1",
    steps: Annotated[int, typer.Option(help="How many values to forecast.")] = 10,
    level: Annotated[str, typer.Option(help="The interval's probability in percent, or several: 80,95.")] = "90",
    season: Annotated[
        str | None, typer.Option(help="Rows in a seasonal cycle, or in several: 48,336. By default from the dates.")
    ] = None,
    holidays: Annotated[str | None, typer.Option(help="Whose public holidays count: US, or AU-VIC for a part.")] = None,
    known: Annotated[
        list[str] | None, typer.Option(help="A column whose future is known, such as a price. May be repeated.")
    ] = None,
    future: Annotated[
        Path | None, typer.Option(help="The known columns' future values; by default the rows after the last target.")
    ] = None,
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
    from deap_gnp.forecast.many.reading import read_many
    from deap_gnp.forecast.study import Study
    from deap_gnp.support import storage

    forecaster = Forecaster(
        window=_span("--window", window) if window else None,
        horizon=_span("--horizon", horizon),
        season=_numbers("--season", season) if season else None,
        holidays=holidays,
        absent=absent,  # type: ignore[arg-type]  # Forecaster checks it
        preset=preset,
        seed=seed,
        checkpoint=checkpoint,
    )
    if id or wide:
        if not file or known or future:
            raise ValueError("--id and --wide need a file, and take no --known or --future")
        if wide and (id or target):
            raise ValueError("--wide forecasts every column of numbers, so it takes no --id or --target")
        collection = read_many(file, id, target, time, forecaster.absent, dayfirst, decimal, encoding, sheet)
        forecast_many(forecaster, collection, steps, _level(level), out, overwrite, as_json)
        return
    if time:
        raise ValueError("--time is for many series: add --id or --wide")
    read = partial(read_series, dayfirst=dayfirst, decimal=decimal, encoding=encoding)
    table = read(file, sheet=sheet) if file else datasets.load_series()
    future_values = read(future) if future else None
    with output_folder(out, overwrite):
        with progress_bar("Evolving", checkpoint) as progress:
            study = Study(forecaster, table, target, steps, progress, known, future_values, _level(level))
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
    say(f"\n{study.verdict()}\n")
    if study.comparison is not None:
        say(study.comparison_title())
        say_table(study.comparison_table())
    say(study.test_title())
    if study.test is not None:
        say_table(study.errors().map("{:,.5g}".format))
    say(f"Forecast, with {study.interval_title()}:")
    say_table(study.future.map("{:,.5g}".format).set_axis(study.future.index.astype(str)))


def _numbers(option: str, text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise ValueError(f"{option} takes a number, or several with commas between them, not {text!r}") from None


def _level(text: str) -> float | tuple[float, ...]:
    """Return one level as a probability, and several as they are."""
    levels = _numbers("--level", text)
    if len(levels) > 1:
        return levels
    return levels[0] / 100 if levels[0] >= 1 else levels[0]


def _span(option: str, text: str) -> int | tuple[int, int]:
    low, colon, high = text.partition(":")
    try:
        return (int(low), int(high)) if colon else int(low)
    except ValueError:
        raise ValueError(f"{option} takes a whole number or a range such as 1:3, not {text!r}") from None
