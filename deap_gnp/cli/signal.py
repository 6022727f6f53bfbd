"""`deap-gnp signal`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deap_gnp.cli.console import AsJson, say, say_json
from deap_gnp.cli.files import read_instruments, reader_options
from deap_gnp.cli.groups import Keywords, with_groups
from deap_gnp.cli.holdings import account_options
from deap_gnp.cli.ideas import other_options, with_others
from deap_gnp.cli.output import saved_model
from deap_gnp.cli.universe import read_panel, signal_universe

if TYPE_CHECKING:
    from deap_gnp.trading import Signal, Trader


@with_groups(account=account_options, others=other_options, reading=reader_options)
def signal(
    model: Annotated[Path, typer.Argument(help="A model.json from trade --out, or that folder with a model per file.")],
    files: Annotated[
        list[Path], typer.Argument(help="Prices from before the end of training to the latest closed bar.")
    ],
    *,
    account: Keywords,
    other_instrument: Annotated[
        bool, typer.Option("--other-instrument", help="Accept an instrument that the model was not trained on.")
    ] = False,
    closed: Annotated[bool, typer.Option("--closed", help="The last bar, such as today's, has closed.")] = False,
    as_json: AsJson = False,
    others: Keywords,
    reading: Keywords,
) -> None:
    """Give the position to hold from the next open, the order that gets there, its stops, and why."""
    from deap_gnp import trading
    from deap_gnp.trading.live import named_signals
    from deap_gnp.trading.signals import with_orders

    traders = [trading.Trader.load(path) for path in _model_files(model, files)]
    trader = traders[0]
    if trader.top:
        panel = read_panel(trader, files, reading, {"--other": bool(others["files"])})
        signal_universe(trader, panel, account, closed, as_json)
        return
    columns = list(dict.fromkeys(column for each in traders for column in each.columns))
    instruments = with_others(read_instruments(files, extra=columns, **reading), others, reading)
    if any(each.terms != trader.terms for each in traders):
        raise ValueError(f"the models in {model} trade on different terms: ask each one by itself")
    committees = [each.committee for each in traders]
    tables = instruments if len(files) > 1 else list(instruments.values())  # one file may have any name
    signals = named_signals(committees, tables, other_instrument, closed)
    _show(with_orders(signals, terms=trader.terms, **account), trader, as_json)


def _model_files(model: Path, files: list[Path]) -> list[Path]:
    """Return the one model, or each file's own from a results folder, where one fitted to all the bars comes first."""
    from deap_gnp.trading.data.prices import file_stem

    if not model.is_dir():
        return [model]
    paths = []
    for file in files:
        own = model / file_stem(file)
        found = saved_model(own) or saved_model(model)
        if found is None:
            raise ValueError(f"there is no model for {file}: {own / 'model.json'} does not exist")
        paths.append(found)
    return paths


def _show(signals: dict[str, "Signal"], trader: "Trader", as_json: bool) -> None:
    if as_json:
        documents = {name: each.to_json() for name, each in signals.items()}
        document = {"files": documents} if len(documents) > 1 else next(iter(documents.values()))
        say_json(document | {"settings": trader.conditions()})
        return
    say("\n\n".join(map(str, signals.values())))
    orders = [str(each.trade) for each in signals.values() if each.trade]
    if len(orders) > 1:
        say("\n".join(["", "Orders for the next open", *orders, ""]))
    say(trader.conditions_text())
