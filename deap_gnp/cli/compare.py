"""`deap-gnp compare`."""

from typing import Annotated

import typer

from deap_gnp.cli.console import (
    AsJson,
    Scheduler,
    TestFrom,
    cluster,
    progress_bar,
    say,
    say_json,
    say_table,
)
from deap_gnp.cli.files import PriceFiles, read_instruments, reader_options
from deap_gnp.cli.groups import Keywords, broker_options, search_options, with_groups
from deap_gnp.cli.ideas import idea_options, other_options, watching, with_others
from deap_gnp.cli.output import Out, Overwrite, output_folder, remove_former_results


@with_groups(
    broker=broker_options, ideas=idea_options, others=other_options, search=search_options, reading=reader_options
)
def compare(
    files: PriceFiles = None,
    test_from: TestFrom = None,
    folds: Annotated[
        int | None, typer.Option(help="Evolve anew for so many parts of each test; by default enough for 6 in all.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each method on each fold, which are averaged.")] = 1,
    *,
    broker: Keywords,
    ideas: Keywords,
    others: Keywords,
    search: Keywords,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    reading: Keywords,
) -> None:
    """Compare GNP with and without learning, a GA, GP, buy-and-hold and random timing, on equal terms."""
    from deap_gnp import trading
    from deap_gnp.support import storage
    from deap_gnp.trading.analysis.comparison import LEGEND, comparison_text, design_text

    options = broker | watching(ideas, others) | search
    model = trading.Trader(**options)  # every method runs under these conditions
    instruments = with_others(read_instruments(files, extra=model.columns, **reading), others, reading)
    with output_folder(out, overwrite):
        with progress_bar("Comparing", search["checkpoint"]) as progress, cluster(scheduler):
            table = trading.compare(
                instruments, test_from=test_from, folds=folds, n_seeds=seeds, progress=progress, **options
            )
        if out:
            from deap_gnp.trading.analysis.report import write_comparison

            remove_former_results(out)
            storage.write(out / "comparison.csv", table.to_csv())
            write_comparison(out / "report.html", list(instruments), table, model.conditions_text())
    if as_json:
        say_json({method: row | {"settings": model.conditions()} for method, row in table.to_dict("index").items()})
    else:
        say(model.conditions_text())
        say(design_text(table, len(instruments)))
        say_table(comparison_text(table))
        say("\n".join(LEGEND))
        if out:
            say(f"The report is {out / 'report.html'}")
