"""The folder that a command writes its results to."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import filelock
import typer

Out = Annotated[Path | None, typer.Option(help="A folder for the results and an HTML report.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace results that are already in that folder.")]

_LOCK = ".deap-gnp.lock"
_REPORT = "report.html"
_SCRIPT = "report-charts.js"  # which the pages of several instruments share
_MODELS = ("live_model.json", "model.json")
# Users have tables of these names too, so ours are known by a part of their header.
_TABLES = {
    "trades.csv": "entry_date,exit_date,position",
    "equity.csv": "equity,buy_and_hold",
    "orders.csv": "date,instrument,shares,price",
    "comparison.csv": "method,return,spread",
    "forecast.csv": "forecast,lower,upper",
}
_HEAD_BYTES = 100_000  # enough for a report's title with thousands of instruments


@contextmanager
def output_folder(folder: Path | None, overwrite: bool) -> Iterator[None]:
    """Own the folder for a run, having made sure before any work is done that the results can go there.

    Raises:
        ValueError: If another run has the folder, or it is not empty and `overwrite` is not set.
    """
    if folder is None:
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another run is writing to {folder}: wait for it to end, or choose another folder") from None
    try:
        if not overwrite and any(path.name != _LOCK for path in folder.iterdir()):
            raise ValueError(f"{folder} is not empty: choose another folder, or add --overwrite")
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
            (folder / _LOCK).unlink()
        lock.release()


def saved_model(folder: Path) -> Path | None:
    """Return the model in a folder of results, if it has one. One that was fitted to all the bars comes first."""
    paths = (folder / name for name in _MODELS)
    return next((path for path in paths if path.exists()), None)


def remove_former_results(folder: Path) -> None:
    """Remove what an earlier run of any command wrote, and nothing else. Call it once the new results are ready."""
    for subfolder in _instrument_folders(folder):
        _remove_models_and_tables(subfolder)
        if _SCRIPT in _head(subfolder / _REPORT):  # an instrument's own page, and not a user's
            (subfolder / _REPORT).unlink()
            (folder / _SCRIPT).unlink(missing_ok=True)
        if not any(subfolder.iterdir()):
            subfolder.rmdir()
    _remove_models_and_tables(folder)
    (folder / _REPORT).unlink(missing_ok=True)


def _instrument_folders(folder: Path) -> list[Path]:
    """Return the folders of a run on several files, which its report's title names. Any others are the user's."""
    title = re.search("<title>A trading rule for (.*?)</title>", _head(folder / _REPORT), re.DOTALL)
    if title is None or (folder / "model.json").exists():  # a run on one file has no folders
        return []
    names = f", {html.unescape(title[1])}, "
    return [path for path in folder.iterdir() if path.is_dir() and f", {path.name}, " in names]


def _remove_models_and_tables(folder: Path) -> None:
    for name in _MODELS:
        (folder / name).unlink(missing_ok=True)
    for name, header in _TABLES.items():
        if header in _head(folder / name).partition("\n")[0]:
            (folder / name).unlink()


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_HEAD_BYTES)
