"""The files that commands read and write."""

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
Out = Annotated[Path | None, typer.Option(help="A folder for the results and an HTML report.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace results that are already in that folder.")]


def read_instruments(files: list[Path] | None, **options: Any) -> dict[str, "pd.DataFrame"]:
    from deap_gnp import datasets, trading

    instruments: dict[str, pd.DataFrame] = {}
    for number, file in enumerate(files or (), 1):
        name = file.stem.strip(".") or "prices"
        instruments[f"{name} ({number})" if name in instruments else name] = trading.read_prices(file, **options)
    return instruments or {"MSFT": datasets.load_prices()}


def claim(folder: Path | None, overwrite: bool) -> None:
    """Make sure, before any work is done, that the results can go in the folder."""
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not overwrite:
            raise ValueError(f"{folder} is not empty: choose another folder, or add --overwrite")
