"""An instrument's own move: the part of its return that the instruments which usually move with it do not explain.

A bank that falls with all banks is another matter than one that falls alone. No list of sectors is needed, since each
instrument is regressed on all the others, anew each month and over the bars before that month.
"""

from itertools import pairwise

import numpy as np

from deap_gnp.trading.indicators.standard import WARM_UP
from deap_gnp.trading.universe.panel import Panel, less_mean

WINDOW = 250  # the dates that a regression looks back over
_RIDGE = 1.0  # added to each variance, which is about 1. Without it, hundreds of instruments would explain anything
_MAX_MOVE = 4.0  # in volatilities: no single crash is to make two instruments peers


def own_moves(panel: Panel, volatilities: np.ndarray) -> np.ndarray:
    """Return each bar's own move in volatilities, and 0 where there is no bar."""
    returns = np.log(panel.closes[1:] / panel.last_closes[:-1])
    moves = np.zeros_like(volatilities)
    moves[1:] = less_mean((returns / volatilities[1:]).clip(-_MAX_MOVE, _MAX_MOVE))
    own = moves.copy()
    # By the calendar, so that the values do not depend on where a file begins.
    months = (panel.dates.year * 12 + panel.dates.month).to_numpy()
    first_dates = np.flatnonzero(np.diff(months)) + 1
    for first, stop in pairwise([*first_dates[first_dates >= WARM_UP], len(moves)]):
        own[first:stop] = _residuals(moves[first:stop], moves[max(0, first - WINDOW) : first])
    return np.where(np.isnan(panel.closes), 0.0, own)


def _residuals(moves: np.ndarray, past: np.ndarray) -> np.ndarray:
    """Return what is left of each column of `moves` by its ridge regression on the others, as fitted to the `past`.

    That is (moves @ P) / diag(P), where P is the inverse of the covariance plus the ridge. Woodbury's identity gives it
    without an instruments x instruments matrix, so the time grows only as the instruments do.
    """
    solved = np.linalg.solve(past @ past.T + _RIDGE * len(past) * np.eye(len(past)), past)
    diagonal = 1 - (past * solved).sum(axis=0)
    return (moves - (moves @ past.T) @ solved) / diagonal
