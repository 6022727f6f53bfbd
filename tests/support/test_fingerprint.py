import os

import cloudpickle
import pytest

from deap_gnp.support.fingerprint import fingerprint
from tests.helpers import python

HEADER = "import enum, functools, math, re, threading, types, typing, numba, numpy as np, pandas as pd\n"
SOURCES = [
    "f = lambda x: x + {}",
    "f = lambda x, k={}: x + k",
    "f = lambda x, *, k={}: x + k",
    "f = (lambda k: lambda x: x + k)({})",
    "K = {{'a': [{}]}}; f = lambda x: [K for _ in x]",
    "g = lambda x: f(x) + {}; f = lambda x: g(x)",
    "g = functools.cache(lambda: {}); f = lambda: g()",
    "g = numba.njit(lambda: {}); f = lambda: g()",
    "f = functools.partial(max, {})",
    "f = lambda x: x in {{'a', 'b', 'c', 'd{}'}}",
    "T = pd.DataFrame({{'a': [{}], 'b': ['x']}}, pd.to_datetime(['2020'])); f = lambda: T",
    "E = enum.IntEnum('E', {{'A': {}}}); f = lambda: E.A",
    "N = typing.NamedTuple('N', [('a', int), ('b', int)][::3 - 2 * {}]); f = lambda: N(1, 2).a",
    "m = types.ModuleType('m'); m.k = {}; f = lambda: m.k",
    "class C:\n  def __call__(self): return self.g()\n  def g(self): return {}\nf = C()",
    "class C:\n  def g(self): return self.k\nc = C(); c.k = {}; f = c.g",
    "R = re.compile('{}'); f = lambda: R",
]


def define(source):
    scope = {"__name__": "__main__"}
    exec(HEADER + source, scope)
    return scope["f"]


@pytest.mark.parametrize("source", SOURCES)
def test_whatever_a_function_reads_counts_and_nothing_else(source):
    first = define(source.format(1))
    assert fingerprint(first) == fingerprint(define("\n\nunrelated = 3\n" + source.format(1)))
    assert fingerprint(first) != fingerprint(define(source.format(2)))
    if "functools.cache" not in source:  # which pickles by name
        assert fingerprint(first) == fingerprint(cloudpickle.loads(cloudpickle.dumps(first)))


def test_attributes_are_not_taken_for_globals_and_locks_are_no_obstacle():
    source = "stats = {}; lock = threading.Lock(); f = lambda test: lock and test.stats"
    assert fingerprint(define(source.format(1))) == fingerprint(define(source.format(2)))


def test_another_process_agrees():
    code = "from tests.support.test_fingerprint import *; print(fingerprint([define(s.format(1)) for s in SOURCES]))"
    expected = fingerprint([define(source.format(1)) for source in SOURCES])
    assert python(code, env=os.environ | {"PYTHONHASHSEED": "1"}) == expected
