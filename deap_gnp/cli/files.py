"""The files that commands read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

PriceFiles = Annotated[list[Path] | None, typer.Argument(help="Price files; by default a sample, MSFT 2000-2013.")]
Ticker = Annotated[str | None, typer.Option(help="Which instrument to take from a file of several.")]
DayFirst = Annotated[
    bool | None, typer.Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.", show_default=False)
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, . or , where the file leaves it in doubt.")]
Timezone = Annotated[str | None, typer.Option(help="The zone of the file's times, if an hour repeats in autumn.")]


def read_instruments(files: list[Path] | None, **options: Any) -> dict[str, "pd.DataFrame"]:
    from deap_gnp import datasets, trading

    instruments: dict[str, pd.DataFrame] = {}
    for number, file in enumerate(files or (), 1):
        name = file.stem.strip(".") or "prices"
        instruments[f"{name} ({number})" if name in instruments else name] = trading.read_prices(file, **options)
    return instruments or {"MSFT": datasets.load_prices()}
