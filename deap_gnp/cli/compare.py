"""`deap-gnp compare`."""

from typing import Annotated

import typer

from deap_gnp.cli.console import (
    AsJson,
    Budget,
    CheckpointFolder,
    Cost,
    Scheduler,
    Seed,
    TestFrom,
    cluster,
    progress_bar,
    say,
    say_json,
    say_table,
)
from deap_gnp.cli.files import PriceFiles, Reading, read_instruments, reads_prices
from deap_gnp.cli.output import Out, Overwrite, output_folder, remove_former_results


@reads_prices
def compare(
    files: PriceFiles = None,
    test_from: TestFrom = None,
    seeds: Annotated[int, typer.Option(help="Runs of each method on each file.")] = 6,
    seed: Seed = 0,
    cost: Cost = None,
    max_evaluations: Budget = None,
    checkpoint: CheckpointFolder = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Compare GNP with and without Sarsa, a GA, GP, buy-and-hold and random timing, on equal terms."""
    from deap_gnp import trading
    from deap_gnp.support import storage
    from deap_gnp.trading.analysis.validation import comparison_text

    model = trading.Trader(cost=cost, seed=seed)  # every method runs under these conditions
    instruments = read_instruments(files, **reading)
    with output_folder(out, overwrite):
        with progress_bar("Comparing", checkpoint) as progress, cluster(scheduler):
            table = trading.compare(
                instruments,
                test_from=test_from,
                n_seeds=seeds,
                seed=seed,
                checkpoint=checkpoint,
                progress=progress,
                cost=cost,
                max_evaluations=max_evaluations,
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
        say_table(comparison_text(table))
        say("A small p says that a method differs from GNP on these bars, not that either has an edge.")
