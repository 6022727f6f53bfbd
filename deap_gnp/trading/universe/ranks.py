"""What a judgment sees in a universe: where an indicator puts an instrument among the others on the same date."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from deap_gnp.trading.indicators import custom
from deap_gnp.trading.indicators.families import DEFAULT_INDICATORS, volatility
from deap_gnp.trading.indicators.features import LEVEL_STEPS
from deap_gnp.trading.indicators.standard import WARM_UP, Indicator
from deap_gnp.trading.indicators.vetting import vetted
from deap_gnp.trading.universe.panel import Panel
from deap_gnp.trading.universe.peers import own_moves

_DECIMALS = 9  # rounding to these gives the same prices in another currency the same ranks
_LEAST_VOLATILITY = 0.25  # of the date's median. Prices that stood still would make any move look vast

# Beside 1 for an instrument's own recent move, which is the best-known edge among shares, and for a user's indicator.
_VOLUME_WEIGHT = 0.3
_PLAIN_WEIGHT = 0.2
_SLOW_WEIGHT = 0.03  # a slow indicator keeps picking the same instruments, whose luck then looks like an edge
_LONGEST_QUICK_PERIOD = 20

# Far fewer periods than one instrument gets: ranks at neighbouring periods hardly differ, and each costs time.
_PERIODS = {
    "move": (1, 2, 3, 5, 10, 20, 60, 120, 250),
    "distance from average": (3, 5, 10, 20),
    "place in range": (1, 5, 20),
    "volatility": (5, 20, 60),
    "volume": (1, 5, 20, 60),
}


def _own_move(moves: pd.DataFrame, n: int) -> pd.DataFrame:
    return moves.rolling(n, min_periods=1).sum()


def _own_distance(moves: pd.DataFrame, n: int) -> pd.DataFrame:
    path = moves.cumsum()
    return path - path.rolling(n, min_periods=1).mean()


# These are computed from the table of all instruments' own moves, and not from one instrument's bars.
_AGAINST_PEERS = tuple(
    Indicator(f"{family}({period})", partial(compute, n=period), family=family, period=period)
    for family, compute, periods in (
        ("own move", _own_move, (1, 2, 3, 5, 10, 20, 60, 120, 250)),
        ("own distance from average", _own_distance, (3, 5, 10, 20)),
    )
    for period in periods
)
_OF_ONE = [
    each for each in DEFAULT_INDICATORS if each.period in _PERIODS.get(str(each.family), ()) or each.name == "gap"
]


def _weight(indicator: Indicator) -> float:
    """Return how likely an indicator is beforehand to be one that matters."""
    if indicator.family == "volume":
        return _VOLUME_WEIGHT
    if indicator.period > _LONGEST_QUICK_PERIOD:
        return _SLOW_WEIGHT
    return 1.0 if indicator in _AGAINST_PEERS else _PLAIN_WEIGHT


BUILT_IN = tuple(replace(each, weight=_weight(each)) for each in [*_OF_ONE, *_AGAINST_PEERS])


def offered(panel: Panel, sources: Mapping[str, custom.Source], only_own: bool) -> list[Indicator]:
    """Return the built-in indicators that the prices have the columns for, and then the user's.

    Raises:
        ValueError: If one of the user's is unknown, sees the future or is a price level.
    """
    if only_own and not sources:
        raise ValueError("only_own needs indicators of your own (in the command, --indicator)")
    fullest = panel.fullest
    own = [vetted(custom.make(name, source, fullest), source, fullest) for name, source in sources.items()]
    built_in = [each for each in BUILT_IN if each.needs in fullest and each.name not in sources]
    return own if only_own else built_in + own


class Ranks:
    """A panel's indicators, each ranked among the instruments at every date's close."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel

    @cached_property
    def volatilities(self) -> np.ndarray:
        """The usual size of each instrument's move over one bar."""
        table = pd.DataFrame(self.panel.side_by_side(volatility))
        return np.maximum(table.to_numpy(), _LEAST_VOLATILITY * table.median(axis=1).to_numpy()[:, None])

    def levels(self, indicators: Sequence[Indicator], cells: np.ndarray, used: set[str] | None = None) -> np.ndarray:
        """Return cells x indicators, each from 0 for the lowest on its date to `LEVEL_STEPS` for the highest.

        Args:
            indicators: One for each column.
            cells: Dates x instruments, true for those that get a row.
            used: The names of the indicators that will be read; by default all. The others' columns are zeros.

        Raises:
            ValueError: If no instrument has a column that is needed.
        """
        levels = np.zeros((cells.sum(), len(indicators)), np.uint8)
        dates = cells.any(axis=1)
        for column, indicator in enumerate(indicators):
            if used is None or indicator.name in used:
                values = np.where(self.panel.is_ranked, self._values(indicator), np.nan)
                levels[:, column] = _levels(values[dates])[cells[dates]]
        return levels

    @cached_property
    def _own_moves(self) -> pd.DataFrame:
        return pd.DataFrame(own_moves(self.panel, self.volatilities))

    def _values(self, indicator: Indicator) -> np.ndarray:
        if indicator.family in {each.family for each in _AGAINST_PEERS}:
            return np.asarray(indicator.compute(self._own_moves))
        indicator.require_columns(self.panel.fullest)
        return self.panel.side_by_side(partial(_once_warm, indicator), indicator.columns)


def _once_warm(indicator: Indicator, bars: pd.DataFrame) -> np.ndarray:
    """Return an indicator's values, with blanks where a new listing has too few bars for it."""
    warm_up = max(indicator.warm_up, WARM_UP)
    if len(bars) < warm_up:
        return np.full(len(bars), np.nan)
    values = indicator.values(bars)
    values[: warm_up - 1] = np.nan
    return values


def _levels(values: np.ndarray) -> np.ndarray:
    """Rank each row. Equal values share a rank, and a blank counts as the middle."""
    ranks = pd.DataFrame(values.round(_DECIMALS)).rank(axis=1)
    shares = (ranks - 0.5).div(ranks.count(axis=1), axis=0).fillna(0.5)
    return np.ceil(shares.to_numpy() * LEVEL_STEPS)
