"""The methods side by side: the same bars, terms, budget and seeds for each."""

import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # whose `stats` loads on first use, and takes a second

from deap_gnp.support import checks, seeds
from deap_gnp.support.parallel import Progress
from deap_gnp.trading.analysis.validation import first_test_bar, run_all, seeded_copies
from deap_gnp.trading.data.prices import Instruments, as_list
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.bets import FullFeedback
from deap_gnp.trading.simulation.options import lists_market_options
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.trader import Trader

# How each method differs from the trader that the options describe.
CONTESTANTS: dict[str, dict[str, object]] = {
    "GNP": {"sarsa": None},
    "GNP-Sarsa": {"sarsa": FullFeedback()},
    "GA": {"method": "ga"},
    "GP": {"method": "gp"},
}
_MAX_SEEDS = 1_000

# The columns of a comparison, with their labels and formats.
_COLUMNS = {
    "return": ("Test return", "{:+.1%}"),
    "spread": ("Spread", "{:.1%}"),
    "p_value": ("p, against GNP", "{:.3f}"),
    "seconds": ("Seconds a fit", "{:.1f}"),
}
LEGEND = (
    "The test return is the mean over files and seeds, and the spread is its standard deviation.",
    "Random timing is GNP's own positions, moved to a random place in the test.",
    "A small p says that a method differs from GNP on these bars, not that either has an edge.",
)


class _Trial(NamedTuple):
    """One method on one instrument with one seed."""

    test: Backtest
    seconds: float  # that the fit took


@lists_market_options
def compare(
    prices: Instruments,
    *,
    test_from: Date | None = None,
    n_seeds: int = 6,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Run GNP with and without Sarsa, a GA and GP on each instrument with each seed, on equal terms.

    Args:
        prices: One instrument's bars, or a list or dict of several.
        test_from: The test's first date; by default the test is the last quarter of the bars.
        n_seeds: How many times each method runs on each instrument.
        seed: One seed gives one result.
        n_jobs: How many cores to use; by default all.
        progress: Called with the share of the work done.
        **options: Further keywords of `Trader`: `objective`, `sarsa`, `max_evaluations`, `checkpoint`, and those that
            `MarketOptions` lists.

    Returns:
        A row for each method, for buy-and-hold and for random timing. `return` and `spread` are the mean and the
        standard deviation of the test return. `p_value` is that of Wilcoxon's paired test against GNP, over instruments
        and seeds. `seconds` is the time of a fit on one core.

    Raises:
        ValueError: If a setting is out of range, or a fit or a test is refused.
        TypeError: If a keyword is unknown.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> prices = datasets.load_prices().loc[:"2001"]
        >>> table = trading.compare(prices, n_seeds=1, max_evaluations=200, seed=0, n_jobs=1)
        >>> table.index.tolist()
        ['GNP', 'GNP-Sarsa', 'GA', 'GP', 'buy and hold', 'random timing']
    """
    if not options.get("checkpoint"):  # a checkpoint keeps the seed that its first run drew
        seed = seeds.resolve(seed)
    model = Trader(seed=seed, n_jobs=n_jobs, **options)
    tables = [model.clean(each) for each in as_list(prices)]
    checks.whole("n_seeds", n_seeds, 1, _MAX_SEEDS)
    trials = _run_trials(model, tables, test_from, n_seeds, progress)

    returns = {name: [trial.test.stats["return"] for trial in runs] for name, runs in trials.items()}
    gnp_tests = [trial.test for trial in trials["GNP"]]
    rng = np.random.default_rng(model.seed)
    returns["buy and hold"] = [test.stats["buy_and_hold_return"] for test in gnp_tests]
    returns["random timing"] = [_rotated(test, rng).stats["return"] for test in gnp_tests]
    seconds = {name: np.mean([trial.seconds for trial in runs]) for name, runs in trials.items()}
    rows = {
        name: {
            "return": np.mean(values),
            "spread": np.std(values),
            "p_value": 1.0 if values == returns["GNP"] else scipy.stats.wilcoxon(values, returns["GNP"]).pvalue,
            "seconds": seconds.get(name, 0.0),
        }
        for name, values in returns.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def comparison_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the result of `compare` as text, with labelled columns."""
    return pd.DataFrame({label: table[name].map(form.format) for name, (label, form) in _COLUMNS.items()})


def _run_trials(
    model: Trader, tables: list[pd.DataFrame], test_from: Date | None, n_seeds: int, progress: Progress
) -> dict[str, list[_Trial]]:
    """Return each method's trials, all in one order of instruments and seeds."""
    contestants = dict(CONTESTANTS)
    if model.sarsa:  # the user's own way of learning stands
        contestants["GNP-Sarsa"] = {}
    names = []
    jobs = []
    for name, settings in contestants.items():
        for number, table in enumerate(tables):
            for trader in seeded_copies(model, f"{name}-{number}", n_seeds, **settings):
                names.append(name)
                jobs.append(partial(_fit_and_test, trader, table, first_test_bar(table, test_from)))
    trials: dict[str, list[_Trial]] = {name: [] for name in contestants}
    for name, trial in zip(names, run_all(jobs, model, progress), strict=True):
        trials[name].append(trial)
    return trials


def _fit_and_test(trader: Trader, prices: pd.DataFrame, split: int) -> _Trial:
    start = time.perf_counter()
    trader.fit(prices.iloc[:split])
    seconds = time.perf_counter() - start
    return _Trial(trader.backtest(prices), seconds)


def _rotated(test: Backtest, rng: np.random.Generator) -> Backtest:
    positions = np.roll(test.positions, rng.integers(len(test.bars)))
    return Backtest(test.bars, positions, test.terms, test.yearly_bars)
