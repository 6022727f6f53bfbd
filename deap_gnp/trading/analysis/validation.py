"""Sterner tests than one split, and the comparison of methods. Whole runs are spread over cores by joblib."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy  # whose `stats` loads on first use, and takes a second

from deap_gnp.evolution.evaluation import Sarsa
from deap_gnp.support import checks, seeds
from deap_gnp.support.checkpoint import owning
from deap_gnp.support.parallel import Progress, Result, spread
from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.data.prices import Instruments, as_list, locate
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.trader import Trader

CONTESTANTS: dict[str, dict[str, Any]] = {
    "GNP": {"sarsa": None},
    "GNP-Sarsa": {"sarsa": Sarsa(alpha=0.01, gamma=0.9)},
    "GA": {"method": "ga"},
    "GP": {"method": "gp"},
}


def first_test_bar(prices: pd.DataFrame, test_from: Any) -> int:
    """By default the test is the last quarter of the bars."""
    return len(prices) * 3 // 4 if test_from is None else locate(prices, test_from)


def walk_forward(
    trader: Trader,
    prices: pd.DataFrame,
    folds: int = 5,
    *,
    test_from: Any = None,
    rolling: bool = False,
    progress: Progress = None,
) -> Backtest:
    """Evolve anew before each of some equal spans, and join the spans into one record.

    Args:
        trader: The settings. It is not changed.
        test_from: Where the first span begins; by default halfway.
        rolling: Train on windows as long as the first, where otherwise they grow.
    """
    return walk_folds(trader, prices, folds, test_from, rolling, progress)[0]


def walk_folds(
    trader: Trader, prices: pd.DataFrame, folds: int, test_from: Any, rolling: bool, progress: Progress
) -> tuple[Backtest, list[Trader]]:
    """Return the record of `walk_forward`, and the trader of each span, oldest first."""
    prices = trader.clean(prices)
    first = len(prices) // 2 if test_from is None else locate(prices, test_from)
    edges = np.linspace(first, len(prices), checks.whole("folds", folds, 1, len(prices) - first) + 1).astype(int)
    jobs = [
        partial(_fit_fold, each, prices.iloc[start - first if rolling else 0 : stop], first if rolling else start)
        for each, (start, stop) in zip(_copies(trader, "fold", folds), pairwise(edges), strict=True)
    ]
    tests, traders = zip(*_run_all(jobs, trader, progress), strict=True)
    positions = np.concatenate([test.positions for test in tests])
    columns = [name for test in tests for name in test.ready_made]
    joined = Backtest(prices.iloc[first:], positions, tests[0].terms, tests[0].yearly_bars, ready_made=columns)
    return joined, list(traders)


def shuffle_test(trader: Trader, prices: pd.DataFrame, shuffles: int = 39, *, progress: Progress = None) -> float:
    """Return the chance that the whole search finds as fit a rule in the same bars in a random order."""
    prices, copies = trader.clean(prices), _copies(trader, "shuffle", 1 + checks.whole("shuffles", shuffles, 1, 10_000))
    jobs = [partial(_best_fitness, each, prices, shuffle=number > 0) for number, each in enumerate(copies)]
    fitness = np.array(_run_all(jobs, trader, progress))
    return float(np.mean(fitness >= fitness[0]))


def compare(
    prices: Instruments,
    *,
    test_from: Any = None,
    n_seeds: int = 6,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Run each method on each instrument with each seed, on equal terms. `options` are `Trader`'s.

    Returns:
        A row for each method: the mean and the standard deviation of the test return; the p-value of Wilcoxon's paired
        test against GNP, over instruments and seeds; and the seconds for a fit on one core.
    """
    model = Trader(seed=seed if options.get("checkpoint") else seeds.resolve(seed), n_jobs=n_jobs, **options)
    tables = [model.clean(each) for each in as_list(prices)]
    checks.whole("n_seeds", n_seeds, 1, 1_000)
    contestants: dict[str, dict[str, Any]] = CONTESTANTS | ({"GNP-Sarsa": {}} if model.sarsa else {})
    jobs = [
        partial(_fit_and_test, each, table, first_test_bar(table, test_from))
        for name, settings in contestants.items()
        for number, table in enumerate(tables)
        for each in _copies(model, f"{name}-{number}", n_seeds, **settings)
    ]
    results = _run_all(jobs, model, progress)
    tests = [test for test, _ in results[: len(results) // len(CONTESTANTS)]]
    by_method = np.reshape([(test.stats["return"], seconds) for test, seconds in results], (len(CONTESTANTS), -1, 2))
    returns = dict(zip(CONTESTANTS, by_method[..., 0], strict=True))
    rng = np.random.default_rng(model.seed)
    returns["buy and hold"] = np.array([test.stats["buy_and_hold_return"] for test in tests])
    returns["random timing"] = np.array([_rotated(test, rng).stats["return"] for test in tests])
    rows = {
        name: (
            values.mean(),
            values.std(),
            scipy.stats.wilcoxon(values, returns["GNP"]).pvalue if any(values != returns["GNP"]) else 1.0,
        )
        for name, values in returns.items()
    }
    table = pd.DataFrame(rows, ["return", "spread", "p_value"]).T.rename_axis("method")
    return table.assign(seconds=[*by_method[..., 1].mean(axis=1), 0.0, 0.0])


def comparison_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {"Test return": "{:+.1%}", "Spread": "{:.1%}", "p, against GNP": "{:.3f}", "Seconds a fit": "{:.1f}"}
    return pd.DataFrame({title: table.iloc[:, i].map(form.format) for i, (title, form) in enumerate(columns.items())})


def _run_all(jobs: Sequence[Callable[[], Result]], trader: Trader, progress: Progress) -> list[Result]:
    """Own the whole checkpoint folder meanwhile, or two runs would each take some of its parts and both be refused."""
    with owning(trader.checkpoint):
        return spread(jobs, trader.n_jobs, progress)


def _copies(trader: Trader, name: str, count: int, **settings: Any) -> list[Trader]:
    """Return copies for one core each, whose seeds do not depend on where or in what order they run."""
    first = None if trader.checkpoint and trader.seed is None else seeds.resolve(trader.seed)
    numbered = [(f"{name}-{i}", None if first is None else first + i) for i in range(count)]
    return [trader.variant(label, seed=seed, n_jobs=1, **settings) for label, seed in numbered]


def _fit_fold(trader: Trader, prices: pd.DataFrame, split: int) -> tuple[Backtest, Trader]:
    return trader.fit(prices.iloc[:split]).backtest(prices), trader


def _fit_and_test(trader: Trader, prices: pd.DataFrame, split: int) -> tuple[Backtest, float]:
    start = time.perf_counter()
    trader.fit(prices.iloc[:split])
    seconds = time.perf_counter() - start
    return trader.backtest(prices), seconds


def _best_fitness(trader: Trader, prices: pd.DataFrame, shuffle: bool) -> float:
    if shuffle:  # each bar keeps its shape, its volume and its gap from the close before
        bars = prices.copy()
        bars[OHLC] = bars[OHLC].div(prices["close"].shift(fill_value=prices["open"].iloc[0]), axis=0)
        bars = bars.sample(frac=1, random_state=np.random.default_rng(trader.seed)).set_axis(prices.index)
        bars[OHLC] = bars[OHLC].mul(bars["close"].cumprod().shift(fill_value=1) * prices["open"].iloc[0], axis=0)
        prices = bars
    return float(trader.fit(prices).history_.iloc[-1])


def _rotated(test: Backtest, rng: np.random.Generator) -> Backtest:
    return Backtest(test.bars, np.roll(test.positions, rng.integers(len(test.bars))), test.terms, test.yearly_bars)
