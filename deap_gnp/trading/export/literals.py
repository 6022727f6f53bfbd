"""Values as Python source that makes them again. Text is only ever written by `repr`, so it cannot become code."""

import dataclasses
import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import partial
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.export.bundle import LIBRARIES, PACKAGE, Bundle
from deap_gnp.trading.export.program.prices import dated_table

WIDTH = 120
_INDENT = "    "


class _Group(NamedTuple):
    """Items between brackets, which go on lines of their own if they do not fit on one."""

    opening: str
    items: list["Code"]
    closing: str
    is_tuple: bool = False


Code: TypeAlias = str | _Group


class Writer:
    """Writes values, and adds the classes and functions that they are made of to a bundle.

    Args:
        bundle: The program's definitions.
        functions: The user's own functions by name. Each is written as a look-up in the variable `functions`.

    Attributes:
        used_functions: The names of those that have been written.
    """

    def __init__(self, bundle: Bundle, functions: Mapping[str, Callable[..., object]]) -> None:
        self.bundle = bundle
        self.functions = functions
        self.used_functions: list[str] = []

    def returned(self, value: object) -> str:
        """Return the body of a function that returns the value.

        Raises:
            ValueError: If the value holds anything that cannot be written.
        """
        return _laid_out(_labelled("return ", self._code(value)), _INDENT)

    def _code(self, value: object) -> Code:
        for name, function in self.functions.items():
            if value is function:
                self.used_functions.append(name)
                return f"functions[{name!r}]"
        match value:
            case Enum():
                return f"{self.bundle.include(type(value))}.{value.name}"
            case np.generic():
                return self._code(value.item())
            case float() if not math.isfinite(value):
                return f"float('{value}')"
            case str():
                return str.__repr__(value)
            case None | int() | float():
                return repr(value)
            case pd.Timestamp():
                return f"pd.Timestamp({date_text(value)!r})"
            case pd.Timedelta():
                return f"pd.Timedelta({str(value)!r})"
            case pd.DataFrame():
                rows = zip(map(date_text, value.index), *(value[name].tolist() for name in value), strict=True)
                return self._call(dated_table, [list(value.columns), list(rows)])
            case partial():
                return self._call(partial, [value.func, *value.args], value.keywords)
            case itemgetter():
                return self._call(itemgetter, value.__reduce__()[1])
            case _ if hasattr(value, "_fields") or dataclasses.is_dataclass(value):
                return self._call(type(value), [], changed_fields(value))
            case list():
                return _Group("[", [self._code(item) for item in value], "]")
            case tuple():
                return _Group("(", [self._code(item) for item in value], ")", is_tuple=True)
            case dict():
                return _Group("{", [_labelled(f"{key!r}: ", self._code(item)) for key, item in value.items()], "}")
        return self._name(value)

    def _call(
        self, function: object, arguments: Iterable[object], keywords: Mapping[str, object] | None = None
    ) -> _Group:
        items = [self._code(argument) for argument in arguments]
        for name, value in (keywords or {}).items():
            if not name.isidentifier():
                raise ValueError(f"the keyword {name!r} cannot be exported")
            items.append(_labelled(f"{name}=", self._code(value)))
        return _Group(f"{self._name(function)}(", items, ")")

    def _name(self, value: object) -> str:
        if inspect.isfunction(value) or inspect.isclass(value):
            library = value.__module__.partition(".")[0]
            if library == PACKAGE:
                return self.bundle.include(value)
            if library in LIBRARIES or value in (partial, itemgetter):
                return self.bundle.library(value.__module__, value.__name__)
        raise ValueError(f"the model cannot be exported, since it holds a {type(value).__name__}")


def changed_fields(record: object) -> dict[str, object]:
    """Return the fields of a named tuple or a dataclass, without those that have their default."""
    parameters = inspect.signature(type(record)).parameters
    values = {name: getattr(record, name) for name in parameters}
    return {name: value for name, value in values.items() if not _is_default(value, parameters[name].default)}


def _is_default(value: object, default: object) -> bool:
    return isinstance(value, type(default)) and bool(value == default)


def _labelled(label: str, code: Code) -> Code:
    return label + code if isinstance(code, str) else code._replace(opening=label + code.opening)


def _on_one_line(code: Code) -> str:
    if isinstance(code, str):
        return code
    comma = "," if code.is_tuple and len(code.items) == 1 else ""
    return f"{code.opening}{', '.join(map(_on_one_line, code.items))}{comma}{code.closing}"


def _laid_out(code: Code, indent: str) -> str:
    line = indent + _on_one_line(code)
    if isinstance(code, str) or len(line) < WIDTH:
        return line
    inner = indent + _INDENT
    if all(isinstance(item, str) and item.lstrip("-")[0].isdigit() for item in code.items):
        numbers = ", ".join(map(_on_one_line, code.items))
        body = textwrap.wrap(numbers, WIDTH, initial_indent=inner, subsequent_indent=inner, break_on_hyphens=False)
    else:
        body = [f"{_laid_out(item, inner)}," for item in code.items]
    return "\n".join([indent + code.opening, *body, indent + code.closing])
