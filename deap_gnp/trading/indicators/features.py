"""From indicators to what a judgment node sees: a level, or the paper's section and importance index (IMX)."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.indicators.standard import WARM_UP, Indicator, Sections, in_unit

MAX_LAG = 10  # how many bars back a judgment can look
LEVEL_STEPS = 128  # a multiple of the grid that cuts move on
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
    def fit(
        cls, indicators: Sequence[Indicator], tables: Sequence[tuple[pd.DataFrame, int]], paper: bool
    ) -> tuple[Self, list[np.ndarray]]:
        """Learn the percentiles.

        Args:
            indicators: The built-in ones and the user's.
            tables: Each instrument's bars, with the number of the first that is traded.
            paper: Use the paper's fixed sections where it has any.

        Returns:
            The features, and each table's `levels`, which would otherwise take as long again.

        Raises:
            ValueError: If an indicator has a blank.
        """
        quantiles = {}
        levels = [np.zeros((len(bars) - first + 1, len(indicators)), np.uint8) for bars, first in tables]
        for number, each in enumerate(indicators):
            has_fixed_sections = each.patterns or (paper and each.sections)
            if has_fixed_sections:
                continue
            columns = [known_at_opens(each, bars, first) for bars, first in tables]
            values = np.concatenate(columns)
            sample = values[np.isfinite(values)]
            if each.neutral is not None:  # then the middle cut tells up from down, and mirrored cuts are opposites
                sample = np.concatenate([sample, 2 * each.neutral - sample])
            quantiles[each.name] = Quantiles.of(sample)
            for table, column in zip(levels, columns, strict=True):
                table[:, number] = _in_steps(quantiles[each.name], column)
        return cls(tuple(indicators), quantiles, max(WARM_UP, *(each.warm_up for each in indicators))), levels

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
        for number, indicator, values in self._read(bars, first, used):
            column = cells[:, number]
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

    def levels(self, bars: pd.DataFrame, first: int, used: Container[str] | None = None) -> np.ndarray:
        """Return what `table` does, but of each cell only its level, in `LEVEL_STEPS` steps: one byte."""
        levels = np.zeros((len(bars) - first + 1, len(self.indicators)), np.uint8)
        for number, indicator, values in self._read(bars, first, used):
            levels[:, number] = _in_steps(self.quantiles[indicator.name], values)
        return levels

    def value_text(self, number: int, level: float) -> str:
        """Return the value of an indicator at this level, in its own unit."""
        indicator = self.indicators[number]
        return in_unit(self.quantiles[indicator.name].value(level), indicator.unit)

    def _read(
        self, bars: pd.DataFrame, first: int, used: Container[str] | None
    ) -> Iterator[tuple[int, Indicator, np.ndarray]]:
        for number, indicator in enumerate(self.indicators):
            if used is None or indicator.name in used:
                yield number, indicator, known_at_opens(indicator, bars, first)


def threshold(quantiles: Quantiles, cut: float) -> float:
    """Return the highest value of an indicator that is not above a cut: infinite if all values lie on one side.

    Indicators are rounded before they are judged, so a search among the rounded values finds it exactly.
    """
    scale = 10.0**_DECIMALS

    def is_above(units: int) -> bool:
        return bool(_in_steps(quantiles, np.array(units / scale)) > cut * LEVEL_STEPS)

    low = math.floor(quantiles.values[0] * scale) - 1
    high = math.ceil(quantiles.values[-1] * scale) + 1
    if is_above(low):
        return -math.inf
    if not is_above(high):
        return math.inf
    while high - low > 1:  # `bisect` takes no range of more than 63 bits, which a volume can span
        middle = (low + high) // 2
        if is_above(middle):
            high = middle
        else:
            low = middle
    return low / scale


def known_at_opens(indicator: Indicator, bars: pd.DataFrame, first: int) -> np.ndarray:
    """Return the values at the closes before bar number `first` and all later ones, or refuse a blank among them."""
    values = indicator.values(bars)[first - 1 :].round(_DECIMALS)
    blanks = np.flatnonzero(np.isnan(values[:-1]))  # no trade reads the last row
    if len(blanks):
        kind = "column" if indicator.is_ready_made else "indicator"
        raise ValueError(
            f"{date_text(bars.index[first - 1 + blanks[0]])}: the {kind} {indicator.name!r} is blank, and a rule "
            "cannot decide without it. Fill in the value that was known on that date"
        )
    return values


def _in_steps(quantiles: Quantiles, values: np.ndarray) -> np.ndarray:
    steps = np.nan_to_num(quantiles.level(values)) * LEVEL_STEPS
    return np.ceil(steps.round(6))  # so that the neutral value is not above the middle cut


def _read_sections(values: np.ndarray, sections: Sections) -> tuple[np.ndarray, np.ndarray]:
    edges = np.array(sections.edges)
    section = np.searchsorted(edges[1:-1], values)
    at_low, at_high = np.array(sections.imx).T[:, section]
    across = np.clip((values - edges[section]) / np.diff(edges)[section], 0, 1)
    return section, at_low + across * (at_high - at_low)
