import doctest

import pytest

from deap_gnp import forecast


@pytest.mark.parametrize("name", ["Forecaster", "Genes", "Windows", "read_series", "register"])
def test_the_example_in_the_docstring_runs(name):
    (example,) = [test for test in doctest.DocTestFinder().find(getattr(forecast, name)) if test.examples]
    assert doctest.DocTestRunner().run(example).failed == 0
