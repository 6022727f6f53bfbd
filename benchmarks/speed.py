"""Time a million bars, a generation beside the peers, and every interface on a usual input and ten times that.

python -m benchmarks.speed [million] [generation] [sizes] [cores] [command]
"""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from deap import algorithms, base, tools

import deap_gnp as gnp
from benchmarks.common import best_time, run_parts
from benchmarks.generation import generation
from deap_gnp import trading
from deap_gnp.classification import GNPClassifier
from deap_gnp.environments import SantaFeAnt
from deap_gnp.forecast import Forecaster
from deap_gnp.network import Individual
from deap_gnp.trading.analysis.report import write_study
from deap_gnp.trading.analysis.study import Study

FOLDER = tempfile.TemporaryDirectory()
CSV, PAGE = Path(FOLDER.name, "prices.csv"), Path(FOLDER.name, "report.html")


def minutes(n_bars):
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
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda step: step % 3, 3, name="phase")
    nodeset.add_action(lambda step: 0, name="no")
    nodeset.add_action(lambda step: 1, name="yes")
    return gnp.Simulation(nodeset, lambda agent: sum(agent(step) == step % 2 for step in range(n_steps)))


def read(n_bars):
    minutes(n_bars).to_csv(CSV)
    return trading.read_prices, CSV


def sizes(_):
    def trader(budget=5_000):
        return trading.Trader(seed=0, max_evaluations=budget)

    def table(n_rows):
        X = np.random.default_rng(0).normal(size=(n_rows, 10))
        return X, X[:, 0] > X[:, 1]

    cases = {
        "eaSimple, 1,000 bars": lambda k: (easimple, trading.Market(minutes(1_000 * k)), 300),
        "eaSimple, 300 networks": lambda k: (easimple, trading.Market(minutes(1_000)), 300 * k),
        "callables, 50 steps": lambda k: (easimple, guessing(50 * k), 30, 5),
        "evolve, 5,000 episodes": lambda k: (lambda: gnp.evolve(SantaFeAnt(), seed=0, max_evaluations=5_000 * k),),
        "Trader, 1,500 bars": lambda k: (trader(None).fit, minutes(1_500 * k)),
        "compare, 1 file": lambda k: (lambda: trading.compare([minutes(999)] * k, n_seeds=2, max_evaluations=999),),
        "walk-forward, 2,000 bars": lambda k: (trading.walk_forward, trader(), minutes(2_000 * k), 4),
        "Forecaster, 300 rows": lambda k: (
            Forecaster(seed=0).fit,
            np.sin(np.arange(300 * k) ** 1.1) + table(300 * k)[0][:, 0] / 9,
        ),
        "GNPClassifier, 200 rows": lambda k: (GNPClassifier(random_state=0).fit, *table(200 * k)),
        "read_prices, 10,000 bars": lambda k: read(10_000 * k),
        "report, 5,000 bars": lambda k: (write_study, PAGE, Study(trader(500), {"x": minutes(5_000 * k)}), ""),
    }
    for name, case in cases.items():
        usual, large = (best_time(*case(k), repeats=2) for k in (1, 10))
        print(f"{name:26}{usual:6.2f} s; ten times as large {large:6.2f} s", flush=True)


def cores(_):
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
    for name in "--help", "trade", "forecast":
        seconds = best_time(lambda word: subprocess.run(["deap-gnp", word], capture_output=True), name, repeats=2)
        print(f"deap-gnp {name:10}{seconds:.2f} s")


if __name__ == "__main__":
    run_parts(million, generation, sizes, cores, command)
