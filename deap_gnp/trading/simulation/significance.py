"""Whether a rule's timing is more than luck."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import fft

LEVEL = 0.05  # a p-value below this counts as evidence
_LEAST_VARIANCE = 1e-12  # of the largest; the Fourier transform leaves rounding errors where a variance is 0
_TIE = 1e-9  # scores this close are equal but for rounding


class Timing(Protocol):
    """Bars and the position held in each, as a `Backtest` has them."""

    bars: pd.DataFrame
    positions: pd.Series


def timing_p_value(tests: Sequence[Timing]) -> float:
    """Compare the positions of some backtests with the same positions moved round in time, by every distance.

    A rotation keeps the exposure and the trades, and so the costs, and breaks only the link to the returns. Several
    instruments are rotated together, which keeps their likeness. Each score is divided by its own standard error, so
    that holding through wild spells earns no credit.
    """
    held = _side_by_side([test.positions - test.positions.mean() for test in tests])
    moves = _side_by_side([_excess_moves(test.bars) for test in tests])
    if not held.any() or not moves.any():
        return 1.0
    variances = _at_every_rotation(held**2, moves**2)
    scores = _at_every_rotation(held, moves) / np.sqrt(np.maximum(variances, _LEAST_VARIANCE * variances.max()))
    return float(np.mean(scores >= scores[0] - _TIE))


def _side_by_side(columns: list[pd.Series]) -> np.ndarray:
    return pd.concat(columns, axis=1, sort=True).fillna(0).to_numpy()


def _excess_moves(bars: pd.DataFrame) -> pd.Series:
    """Return what holding from each open to the next, or to the last close, earns beyond the average."""
    moves = np.log(bars["open"].shift(-1, fill_value=bars["close"].iloc[-1]) / bars["open"])
    return moves - moves.mean()


def _at_every_rotation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the sum of the two tables' products, for each rotation of one against the other."""
    spectrum = fft.rfft(first, axis=0).conj() * fft.rfft(second, axis=0)
    return fft.irfft(spectrum.sum(axis=1), len(first))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values raised to allow for having tried them all."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return raised[np.argsort(order)].tolist()


def verdict(p_value: float | None, stats: pd.Series | None = None) -> str:
    """Say in one sentence what a p-value means, and whether the timing paid."""
    if p_value is None:
        return "No verdict: the rule was trained on these dates, so its results here say nothing about an edge."
    if stats is not None and (stats["trades"], stats["exposure"]) in ((0, 0), (1, 1)):
        return "No evidence of an edge: the rule kept one position throughout, so there is no timing to judge."
    odds = f"random timing does this well {_chance_text(p_value)} of the time"
    if p_value >= LEVEL:
        return f"No evidence of an edge: {odds}."
    if stats is not None and stats["return"] <= 0:
        return f"There is evidence of an edge in timing ({odds}), but the rule made no money after costs."
    return f"There is evidence of an edge: {odds}, though that is no promise of profit."


def _chance_text(p_value: float) -> str:
    if p_value < 0.001:
        return "under 0.1%"
    return f"{p_value:.1%}" if p_value < 0.1 else f"{p_value:.0%}"


def ready_made_caveats(columns: Sequence[str]) -> list[str]:
    """Return a sentence for each ready-made column that a result rests on, since no test can clear one."""
    return [
        f"This rests on the ready-made column {name!r}, and holds only if each value was known at its bar's close."
        for name in dict.fromkeys(columns)
    ]
