"""The cells that a search learns from, and what followed each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.universe.panel import Panel, less_mean
from deap_gnp.trading.universe.ranks import Ranks

# A holding is kept for a week or more, so what counts is the lead over that long, and not over the next bar. The target
# is the mean of the leads over these numbers of bars.
HORIZONS = (3, 5, 10)
SETTLING_BARS = 1 + max(HORIZONS)  # after a date, until its lead is known
_MAX_LEAD = 5.0  # in volatilities, and about three standard deviations: no single crash is to make a rule's fitness
_HOLDING_BARS = 6  # between the two bets whose difference counts as a trade: about the mean horizon
_BLOCK_BARS = 20  # twice the longest horizon, so that blocks are nearly independent


class Sample(NamedTuple):
    """Training cells, in the order of their dates. Each array has a row for each cell."""

    levels: np.ndarray  # the ranks of the indicators
    leads: np.ndarray  # the return to come beyond that of the others, in the instrument's volatilities
    costs: np.ndarray  # of one trade, in the same unit
    earlier: np.ndarray  # the number of the same instrument's cell one holding period before; its own if there is none
    steps: np.ndarray  # the number of the cell's date
    blocks: np.ndarray  # the number of its block of dates


def training_sample(panel: Panel, indicators: Sequence[Indicator], first: int, cost: float) -> Sample:
    """Return the cells from date number `first` on, as far as the panel shows what followed them."""
    ranks = Ranks(panel)
    dates = np.arange(first, len(panel.dates) - SETTLING_BARS)
    is_cell = panel.is_ranked[dates]
    cells = np.zeros_like(panel.is_ranked)
    cells[dates] = is_cell

    numbers = is_cell.cumsum().reshape(is_cell.shape) - 1
    earlier = numbers.copy()
    earlier[_HOLDING_BARS:] = np.where(is_cell[:-_HOLDING_BARS], numbers[:-_HOLDING_BARS], numbers[_HOLDING_BARS:])
    steps, _ = is_cell.nonzero()
    return Sample(
        levels=ranks.levels(indicators, cells),
        leads=settled_leads(ranks, first)[is_cell],
        costs=(cost / ranks.volatilities[cells]).round(9),
        earlier=earlier[is_cell].astype(np.uint32),
        steps=steps,
        blocks=(steps // _BLOCK_BARS).astype(np.uint32),
    )


def settled_leads(ranks: Ranks, first: int) -> np.ndarray:
    """Return the lead in volatilities that followed each close from date number `first`, as far as that is known."""
    panel = ranks.panel
    dates = np.arange(first, len(panel.dates) - SETTLING_BARS)
    is_ranked = panel.is_ranked[dates]
    leads = less_mean(np.where(is_ranked, _returns_to_come(panel, dates), np.nan)) / ranks.volatilities[dates]
    leads = less_mean(np.where(is_ranked, leads.clip(-_MAX_LEAD, _MAX_LEAD), np.nan))
    return leads.round(9)  # so that the same prices in another currency give the same rule


def _returns_to_come(panel: Panel, dates: np.ndarray) -> np.ndarray:
    """Return the mean over the horizons of the return from the next open. Without a bar, the last close stands."""
    prices = np.where(np.isnan(panel.opens), panel.last_closes, panel.opens)
    return np.mean([prices[dates + 1 + horizon] / prices[dates + 1] - 1 for horizon in HORIZONS], axis=0)
