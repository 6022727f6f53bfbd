"""What the operators and the evaluator ask of a forecasting problem, be it one series or many."""

from typing import NamedTuple, Protocol

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.series.view import Cell


class Limits(NamedTuple):
    """How large networks may grow, and the ranges of their training parameters. The defaults suit one series."""

    max_hidden: int = 12
    max_inputs: int = 24
    log_rate: tuple[float, float] = (-1.7, -0.9)  # a power of 10, as are the other logs
    momentum: tuple[float, float] = (0.8, 0.95)
    log_tolerance: tuple[float, float] = (-6, -4)
    log_decay: tuple[float, float] = (-2.5, 0.3)


class Problem(Protocol):
    """The cells and horizons that networks may choose from, and the rows that train and judge them."""

    paper: bool
    limits: Limits
    windows: range
    horizons: range

    @property
    def n_rows(self) -> int:
        """How many rows there are in all."""

    @property
    def hints(self) -> dict[int, list[Cell]]:
        """For each horizon, the cells that look most telling."""

    def draw_cell(self, window: int) -> Cell:
        """Return a random cell within the window."""

    def draw_cells(self, window: int, horizon: int) -> tuple[Cell, ...]:
        """Return the cells of a first-generation network."""

    def learn(self, genes: Genes, epochs: int) -> tuple[float, Genes]:
        """Train a network on the earlier rows. Return its error on the later ones, and its new genes."""
