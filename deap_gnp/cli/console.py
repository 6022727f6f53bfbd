"""What the commands share: options, the progress bar, tables and JSON."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

if TYPE_CHECKING:
    import pandas as pd

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Preset = Annotated[str | None, typer.Option(help="'paper' follows the published method.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
TestFrom = Annotated[str | None, typer.Option(help="The test's first date; by default it is the last quarter.")]
CheckpointFolder = Annotated[Path | None, typer.Option(help="A folder to keep progress in, and to resume from.")]
Scheduler = Annotated[str | None, typer.Option(help="The address of a Dask scheduler to spread whole runs over.")]


def say(*things: object) -> None:
    """Print without markup, so that users' names for files and columns stay text."""
    Console(markup=False, highlight=False, emoji=False).print(*things, soft_wrap=isinstance(things[0], str))


def say_table(frame: "pd.DataFrame") -> None:
    """Print a table whose cells are text."""
    table = Table("", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in frame.columns:
        table.add_column(str(column), justify="right")
    for label, row in frame.iterrows():
        table.add_row(str(label), *row)
    say(table)


def say_json(document: Mapping[str, object]) -> None:
    """Print one JSON document, with dates as text."""
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


def _is_interruption(error: BaseException | None) -> bool:
    """Tell whether Ctrl-C caused an error. In compiled code it surfaces as the cause of a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


@contextmanager
def progress_bar(label: str, checkpoint: Path | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. The bar is on standard error, and only on a terminal."""
    console = Console(stderr=True)
    try:
        if not console.is_terminal:
            yield lambda done: None
            return
        with Progress(console=console, transient=True) as bar:
            task = bar.add_task(label, total=1)
            yield lambda done: bar.update(task, completed=done)
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interruption(error):
            raise
        advice = "Run the same command to resume." if checkpoint else "With --checkpoint DIR, a run can be resumed."
        print(f"Stopped. {advice}", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Spread whole runs over a Dask scheduler's workers meanwhile, if an address is given."""
    if scheduler is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs the dask extra: pip install ".[dask]"') from None
    with Client(scheduler, timeout=10), joblib.parallel_config(backend="dask"):
        yield
