"""Many series, stored end to end so that compiled code can read them all."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.support.storage import Json

ID = "unique_id"  # the names of a long table's columns, as in statsforecast
TIME = "ds"
VALUE = "y"


@dataclass(frozen=True, eq=False)
class Collection:
    """Series with the same step, each with a row for every step from its first value to its last.

    Attributes:
        names: Each series' name.
        values: All their rows, with NaN for gaps.
        lengths: How many rows each has.
        lasts: The time of each one's last row, as in `Calendar.last`.
        calendar: Their step, and the days and hours that exist.
        period: The pandas frequency of their times, if those were periods.
        skipped: For each series that is left out, the reason.
    """

    names: list[Hashable]
    values: np.ndarray
    lengths: np.ndarray
    lasts: list[str | int]
    calendar: Calendar
    period: str | None
    skipped: dict[Hashable, str]

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the collection that was saved as these fields."""
        values = np.array(fields["values"], float)
        lengths = np.array(fields["lengths"], np.int64)
        if lengths.sum() != len(values) or lengths.min() < 1:  # compiled code checks no bounds
            raise ValueError("the saved series do not have their stated lengths")
        calendar = Calendar(**fields["calendar"])
        return cls(
            fields["names"], values, lengths, fields["lasts"], calendar, fields["period"], dict(fields["skipped"])
        )

    def to_json(self) -> Json:
        """Return the fields to save."""
        values = self.values.astype(object)
        values[np.isnan(self.values)] = None  # JSON has no NaN
        plain = {name: getattr(self, name) for name in ("names", "lengths", "lasts", "calendar", "period")}
        return plain | {"values": values, "skipped": list(self.skipped.items())}

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(np.split(self.values, self.starts[1:]))

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each series begins in `values`."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def usual_length(self) -> int:
        """The median number of rows."""
        return int(np.median(self.lengths))

    def past_times(self, number: int) -> pd.Index:
        """Return the times of one series' rows."""
        return replace(self.calendar, last=self.lasts[number]).grid.times(np.arange(1 - self.lengths[number], 1))

    def long_table(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """Label what follows the series. Each column is given with a row for each series and an entry for each step."""
        steps = next(iter(columns.values())).shape[1]
        labels = {ID: pd.Index(self.names).repeat(steps), TIME: self._future_times(steps)}
        return pd.DataFrame(labels | {name: column.ravel() for name, column in columns.items()})

    def _future_times(self, steps: int) -> pd.Index:
        """Series that end at the same time share the work."""
        which, distinct = pd.factorize(np.array(self.lasts, object))
        first, *others = [replace(self.calendar, last=last).after(steps) for last in distinct]
        times = first.append(others)[(which[:, None] * steps + np.arange(steps)).ravel()]
        return times.to_period(self.period) if self.period else times

    def split(self, steps: int, min_rows: int) -> tuple[Self, np.ndarray]:
        """Return the series without their last `steps` rows, and those rows. One that gets too short is dropped.

        The shortened series keep their `lasts`, so they serve to be measured and not to be dated.
        """
        series = list(self)
        kept = [i for i, values in enumerate(series) if np.isfinite(values[:-steps]).sum() >= min_rows]
        earlier = replace(
            self,
            names=[self.names[i] for i in kept],
            values=np.concatenate([np.empty(0), *(series[i][:-steps] for i in kept)]),
            lengths=self.lengths[kept] - steps,
            lasts=[self.lasts[i] for i in kept],
        )
        return earlier, np.array([series[i][-steps:] for i in kept])
