"""How much of a planted edge each search finds, and whether the verdict can be trusted.

python -m benchmarks.edges [trader] [reversing] [toolbox] [operators] [turning] [no_edge]
"""

import random
from functools import partial

import numpy as np
import pandas as pd
from deap import algorithms, base, tools
from joblib import Parallel, delayed
from scipy.stats import wilcoxon

import deap_gnp as gnp
from benchmarks.common import run_parts
from benchmarks.planted import FIRST_SEED, TEST_BARS, Case, captured, random_cases, simple_cases
from deap_gnp import datasets, trading
from deap_gnp.network import Individual
from deap_gnp.operators.graph.variation import USUAL_EDITS

TRADERS = {"GNP-Sarsa": {}, "GNP": {"sarsa": None}, "GA": {"method": "ga"}, "GP": {"method": "gp"}}


def table_of(measure, cases):
    """Return a row for each case, of what `measure` gives for it."""
    rows = Parallel(-1)(delayed(measure)(case) for case in cases)
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(cases, names=Case._fields))


def summarise(table):
    """Print each group's means with their standard errors, and test the first column against each other one."""
    is_random = table.index.get_level_values("group") != "simple"
    groups = {"random": table[is_random], **dict(list(table.groupby("group"))), "all": table}
    for name, rows in groups.items():
        print(f"\n{name}, {len(rows)} markets")
        for column in rows:
            lead = rows.iloc[:, 0] - rows[column]
            test = f"behind by {lead.mean():+.3f}, p = {wilcoxon(lead).pvalue:.2g}" if lead.any() else ""
            print(f"  {column:22}{rows[column].mean():7.3f} +- {rows[column].sem():.3f}  {test}", flush=True)


def trader_shares(case, names=tuple(TRADERS)):
    prices, _, expected = case.market()
    shares = {}
    for name in names:
        model = trading.Trader(cost=case.cost, seed=case.seed, n_jobs=1, **TRADERS[name])
        model.fit(prices[: case.n_training])
        shares[name] = captured(model.backtest(prices).positions, expected, case.cost)
    return shares


def trader(_):
    table = table_of(trader_shares, random_cases(3) + simple_cases(3))
    summarise(table)
    print(table.groupby(["group", "name"]).mean().round(2).to_string())


def reversing(_):
    """Few of the random rules reverse, so here are more."""
    cases = [Case("reversing", form, 2 * FIRST_SEED + number) for number, form in enumerate(list(datasets.FORMS) * 2)]
    print(table_of(partial(trader_shares, names=["GNP-Sarsa"]), cases).agg(["mean", "sem"]).round(3))


def gnp_toolbox(market):
    box = base.Toolbox()
    gnp.register(box, Individual, market, n_jobs=1)
    return box


def easimple_shares(case):
    """Run the README's program with each toolbox, and test the best individual alone."""
    prices, _, expected = case.market()
    market = trading.Market(prices[: case.n_training], cost=case.cost)
    boxes = {"GNP-Sarsa": gnp_toolbox(market), "GA": trading.ga.toolbox(market, n_jobs=1)}
    shares = {}
    for name, box in boxes.items():
        random.seed(case.seed)
        box.register("select", tools.selTournament, tournsize=4)
        best = tools.HallOfFame(1)
        algorithms.eaSimple(box.population(n=300), box, 0.3, 0.8, 100, halloffame=best, verbose=False)
        shares[name] = captured(market.backtest(best[0], prices).positions, expected, case.cost)
    return shares


def toolbox(_):
    summarise(table_of(easimple_shares, random_cases(3) + simple_cases(3)))


def fitness_without_each(case):
    """Return the best training fitness after 12,000 episodes, with all the operators and without each."""
    market = trading.Market(case.market().prices[: case.n_training], cost=case.cost)
    variants = {"all": (USUAL_EDITS, 0.25), "no crossover": (USUAL_EDITS, 0.0)}
    for edit in gnp.Edit:
        others = {other: weight for other, weight in USUAL_EDITS.items() if other != edit}
        variants[f"no {edit.name.lower()}"] = (others, 0.25)
    fitness = {}
    for name, (edits, cxpb) in variants.items():
        random.seed(case.seed)
        box = gnp_toolbox(market)
        box.register("mutate", gnp.mutGraph, edits=edits)
        box.register("select", tools.selTournament, tournsize=3)
        (best, *_), _ = gnp.eaNiches(box.population(n=150), box, cxpb, 79, verbose=False)
        fitness[name] = best.fitness.values[0]
    return fitness


def operators(_):
    summarise(table_of(fitness_without_each, random_cases(2, first_seed=0)))


def bars_of(log_returns):
    close = pd.Series(100 * np.exp(np.cumsum(log_returns)))
    bars = pd.DataFrame({"open": close.shift(fill_value=100), "close": close})
    bars = bars.assign(high=bars.max(axis=1), low=bars.min(axis=1))
    return bars.set_axis(pd.bdate_range("1990", periods=len(close)))


def shares_after_a_turn(seed):
    """In training, a move over some bars tends to go on. A sixth of the way into the test, it begins to revert."""
    rng = np.random.default_rng(seed)
    period = rng.integers(2, 21)
    n_bars = 3_000 + TEST_BARS
    moves = list(rng.normal(size=period))
    expected = []
    for bar in range(period, n_bars):
        expected.append(np.sign(sum(moves[-period:])) * (1 if bar < 3_500 else -1) / 6)
        moves.append(expected[-1] + rng.normal())
    prices = bars_of(0.012 * np.array(moves))
    shares = {}
    for name, options in TRADERS.items():
        model = trading.Trader(seed=seed, max_evaluations=10_000, n_jobs=1, **options).fit(prices[:3_000])
        shares[name] = captured(model.backtest(prices).positions, 0.012 * np.array(expected), 0.001)
    return shares


def turning(_):
    table = pd.DataFrame(Parallel(-1)(delayed(shares_after_a_turn)(FIRST_SEED + number) for number in range(12)))
    print(table.agg(["mean", "sem"]).round(2))


def without_an_edge(seed, drift, max_evaluations):
    """Test a rule on a market without an edge. Every other one has GARCH volatility and fat tails."""
    rng = np.random.default_rng(seed)
    variance = 1.0
    moves = []
    for shock in rng.standard_t(5, 2_500) * 0.6**0.5 if seed % 2 else rng.normal(size=2_500):
        moves.append(shock * variance**0.5)
        variance = 0.02 + 0.88 * variance + 0.1 * moves[-1] ** 2 if seed % 2 else 1.0
    prices = trading.read_prices(bars_of(0.012 * np.array(moves) + drift), jumps={"all": "real"})
    test = trading.Trader(seed=seed, max_evaluations=max_evaluations, n_jobs=1).fit(prices[:1_500]).backtest(prices)
    kept = captured(test.positions, np.full(len(prices), drift), 0.001) if drift else np.nan
    return {"drift": drift, "p < 0.05": test.p_value < 0.05, "trades": test.stats["trades"] > 1, "kept": kept}


def no_edge(_):
    run = partial(without_an_edge, max_evaluations=10_000)
    drifts = [0.0] * 60 + [0.0004] * 60
    table = pd.DataFrame(Parallel(-1)(delayed(run)(FIRST_SEED + i, drift) for i, drift in enumerate(drifts)))
    print(table.groupby("drift").mean().round(3))


if __name__ == "__main__":
    run_parts(trader, reversing, toolbox, operators, turning, no_edge)
