"""The folder that a command writes its results to."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path | None, typer.Option(help="A folder for the results and an HTML report.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace results that are already in that folder.")]


def claim(folder: Path | None, overwrite: bool) -> None:
    """Make sure, before any work is done, that the results can go in the folder."""
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not overwrite:
            raise ValueError(f"{folder} is not empty: choose another folder, or add --overwrite")
