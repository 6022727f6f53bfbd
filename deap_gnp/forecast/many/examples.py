"""The forecasts that networks learn from, are judged on, or make. Each rests on the rows up to its origin alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.cells import LONG_CYCLES, OWN, cells_of, describe
from deap_gnp.forecast.many.history import History
from deap_gnp.forecast.many.origins import Origins
from deap_gnp.forecast.many.smoothing import SMOOTHERS
from deap_gnp.forecast.series.view import Cell
from deap_gnp.support.parallel import map_in_threads

_MIN_HISTORY = 400  # smoothing reads so many of the latest rows, or...
_HISTORY_CYCLES = 6  # ...so many cycles if that is more
_LARGEST_TARGET = 30  # a series that was nearly flat and then jumped must not outweigh all the others
_LARGEST_IMPORTANCE = 4
_ORIGINS_PER_TASK = 2_000
_EXAMPLES_PER_RUN = 2_048  # of a network, so that its nodes' values stay in the processor's cache


@dataclass(frozen=True)
class Examples:
    """Forecasts to be made. Each array has an entry for each example along its last axis.

    Attributes:
        cells: What the rows of `values` are, after the first.
        values: A row of ones, and a row for each cell.
        candidates: The series' own forecast, and the seasonal naive one.
        scales: How large an error is to be expected. A network's output is a correction in this unit.
        targets: The correction that would have been right. It is 0 beyond a series' end.
        importances: How much an error in that unit counts, so that errors add up as in the MASE. They are about 1.
        series: The series' number.
        steps: How far ahead the forecast is. They never fall.
    """

    cells: list[Cell]
    values: np.ndarray
    candidates: np.ndarray
    scales: np.ndarray
    targets: np.ndarray
    importances: np.ndarray
    series: np.ndarray
    steps: np.ndarray

    def __len__(self) -> int:
        return len(self.steps)

    def trained(self, genes: Genes, epochs: int) -> Genes:
        """Return a network that has gone on learning, from the examples within its horizon."""
        n_within = int(np.searchsorted(self.steps, genes.horizon, side="right"))
        if not n_within:
            return genes
        inputs = self.values[self._rows(genes), :n_within]
        return genes.trained(inputs, self.targets[:n_within], epochs, self.importances[:n_within])

    def corrections(self, networks: Sequence[Genes]) -> np.ndarray:
        """Return the networks' mean output. Beyond its horizon, a network's output fades."""
        total = np.zeros(len(self))
        for genes in networks:
            rows = self._rows(genes)
            for first in range(0, len(self), _EXAMPLES_PER_RUN):
                part = slice(first, first + _EXAMPLES_PER_RUN)
                total[part] += genes.output(self.values[rows, part]) * np.minimum(1, genes.horizon / self.steps[part])
        return total / max(len(networks), 1)

    def losses(self, corrections: np.ndarray | float) -> np.ndarray:
        """Return how much each example's error counts, after these corrections."""
        return self.importances * np.abs(self.targets - corrections, dtype=float)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Return values as corrections to the series' own forecasts."""
        return _scaled(values - self.candidates[OWN], self.scales)

    def _rows(self, genes: Genes) -> list[int]:
        return [0, *(1 + self.cells.index(cell) for cell in genes.cells)]


def _scaled(differences: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """A series that has been constant has no scale, and gives 0."""
    ratios = np.divide(differences, scales, np.zeros(len(scales)), where=scales > 0)
    return ratios.clip(-_LARGEST_TARGET, _LARGEST_TARGET).astype(np.float32)


def make_examples(history: History, origins: Origins, lags: Sequence[int], n_threads: int) -> Examples:
    """Return the examples of these origins, nearest steps first. `lags` are those that cells may have, in order."""
    origin_of, column_of = np.nonzero(origins.steps)
    order = np.argsort(origins.steps[origin_of, column_of], kind="stable")
    origin_of = origin_of[order]
    column_of = column_of[order]
    places = np.zeros(origins.steps.shape, np.int64)
    places[origin_of, column_of] = np.arange(len(order))
    cells = cells_of(lags)
    inputs = np.empty((1 + len(cells), len(order)), np.float32)
    candidates = np.empty((2, len(order)))
    scales = np.empty(len(order))

    season, long_season = history.seasons
    n_read = max(_MIN_HISTORY, _HISTORY_CYCLES * season, LONG_CYCLES * long_season + season, lags[-1] + 1)
    ends = history.collection.starts[origins.series] + origins.n_rows
    firsts = ends - np.minimum(origins.n_rows, n_read)
    settings = (season, long_season, np.array(lags), SMOOTHERS)

    def describe_part(first: int) -> None:
        part = slice(first, first + _ORIGINS_PER_TASK)
        task = (firsts[part], ends[part], origins.steps[part], places[part])
        describe(history.filled, *task, *settings, inputs, candidates, scales)

    map_in_threads(describe_part, range(0, len(ends), _ORIGINS_PER_TASK), n_threads)
    series = origins.series[origin_of]
    steps = origins.steps[origin_of, column_of]
    has_happened = origins.n_rows[origin_of] + steps <= history.collection.lengths[series]
    actual = candidates[OWN].copy()
    actual[has_happened] = history.actual[(ends[origin_of] - 1 + steps)[has_happened]]
    targets = _scaled(actual - candidates[OWN], scales)
    importances = _importances(scales, history.naive_errors[series])
    return Examples(cells, inputs, candidates, scales, targets, importances, series, steps)


def _importances(scales: np.ndarray, naive_errors: np.ndarray) -> np.ndarray:
    ratios = _scaled(scales, naive_errors)
    if not ratios.any():
        return ratios
    return np.minimum(ratios / ratios.mean(), np.float32(_LARGEST_IMPORTANCE))
