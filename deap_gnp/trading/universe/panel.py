"""Many instruments on one calendar. A table here is dates x instruments, and NaN where an instrument has no bar."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from deap_gnp.trading import clock
from deap_gnp.trading.data.prices import locate
from deap_gnp.trading.indicators.standard import WARM_UP
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.universe.reading import Sources, read_universe

# Nobody knows at the time whether a halt will end. After so many dates without a bar, it is taken for a delisting.
LONGEST_HALT = 10


class Panel:
    """Clean prices, side by side.

    Attributes:
        tables: Each instrument's bars, in the order of their names, so that the order given changes nothing.
        dates: Those on which any instrument has a bar.
    """

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = {name: tables[name] for name in sorted(tables) if len(tables[name])}
        if not self.tables:
            raise ValueError("too few bars: there are none in this span of dates")
        self.names = pd.Index(list(self.tables), name="instrument")
        stamps = np.concatenate([table.index.to_numpy() for table in self.tables.values()])
        self.dates = pd.DatetimeIndex(np.unique(stamps), name="date")
        self._rows = [self.dates.searchsorted(table.index) for table in self.tables.values()]

    def between(self, first: int, stop: int) -> Self:
        """Return the panel of the dates from number `first` up to, but without, number `stop`."""
        if stop <= first:
            return type(self)({})
        span = slice(self.dates[first], self.dates[stop - 1])
        return type(self)({name: table.loc[span] for name, table in self.tables.items()})

    def closed(self) -> tuple[Self, list[str]]:
        """Return the panel of the bars whose time has fully passed, and a note on any others."""
        calendar, notes = clock.closed_bars(pd.DataFrame(index=self.dates))
        return self.between(0, len(calendar)), notes

    def locate(self, date: Date) -> int:
        """Return the number of the first date on or after this one."""
        return locate(pd.DataFrame(index=self.dates), date)

    def side_by_side(self, compute: Callable[[pd.DataFrame], np.ndarray], needs: Sequence[str] = ()) -> np.ndarray:
        """Return a table of what `compute` makes of each instrument's bars, if it has the columns in `needs`."""
        values = np.full((len(self.dates), len(self.names)), np.nan)
        for column, (bars, rows) in enumerate(zip(self.tables.values(), self._rows, strict=True)):
            if all(name in bars for name in needs):
                values[rows, column] = compute(bars)
        return values

    @cached_property
    def fullest(self) -> pd.DataFrame:
        """The bars of the instrument with the most columns, and of those the longest."""
        return max(self.tables.values(), key=lambda bars: (len(bars.columns), len(bars)))

    @property
    def usual_gap(self) -> pd.Timedelta:
        """The median time from one date to the next."""
        return self.dates.to_series().diff().median()

    @cached_property
    def opens(self) -> np.ndarray:
        """Each bar's open."""
        return self.side_by_side(lambda bars: bars["open"].to_numpy())

    @cached_property
    def closes(self) -> np.ndarray:
        """Each bar's close."""
        return self.side_by_side(lambda bars: bars["close"].to_numpy())

    @cached_property
    def last_closes(self) -> np.ndarray:
        """The latest close that is known on each date."""
        return pd.DataFrame(self.closes).ffill().to_numpy()

    @cached_property
    def is_ranked(self) -> np.ndarray:
        """Whether an instrument has a bar on a date, and enough before it for the indicators."""
        has_bar = ~np.isnan(self.closes)
        return has_bar & (has_bar.cumsum(axis=0) >= WARM_UP)

    @cached_property
    def is_listed(self) -> np.ndarray:
        """Whether an instrument is ranked at a date's close, or was so lately that it may only be halted."""
        lately = pd.DataFrame(self.is_ranked, dtype=float).rolling(LONGEST_HALT, min_periods=1).max()
        return lately.to_numpy() > 0


Universe: TypeAlias = Sources | Panel


def as_panel(instruments: Universe, extra: Sequence[str]) -> Panel:
    """Return the instruments, checked and side by side, with these extra columns. A panel has been checked already."""
    return instruments if isinstance(instruments, Panel) else Panel(read_universe(instruments, extra=extra))


def less_mean(table: np.ndarray) -> np.ndarray:
    """Return each value less the mean of its date, and 0 for a blank."""
    is_known = ~np.isnan(table)
    means = np.nansum(table, axis=1) / np.maximum(is_known.sum(axis=1), 1)
    return np.where(is_known, table - means[:, None], 0.0)
