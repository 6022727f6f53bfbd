"""What a model knows of an instrument that it was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.support.storage import Json
from deap_gnp.trading.data.columns import BAR_COLUMNS, OHLC

_COMPARED_BARS = 60  # the last of training
_LEAST_SHARED = 20  # of those bars, for a comparison to mean anything
# Two downloads differ by rounding, and on the days of dividends. Their returns agree on most days to within a small
# share of the mean move, while those of two instruments differ by about as much as they move.
_MOST_DAYS = 0.8
MAX_MISMATCH = 0.25
_SAME_FACTOR = 0.01  # as a share of it: rounding and a dividend move a factor by less


@dataclass(frozen=True, eq=False)
class Instrument:
    """An instrument is known by its returns, which survive a new adjustment, another currency and a renamed file.

    Attributes:
        name: Its ticker or its file's name, if it has one.
        origin: The date of the first bar that training's indicators saw.
        last_bars: The last bars of training. They identify it, and supply the history that a later file lacks.
    """

    name: str | None
    origin: pd.Timestamp
    last_bars: pd.DataFrame

    @property
    def last_trained(self) -> pd.Timestamp:
        """The date of its last training bar."""
        return self.last_bars.index[-1]

    def mismatch(self, prices: pd.DataFrame) -> float:
        """Return how far the prices' returns are from its own, in mean moves; infinity if they share too few dates."""
        own = self.last_bars["close"].iloc[-_COMPARED_BARS:]
        closes = np.column_stack([own, prices["close"].reindex(own.index)])
        shared = closes[~np.isnan(closes[:, 1])]
        if len(shared) < _LEAST_SHARED:
            return np.inf
        returns = np.diff(np.log(shared), axis=0)
        moves = returns[returns.any(axis=1)]  # two illiquid shares have their still days in common
        if not len(moves):
            return 0.0
        return float(np.quantile(abs(moves[:, 0] - moves[:, 1]), _MOST_DAYS) / abs(moves).mean())

    def with_history(self, prices: pd.DataFrame) -> pd.DataFrame:
        """Return its prices behind those of the kept bars that are older, which are scaled to join them."""
        older = self.last_bars[self.last_bars.index < prices.index[0]].reindex(columns=prices.columns)
        if older.empty:
            return prices
        shared = self.last_bars.index.intersection(prices.index)[:_LEAST_SHARED]
        factors = prices.loc[shared] / self.last_bars.loc[shared]
        older[OHLC] *= factors["close"].iloc[0]
        if "volume" in prices and factors["volume"].notna().any():
            older["volume"] *= factors["volume"].median()
        # A column that differs by one factor throughout, such as another instrument's close, was adjusted anew too.
        for name in prices.columns.difference(BAR_COLUMNS).intersection(self.last_bars.columns):
            if factors[name].std() < _SAME_FACTOR * factors[name].mean():
                older[name] *= factors[name].mean()
        return pd.concat([older, prices])

    def to_json(self) -> Json:
        """Return the instrument as a model file holds it, with None for a blank."""
        cells = self.last_bars.astype(object).where(np.isfinite(self.last_bars), None)
        return {
            "name": self.name,
            "origin": self.origin.isoformat(),
            "dates": [date.isoformat() for date in cells.index],
            "last_bars": cells.to_dict("list"),
        }

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        """Rebuild a saved instrument."""
        dates = pd.DatetimeIndex(saved["dates"], name="date")
        return cls(saved["name"], pd.Timestamp(saved["origin"]), pd.DataFrame(saved["last_bars"], dates, dtype=float))
