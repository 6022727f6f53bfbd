"""From indicators to what a judgment node sees: a section and an importance index (IMX) for each bar."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.nodes import NodeSet
from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.indicators.standard import WARM_UP, Indicator, Sections

MAX_LAG = 10  # how many bars back a judgment can look
_N_SECTIONS = 3  # low, middle and high, where a judgment's cuts evolve
_DECIMALS = 10  # rounding to these puts the same prices in another currency on the same side of every cut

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
class Features:
    """Indicators, and how their values are read. That is fixed on the training bars and holds for all others.

    Attributes:
        quantiles: The training percentiles of each indicator whose cuts evolve. The others have fixed sections.
        warm_up: The bars that must come before the first trade.
    """

    indicators: tuple[Indicator, ...]
    quantiles: dict[str, Quantiles]
    warm_up: int

    @classmethod
    def fit(cls, indicators: Sequence[Indicator], tables: Sequence[tuple[pd.DataFrame, int]], paper: bool) -> Self:
        """Learn the percentiles.

        Args:
            indicators: The built-in ones and the user's.
            tables: Each instrument's bars, with the number of the first that is traded.
            paper: Use the paper's fixed sections where it has any.
        """
        quantiles = {}
        for each in indicators:
            has_fixed_sections = each.patterns or (paper and each.sections)
            if not has_fixed_sections:
                values = np.concatenate([_known_at_opens(each, bars, first) for bars, first in tables])
                quantiles[each.name] = Quantiles.of(values[np.isfinite(values)])
        return cls(tuple(indicators), quantiles, max(WARM_UP, *(each.warm_up for each in indicators)))

    def table(self, bars: pd.DataFrame, first: int, used: Container[str] | None = None) -> np.ndarray:
        """Return a row of cells for each bar from number `first`, and one for the bar to come.

        A bar's row holds what was known before it opened: the indicators at the close before.

        Args:
            bars: The prices, with all the history that the indicators are to see.
            first: The number of the first bar to give a row.
            used: The names of the indicators that will be read; by default all. The others' cells are zeros.

        Raises:
            ValueError: If an indicator that will be read has a blank.
        """
        cells = np.zeros((len(bars) - first + 1, len(self.indicators)), CELL)
        for indicator, column in zip(self.indicators, cells.T, strict=True):
            if used is not None and indicator.name not in used:
                continue
            values = _known_at_opens(indicator, bars, first)
            _refuse_blanks(indicator, values[:-1], bars.index[first - 1 : -1])  # no trade reads the last row
            column["votes"] = 1
            if indicator.name in self.quantiles:
                column["level"] = self.quantiles[indicator.name].level(values)
                column["imx"] = indicator.direction * (2 * column["level"] - 1)
            elif indicator.sections:
                column["section"], column["imx"] = _read_sections(values, indicator.sections)
            else:
                column["section"] = values
                column["imx"] = np.array([imx for _, imx in indicator.patterns])[column["section"]]
                column["votes"] = column["imx"] != 0
        return cells

    def add_judgments(self, nodeset: NodeSet, lagged: bool) -> None:
        """Add a judgment for each indicator. If `lagged`, each can also look at an earlier bar."""
        # A judgment's parameter is how many bars back it looks. Half the range means none.
        add = partial(nodeset.add_judgment, parameter=(-MAX_LAG, MAX_LAG + 0.99) if lagged else None)
        for indicator in self.indicators:
            if indicator.name in self.quantiles:
                add(indicator.name, _N_SECTIONS, cuts=(0, 1))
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


def _known_at_opens(indicator: Indicator, bars: pd.DataFrame, first: int) -> np.ndarray:
    return indicator.values(bars)[first - 1 :].round(_DECIMALS)


def _refuse_blanks(indicator: Indicator, values: np.ndarray, dates: pd.DatetimeIndex) -> None:
    blanks = dates[np.isnan(values)]
    if len(blanks):
        kind = "column" if indicator.is_ready_made else "indicator"
        raise ValueError(
            f"{date_text(blanks[0])}: the {kind} {indicator.name!r} is blank, and a rule cannot decide without it. "
            "Fill in the value that was known on that date"
        )


def _read_sections(values: np.ndarray, sections: Sections) -> tuple[np.ndarray, np.ndarray]:
    edges = np.array(sections.edges)
    section = np.searchsorted(edges[1:-1], values)
    at_low, at_high = np.array(sections.imx).T[:, section]
    across = np.clip((values - edges[section]) / np.diff(edges)[section], 0, 1)
    return section, at_low + across * (at_high - at_low)
