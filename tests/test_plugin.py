"""The package as a guest in a user's program."""

import os
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from deap import base, creator, tools

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.operators.selection import selTournament
from deap_gnp.support.parallel import count_jobs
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


def test_our_tournament_selects_as_deaps_does(make_toolbox):
    population = make_toolbox().population(9)
    for individual in population:
        individual.fitness.values = (random.random(),)
    winners = []
    for select in selTournament, tools.selTournament:
        random.seed(1)
        winners.append(list(map(id, select(population, 20, 3))))
    assert winners[0] == winners[1]


def test_seeded_searches_in_threads_do_not_disturb_each_other(prices):
    def fit(method):
        return trading.Trader(method, seed=0, max_evaluations=400).fit(prices.iloc[:200]).history_.tolist()

    methods = ["gnp", "ga", "gp"]
    outside = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, methods)) == list(map(fit, methods))
    assert random.getstate() == outside


def test_documented_names_resolve_from_a_bare_import():
    text = re.sub(r"from \S+ import", "", "".join(page.read_text() for page in PAGES))
    pattern = r"(?<![\w./-])(?:(?:deap_)?gnp\.|(?=(?:trading|forecast)\.))(\w+(?:\.\w+)*)"
    names = {name for name in re.findall(pattern, text) if not name.endswith((".md", ".py", ".csv", ".json", ".png"))}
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


class Tagged(base.Fitness):
    weights = (1.0,)

    def __init__(self):
        super().__init__()
        self.tags = []


@pytest.mark.parametrize("parent", [base.Fitness, Tagged, getattr(base, "ConstrainedFitness", base.Fitness)])
def test_a_clone_is_made_as_that_of_a_list(parent, make_toolbox):
    creator.create("RichFitness", parent, weights=(1.0,), history=list)
    creator.create("RichNetwork", gnp.Network, fitness=creator.RichFitness, history=list)
    creator.create("RichList", list, fitness=creator.RichFitness, history=list)
    toolbox, seen = make_toolbox(cls=creator.RichNetwork), []
    for original in toolbox.individual(), creator.RichList():
        original.fitness.values = (1.0,)
        original.history.append(original)
        twin = toolbox.clone(original)
        assert twin.history[0] is twin
        assert not twin.fitness < original.fitness
        seen.append({name: value for name, value in vars(twin.fitness).items() if not name.startswith("_")})
    assert seen[0] == seen[1]


def test_negative_n_jobs_mean_what_they_do_in_joblib():
    for n_jobs in -1, -2, -100, 3:
        assert count_jobs(n_jobs) == joblib.effective_n_jobs(n_jobs)
    with pytest.raises(ValueError, match="n_jobs"):
        count_jobs(0)


def test_a_fork_while_another_thread_plays_and_compiles():
    code = """
import multiprocessing, threading, time
import deap_gnp as gnp
from numba.core.compiler_lock import global_compiler_lock

nodeset = gnp.NodeSet(); nodeset.add_judgment(bool); nodeset.add_action(int)
inside, leave = threading.Event(), threading.Event()

def slow(agent):
    with global_compiler_lock:
        inside.set()
        time.sleep(0.2)
    return leave.wait()

def evolve(episode):
    gnp.evolve(gnp.Simulation(nodeset, episode), seed=0, max_evaluations=10)

threading.Thread(target=evolve, args=(slow,)).start()
inside.wait()
child = multiprocessing.get_context("fork").Process(target=evolve, args=(lambda agent: 0,), daemon=True)
child.start()
child.join(60)
leave.set()
print(child.exitcode)
"""
    assert python(code) == "0"


def test_workers_end_with_a_killed_parent():
    code = """
import time
from deap_gnp.support.parallel import spread
spread([lambda: print(flush=True) or time.sleep(40)], 2)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        parent.kill()
        parent.communicate(timeout=20)  # which waits for every process that shares the pipe, idle workers too
    assert parent.returncode == -signal.SIGKILL


def test_a_name_that_the_terminal_cannot_show_does_not_lose_the_result(prices, tmp_path):
    prices.iloc[:300].to_csv(tmp_path / "トヨタ.csv")
    code = "import sys, deap_gnp.cli; sys.argv[1:] = 'trade', 'トヨタ.csv', '--max-evaluations=50'; deap_gnp.cli.main()"
    assert "\\u30c8" in python(code, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, errors="replace")
