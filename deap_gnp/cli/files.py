"""The files that commands read, and the options that say how."""

import itertools
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deap_gnp.cli.groups import Keywords

if TYPE_CHECKING:
    import pandas as pd

PriceFiles = Annotated[list[Path] | None, typer.Argument(help="Price files; by default a sample, MSFT 2000-2013.")]
Ticker = Annotated[str | None, typer.Option(help="Which instrument to take from a file of several.")]
DayFirst = Annotated[
    bool | None, typer.Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.", show_default=False)
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, . or , where the file leaves it in doubt.")]
Timezone = Annotated[str | None, typer.Option(help="The zone of the file's times, if an hour repeats in autumn.")]
Encoding = Annotated[str | None, typer.Option(help="The text encoding, such as cp1252, if it is detected wrongly.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, by name or counted from 0.")]
Columns = Annotated[
    list[str] | None, typer.Option(metavar="OURS=THEIRS", help="Which column is which, as in close=Kurs; repeatable.")
]
Jumps = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DATE=WORD",
        help="What a suspect bar is: real, adjust (a split, say), a ratio such as 3:2, or drop; repeatable.",
    ),
]


def reader_options(
    ticker: Ticker = None,
    dayfirst: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    column: Columns = None,
    jump: Jumps = None,
) -> Keywords:
    """Return the options of every command that reads prices, as `read_prices` takes them."""
    return {
        "ticker": ticker,
        "dayfirst": dayfirst,
        "decimal": decimal,
        "timezone": timezone,
        "encoding": encoding,
        "sheet": sheet,
        "columns": _pairs(column, "--column", "close=Kurs"),
        "jumps": _pairs(jump, "--jump", "2021-09-06=real"),
    }


def _pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str] | None:
    pairs = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise ValueError(f"write {option} as in {example}, not {text!r}")
        pairs[key.strip()] = value
    return pairs or None


def read_instruments(files: list[Path] | None, **options: Any) -> dict[str, "pd.DataFrame"]:
    """Return each file's prices under a name of its own, or the sample if there are no files."""
    from deap_gnp import datasets, trading
    from deap_gnp.trading.data.prices import file_stem

    instruments: dict[str, pd.DataFrame] = {}
    for file in files or ():
        if file.is_dir():
            raise ValueError(
                f"{file} is a folder: name its files, as in {file / '*.csv'}, or pick among them with trade --top"
            )
        if file.is_dir():
            raise ValueError(f"{file} is a folder: name its files, or pick among them with trade --top")
        instruments[_unused(file_stem(file), instruments)] = trading.read_prices(file, **options)
    return instruments or {"MSFT": datasets.load_prices()}


def _unused(name: str, taken: Collection[str]) -> str:
    """Return the name, or else "name (2)", "name (3)" and so on."""
    folders = {_on_disk(each) for each in taken}
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if _on_disk(each) not in folders)


def _on_disk(name: str) -> str:
    """Names become folders, and some disks ignore case, how accents are encoded, and final dots and spaces."""
    return unicodedata.normalize("NFD", name).casefold().rstrip(". ")
