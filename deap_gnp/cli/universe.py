"""`deap-gnp trade --top`, and `deap-gnp signal` with its model."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from deap_gnp.cli.console import cluster, progress_bar, say, say_json, say_table
from deap_gnp.cli.groups import Keywords
from deap_gnp.cli.output import output_folder, remove_former_results

if TYPE_CHECKING:
    from deap_gnp.trading import Trader, UniverseSignal
    from deap_gnp.trading.analysis.universe_study import UniverseStudy
    from deap_gnp.trading.universe.panel import Panel

Top = Annotated[int | None, typer.Option(help="Hold the best so many of a folder's or a long table's instruments.")]

_NETWORKS_SHOWN = 2


def read_panel(model: "Trader", files: list[Path] | None, reading: Keywords, refused: Mapping[str, object]) -> "Panel":
    """Read a universe for this model, having made sure that none of the `refused` options is in use."""
    from deap_gnp import trading
    from deap_gnp.trading.universe.fitting import refuse_other_options
    from deap_gnp.trading.universe.panel import Panel

    options = dict(reading)
    refuse_other_options({"--ticker": options.pop("ticker"), **refused})
    if not files:
        raise ValueError("--top needs a folder of price files, or one table with a ticker column")
    return Panel(trading.read_universe(files, extra=model.columns, **options))


def trade_universe(
    model: "Trader",
    panel: "Panel",
    test_from: str | None,
    folds: int | None,
    rolling: bool,
    refit: bool,
    scheduler: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Run `trade` for a model with `top`. The other arguments are the command's options."""
    from deap_gnp.support import tables
    from deap_gnp.support.checkpoint import owning
    from deap_gnp.trading.analysis.universe_study import UniverseStudy

    panel, notes = panel.closed()
    tables.report("prices", notes)
    checkpoint = Path(model.checkpoint) if model.checkpoint else None
    with output_folder(out, overwrite):
        with progress_bar("Evolving", checkpoint) as progress, cluster(scheduler), owning(checkpoint):
            study = UniverseStudy(model, panel, test_from, folds, rolling, progress)
            live = model.variant("live").fit(panel, progress=progress) if refit else None
        if out:
            from deap_gnp.trading.analysis.universe_report import write_universe_study

            remove_former_results(out)
            study.write(out)
            if live:
                live.save(out / "live_model.json")
            write_universe_study(out / "report.html", study)
    if as_json:
        say_json(study.to_json())
        return
    _show(study)
    if out:
        say(f"The report is {out / 'report.html'}")


def signal_universe(trader: "Trader", panel: "Panel", account: Keywords, closed: bool, as_json: bool) -> None:
    """Run `signal` for a model with `top`."""
    advice = cast("UniverseSignal", trader.signal(panel, closed=closed, **account))
    if as_json:
        say_json(advice.to_json() | {"settings": trader.conditions()})
    else:
        say(f"{advice}\n{trader.conditions_text()}")


def _show(study: "UniverseStudy") -> None:
    from deap_gnp.trading.universe.backtest import SURVIVORS
    from deap_gnp.trading.universe.wording import HOW_TO_READ

    say(study.model.conditions_text() + "\n")
    say(f"Training: {study.train.span}\nTest:     {study.test.span}{study.note}")
    say_table(study.table())
    say(f"{study.test.lead_definition} {SURVIVORS}\n")
    say(study.trader.rules(most=_NETWORKS_SHOWN) + "\n")
    say(HOW_TO_READ + "\n")
    say(f"{study.test.against_holding}\n{study.test.verdict}")
