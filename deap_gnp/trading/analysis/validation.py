"""Sterner tests than one split: walking forward, and shuffling. Whole runs are spread over cores by joblib."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd

from deap_gnp.support import checks, seeds
from deap_gnp.support.checkpoint import owning
from deap_gnp.support.parallel import Progress, Result, spread
from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.data.prices import locate
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.trader import Trader
from deap_gnp.trading.universe import backtest as universe
from deap_gnp.trading.universe.backtest import UniverseBacktest
from deap_gnp.trading.universe.panel import Panel, Universe, as_panel
from deap_gnp.trading.universe.rule import UniverseRule

_MAX_SHUFFLES = 10_000


def first_test_bar(prices: pd.DataFrame, test_from: Date | None) -> int:
    """Return the number of the test's first bar. By default the test is the last quarter of the bars."""
    return len(prices) * 3 // 4 if test_from is None else locate(prices, test_from)


def walk_forward(
    trader: Trader,
    prices: Universe,
    folds: int = 5,
    *,
    test_from: Date | None = None,
    rolling: bool = False,
    progress: Progress = None,
) -> Backtest | UniverseBacktest:
    """Evolve anew before each of some equal spans, and join the spans into one record.

    Args:
        trader: The settings. It is not changed.
        prices: One instrument's bars; for a trader with `top`, a universe's.
        folds: How many spans there are.
        test_from: Where the first span begins; by default halfway.
        rolling: Train on windows as long as the first, where otherwise they grow.
        progress: Called with the share of the work done.

    Returns:
        One record of all the spans, each traded by a rule that saw only the bars before it.

    Raises:
        ValueError: If there are more folds than bars to test, or a fit is refused.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> trader = trading.Trader(max_evaluations=200, seed=0, n_jobs=1)
        >>> trading.walk_forward(trader, datasets.load_prices(), folds=2, test_from="2010").span
        '2010-01-04 to 2013-03-01, 795 bars'
    """
    if trader.top:
        return walk_universe(trader, as_panel(prices, trader.columns), folds, test_from, rolling, progress)[0]
    return walk_folds(trader, prices, folds, test_from, rolling, progress)[0]


def walk_folds(
    trader: Trader, prices: pd.DataFrame, folds: int, test_from: Date | None, rolling: bool, progress: Progress
) -> tuple[Backtest, list[Trader]]:
    """Return the record of `walk_forward`, and the trader of each span, oldest first."""
    prices = trader.clean(prices)
    first = len(prices) // 2 if test_from is None else locate(prices, test_from)
    edges = fold_edges(prices, first, folds)
    jobs = []
    for copy, (start, stop) in zip(seeded_copies(trader, "fold", folds), pairwise(edges), strict=True):
        oldest = start - first if rolling else 0
        jobs.append(partial(_fit_fold, copy, prices.iloc[oldest:stop], start - oldest))
    tests, traders = zip(*run_all(jobs, trader, progress), strict=True)
    return joined(tests), list(traders)


def walk_universe(
    trader: Trader, panel: Panel, folds: int, test_from: Date | None, rolling: bool, progress: Progress
) -> tuple[UniverseBacktest, list[Trader]]:
    """As `walk_folds`, for a trader with `top`. Each span's rule takes over the holdings of the one before."""
    first = len(panel.dates) // 2 if test_from is None else panel.locate(test_from)
    edges = fold_edges(panel.dates, first, folds)
    jobs = []
    for copy, (start, stop) in zip(seeded_copies(trader, "fold", folds), pairwise(edges), strict=True):
        oldest = start - first if rolling else 0
        jobs.append(partial(_fit_universe_fold, copy, panel.between(oldest, stop), start - oldest))
    leads, traders = zip(*run_all(jobs, trader, progress), strict=True)
    return universe.joined(panel, [each.model for each in traders], leads), list(traders)


def fold_edges(prices: pd.DataFrame | pd.Index, first: int, folds: int) -> np.ndarray:
    """Cut the bars from number `first` into equal spans. Return the number of each one's first bar, and the end."""
    checks.whole("folds", folds, 1, len(prices) - first)
    return np.linspace(first, len(prices), folds + 1).astype(int)


def joined(tests: Sequence[Backtest]) -> Backtest:
    """Return the record of one account that holds the positions of consecutive tests."""
    bars = pd.concat([test.bars for test in tests])
    positions = np.concatenate([test.wanted for test in tests])
    columns = [name for test in tests for name in test.ready_made]
    return Backtest(bars, positions, tests[0].terms, tests[0].yearly_bars, ready_made=columns)


def shuffle_test(trader: Trader, prices: pd.DataFrame, shuffles: int = 39, *, progress: Progress = None) -> float:
    """Repeat the whole search on the same bars in random orders, where there is no edge to find.

    Args:
        trader: The settings. It is not changed.
        prices: One instrument's bars.
        shuffles: How many orders to try. The result is at least 1 / (shuffles + 1).
        progress: Called with the share of the work done.

    Returns:
        The chance that the search finds as fit a rule by luck alone: a p-value.

    Raises:
        ValueError: If `shuffles` is not from 1 to 10,000, or a fit is refused.
    """
    prices = trader.clean(prices)
    checks.whole("shuffles", shuffles, 1, _MAX_SHUFFLES)
    copies = seeded_copies(trader, "shuffle", 1 + shuffles)  # the first gets the bars in their true order
    jobs = [partial(_best_fitness, each, prices, shuffle=number > 0) for number, each in enumerate(copies)]
    fitness = np.array(run_all(jobs, trader, progress))
    return float(np.mean(fitness >= fitness[0]))


def run_all(jobs: Sequence[Callable[[], Result]], trader: Trader, progress: Progress) -> list[Result]:
    """Return the jobs' results, computed on the trader's cores."""
    # Own the whole checkpoint folder, or two runs would each take some of its parts and both be refused.
    with owning(trader.checkpoint):
        return spread(jobs, trader.n_jobs, progress)


def seeded_copies(trader: Trader, name: str, count: int, **settings: object) -> list[Trader]:
    """Return copies for one core each, whose seeds do not depend on where or in what order they run."""
    first = None if trader.checkpoint and trader.seed is None else seeds.resolve(trader.seed)
    numbered = [(f"{name}-{i}", None if first is None else first + i) for i in range(count)]
    return [trader.variant(label, seed=seed, n_jobs=1, **settings) for label, seed in numbered]


def _fit_fold(trader: Trader, prices: pd.DataFrame, split: int) -> tuple[Backtest, Trader]:
    return trader.fit(prices.iloc[:split]).backtest(prices), trader


def _fit_universe_fold(trader: Trader, panel: Panel, split: int) -> tuple[pd.DataFrame, Trader]:
    rule = cast(UniverseRule, trader.fit(panel.between(0, split)).model)
    return rule.expected_leads(panel, split - 1).iloc[:-1], trader  # the last close is the next span's to judge


def _best_fitness(trader: Trader, prices: pd.DataFrame, shuffle: bool) -> float:
    if shuffle:
        prices = _shuffled(prices, trader.seed)
    return float(trader.fit(prices).history_.iloc[-1])


def _shuffled(prices: pd.DataFrame, seed: int | None) -> pd.DataFrame:
    """Return the bars in a random order. Each keeps its shape, its volume and its gap from the close before."""
    first_open = prices["open"].iloc[0]
    bars = prices.copy()
    bars[OHLC] = bars[OHLC].div(prices["close"].shift(fill_value=first_open), axis=0)
    bars = bars.sample(frac=1, random_state=np.random.default_rng(seed)).set_axis(prices.index)
    closes_before = bars["close"].cumprod().shift(fill_value=1) * first_open
    bars[OHLC] = bars[OHLC].mul(closes_before, axis=0)
    return bars
