"""The methods side by side: the same bars, terms, budget and seeds for each."""

import math
import time
from functools import partial
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # whose `stats` loads on first use, and takes a second

from deap_gnp.support import checks, seeds
from deap_gnp.support.parallel import Progress
from deap_gnp.trading.analysis.validation import first_test_bar, fold_edges, joined, run_all, seeded_copies
from deap_gnp.trading.data.prices import Instruments, as_list
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.options import lists_market_options
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.trader import Trader

REFERENCE = "GNP-Sarsa"
# How each method differs from the trader that the options describe.
CONTESTANTS: dict[str, dict[str, object]] = {
    "GNP": {"sarsa": None},
    REFERENCE: {},
    "GA": {"method": "ga"},
    "GP": {"method": "gp"},
}
_LEAST_PAIRS = 6  # with fewer, Wilcoxon's test cannot give a p-value below 0.05
_MAX_SEEDS = 1_000

# The columns of a comparison, with their labels and formats.
_COLUMNS = {
    "return": ("Test return", "{:+.1%}"),
    "spread": ("Spread", "{:.1%}"),
    "p_value": (f"p, against {REFERENCE}", "{:.3f}"),
    "seconds": ("Seconds a fit", "{:.1f}"),
}
LEGEND = (
    f"{REFERENCE} is the default, which learns as it trades. GNP is the same search without learning.",
    f"Random timing is {REFERENCE}'s own positions, moved to a random place in the test.",
    "The test return is the mean over files and seeds. The spread is about how far luck moves one such return.",
    f"A small p says that a method differs from {REFERENCE} in most folds, not that either has an edge.",
)


class _Trial(NamedTuple):
    """One method on one fold of one instrument with one seed."""

    test: Backtest
    seconds: float  # that the fit took


@lists_market_options
def compare(
    prices: Instruments,
    *,
    test_from: Date | None = None,
    folds: int | None = None,
    n_seeds: int = 1,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Run GNP with and without learning, a GA and GP on equal terms, and test whether they differ.

    Each instrument's test is cut into folds, and each method evolves anew on all the bars before each fold. Methods are
    paired on the folds of all instruments. Seeds are averaged first, since runs on the same bars share their luck.

    Args:
        prices: One instrument's bars, or a list or dict of several.
        test_from: The test's first date; by default the test is the last quarter of the bars.
        folds: The folds of each instrument's test. By default, the fewest that make six in all.
        n_seeds: How many times each method runs on each fold.
        seed: One seed gives one result.
        n_jobs: How many cores to use; by default all.
        progress: Called with the share of the work done.
        **options: Further keywords of `Trader`: `objective`, `sarsa`, `max_evaluations`, `checkpoint`, and those that
            `MarketOptions` lists.

    Returns:
        A row for each method, for buy-and-hold and for random timing. `return` is that of the whole test, averaged over
        instruments and seeds. `spread` is the standard deviation of a fold's return, times the root of `folds`, which
        scales it to the whole test. `p_value` is that of Wilcoxon's paired test against GNP-Sarsa. `seconds` is the
        time of a fit on one core. `attrs["folds"]` holds the folds of each instrument.

    Raises:
        ValueError: If a setting is out of range, or a fit or a test is refused.
        TypeError: If a keyword is unknown.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> prices = datasets.load_prices().loc[:"2001"]
        >>> table = trading.compare(prices, folds=1, max_evaluations=200, seed=0, n_jobs=1)
        >>> table.index.tolist()
        ['GNP', 'GNP-Sarsa', 'GA', 'GP', 'buy and hold', 'random timing']
    """
    if not options.get("checkpoint"):  # a checkpoint keeps the seed that its first run drew
        seed = seeds.resolve(seed)
    if options.get("sarsa") is None:  # one of the methods always learns
        options.pop("sarsa", None)
    model = Trader(seed=seed, n_jobs=n_jobs, **options)
    tables = [model.clean(each) for each in as_list(prices)]
    checks.whole("n_seeds", n_seeds, 1, _MAX_SEEDS)
    if folds is None:
        shortest_test = min(len(table) - first_test_bar(table, test_from) for table in tables)
        folds = min(math.ceil(_LEAST_PAIRS / len(tables)), shortest_test)
    edges = [fold_edges(table, first_test_bar(table, test_from), folds) for table in tables]
    trials = _run_trials(model, tables, edges, n_seeds, progress)

    tests = {name: [joined([trial.test for trial in walk]) for walk in walks] for name, walks in trials.items()}
    curves = {name: [test.equity for test in walks] for name, walks in tests.items()}
    rng = np.random.default_rng(model.seed)
    curves["buy and hold"] = [test.buy_and_hold for test in tests[REFERENCE]]
    curves["random timing"] = [_rotated(test, rng).equity for test in tests[REFERENCE]]
    returns = {name: _fold_returns(each, edges, model.terms.cash) for name, each in curves.items()}
    seconds = {name: np.mean([trial.seconds for walk in walks for trial in walk]) for name, walks in trials.items()}
    rows = {
        name: {
            "return": np.mean([curve.iloc[-1] for curve in curves[name]]) / model.terms.cash - 1,
            "spread": returns[name].std() * math.sqrt(folds),
            "p_value": paired_p_value(returns[name], returns[REFERENCE]),
            "seconds": seconds.get(name, 0.0),
        }
        for name in curves
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
    table.attrs["folds"] = folds
    return table


def paired_p_value(returns: np.ndarray, reference: np.ndarray) -> float:
    """Return Wilcoxon's p-value for two arrays of instruments x seeds x folds. Each instrument's fold is one pair."""
    differences = (returns - reference).mean(axis=1).ravel().round(12)  # equal holdings differ by rounding
    return float(scipy.stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def comparison_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the result of `compare` as text, with labelled columns."""
    return pd.DataFrame({label: table[name].map(form.format) for name, (label, form) in _COLUMNS.items()})


def design_text(table: pd.DataFrame, n_files: int) -> str:
    """Say what the methods of a comparison were paired on, and whether that is enough to tell them apart."""
    folds = table.attrs["folds"]
    text = "Each file's test is one fold."
    if folds > 1:
        text = f"Each file's test is cut into {folds} folds, and every method evolves anew before each."
    if folds * n_files < _LEAST_PAIRS:
        text += f" With fewer than {_LEAST_PAIRS} folds in all, no p can fall below 0.05."
    return text


def _run_trials(
    model: Trader, tables: list[pd.DataFrame], edges: list[np.ndarray], n_seeds: int, progress: Progress
) -> dict[str, list[list[_Trial]]]:
    """Return each method's walks, by instrument and then by seed. A walk has a trial for each fold."""
    jobs = []
    for (name, settings), (number, table) in product(CONTESTANTS.items(), enumerate(tables)):
        for trader in seeded_copies(model, f"{name}-{number}", n_seeds, **settings):
            for start, stop in pairwise(edges[number]):
                jobs.append(partial(_fit_and_test, trader.variant(f"from-{start}"), table.iloc[:stop], start))
    trials = iter(run_all(jobs, model, progress))
    folds = len(edges[0]) - 1
    return {name: [list(islice(trials, folds)) for _ in range(len(tables) * n_seeds)] for name in CONTESTANTS}


def _fold_returns(curves: list[pd.Series], edges: list[np.ndarray], cash: float) -> np.ndarray:
    """Return instruments x seeds x folds, from the equity of each walk. A ruined account earns no more."""
    n_seeds = len(curves) // len(edges)
    pairs = zip(curves, np.repeat(edges, n_seeds, axis=0), strict=True)
    equity = np.array([np.append(cash, curve)[own_edges - own_edges[0]] for curve, own_edges in pairs])
    returns = np.diff(equity) / np.where(equity[:, :-1] > 0, equity[:, :-1], np.inf)
    return returns.reshape(len(edges), n_seeds, -1)


def _fit_and_test(trader: Trader, prices: pd.DataFrame, split: int) -> _Trial:
    start = time.perf_counter()
    trader.fit(prices.iloc[:split])
    seconds = time.perf_counter() - start
    return _Trial(trader.backtest(prices), seconds)


def _rotated(test: Backtest, rng: np.random.Generator) -> Backtest:
    positions = np.roll(test.wanted, rng.integers(len(test.bars)))
    return Backtest(test.bars, positions, test.terms, test.yearly_bars)
