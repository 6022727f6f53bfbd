"""What `deap-gnp trade` does: train, test and judge on one file or several, and write the results down."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from deap_gnp.support import storage
from deap_gnp.support.parallel import Progress, spread
from deap_gnp.trading.analysis.breakdown import trading_figures
from deap_gnp.trading.analysis.portfolio import Portfolio
from deap_gnp.trading.analysis.validation import first_test_bar, fold_edges, shuffle_test, walk_folds
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.bets import FullFeedback
from deap_gnp.trading.simulation.significance import holm
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.trader import Trader

RULES_KEPT = 5  # in the report and the JSON; the model file has them all

SUMMARY_NOTE = "Each p-value is raised to allow for having tried them all. One under 0.05 is evidence of an edge."
_SUMMARY = {
    "return": ("Return", "{:+z.1%}"),
    "buy_and_hold_return": ("Holding's\nreturn", "{:+z.1%}"),
    "sharpe": ("Sharpe\nratio", "{:z.2f}"),
    "buy_and_hold_sharpe": ("Holding's\nSharpe", "{:z.2f}"),
    "trades": ("Trades", "{:,.0f}"),
}

_WALK = (
    "On each bar a rule follows the arrows, answering questions about the indicators, until it meets an action. "
    "On the next bar it carries on from there."
)
_IMX = "Each answer has an IMX, from -1 for sell to +1 for buy, and an action weighs those since the last action."
_PERIODS = "RSI(5) means the RSI over 5 bars."
_AVERAGE = "Each signal is a bet on the next bar's return, and the position follows the average of the rules' bets."
_LEARNING = "The rules go on learning after training, so an action may come to change sides."
_NO_QUESTION = "Rule 1 asks nothing: it leads because no rule that asks did clearly better in training."


def how_to_read(trader: Trader) -> list[str]:
    """Return what a newcomer must know in order to read a fitted trader's rules."""
    if not trader.setup.bets:
        return [_WALK, _IMX, _PERIODS] if trader.method == "gnp" else [_PERIODS]
    sentences = [_AVERAGE]
    if trader.method == "gnp" and isinstance(trader.sarsa, FullFeedback):
        sentences.append(_LEARNING)
    if len(trader.members_) > 1 and not trader.committee.voters[0].indicators(trader.setup):
        sentences.append(_NO_QUESTION)
    return sentences


class Result(NamedTuple):
    """An instrument's model and records. Walking forward, these are the newest model and the first training."""

    trader: Trader
    train: Backtest
    test: Backtest
    fold_starts: tuple[pd.Timestamp, ...]  # the first date of each part of the test that has a rule of its own

    def table(self) -> pd.DataFrame:
        """Return the figures of training and of the test, side by side as text."""
        parts = [self.train.table().add_prefix("Training:\n"), self.test.table().add_prefix("Test:\n")]
        return pd.concat(parts, axis=1)

    def to_json(self) -> storage.Json:
        """Return the verdict, the figures and the leading rules, as `--json` prints them."""
        spans = {
            name: {"from": part.bars.index[0], "to": part.bars.index[-1], **part.stats.to_dict()}
            for name, part in (("train", self.train), ("test", self.test))
        }
        evidence = {"against_holding": self.test.against_holding.to_json(), "trading": trading_figures(self.test)}
        rules = self.trader.rules(most=RULES_KEPT)
        return {"verdict": self.test.verdict, "p_value": self.test.p_value, **spans, **evidence, "rules": rules}


class Study:
    """A rule for each instrument, with its training and test results.

    Args:
        model: The settings. It is not changed.
        instruments: Clean prices, by name.
        test_from: The test's first date; by default it is the last quarter of the bars.
        one_rule: Train one rule across all instruments, up to one date, where otherwise each gets its own.
        folds: Test by walking forward in so many spans. The model that is kept is then the last span's.
        rolling: Walk forward with training windows that do not grow.
        progress: Called with the share of each stage that is done.

    Raises:
        ValueError: If `one_rule` and `folds` are both given, or a fit or a test is refused.
    """

    def __init__(
        self,
        model: Trader,
        instruments: Mapping[str, pd.DataFrame],
        test_from: Date | None = None,
        *,
        one_rule: bool = False,
        folds: int | None = None,
        rolling: bool = False,
        progress: Progress = None,
    ) -> None:
        if one_rule and folds:
            raise ValueError("walking forward evolves a rule for each file, so it cannot go with one rule for all")
        if one_rule and test_from is None:
            test_from = min(prices.index[first_test_bar(prices, None)] for prices in instruments.values())
        self.model = model
        self.one_rule = one_rule
        self.note = "" if folds is None else f", in {folds} parts with a new search for each. The last rule is shown."
        training = {name: prices.iloc[: first_test_bar(prices, test_from)] for name, prices in instruments.items()}
        traders = self.fit("train", training, progress) if folds is None else {}
        self.results: dict[str, Result] = {}
        for name, prices in instruments.items():
            start = prices.index[len(training[name])]
            if folds is None:
                fitted = [traders[name]]
                test = traders[name].backtest(prices, start)
            else:
                test, fitted = walk_folds(model.variant(f"walk-{name}"), prices, folds, start, rolling, progress)
            train = fitted[0].backtest(training[name], fitted[0].setup.first_trained)
            edges = fold_edges(prices, len(training[name]), folds or 1)
            self.results[name] = Result(fitted[-1], train, test, tuple(prices.index[edges[:-1]]))
        tests = {name: result.test for name, result in self.results.items()}
        self.portfolio = Portfolio(tests) if len(tests) > 1 else None
        judged = self.portfolio or next(iter(tests.values()))
        self.verdict = judged.verdict
        self.against_holding = judged.against_holding

    def summary(self) -> pd.DataFrame:
        """Return a row of text for each of several instruments, with the figures of its test."""
        assert self.portfolio
        stats = pd.DataFrame({name: result.test.stats for name, result in self.results.items()}).T
        table = pd.DataFrame({label: stats[name].map(form.format) for name, (label, form) in _SUMMARY.items()})
        if self.portfolio.p_values:
            table.insert(0, "p-value", [f"{p_value:.3f}" for p_value in self.portfolio.p_values.values()])
        return table

    def fit(self, name: str, tables: Mapping[str, pd.DataFrame], progress: Progress) -> dict[str, Trader]:
        """Return a fitted trader for each table. `name` keeps this stage's checkpoints apart from the others'."""
        if self.one_rule or len(tables) == 1:
            return dict.fromkeys(tables, self.model.variant(name).fit(tables, progress=progress))
        jobs = [partial(self.model.variant(f"{name}-{key}", n_jobs=1).fit, table) for key, table in tables.items()]
        return dict(zip(tables, spread(jobs, self.model.n_jobs, progress), strict=True))

    def shuffle_tests(self, tables: Mapping[str, pd.DataFrame], shuffles: int, progress: Progress) -> dict[str, float]:
        """Return the p-value of each table's `shuffle_test`, raised to allow for having tried them all."""
        p_values = [
            shuffle_test(self.model.variant(f"shuffle-{name}"), prices, shuffles, progress=progress)
            for name, prices in tables.items()
        ]
        return dict(zip(tables, holm(p_values), strict=True))

    def to_json(self) -> storage.Json:
        """Return the settings and the results, as `--json` prints them."""
        settings = {"settings": self.model.conditions()}
        if self.portfolio is None:
            return next(iter(self.results.values())).to_json() | settings
        files = {name: result.to_json() for name, result in self.results.items()}
        for name, p_value in self.portfolio.p_values.items():  # what a file alone would be told is too kind here
            files[name]["p_value_among_all"] = p_value
            del files[name]["verdict"]
        whole = {"verdict": self.verdict, "p_value": self.portfolio.p_value, "test": self.portfolio.stats.to_dict()}
        return whole | {"against_holding": self.against_holding.to_json(), "files": files} | settings

    def write(self, folder: Path, live: Mapping[str, Trader]) -> None:
        """Write each instrument's model, trades and equity, in a folder of its own if there are several."""
        for name, (trader, _, test, _) in self.results.items():
            own = folder / name if self.portfolio else folder
            own.mkdir(parents=True, exist_ok=True)
            trader.save(own / "model.json")
            storage.write(own / "trades.csv", test.trades.to_csv(index=False))
            curves = pd.concat([test.positions, test.equity, test.buy_and_hold], axis=1)
            storage.write(own / "equity.csv", curves.to_csv())
            if name in live:
                live[name].save(own / "live_model.json")
        if self.portfolio:
            curves = pd.concat([self.portfolio.equity, self.portfolio.buy_and_hold], axis=1)
            storage.write(folder / "equity.csv", curves.to_csv())
