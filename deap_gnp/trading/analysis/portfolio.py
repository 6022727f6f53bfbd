"""Several backtests as one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.account import Ledger
from deap_gnp.trading.simulation.backtest import FIGURES, Backtest, figures_text
from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import LEVEL, holm, ready_made_caveats, timing_p_value, verdict


class Portfolio:
    """The cash split equally among instruments at the start, and never rebalanced.

    Args:
        tests: Each instrument's backtest, by name.

    Attributes:
        equity, buy_and_hold, stats: As for a `Backtest`.
        p_value: Of all the timing taken together; None if any test overlaps its training.
        p_values: Each instrument's own, raised by Holm's method to allow for having tried several.

    Raises:
        ValueError: If `tests` is not a dict, or is empty.
    """

    def __init__(self, tests: Mapping[str, Backtest]) -> None:
        if not isinstance(tests, Mapping) or not tests:
            raise ValueError("a portfolio needs a dict from names to backtests")
        members = list(tests.values())
        self.equity = _average(members, "equity")
        self.buy_and_hold = _average(members, "buy_and_hold")
        curves = np.stack([self.equity, self.buy_and_hold])
        yearly_bars = max(test.yearly_bars for test in members)
        measures = Measures(
            Ledger(np.zeros_like(curves), curves, np.zeros_like(curves)), members[0].terms.cash, yearly_bars
        )
        self.stats = pd.Series(np.ravel([measures[name] for name in FIGURES]), members[0].stats.index)
        each = pd.DataFrame([test.stats for test in members])
        for side in "", "buy_and_hold_":
            trades = each[f"{side}trades"]
            self.stats[f"{side}exposure"] = each[f"{side}exposure"].mean()
            self.stats[f"{side}trades"] = trades.sum()
            self.stats[f"{side}win_rate"] = each[f"{side}win_rate"] @ trades / max(trades.sum(), 1)
        self._notes = [f"{name}: {note}" for name, test in tests.items() for note in test.ruin_notes]
        self._notes += ready_made_caveats([column for test in members for column in test.ready_made])
        trained = any(test.trained for test in members)
        self.p_value = None if trained else timing_p_value(members)
        self.p_values = {} if trained else dict(zip(tests, holm([timing_p_value([t]) for t in members]), strict=True))

    @property
    def verdict(self) -> str:
        """What the p-values mean, and anything that qualifies them."""
        sentences = [verdict(self.p_value, self.stats)]
        if self.p_values:
            found = ", ".join(str(name) for name, p_value in self.p_values.items() if p_value < LEVEL) or "none"
            sentences.append(
                f"Taken singly, and allowing for having tried {len(self.p_values)}, these show an edge: {found}."
            )
        return " ".join(sentences + self._notes)

    def table(self) -> pd.DataFrame:
        """Return `stats` as text, with a column for the rules and one for buy-and-hold."""
        return figures_text(self.stats)


def _average(tests: list[Backtest], name: str) -> pd.Series:
    growth = pd.concat([getattr(test, name) / test.terms.cash for test in tests], axis=1, sort=True)
    return (growth.ffill().fillna(1).mean(axis=1) * tests[0].terms.cash).rename(name)
