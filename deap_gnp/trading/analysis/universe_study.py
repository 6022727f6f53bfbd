"""What `deap-gnp trade --top` does: train, test and judge one rule across many instruments, and write it down."""

from pathlib import Path

import pandas as pd

from deap_gnp.support import storage, tables
from deap_gnp.support.parallel import Progress
from deap_gnp.trading.analysis.study import RULES_KEPT
from deap_gnp.trading.analysis.validation import walk_universe
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.trader import Trader
from deap_gnp.trading.universe.panel import Panel


class UniverseStudy:
    """A rule for a universe, with its training and test results.

    Args:
        model: The settings, with `top`. It is not changed.
        panel: The prices.
        test_from: The test's first date; by default it is the last quarter of the dates.
        folds: Test by walking forward in so many spans.
        rolling: Walk forward with training windows that do not grow.
        progress: Called with the share of the work done.

    Attributes:
        model: The settings.
        trader: The fitted trader; walking forward, the last span's.
        train: The record of the (first) training.
        test: That of the test.
        note: What to add to the test's span.

    Raises:
        ValueError: If a fit or a test is refused.
    """

    def __init__(
        self, model: Trader, panel: Panel, test_from: Date | None, folds: int | None, rolling: bool, progress: Progress
    ) -> None:
        self.model = model
        first = len(panel.dates) * 3 // 4 if test_from is None else panel.locate(test_from)
        training = panel.between(0, first)
        if folds is None:
            traders = [model.variant("train").fit(training, progress=progress)]
            self.test = traders[0].backtest(panel)
        else:
            self.test, traders = walk_universe(
                model.variant("walk"), panel, folds, panel.dates[first], rolling, progress
            )
        self.train = traders[0].backtest(training, training.dates[0])
        self.trader = traders[-1]
        self.note = "" if folds is None else f", in {folds} parts with a new search for each. The last rule is shown"

    def table(self) -> pd.DataFrame:
        """Return the figures of training and of the test, side by side as text."""
        parts = [self.train.table().add_prefix("Training:\n"), self.test.table().add_prefix("Test:\n")]
        return pd.concat(parts, axis=1)

    def to_json(self) -> storage.Json:
        """Return the settings and the results, as `--json` prints them."""
        spans = {
            name: {"from": part.dates[0], "to": part.dates[-1], **part.stats.to_dict()}
            for name, part in (("train", self.train), ("test", self.test))
        }
        judgment = {"verdict": self.test.verdict, "p_value": self.test.p_value}
        contrast = self.test.against_holding.to_json()
        return (
            judgment
            | {"against_holding": contrast}
            | spans
            | {"rules": self.trader.rules(most=RULES_KEPT), "settings": self.model.conditions()}
        )

    def write(self, folder: Path) -> None:
        """Write the model, and the test's equity and orders."""
        self.trader.save(folder / "model.json")
        storage.write(folder / "equity.csv", pd.concat([self.test.equity, self.test.buy_and_hold], axis=1).to_csv())
        orders = self.test.orders
        names = tables.as_spreadsheet_text(orders["instrument"])
        storage.write(folder / "orders.csv", orders.assign(instrument=names).to_csv(index=False))
