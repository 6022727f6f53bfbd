"""A table as networks see it: without season or trend, and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.grids import LocalClock
from deap_gnp.forecast.series.intermittent import is_intermittent
from deap_gnp.forecast.series.seasons import Seasons
from deap_gnp.forecast.series.trend import N_SMOOTHER_FIELDS, Trend
from deap_gnp.support.storage import Json

Cell = tuple[int, int]  # a column's number, and a lag: 0 is the latest row

_ROUNDING = 1e-9  # a column that varies by a smaller share of its size is constant
_MAX_SCALED = 1e6  # standard deviations, so that squares stay finite in single precision
_WANDERING_RATIO = 0.25  # a column wanders if its changes have less than this share of its variance


@dataclass(frozen=True)
class Scaling:
    """All that is fitted before any network. Networks learn what the trend's forecast misses.

    Attributes:
        target: The number of the column to forecast.
        seasons: The target's seasonal pattern.
        trend: The target's trend, once its season is removed.
        differenced: For each column, whether networks see its changes. They do where both it and the target wander.
        centres: The mean of what networks see of each column.
        spreads: Its standard deviation; 0 for a constant.
    """

    target: int
    seasons: Seasons
    trend: Trend
    differenced: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, target: int, season: int | None, clock: LocalClock | None, raw: bool) -> Self:
        """Fit rows of a table. `raw` leaves season and trend to the networks."""
        seasons = Seasons.fit(values[:, target], 1 if raw else season, clock)
        return cls.around(seasons, values, target, raw)

    @classmethod
    def around(cls, seasons: Seasons, values: np.ndarray, target: int, raw: bool = False) -> Self:
        """Fit rows of a table whose target's seasonal pattern is given."""
        adjusted = _adjust(values, target, seasons, 0)
        series = adjusted[:, target].copy()
        if raw:
            trend = Trend.constant(series)
        elif is_intermittent(values[:, target], len(seasons.effects)):
            trend = Trend.of_demand(series)
        else:
            trend = Trend.fit(series, has_causes=values.shape[1] > 1)
        differenced = np.zeros(values.shape[1], bool)
        if trend.wanders:
            differenced[:] = [_wanders(column) for column in adjusted.T]
            differenced[target] = True
        seen = _difference(adjusted, differenced)
        spreads = seen.std(axis=0)
        spreads[spreads <= _ROUNDING * np.abs(adjusted).max(axis=0)] = 0.0
        return cls(target, seasons, trend, differenced, seen.mean(axis=0), spreads)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the scaling that was saved as these fields."""
        smoothers = np.reshape(fields["trend"]["smoothers"], (-1, N_SMOOTHER_FIELDS))
        return cls(
            target=fields["target"],
            seasons=Seasons.from_json(fields["seasons"]),
            trend=Trend(fields["trend"]["mean"], smoothers),
            differenced=np.array(fields["differenced"]),
            centres=np.array(fields["centres"]),
            spreads=np.array(fields["spreads"]),
        )

    @property
    def unit(self) -> float:
        """What an output of 1 is worth in the target."""
        return float(self.spreads[self.target])

    def scale(self, seen: np.ndarray, columns: int | slice = slice(None)) -> np.ndarray:
        """Return values of these columns in standard deviations from their centres. A constant column gives 0."""
        spreads = np.where(self.spreads > 0, self.spreads, np.inf)[columns]
        return np.clip((seen - self.centres[columns]) / spreads, -_MAX_SCALED, _MAX_SCALED).astype(np.float32)


class View:
    """Rows of a table under a scaling. `first_row` is their place in the table that the scaling was fitted on.

    Attributes:
        series: The target without its season, and with its gaps filled.
        observed: For each row, whether the target has a value of its own.
        scaled: What networks see, with a row for each column of the table.
    """

    def __init__(self, scaling: Scaling, values: np.ndarray, first_row: int = 0) -> None:
        self.scaling = scaling
        self.first_row = first_row
        self.n_columns = values.shape[1]
        adjusted = _adjust(values, scaling.target, scaling.seasons, first_row)
        self.series = np.ascontiguousarray(adjusted[:, scaling.target])
        self.observed = ~np.isnan(values[:, scaling.target])
        self.scaled = np.ascontiguousarray(scaling.scale(_difference(adjusted, scaling.differenced)).T)

    def inputs(self, cells: Sequence[Cell], origins: np.ndarray) -> np.ndarray:
        """Return a row of ones and a row for each cell, as seen from each origin: a row that is forecast from.

        A lag that reaches before the first row reads that row.
        """
        inputs = np.ones((1 + len(cells), len(origins)), np.float32)
        for row, (column, lag) in zip(inputs[1:], cells, strict=True):
            self.scaled[column].take(origins - lag, out=row, mode="clip")
        return inputs

    def examples(self, window: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the origins that have a full window and a target, and what the trend's forecast from each misses."""
        origins = np.arange(window - 1, len(self.series) - horizon)
        origins = origins[self.observed[origins + horizon]]
        missed = self.series[origins + horizon] - self.scaling.trend.ahead(self.series, horizon)[origins]
        if self.scaling.trend.wanders and len(missed):
            missed -= missed.mean()  # the trend holds back some of the drift on purpose
        return origins, (missed / (self.scaling.unit or np.inf)).astype(np.float32)

    def restore(self, adjusted: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Put the season back into values for so many steps after the last row."""
        return self.scaling.seasons.restore(adjusted, self.first_row + len(self.series) - 1 + steps)


def _adjust(values: np.ndarray, target: int, seasons: Seasons, first_row: int) -> np.ndarray:
    """Take out the target's season, and fill each gap with the value before it."""
    adjusted = values.copy()
    adjusted[:, target] = seasons.remove(values[:, target], first_row)
    if not np.isnan(values).any():
        return adjusted
    return pd.DataFrame(adjusted).ffill().bfill().fillna(0).to_numpy(copy=True)


def _difference(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.where(columns, np.diff(values, axis=0, prepend=values[:1]), values)


def _wanders(values: np.ndarray) -> bool:
    """Whether the changes vary much less than the values."""
    return bool(np.diff(values).var() < _WANDERING_RATIO * values.var())
