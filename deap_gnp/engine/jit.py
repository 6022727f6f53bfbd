"""Compilation, with a disk cache that never serves stale or foreign code."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, overload, register_jitable

from deap_gnp.support.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])
Kernel: TypeAlias = Callable[..., Any]
Index: TypeAlias = Any  # an int in Python, and unsigned in compiled code
Compiler: TypeAlias = Any  # one of numba's types, contexts, builders or sets of options

IS_DISABLED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]

# Options for a function that compiled code calls: it is inlined there, and may not allocate.
INLINED: Compiler = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
CHECKED = INLINED | {"boundscheck": True}

_LIBRARIES = {"numba", "numpy", "pandas", "scipy", *sys.stdlib_module_names}
_DIGEST_LENGTH = 16

if hasattr(os, "register_at_fork"):  # a child forked while another thread compiles would wait for it for ever
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def is_bundled(definition: type | Callable[..., object]) -> bool:
    """Whether a class or function is this package's own, and so is trusted to run without checks."""
    return definition.__module__.startswith("deap_gnp.")


def helper(function: Function) -> Function:
    """Let the methods of a compiled world call a function. Use it as a decorator.

    Args:
        function: Code that numba can compile, and that allocates no arrays. Its indexing is checked, unless it is
            this package's own.

    Returns:
        The same function, which still runs in Python.
    """
    register_jitable(**(INLINED if is_bundled(function) else CHECKED))(function)
    return function


def unsigned(index: Index) -> Index:
    """Mark an index as never negative, which spares compiled code the test for one. In Python it does nothing."""
    return index


overload(unsigned, strict=False, jit_options=INLINED)(lambda index: lambda index: np.uint64(index))


def either(condition: object, yes: int, no: int) -> int:
    """`yes if condition else no`, for a condition that no processor could predict: it never compiles to a branch."""
    return yes if condition else no


def _selection(_: Compiler, condition: Compiler, yes: Compiler, no: Compiler) -> Compiler:
    def generate(context: Compiler, builder: Compiler, signature: Compiler, arguments: Compiler) -> Compiler:
        selection = builder.select(*arguments)
        selection.set_metadata("unpredictable", builder.module.add_metadata([]))
        return selection

    return numba.int64(numba.boolean, numba.int64, numba.int64), generate


_select: Compiler = intrinsic(_selection)
overload(either, strict=False, jit_options=INLINED)(lambda condition, yes, no: lambda c, yes, no: _select(c, yes, no))


def kernel(function: Kernel, *, depends_on: object = None, cache: bool = True, **options: Compiler) -> Kernel:
    """Compile `function` on its first call.

    numba keys its cache on a function's name and its own file alone. So the name is given a hash of all the code and
    constants that the function reaches, and of what it `depends_on` through its arguments' types.
    """
    if IS_DISABLED:
        return _interpreted(function)
    digest = fingerprint([function, depends_on, options], _is_library)[:_DIGEST_LENGTH]
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__, function.__defaults__)
    renamed.__qualname__ = f"{function.__name__}_{digest}"
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(renamed)
    if cache:
        with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
            compiled.enable_caching()
    return compiled


def _is_library(module: str) -> bool:
    return module != "__main__" and module.partition(".")[0] in _LIBRARIES


def _interpreted(function: Kernel) -> Kernel:
    """Give Python what compiled code has: fields as attributes, and arithmetic that never warns."""

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        with np.errstate(all="ignore"):
            return function(*map(_with_attributes, arguments))

    return call


def _with_attributes(value: object) -> object:
    return value.view(np.recarray) if isinstance(value, np.ndarray) and value.dtype.names else value
