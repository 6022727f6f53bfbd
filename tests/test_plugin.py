"""The package as a guest in a user's program."""

import os
import re

from tests.helpers import python
from tests.test_docs import PAGES


def test_deap_is_left_as_it_was():
    code = """
import importlib, pkgutil
from deap import algorithms, base, creator, gp, tools
modules = algorithms, base, creator, gp, tools, tools.selection, tools.crossover, tools.mutation
before = [dict(vars(module)) for module in modules]
import deap_gnp
for module in pkgutil.walk_packages(deap_gnp.__path__, "deap_gnp."):
    importlib.import_module(module.name)
print(before == [vars(module) for module in modules])
"""
    assert python(code) == "True"


def test_documented_names_resolve_from_a_bare_import():
    text = re.sub(r"from \S+ import", "", "".join(page.read_text() for page in PAGES))
    pattern = r"(?<![\w./-])(?:(?:deap_)?gnp\.|(?=(?:trading|forecast)\.))(\w+(?:\.\w+)*)"
    names = {name for name in re.findall(pattern, text) if not name.endswith((".md", ".py", ".csv", ".json", ".png"))}
    names = {name for name in names if not name.startswith(("classification", "datasets"))}  # modules to import
    names |= {"trading.ga.toolbox", "trading.gp.toolbox", "environments.SantaFeAnt"}
    # Importing a module sets it on its package, so each name gets fresh packages, with nothing set on them.
    code = f"""
import importlib, operator, sys
for name in {sorted(names)}:
    for package in "deap_gnp", "deap_gnp.trading", "deap_gnp.forecast", "deap_gnp.environments":
        for attribute in [each for each in getattr(sys.modules.get(package), "__dict__", ()) if each[0] != "_"]:
            delattr(sys.modules[package], attribute)
    operator.attrgetter(name)(importlib.import_module("deap_gnp"))
print("all")
"""
    assert python(code) == "all"


def test_the_rivals_can_be_the_first_names_used():
    assert (
        python("from deap_gnp import trading; print(trading.gp.toolbox.__name__, trading.ga.toolbox.__name__)")
        == "toolbox toolbox"
    )


def test_a_name_that_the_terminal_cannot_show_does_not_lose_the_result(prices, tmp_path):
    prices.iloc[:300].to_csv(tmp_path / "トヨタ.csv")
    code = "import sys, deap_gnp.cli; sys.argv[1:] = 'trade', 'トヨタ.csv', '--max-evaluations=50'; deap_gnp.cli.main()"
    assert "\\u30c8" in python(code, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, errors="replace")
