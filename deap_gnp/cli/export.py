"""`deap-gnp export`."""

from pathlib import Path
from typing import Annotated

import typer

from deap_gnp.cli.output import saved_model


def export(
    model: Annotated[Path, typer.Argument(help="A model.json from trade --out, or the folder that holds it.")],
    language: Annotated[
        str | None, typer.Option(help="python or pine; by default python, unless --out ends in .pine.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The file to write; by default the source is printed.")] = None,
) -> None:
    """Write a model as a standalone Python program, or as a TradingView strategy."""
    from deap_gnp import trading
    from deap_gnp.support import storage

    if model.is_dir():
        found = saved_model(model)
        if found is None:
            raise ValueError(f"{model} has no model.json: after a run on several files, name one file's folder in it")
        model = found
    implied = "pine" if out and out.suffix == ".pine" else "python"
    source = trading.Trader.load(model).export(language or implied)
    if out is None:
        print(source, end="")
    elif out.exists() and out.samefile(model):
        raise ValueError(f"{out} is the model itself: give --out another file")
    else:
        storage.write(out, source)
