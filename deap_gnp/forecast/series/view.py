"""A table as networks see it: without season or trend, and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.genome import Cell
from deap_gnp.forecast.series.seasons import Seasons
from deap_gnp.forecast.series.trend import Trend


@dataclass(frozen=True)
class Scaling:
    """All that is fitted before any network. Networks learn what the trend's forecast misses.

    Attributes:
        differenced: For each column, whether networks see its changes. They do where both it and the target wander.
    """

    target: int
    seasons: Seasons
    trend: Trend
    differenced: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, target: int, season: int | None, raw: bool) -> Self:
        """`raw` leaves season and trend to the networks."""
        seasons = Seasons.fit(values[:, target], 1 if raw else season)
        adjusted = _adjust(values, target, seasons, 0)
        series = adjusted[:, target].copy()
        trend = Trend.constant(series) if raw else Trend.fit(series, has_causes=values.shape[1] > 1)
        differenced = np.array([trend.wanders and (i == target or _wanders(x)) for i, x in enumerate(adjusted.T)])
        seen = _difference(adjusted, differenced)
        spreads = seen.std(axis=0)
        steady = spreads <= 1e-9 * np.abs(adjusted).max(axis=0)
        return cls(target, seasons, trend, differenced, seen.mean(axis=0), np.where(steady, 0.0, spreads))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        seasons = Seasons(np.array(fields["seasons"]["effects"]), fields["seasons"]["multiplicative"])
        trend = Trend(fields["trend"]["mean"], np.reshape(fields["trend"]["smoothers"], (-1, 5)))
        arrays = (np.array(fields[name]) for name in ("differenced", "centres", "spreads"))
        return cls(fields["target"], seasons, trend, *arrays)

    @property
    def unit(self) -> float:
        """What an output of 1 is worth in the target."""
        return float(self.spreads[self.target])

    def scale(self, seen: np.ndarray, columns: int | slice = slice(None)) -> np.ndarray:
        spreads = np.where(self.spreads > 0, self.spreads, np.inf)[columns]
        return np.clip((seen - self.centres[columns]) / spreads, -1e6, 1e6).astype(np.float32)


class View:
    """Rows of a table under a scaling. `first_row` is their place in the table that the scaling was fitted on."""

    def __init__(self, scaling: Scaling, values: np.ndarray, first_row: int = 0) -> None:
        self.scaling = scaling
        self.first_row = first_row
        adjusted = _adjust(values, scaling.target, scaling.seasons, first_row)
        self.series = np.ascontiguousarray(adjusted[:, scaling.target])
        self.observed = ~np.isnan(values[:, scaling.target])
        self.scaled = np.ascontiguousarray(scaling.scale(_difference(adjusted, scaling.differenced)).T)

    def inputs(self, cells: Sequence[Cell], origins: np.ndarray) -> np.ndarray:
        """Return a row of ones and a row for each cell, as seen from each origin. Before the first row is that row."""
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
    return pd.DataFrame(adjusted).ffill().bfill().fillna(0).to_numpy(copy=True) if np.isnan(values).any() else adjusted


def _difference(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.where(columns, np.diff(values, axis=0, prepend=values[:1]), values)


def _wanders(values: np.ndarray) -> bool:
    """Whether the changes vary much less than the values."""
    return bool(np.diff(values).var() < 0.25 * values.var())
