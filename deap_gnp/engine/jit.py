"""Compilation, with a disk cache that never serves stale or foreign code."""

import contextlib
import hashlib
import pickle
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload, register_jitable

# Marks a function that compiled code may call. It is inlined there, may not allocate, and runs unchanged in Python.
INLINED: Any = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
helper = register_jitable(**INLINED)


def unsigned(index: Any) -> Any:
    """Mark an index as never negative, which spares compiled code the test for one. In Python it does nothing."""
    return index


overload(unsigned, strict=False, jit_options=INLINED)(lambda index: lambda index: np.uint64(index))


def either(condition: Any, yes: int, no: int) -> int:
    """`yes if condition else no`, for a condition that no processor could predict: it never compiles to a branch."""
    return yes if condition else no


def _selection(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        selection = builder.select(*arguments)
        selection.set_metadata("unpredictable", builder.module.add_metadata([]))
        return selection

    return numba.int64(numba.boolean, numba.int64, numba.int64), generate


_select: Any = intrinsic(_selection)
overload(either, strict=False, jit_options=INLINED)(lambda condition, yes, no: lambda c, yes, no: _select(c, yes, no))


def kernel(function: Any, *, methods: Iterable[Any] = (), cache: bool = True, **options: Any) -> Any:
    """Compile `function` on its first call.

    numba keys its cache on a function's name and its own file alone. So the name is given a hash of all the code and
    constants that the function reaches, with the `methods` that it finds through its arguments' types.
    """
    parts = _ingredients([function, *methods], set())
    digest = hashlib.sha256(repr([options, *parts]).encode()).hexdigest()[:16]
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__, function.__defaults__)
    renamed.__qualname__ = f"{function.__name__}_{digest}"
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(renamed)
    if cache:
        with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
            compiled.enable_caching()
    return compiled


def _ingredients(values: Iterable[Any], seen: set[Any], names: tuple[str, ...] = ()) -> Iterator[Any]:
    """Yield what compiling these values would bake in. `names` are the attributes that their user mentions."""
    for value in values:
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType | ModuleType) and (value, names) not in seen:
            seen.add((value, names))
            if isinstance(value, ModuleType):
                yield from _ingredients([vars(value).get(name) for name in names], seen, names)
            elif not value.__module__.startswith(("numpy", "numba")):
                yield value.__module__, value.__qualname__
                yield from _code_ingredients(value.__code__, value.__globals__, seen)
                yield from _ingredients([value.__defaults__, *(c.cell_contents for c in value.__closure__ or ())], seen)
        elif isinstance(value, tuple):
            yield from _ingredients(value, seen, names)
        elif isinstance(value, np.ndarray):
            yield pickle.dumps(value)
        elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
            yield value


def _code_ingredients(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names
    yield from _ingredients([code.co_consts, *map(scope.get, code.co_names)], seen, code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _code_ingredients(inner, scope, seen)
