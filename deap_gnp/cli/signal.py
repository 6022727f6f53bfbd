"""`deap-gnp signal`."""

from pathlib import Path
from typing import Annotated

import typer

from deap_gnp.cli.console import AsJson, say, say_json
from deap_gnp.cli.files import reader_options
from deap_gnp.cli.groups import Keywords, with_groups
from deap_gnp.cli.ideas import other_options, with_others


@with_groups(others=other_options, reading=reader_options)
def signal(
    model: Annotated[Path, typer.Argument(help="A model.json from trade --out.")],
    file: Annotated[Path, typer.Argument(help="Prices from before the end of training to the latest closed bar.")],
    other_instrument: Annotated[
        bool, typer.Option("--other-instrument", help="Accept an instrument that the model was not trained on.")
    ] = False,
    closed: Annotated[bool, typer.Option("--closed", help="The last bar, such as today's, has closed.")] = False,
    as_json: AsJson = False,
    *,
    others: Keywords,
    reading: Keywords,
) -> None:
    """Give the position to hold from the next open, the order that gets there, and why."""
    from deap_gnp import trading

    trader = trading.Trader.load(model)
    prices = trading.read_prices(file, extra=trader.columns, **reading)
    (prices,) = with_others({file.name: prices}, others, reading).values()
    advice = trader.signal(prices, other_instrument=other_instrument, closed=closed)
    if as_json:
        say_json(advice._asdict() | {"settings": trader.conditions()})
    else:
        say(f"{advice}\n{trader.conditions_text()}")
