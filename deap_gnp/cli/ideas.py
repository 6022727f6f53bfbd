"""The options that carry a trader's own ideas: indicators, a filter and other instruments."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deap_gnp.cli.groups import Keywords

if TYPE_CHECKING:
    import pandas as pd

# The reader's options that fit any file. A ticker, a sheet or a split belongs to the traded one.
_SHARED_READING = ("dayfirst", "decimal", "timezone", "encoding")


def idea_options(
    indicator: Annotated[
        list[str] | None,
        typer.Option(help="Also use a column, or a ta function as in 'rsi(2)' or 'close/sma(50)'; repeatable."),
    ] = None,
    only_own: Annotated[bool, typer.Option("--only-own", help="Use none of the built-in indicators.")] = False,
    filters: Annotated[
        list[str] | None,
        typer.Option("--filter", help="Hold a position only while this is so, as in 'close > sma(200)'; repeatable."),
    ] = None,
) -> Keywords:
    """Return the ideas as `Trader` takes them."""
    return {"indicators": indicator or [], "only_own": only_own, "filter": " and ".join(filters) if filters else None}


def other_options(
    other: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="An instrument for rules to watch, such as an index; repeatable."),
    ] = None,
    other_delay: Annotated[
        str | None, typer.Option(help="Use its closes this much later, as in 1D, if they follow the next open.")
    ] = None,
) -> Keywords:
    """Return the other instruments' files by name, and their delay."""
    from deap_gnp.trading.data.prices import file_stem

    if other_delay and not other:
        raise ValueError("--other-delay needs --other")
    files: dict[str, Path] = {}
    for text in other or ():
        name, equals, file = text.partition("=")
        if not equals or Path(text).is_file():
            name = file_stem(text)
            file = text
        if name in files:
            raise ValueError(f"two other instruments are named {name!r}: name each, as in --other NAME=FILE")
        files[name] = Path(file)
    return {"files": files, "delay": other_delay}


def watching(ideas: Keywords, others: Keywords) -> Keywords:
    """Return the ideas, with the moves of each other instrument that no indicator or filter names."""
    from deap_gnp.trading.data.columns import column_key
    from deap_gnp.trading.indicators import custom

    named = {column_key(name) for name in custom.column_names(custom.by_name(ideas["indicators"]), ideas["filter"])}
    moves = [f"moves({name})" for name in others["files"] if column_key(name) not in named]
    return ideas | {"indicators": [*ideas["indicators"], *moves]}


def with_others(
    instruments: Mapping[str, "pd.DataFrame"], others: Keywords, reading: Keywords
) -> dict[str, "pd.DataFrame"]:
    """Return each instrument's prices with a column for each of the others."""
    from deap_gnp import trading

    options = {option: reading[option] for option in _SHARED_READING}
    options["jumps"] = {date: word for date, word in (reading["jumps"] or {}).items() if word == "real"}
    joined = dict(instruments)
    for name, file in others["files"].items():
        other = trading.read_prices(file, **options)
        joined = {key: trading.with_instrument(prices, other, name, others["delay"]) for key, prices in joined.items()}
    return joined
