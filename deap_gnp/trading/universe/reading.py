"""Many instruments' prices, from a folder, a long table or a dict. Each goes through the one reader."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from deap_gnp.support import storage, tables
from deap_gnp.trading.data.columns import split_by_ticker
from deap_gnp.trading.data.prices import file_stem, read_cells, read_prices
from deap_gnp.trading.data.rulings import EVERY_DATE

Source: TypeAlias = storage.File | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]

_MAX_REFUSALS_SHOWN = 10


class _FileOptions(NamedTuple):
    """What it takes to find the instruments in a file."""

    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    columns: Mapping[str, str | int] | None


def read_universe(
    source: Sources,
    *,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: Mapping[str, str | int] | None = None,
    jumps: Mapping[str, str] | None = None,
    extra: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """Read and check the prices of many instruments, each as `read_prices` does.

    Args:
        source: A folder with a file for each instrument; a long table, which has a ticker column, in a file or in
            memory; a list of such; or a dict from names to files or tables, of which empty ones are left out.
        dayfirst: As for `read_prices`.
        decimal: As for `read_prices`.
        timezone: As for `read_prices`.
        encoding: As for `read_prices`.
        sheet: As for `read_prices`.
        columns: As for `read_prices`.
        jumps: As for `read_prices`, with the instrument's name before the date: `{"KEY:2009-04-09": "drop"}`. A date
            alone is about every instrument, and `{"all": "real"}` keeps every move of them all.
        extra: Other columns to keep, for use as indicators.

    Returns:
        Each instrument's clean bars, by its name.

    Raises:
        ValueError: If two instruments have one name, or any prices are flawed or in doubt. The message names each such
            instrument, and what settles it.

    Example:
        >>> import pandas as pd
        >>> from deap_gnp import trading
        >>> table = pd.DataFrame({"date": ["2024-01-02"] * 2, "ticker": ["A", "B"], "close": [10.0, 20.0]})
        >>> list(trading.read_universe(table))
        ['A', 'B']
    """
    parts = _parts(source, _FileOptions(decimal, encoding, sheet, columns))
    if not parts:
        raise ValueError("there are no prices: give a folder of files, a table with a ticker column, or a dict")
    rulings = _rulings_by_name(jumps, parts)
    instruments = {}
    refusals = []
    for name, part in parts.items():
        try:
            instruments[name] = read_prices(
                _labelled(part, name),
                dayfirst=dayfirst,
                decimal=decimal,
                timezone=timezone,
                encoding=encoding,
                sheet=sheet,
                columns=columns,
                jumps=rulings[name],
                extra=extra,
            )
        except ValueError as error:
            refusals.append(_refusal(name, error))
    if refusals:
        raise ValueError(_summary(refusals, len(parts)))
    return instruments


def _parts(source: Sources, options: _FileOptions) -> dict[str, Source]:
    """Return each instrument's unchecked prices, by its name."""
    if isinstance(source, Mapping):
        named = [(str(name), part) for name, part in source.items()]
    else:
        several = source if isinstance(source, list | tuple) else [source]
        named = [pair for number, each in enumerate(several, 1) for pair in _instruments_in(each, number, options)]
    parts: dict[str, Source] = {}
    for name, part in named:
        _check_type(part)
        if name in parts:
            raise ValueError(f"two instruments are named {name!r}: keep one, or give them names of their own")
        if not _is_blank(part):
            parts[name] = part
    return parts


def _instruments_in(source: Source, number: int, options: _FileOptions) -> list[tuple[str, Source]]:
    _check_type(source)
    if isinstance(source, pd.DataFrame):
        name = source.attrs.get("instrument") or str(number)
    elif Path(source).is_dir():
        files = sorted(path for path in Path(source).iterdir() if path.is_file() and not path.name.startswith("."))
        return [pair for file in files for pair in _instruments_in(file, number, options)]
    else:
        name = file_stem(source)
    notes: list[str] = []
    try:
        cells = read_cells(source, options.decimal, options.encoding, options.sheet, notes)
        by_ticker = split_by_ticker(cells, options.columns)
    except ValueError as error:
        is_named = isinstance(source, pd.DataFrame) or str(source) in str(error)
        raise ValueError(str(error) if is_named else f"{source}: {error}") from None
    if len(by_ticker) < 2:
        return [(next(iter(by_ticker), name), source)]
    tables.report(name, notes)
    return list(by_ticker.items())


def _is_blank(part: Source) -> bool:
    """Whether a table has nothing but dates, as a slice from before an instrument's listing has."""
    if not isinstance(part, pd.DataFrame):
        return False
    return bool(part.select_dtypes(exclude=["datetime", "datetimetz"]).isna().all(axis=None))


def _check_type(source: object) -> None:
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise ValueError(f"prices must be a DataFrame, a file or a folder, not {type(source).__name__}")


def _labelled(part: Source, name: str) -> Source:
    """Give a table its name, for the reader's notes."""
    if not isinstance(part, pd.DataFrame):
        return part
    labelled = part.copy(deep=False)
    labelled.attrs["instrument"] = name
    return labelled


def _rulings_by_name(jumps: Mapping[str, str] | None, names: Collection[str]) -> dict[str, dict[str, str]]:
    if not isinstance(jumps, Mapping | None):
        raise ValueError(f"jumps must be a dict such as {{'KEY:2021-09-06': 'real'}}, not {jumps!r}")
    rulings: dict[str, dict[str, str]] = {name: {} for name in names}
    for key, word in (jumps or {}).items():
        text = str(key)
        named = max((name for name in names if text.startswith(f"{name}:")), key=len, default=None)
        if named is not None:
            rulings[named][text.removeprefix(f"{named}:")] = word
        elif text == EVERY_DATE or not pd.isna(pd.to_datetime(text, format="ISO8601", errors="coerce")):
            for own in rulings.values():
                own[text] = word
        else:
            raise ValueError(f"the jump {text!r} names no instrument here: write it as {min(names)}:2021-09-06")
    return rulings


def _refusal(name: str, error: ValueError) -> str:
    """Return the reader's message, with the instrument's name in it and in the option that it advises."""
    message = str(error).replace("jumps={'", f"jumps={{'{name}:")
    message = message.replace(
        "(in the command, --jump ", f"to trading.read_universe (in the command, --jump {shlex.quote(name)}:"
    )
    return f"{name}: {message}"


def _summary(refusals: list[str], n_instruments: int) -> str:
    """Say all at once, so that settling a large universe does not take a run for each instrument."""
    if len(refusals) == 1:
        return refusals[0]
    lines = [f"the prices of {len(refusals)} of the {n_instruments} instruments are refused."]
    lines += refusals[:_MAX_REFUSALS_SHOWN]
    if len(refusals) > _MAX_REFUSALS_SHOWN:
        lines.append(f"And {len(refusals) - _MAX_REFUSALS_SHOWN} more.")
    if any("--jump" in refusal for refusal in refusals):
        lines.append("If you trust every move, pass jumps={'all': 'real'} (in the command, --jump all=real).")
    return "\n".join(lines)
