"""`deap-gnp export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[Path, typer.Argument(help="A model.json from trade --out.")],
    language: Annotated[
        str | None, typer.Option(help="python or pine; by default python, unless --out ends in .pine.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The file to write; by default the source is printed.")] = None,
) -> None:
    """Write a model as a standalone Python program, or as a TradingView strategy."""
    from deap_gnp import trading
    from deap_gnp.support import storage

    implied = "pine" if out and out.suffix == ".pine" else "python"
    source = trading.Trader.load(model).export(language or implied)
    if out is None:
        print(source, end="")
    elif out.exists() and out.samefile(model):
        raise ValueError(f"{out} is the model itself: give --out another file")
    else:
        storage.write(out, source)
