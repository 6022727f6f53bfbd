"""Time a million bars, a generation beside the peers, and every interface on a usual input and ten times that.

python -m benchmarks.speed [million] [generation] [trader_bar] [python_ant] [sizes] [cores] [command]
"""

import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from deap import algorithms, base, tools

import deap_gnp as gnp
from benchmarks.common import best_time, run_parts
from benchmarks.generation import generation, trader_bar
from benchmarks.python_ant import python_ant
from deap_gnp import trading
from deap_gnp.classification import GNPClassifier
from deap_gnp.environments import SantaFeAnt
from deap_gnp.forecast import Forecaster
from deap_gnp.network import Individual
from deap_gnp.trading.analysis.report import write_study
from deap_gnp.trading.analysis.study import Study

FOLDER = tempfile.TemporaryDirectory()
CSV = Path(FOLDER.name, "prices.csv")
PAGE = Path(FOLDER.name, "report.html")


def minutes(n_bars):
    """Return a random walk as one-minute bars."""
    rng = np.random.default_rng(0)
    close = (100 * np.exp(rng.normal(0, 0.0005, n_bars).cumsum())).round(4)
    bars = pd.DataFrame({"open": np.append(100, close[:-1]), "close": close})
    bars = bars.assign(high=bars.max(axis=1), low=bars.min(axis=1), volume=rng.integers(1, 999, n_bars))
    return bars.set_axis(pd.date_range("2020", periods=n_bars, freq="min", name="date"))


def easimple(environment, size, ngen=10):
    toolbox = base.Toolbox()
    gnp.register(toolbox, Individual, environment)
    toolbox.register("select", tools.selTournament, tournsize=2)
    algorithms.eaSimple(toolbox.population(n=size), toolbox, 0.4, 0.6, ngen, verbose=False)


def guessing(n_steps):
    """Return a problem made of plain Python functions, which cannot be compiled."""
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda step: step % 3, 3, name="phase")
    nodeset.add_action(lambda step: 0, name="no")
    nodeset.add_action(lambda step: 1, name="yes")
    return gnp.Simulation(nodeset, lambda agent: sum(agent(step) == step % 2 for step in range(n_steps)))


def trader(budget=5_000):
    return trading.Trader(seed=0, max_evaluations=budget)


def noisy_chirp(n_rows):
    noise = np.random.default_rng(0).normal(size=(n_rows, 10))[:, 0]
    return np.sin(np.arange(n_rows) ** 1.1) + noise / 9


def labelled_rows(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 10))
    return X, X[:, 0] > X[:, 1]


def prices_file(n_bars):
    minutes(n_bars).to_csv(CSV)
    return CSV


# Each job's name, its usual size, and a function of the size that prepares the input and returns the call to time.
JOBS = [
    ("eaSimple, {:,} bars", 1_000, lambda n: partial(easimple, trading.Market(minutes(n)), 300)),
    ("eaSimple, {:,} networks", 300, lambda n: partial(easimple, trading.Market(minutes(1_000)), n)),
    ("callables, {:,} steps", 50, lambda n: partial(easimple, guessing(n), 30, ngen=5)),
    ("evolve, {:,} episodes", 5_000, lambda n: partial(gnp.evolve, SantaFeAnt(), seed=0, max_evaluations=n)),
    ("Trader, {:,} bars", 1_500, lambda n: partial(trader(None).fit, minutes(n))),
    ("compare, {:,} file", 1, lambda n: partial(trading.compare, [minutes(999)] * n, folds=2, max_evaluations=999)),
    ("walk-forward, {:,} bars", 2_000, lambda n: partial(trading.walk_forward, trader(), minutes(n), 4)),
    ("Forecaster, {:,} rows", 300, lambda n: partial(Forecaster(seed=0).fit, noisy_chirp(n))),
    ("GNPClassifier, {:,} rows", 200, lambda n: partial(GNPClassifier(random_state=0).fit, *labelled_rows(n))),
    ("read_prices, {:,} bars", 10_000, lambda n: partial(trading.read_prices, prices_file(n))),
    ("report, {:,} bars", 5_000, lambda n: partial(write_study, PAGE, Study(trader(500), {"x": minutes(n)}), "")),
]


def sizes(_):
    """Time each job at its usual size, and at ten times that."""
    for name, size, prepare in JOBS:
        usual = best_time(prepare(size), repeats=2)
        large = best_time(prepare(10 * size), repeats=2)
        print(f"{name.format(size):26}{usual:6.2f} s; ten times as large {large:6.2f} s", flush=True)


def cores(_):
    """Time a walk-forward test on one core and on two."""

    def seconds(n_jobs):
        trader = trading.Trader(seed=0, max_evaluations=20_000, n_jobs=n_jobs)
        return best_time(trading.walk_forward, trader, minutes(2_000), 8, repeats=1)

    one, two = np.median([(seconds(1), seconds(2)) for _ in range(5)], axis=0)  # in turn, as for the peers
    print(f"eight runs: {one:.1f} s on one core, {two:.1f} s on two")


def million(_):
    """This part comes first, since the memory is the peak of the whole process."""
    minutes(1_000_000).to_csv(CSV)
    start = time.perf_counter()
    prices = trading.read_prices(CSV)
    study = Study(trading.Trader(seed=0, cost=0, max_evaluations=2_000), {"x": prices}, prices.index[5_000])
    seconds = time.perf_counter() - start
    write_study(PAGE, study, study.verdict)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(
        f"read, prepared and tested in {seconds:.1f} s and {memory:.0f} MB; report {PAGE.stat().st_size / 1e6:.1f} MB"
    )


def command(_):
    """Time the command from start to end, with its bundled data."""
    for name in "--help", "trade", "forecast":
        seconds = best_time(partial(subprocess.run, ["deap-gnp", name], capture_output=True, check=True), repeats=2)
        print(f"deap-gnp {name:10}{seconds:.2f} s")


if __name__ == "__main__":
    run_parts(million, generation, trader_bar, python_ant, sizes, cores, command)
