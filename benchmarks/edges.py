"""How much of a planted edge each search finds, and whether the verdict can be trusted.

python -m benchmarks.edges [planted] [learning] [no_edge]
"""

import random
import time
from itertools import product

import numpy as np
import pandas as pd
from deap import base, tools
from joblib import Parallel, delayed
from scipy.stats import wilcoxon

import deap_gnp as gnp
from benchmarks.common import run_parts
from deap_gnp import datasets
from deap_gnp.network import Individual
from deap_gnp.trading import Market, Trader

# The search was developed on these families and on variants of them, with seeds below 100.
DEVELOPED_ON = ("revert", "trend", "latch", "delayed", "armed")
SEEDS = range(300, 310)
SEARCHES = {"gnp": {}, "gnp-sarsa": {"sarsa": gnp.Sarsa(0.01, 0.9)}, "ga": {"method": "ga"}, "gp": {"method": "gp"}}


def share(positions, truth, family):
    """Return the share of the best position's net log return, with each test bar's expected return for its own."""
    _, best, expected = truth
    ours, most = (
        held @ expected[1_500:] - cost(family) * np.abs(np.diff(held, prepend=0)).sum()
        for held in (positions, best[1_500:])
    )
    return ours / most


def cost(family):
    return datasets.FAMILIES[family].volatility / 12


def captured(family, seed, **options):
    truth, start = datasets.planted_market(family, 4_500, seed), time.perf_counter()
    trader = Trader(cost=cost(family), seed=seed, n_jobs=1, **options).fit(truth.prices[:1_500])
    seconds, test = time.perf_counter() - start, trader.backtest(truth.prices)
    return share(test.positions, truth, family), test.p_value < 0.05, seconds


def planted(_):
    runs = pd.MultiIndex.from_product([SEARCHES, datasets.FAMILIES, SEEDS], names=["search", "family", "seed"])
    results = Parallel(-1)(delayed(captured)(family, seed, **SEARCHES[search]) for search, family, seed in runs)
    table = pd.DataFrame(results, runs, ["share", "significant", "seconds on one core"])
    shares = table["share"].groupby(["family", "search"], sort=False).mean().unstack()
    memory = [name for name, family in datasets.FAMILIES.items() if family.needs_memory]
    groups = {
        "all": shares,
        "memory": shares.loc[memory],
        "no memory": shares.drop(memory),
        "new": shares.drop(list(DEVELOPED_ON)),
    }
    print(pd.concat([shares, pd.DataFrame({name: part.mean() for name, part in groups.items()}).T]).round(2))
    print(table.groupby("search").mean().round(2))


def evolved(family, seed, sarsa, n_judgment_nodes, n_processing_nodes):
    """Return the share that a plain generational run captures with 12,000 episodes, learning ones included."""
    random.seed(seed)
    truth, toolbox = datasets.planted_market(family, 4_500, seed), base.Toolbox()
    market = Market(truth.prices[:1_500], cost=cost(family))
    sizes = {"n_judgment_nodes": n_judgment_nodes, "n_processing_nodes": n_processing_nodes}
    gnp.register(toolbox, Individual, market, sarsa=sarsa, objectives="log_return", n_jobs=1, **sizes)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population, evaluator = toolbox.population(n=200), toolbox.evaluate.func
    gnp.eaElitist(population, toolbox, 0.4, 0.6, 999, verbose=False, callback=lambda *_: evaluator.episodes >= 12_000)
    return share(market.backtest(tools.selBest(population, 1)[0], truth.prices).positions, truth, family)


def learning(_):
    for sizes in (20, 10), (4, 3):
        without, learnt = (
            Parallel(-1)(delayed(evolved)(*run, sarsa, *sizes) for run in product(datasets.FAMILIES, SEEDS))
            for sarsa in (None, gnp.Sarsa())
        )
        chance = wilcoxon(without, learnt).pvalue
        print(f"{sum(sizes)} nodes: {np.mean(without):.2f}, and with Sarsa {np.mean(learnt):.2f}; p = {chance:.2g}")


def false_alarm(seed):
    """Test a rule on a market without an edge: with drift in half, and GARCH volatility and fat tails in half."""
    rng, variance, moves = np.random.default_rng(seed), 1.0, []
    for shock in rng.standard_t(5, 2_500) * 0.6**0.5 if seed % 2 else rng.normal(size=2_500):
        moves.append(shock * variance**0.5)
        variance = 0.02 + 0.88 * variance + 0.1 * moves[-1] ** 2 if seed % 2 else 1.0
    close = pd.Series(100 * np.exp(np.cumsum(0.012 * np.array(moves) + 0.0006 * (seed // 2 % 2))))
    bars = pd.DataFrame({"open": close.shift(fill_value=100), "close": close})
    prices = bars.assign(high=bars.max(axis=1), low=bars.min(axis=1)).set_axis(pd.bdate_range("2000", periods=2_500))
    return Trader(seed=seed, max_evaluations=5_000, n_jobs=1).fit(prices[:1_500]).backtest(prices).p_value < 0.05


def no_edge(_):
    print(f"p < 0.05 in {np.mean(Parallel(-1)(delayed(false_alarm)(seed) for seed in range(200))):.1%} of 200 markets")


if __name__ == "__main__":
    run_parts(planted, learning, no_edge)
