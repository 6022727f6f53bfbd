"""From indicators to what a judgment node sees: a section and an importance index (IMX) for each bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.nodes import NodeSet
from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading.indicators.standard import Indicator, Sections

# Indicators are always computed from the same distance before the first traded bar: this, unless one needs more.
# Smoothed ones have mostly forgotten their start by then, and how much older history a file holds changes no trade.
WARM_UP = 60
MAX_LAG = 10

CELL = np.dtype(
    [
        ("level", "f4"),  # the value's quantile among the training bars, which evolved cuts divide
        ("imx", "f4"),
        ("section", "u2"),  # the outcome, where cuts do not evolve
        ("votes", "u2"),  # 1 if the IMX counts towards the mean
    ],
    align=True,
)


@dataclass(frozen=True)
class Signals:
    """Indicators, and how their values are read. That is fixed on the training bars and holds for all others.

    Attributes:
        quantiles: The training percentiles of each indicator whose cuts evolve. The others have fixed sections.
    """

    indicators: tuple[Indicator, ...]
    quantiles: dict[str, Quantiles]
    warm_up: int

    @classmethod
    def fit(cls, indicators: Sequence[Indicator], tables: list[pd.DataFrame], warm_up: int, paper: bool) -> Self:
        quantiles = {}
        for each in indicators:
            if not each.patterns and not (paper and each.sections):
                values = np.concatenate([_values(each, bars, warm_up) for bars in tables])
                quantiles[each.name] = Quantiles.of(values[np.isfinite(values)])
        return cls(tuple(indicators), quantiles, warm_up)

    def table(self, bars: pd.DataFrame) -> np.ndarray:
        """Return a row of cells for each bar after the warm-up, and one for the bar to come.

        A bar's row holds what was known before it opened: the indicators at the close before.
        """
        cells = np.zeros((len(bars) - self.warm_up + 1, len(self.indicators)), CELL)
        for indicator, column in zip(self.indicators, cells.T, strict=True):
            values = _values(indicator, bars, self.warm_up)
            column["votes"] = 1
            if indicator.name in self.quantiles:
                column["level"] = np.nan_to_num(self.quantiles[indicator.name].level(values), nan=0.5)
                column["imx"] = indicator.direction * (2 * column["level"] - 1)
            elif indicator.sections:
                column["section"], column["imx"] = _read_sections(values, indicator.sections)
            else:
                column["section"] = values
                column["imx"] = np.array([imx for _, imx in indicator.patterns])[column["section"]]
                column["votes"] = column["imx"] != 0
        return cells

    def add_judgments(self, nodeset: NodeSet, lagged: bool) -> None:
        # A judgment's parameter is how many bars back it looks. Half the range means none.
        add = partial(nodeset.add_judgment, parameter=(-MAX_LAG, MAX_LAG + 0.99) if lagged else None)
        for indicator in self.indicators:
            if indicator.name in self.quantiles:
                add(indicator.name, 3, cuts=(0, 1))
            elif indicator.sections:
                cuts = [f"{cut:g}" for cut in indicator.sections.edges[1:-1]]
                between = [f"{low} to {high}" for low, high in pairwise(cuts)]
                add(indicator.name, [f"up to {cuts[0]}", *between, f"above {cuts[-1]}"])
            else:
                add(indicator.name, [label for label, _ in indicator.patterns])

    def value_text(self, name: str, level: float) -> str:
        """Return the value of the indicator at this level, in its own unit."""
        unit = next(indicator.unit for indicator in self.indicators if indicator.name == name)
        return format(self.quantiles[name].value(level), unit)


def _values(indicator: Indicator, bars: pd.DataFrame, warm_up: int) -> np.ndarray:
    if indicator.needs not in bars:
        raise ValueError(f"the prices have no {indicator.needs} column, which {indicator.name} needs")
    values = np.asarray(indicator.compute(bars.reset_index(drop=True)), float)[warm_up - 1 :]
    return values.round(10)  # so that the same prices in another currency fall on the same side of every cut


def _read_sections(values: np.ndarray, sections: Sections) -> tuple[np.ndarray, np.ndarray]:
    edges = np.array(sections.edges)
    section = np.searchsorted(edges[1:-1], values)
    at_low, at_high = np.array(sections.imx).T[:, section]
    across = np.clip((values - edges[section]) / np.diff(edges)[section], 0, 1)
    return section, at_low + across * (at_high - at_low)
