"""`deap-gnp trade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deap_gnp.cli.console import (
    AsJson,
    Budget,
    CheckpointFolder,
    Cost,
    Preset,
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

if TYPE_CHECKING:
    import pandas as pd

    from deap_gnp.trading.analysis.study import Study


@reads_prices
def trade(
    files: PriceFiles = None,
    test_from: TestFrom = None,
    seed: Seed = 0,
    preset: Preset = None,
    method: Annotated[str, typer.Option(help="gnp, or a baseline: ga or gp.")] = "gnp",
    objective: Annotated[str | None, typer.Option(help="profit (the default), sharpe or sortino.")] = None,
    cost: Cost = None,
    slippage: Annotated[float | None, typer.Option(help="The share of the price lost on each fill.")] = None,
    cash: Annotated[float | None, typer.Option(help="The first cash; by default 100,000.")] = None,
    lot: Annotated[float | None, typer.Option(help="Trade in multiples of so many shares.")] = None,
    short: Annotated[bool, typer.Option("--short", help="A sale goes short.")] = False,
    indicator: Annotated[
        list[str] | None, typer.Option(help="Also use this column or ta function, or close/NAME; repeatable.")
    ] = None,
    max_evaluations: Budget = None,
    one_rule: Annotated[bool, typer.Option("--one-rule", help="Train one rule across all files.")] = False,
    walk_forward: Annotated[int | None, typer.Option(help="Evolve anew for so many parts of the test.")] = None,
    rolling: Annotated[bool, typer.Option("--rolling", help="Walk forward with windows that do not grow.")] = False,
    shuffles: Annotated[int | None, typer.Option(help="Also repeat the search on so many shuffles; try 39.")] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Also fit all bars, and write live_model.json.")] = False,
    checkpoint: CheckpointFolder = None,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Evolve a trading rule on earlier bars, test it on later ones, and say whether it is more than luck."""
    from deap_gnp import trading
    from deap_gnp.support.checkpoint import owning
    from deap_gnp.trading.analysis.study import Study
    from deap_gnp.trading.simulation.significance import holm

    if refit and not out:
        raise ValueError("--refit needs --out, to write the model to")
    if rolling and not walk_forward:
        raise ValueError("--rolling needs --walk-forward")
    model = trading.Trader(
        method, preset=preset, cost=cost, cash=cash, slippage=slippage, lot=lot, short=short, indicators=indicator,
        objective=objective, max_evaluations=max_evaluations, seed=seed, checkpoint=checkpoint,
    )  # fmt: skip
    instruments = read_instruments(files, extra=model.columns, **reading)
    instruments = {name: _closed_bars(name, prices) for name, prices in instruments.items()}
    with output_folder(out, overwrite):
        with progress_bar("Evolving", checkpoint) as progress, cluster(scheduler), owning(checkpoint):
            study = Study(
                model, instruments, test_from, one_rule=one_rule, folds=walk_forward, rolling=rolling, progress=progress
            )
            live = study.fit("live", instruments, progress) if refit else {}
            chances = [
                trading.shuffle_test(model.variant(f"shuffle-{name}"), p, shuffles, progress=progress)
                for name, p in instruments.items()
                if shuffles is not None
            ]
        shuffled = dict(zip(instruments, holm(chances), strict=True)) if chances else {}
        verdict = study.verdict + "".join(
            f" With {name}'s bars shuffled, the search finds as fit a rule {chance:.0%} of the time."
            for name, chance in shuffled.items()
        )
        if out:
            from deap_gnp.trading.analysis.report import write_study

            remove_former_results(out)
            study.write(out, live)
            write_study(out / "report.html", study, verdict)
    if as_json:
        say_json(study.to_json() | ({"shuffle_p_values": shuffled} if shuffled else {}))
    else:
        _show(study)
        say(verdict + (f"\nThe report is {out / 'report.html'}" if out else ""))


def _closed_bars(name: str, prices: "pd.DataFrame") -> "pd.DataFrame":
    from deap_gnp.support import tables
    from deap_gnp.trading import clock

    bars, notes = clock.closed_bars(prices)
    tables.report(name, notes)
    return bars


def _show(study: "Study") -> None:
    say(study.model.conditions_text() + "\n")
    for name, result in study.results.items():
        say(f"{name}\nTraining: {result.train.span}\nTest:     {result.test.span}{study.note}")
        say_table(result.table())
        if not study.one_rule or name == list(study.results)[-1]:
            say(result.trader.rules(most=2) + "\n")
    if study.portfolio:
        say("Equal-weight portfolio, in the test")
        say_table(study.portfolio.table())
