"""A hash of a value and all that it depends on: for a function, its code and the globals and closure that it reads.

Equal values have equal fingerprints in any process, wherever their source lies and whatever they share in memory.
"""

import copyreg
import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np

_LIBRARY_FOLDERS = [
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
]
_PICKLE_PROTOCOL = 4  # the last in which arrays describe themselves as plain bytes


def is_installed(module: str) -> bool:
    """Whether a module belongs to Python, to an installed library or to this package, and so not to the user."""
    if module == "__main__":
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None:
        return module in sys.builtin_module_names
    return any(Path(file).is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def fingerprint(value: object, is_library: Callable[[str], bool] = is_installed) -> str:
    """Return the hash. Functions and classes of the modules that `is_library` accepts count by their names alone."""
    return _Hasher(is_library).digest(value)


class _Hasher:
    def __init__(self, is_library: Callable[[str], bool]) -> None:
        self.is_library = is_library
        self.known: dict[int, tuple[object, str]] = {}  # each value is kept, so that its id is not used again

    def digest(self, value: object) -> str:
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) not in self.known:
            self.known[id(value)] = value, "itself"  # for a value that refers to itself
            content = value if isinstance(value, bytes) else repr(list(map(self.digest, self._parts(value)))).encode()
            self.known[id(value)] = value, hashlib.sha256(content).hexdigest()
        return self.known[id(value)][1]

    def _parts(self, value: object) -> list[object]:
        """Return the values that this one is made of, each of which is hashed in turn."""
        match value:
            case FunctionType():
                return self._function_parts(value)
            case CodeType():
                return [value.co_code, value.co_names, value.co_consts, value.co_varnames]
            case type():
                return self._class_parts(value)
            case ModuleType():
                return [value.__name__]
            case Enum():
                return [type(value), value.name]
            case np.ndarray():
                return [str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
            case np.generic():
                return [value.item()] if isinstance(value, np.str_) else [str(value.dtype), value.tobytes()]
            case tuple() | list():
                return [type(value), *value]
            case dict():
                return [type(value), *value.items()]
            case set() | frozenset():
                return [type(value), *sorted(map(self.digest, value))]
            case property():
                return [value.fget]
            case _ if hasattr(value, "__dict__") and "__wrapped__" in dir(value):  # compiled or cached, say
                return [type(value), value.__wrapped__]  # type: ignore[attr-defined]
        return _pickled_parts(value)

    def _function_parts(self, function: FunctionType) -> list[object]:
        closure = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                closure.append(cell.cell_contents)
        # Its globals name the module that it was written in, even if it wraps another function and took its name.
        if self.is_library(function.__globals__.get("__name__", "__main__")):
            return [function.__module__, function.__qualname__, closure]
        instructions = list(_instructions(function.__code__))
        scope = function.__globals__
        read = [scope.get(each.argval) for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        attributes = [each.argval for each in instructions if each.opname in ("LOAD_ATTR", "LOAD_METHOD")]
        members = self._module_members([*read, *closure], attributes)
        return [function.__code__, function.__defaults__, function.__kwdefaults__, closure, read, members]

    def _module_members(self, values: list[object], attributes: list[str]) -> list[object]:
        """Return what code that names these attributes could reach through the user's modules among `values`."""
        members = list(values)
        searched: set[ModuleType] = set()
        for module in members:  # which grows, so that submodules are searched too
            if isinstance(module, ModuleType) and module not in searched and not self.is_library(module.__name__):
                searched.add(module)
                members += [vars(module)[name] for name in attributes if name in vars(module)]
        return members[len(values) :]

    def _class_parts(self, cls: type) -> list[object]:
        if issubclass(cls, Enum) and cls.__members__:
            return [cls.__name__, {name: member.value for name, member in cls.__members__.items()}]
        fields = getattr(cls, "_fields", None)  # a NamedTuple's order
        if self.is_library(cls.__module__):
            return [cls.__name__, fields]
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if name in ("__init__", "__call__") or not name.startswith("__")
        }
        return [cls.__name__, cls.__bases__, members]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions of this code, and of the functions that are defined inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _pickled_parts(value: object) -> list[object]:
    """Return what pickle would save of any other object. Of one that it cannot save, such as a file, only the type."""
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        recipe = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
    except (TypeError, RuntimeError, pickle.PicklingError):
        return [type(value)]
    if isinstance(recipe, str):
        return [recipe]
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    return [*parts, getattr(value, "__func__", None)]  # a method is pickled by its name alone
