"""`deap-gnp trade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deap_gnp.cli.console import (
    AsJson,
    Preset,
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
from deap_gnp.cli.universe import Top, read_panel, trade_universe

if TYPE_CHECKING:
    import pandas as pd

    from deap_gnp.trading import Trader
    from deap_gnp.trading.analysis.study import Study

_RULES_SHOWN = 2


@with_groups(
    broker=broker_options, ideas=idea_options, others=other_options, search=search_options, reading=reader_options
)
def trade(
    files: PriceFiles = None,
    test_from: TestFrom = None,
    preset: Preset = None,
    method: Annotated[str, typer.Option(help="gnp, or a baseline: ga or gp.")] = "gnp",
    objective: Annotated[str | None, typer.Option(help="profit (the default), sharpe or sortino.")] = None,
    *,
    broker: Keywords,
    ideas: Keywords,
    others: Keywords,
    search: Keywords,
    top: Top = None,
    one_rule: Annotated[bool, typer.Option("--one-rule", help="Train one rule across all files.")] = False,
    walk_forward: Annotated[int | None, typer.Option(help="Evolve anew for so many parts of the test.")] = None,
    rolling: Annotated[bool, typer.Option("--rolling", help="Walk forward with windows that do not grow.")] = False,
    shuffles: Annotated[int | None, typer.Option(help="Also repeat the search on so many shuffles; try 39.")] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Also fit all bars, and write live_model.json.")] = False,
    scheduler: Scheduler = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    reading: Keywords,
) -> None:
    """Evolve a trading rule on earlier bars, test it on later ones, and say whether it is more than luck."""
    from deap_gnp import trading
    from deap_gnp.support.checkpoint import owning
    from deap_gnp.trading.analysis.study import Study

    if refit and not out:
        raise ValueError("--refit needs --out, to write the model to")
    if rolling and not walk_forward:
        raise ValueError("--rolling needs --walk-forward")
    model = trading.Trader(
        method, top=top, preset=preset, objective=objective, **watching(ideas, others), **broker, **search
    )
    if model.top:
        panel = read_panel(model, files, reading, {"--shuffles": shuffles, "--other": bool(others["files"])})
        trade_universe(model, panel, test_from, walk_forward, rolling, refit, scheduler, out, overwrite, as_json)
        return
    checkpoint = search["checkpoint"]
    instruments = read_instruments(files, extra=model.columns, **reading)
    instruments = {name: _closed_bars(name, prices) for name, prices in instruments.items()}
    instruments = with_others(instruments, others, reading)
    with output_folder(out, overwrite):
        with progress_bar("Evolving", checkpoint) as progress, cluster(scheduler), owning(checkpoint):
            study = Study(
                model, instruments, test_from, one_rule=one_rule, folds=walk_forward, rolling=rolling, progress=progress
            )
            live = study.fit("live", instruments, progress) if refit else {}
            shuffled = {} if shuffles is None else study.shuffle_tests(instruments, shuffles, progress)
        verdict = study.verdict
        for name, chance in shuffled.items():
            verdict += f" With {name}'s bars shuffled, the search finds as fit a rule {chance:.0%} of the time."
        if out:
            from deap_gnp.trading.analysis.report import write_study

            remove_former_results(out)
            study.write(out, live)
            write_study(out / "report.html", study, verdict)
    if as_json:
        document = study.to_json()
        if shuffled:
            document["shuffle_p_values"] = shuffled
        say_json(document)
        return
    _show(study)
    say(f"{study.against_holding}\n{verdict}")
    if out:
        say(f"The report is {out / 'report.html'}")


def _closed_bars(name: str, prices: "pd.DataFrame") -> "pd.DataFrame":
    from deap_gnp.support import tables
    from deap_gnp.trading import clock

    bars, notes = clock.closed_bars(prices)
    tables.report(name, notes)
    return bars


def _show(study: "Study") -> None:
    from deap_gnp.trading.analysis.study import SUMMARY_NOTE

    say(study.model.conditions_text() + "\n")
    name, result = next(iter(study.results.items()))
    if study.portfolio is None:
        say(f"{name}\nTraining: {result.train.span}\nTest:     {result.test.span}{study.note}")
        say_table(result.table())
        _show_rules(result.trader)
        return
    say(f"Each instrument, in the test. {SUMMARY_NOTE}")
    say_table(study.summary())
    say("Equal-weight portfolio, in the test")
    say_table(study.portfolio.table())
    if study.one_rule:
        _show_rules(result.trader)
    else:
        say("Each instrument has rules of its own. The report, which --out writes, has them.\n")


def _show_rules(trader: "Trader") -> None:
    from deap_gnp.trading.analysis.study import how_to_read

    say(trader.rules(most=_RULES_SHOWN))
    say("\n".join(how_to_read(trader)))
    if len(trader.members_) > _RULES_SHOWN:
        say(f"These are the {_RULES_SHOWN} leading rules. The report, which --out writes, has more.")
    say("")
