"""Indicators written as text, such as "rsi(2)" or "close/sma(200)". The text is parsed, and never evaluated.

A formula is a column, a number, a call of one of `ta`'s functions, or one of those divided by another.
"""

import difflib
import inspect
import re
import warnings
from collections.abc import Callable, Container
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_gnp.trading.data.columns import BAR_COLUMNS, column_key
from deap_gnp.trading.indicators.library import LIBRARY

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
CALL = re.compile(r"(?P<name>\w+)\s*\((?P<arguments>[^()]*)\)")
_MAX_LENGTH = 200  # characters
_MAX_ARGUMENT = 100_000  # some of ta's functions take memory in proportion to their window


class Number(NamedTuple):
    """The same value at every bar."""

    value: float

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return ()

    def values(self, bars: pd.DataFrame) -> np.ndarray:
        """Return its value at each bar."""
        return np.full(len(bars), self.value)


class Column(NamedTuple):
    """A column of the prices."""

    name: str

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return (self.name,)

    def values(self, bars: pd.DataFrame) -> np.ndarray:
        """Return its value at each bar."""
        return bars[self.name].to_numpy(float)


class Call(NamedTuple):
    """One of `ta`'s functions. It is computed from the first bar that has its inputs, and is blank where one is."""

    function: str  # its name in `LIBRARY`
    inputs: tuple[tuple[str, str], ...]  # each parameter that takes a series, with its column
    arguments: tuple[tuple[str, float], ...]  # each other parameter that was given, with its value

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return tuple(column for _, column in self.inputs)

    def values(self, bars: pd.DataFrame) -> np.ndarray:
        """Return its value at each bar."""
        is_known = bars[list(self.columns)].notna().all(axis=1).to_numpy()
        first = int(is_known.argmax())
        inputs = {name: bars[column].iloc[first:].reset_index(drop=True) for name, column in self.inputs}
        values = np.full(len(bars), np.nan)
        values[first:] = numbers_from(
            self.function, lambda: LIBRARY[self.function](**inputs, **dict(self.arguments)), len(bars) - first
        )
        return np.where(is_known, values, np.nan)


class Ratio(NamedTuple):
    """One formula divided by another."""

    numerator: "Formula"
    denominator: "Formula"

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return self.numerator.columns + self.denominator.columns

    def values(self, bars: pd.DataFrame) -> np.ndarray:
        """Return its value at each bar."""
        with np.errstate(all="ignore"):
            return self.numerator.values(bars) / self.denominator.values(bars)


Formula: TypeAlias = Number | Column | Call | Ratio


def parse(text: str, columns: Container[str]) -> Formula:
    """Return the formula that a text stands for, given the columns of the prices.

    Raises:
        ValueError: If a name is neither a column nor a function of `ta`, or a function cannot take its arguments.
    """
    text = text.strip()
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"an indicator's text may have {_MAX_LENGTH} characters, and one has {len(text):,}")
    if NUMBER.fullmatch(text) and text not in columns:
        return Number(float(text))
    if column_key(text) in columns or text.lower() in BAR_COLUMNS:
        return Column(column_key(text))
    numerator, slash, denominator = text.partition("/")
    if slash:
        return Ratio(parse(numerator, columns), parse(denominator, columns))
    call = CALL.fullmatch(text)
    if call is None:
        return _call(text, [], columns)
    return _call(call["name"], _split(call["arguments"]), columns)


def names_in(text: str) -> list[str]:
    """Return all in a text that may be the name of an extra column, before the prices are there to tell."""
    names = [text, text.partition("/")[2]]
    for part in text.split("/"):
        call = CALL.fullmatch(part.strip())
        names += [part, *_split(call["arguments"])[:1]] if call else [part]
    stripped = dict.fromkeys(name.strip() for name in names)
    return [name for name in stripped if name and name.lower() not in BAR_COLUMNS and not NUMBER.fullmatch(name)]


def series_parameters(function: Callable[..., ArrayLike]) -> list[str]:
    """Return the parameters of a function that are named after the columns of a bar, as `ta`'s are."""
    return [name for name in inspect.signature(function).parameters if name.rstrip("_") in BAR_COLUMNS]


def numbers_from(name: str, compute: Callable[[], ArrayLike], n_bars: int) -> np.ndarray:
    """Run an indicator's function, and turn whatever goes wrong in it into a `ValueError` that names it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(compute(), float).reshape(n_bars)
    except Exception as error:
        raise ValueError(f"the indicator {name!r} must give a number for each of {n_bars} bars: {error!r}") from error


def _split(arguments: str) -> list[str]:
    return [argument.strip() for argument in arguments.split(",")] if arguments.strip() else []


def _call(name: str, arguments: list[str], columns: Container[str]) -> Call:
    function = _function_named(name)
    series = series_parameters(LIBRARY[function])
    inputs = {parameter: parameter.rstrip("_") for parameter in series}
    if arguments and not NUMBER.fullmatch(arguments[0]) and "=" not in arguments[0]:
        column, *arguments = arguments
        if column_key(column) not in columns:
            raise ValueError(
                f"the prices have no column {column!r}, which {name} is to read. If it is another instrument, "
                "add it with trading.with_instrument (in the command, --other)"
            )
        if "volume" in inputs:
            raise ValueError(f"{name} needs a volume too, so it cannot be computed from the column {column!r}")
        inputs = dict.fromkeys(inputs, column_key(column))
    settings = [each for each in inspect.signature(LIBRARY[function]).parameters if each not in (*series, "fillna")]
    return Call(function, tuple(inputs.items()), tuple(_bound(name, settings, arguments).items()))


def _function_named(name: str) -> str:
    """`ta` calls some functions by longer names than traders do: its `sma` is `sma_indicator`."""
    for candidate in name.lower(), f"{name.lower()}_indicator":
        if candidate in LIBRARY:
            return candidate
    similar = difflib.get_close_matches(name.lower(), LIBRARY, n=1)
    hint = f": did you mean {similar[0]}?" if similar else ""
    raise ValueError(f"the indicator {name!r} is not a column of the prices, a function of ta, or a function{hint}")


def _bound(name: str, settings: list[str], arguments: list[str]) -> dict[str, float]:
    """Match arguments to a function's settings, by their place or by a keyword."""
    usage = f"write it as {name}({', '.join(settings)})"
    if len(arguments) > len(settings):
        raise ValueError(f"{name} has too many arguments: {usage}")
    bound: dict[str, float] = {}
    for by_place, argument in zip(settings, arguments, strict=False):
        keyword, _, value = (part.strip() for part in argument.rpartition("="))
        setting = keyword or by_place
        if setting not in settings or setting in bound:
            raise ValueError(f"{name} cannot take {argument!r}: {usage}")
        if not NUMBER.fullmatch(value) or not 0 <= float(value) <= _MAX_ARGUMENT:
            raise ValueError(f"the {setting} of {name} must be a number from 0 to {_MAX_ARGUMENT:,}, not {value!r}")
        bound[setting] = int(float(value)) if float(value).is_integer() else float(value)
    return bound
