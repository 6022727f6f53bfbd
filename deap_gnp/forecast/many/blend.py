"""How much the shared networks and the seasonal naive forecast count beside each series' own, and how far they err."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.intervals import Calibration
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.cells import OWN, SEASONAL_NAIVE
from deap_gnp.forecast.many.examples import Examples, make_examples
from deap_gnp.forecast.many.origins import sample_origins
from deap_gnp.forecast.many.search import epochs_for
from deap_gnp.forecast.many.windows import SharedWindows
from deap_gnp.support.parallel import map_in_threads
from deap_gnp.support.storage import Json

CANDIDATES = ("trend and season", "shared networks", "seasonal naive", "blend")

_WEIGHTS = np.linspace(0, 1, 21)  # those that are tried
_NEIGHBOURS = 3  # a step's weights are found on the steps from a third as far to three times as far
# The held-out rows are one short stretch of time, with a boom or a slump of its own. So the networks' weight is drawn
# towards what is usual, if they were of any use there.
_USUAL_TRUST = 0.8
_PULL_TO_USUAL = 0.7
_LEAST_TRUST = 0.2
_ROWS_FOR_HALF_TRUST = 500  # few rows train networks badly, and flatter those that were chosen on them
_NAIVE_DOUBT = 0.2  # for the same reason, so much of the seasonal naive forecast's weight is taken for luck
_NEGLIGIBLE_ERROR = 1e-6  # added to errors, so that their ratio is 1 where both forecasts are perfect
_MAX_FINAL_EXAMPLES = 400_000
_FINAL_CYCLES = 8  # the last training is as long as that of so many generations


@dataclass(frozen=True)
class Blend:
    """The networks as they are used, and what the held-out rows say of each step.

    Attributes:
        networks: Trained on all rows.
        trust: For each step, the share of their mean correction that is added to a series' own forecast.
        naive: For each step, the weight of the seasonal naive forecast against that sum.
        errors: For each of the `CANDIDATES` and each step, the sum of the held-out absolute errors.
        calibration: The held-out errors of all series, each in its own scale. None if no row could be held out.
    """

    networks: tuple[Genes, ...]
    trust: np.ndarray
    naive: np.ndarray
    errors: np.ndarray
    calibration: Calibration | None

    @classmethod
    def fit(cls, members: Sequence[Genes], windows: SharedWindows, n_threads: int) -> Self:
        """Weigh networks that have not been trained on the held-out rows, and then train them on all."""
        held_out = windows.held_out
        reach = windows.horizons[-1]
        corrections = held_out.corrections(members)
        found = _best_weights(held_out, 0.0, corrections, reach)
        is_useful = found >= _LEAST_TRUST
        evidence = windows.n_training_rows / (windows.n_training_rows + _ROWS_FOR_HALF_TRUST)
        trust = np.where(is_useful, evidence * (found + _PULL_TO_USUAL * (_USUAL_TRUST - found)), 0.0)

        trusted = trust[held_out.steps - 1] * corrections
        seasonal_naive = held_out.scaled(held_out.candidates[SEASONAL_NAIVE])
        found = _best_weights(held_out, trusted, seasonal_naive, reach)
        naive = np.maximum(0, found - _NAIVE_DOUBT) / (1 - _NAIVE_DOUBT)
        blended = trusted + naive[held_out.steps - 1] * (seasonal_naive - trusted)

        candidates = (0.0, corrections, seasonal_naive, blended)
        errors = np.array([_losses_by_step(held_out, each, reach) for each in candidates])
        networks = _train_on_all_rows(members, windows, n_threads) if trust.any() else members
        return cls(tuple(networks), trust, naive, errors, _calibrate(held_out.targets - blended, held_out))

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the blend that was saved as these fields."""
        networks = tuple(map(Genes.from_json, fields["networks"]))
        calibration = Calibration.from_json(fields["calibration"]) if fields["calibration"] else None
        return cls(
            networks, np.array(fields["trust"]), np.array(fields["naive"]), np.array(fields["errors"]), calibration
        )

    @property
    def reach(self) -> int:
        """The furthest step that has weights of its own. Further ones keep the last."""
        return len(self.trust)

    def networks_weight(self, steps: int) -> float:
        """Return the networks' mean weight in a forecast of so many steps."""
        return float(np.mean(self.trust[:steps] * (1 - self.naive[:steps])))

    def scores(self, steps: int) -> pd.DataFrame:
        """Return each candidate's held-out error, as a share of that of trend and season, and its mean weight."""
        totals = self.errors[:, :steps].sum(axis=1) + _NEGLIGIBLE_ERROR
        naive = self.naive[:steps].mean()
        networks = self.networks_weight(steps)
        weights = [1 - networks - naive, networks, naive, 1.0]
        return pd.DataFrame({"relative error": totals / totals[0], "weight": weights}, CANDIDATES)

    def forecast(self, examples: Examples) -> np.ndarray:
        """Return each example's forecast."""
        nearest = np.minimum(examples.steps, self.reach) - 1
        corrections = self.trust[nearest] * examples.corrections(self.networks if self.trust.any() else ())
        corrected = examples.candidates[OWN] + corrections * examples.scales
        return corrected + self.naive[nearest] * (examples.candidates[SEASONAL_NAIVE] - corrected)


def _best_weights(held_out: Examples, first: np.ndarray | float, second: np.ndarray, reach: int) -> np.ndarray:
    """Return, for each step, the second correction's weight against the first that errs least at the steps around."""
    totals = np.array([_losses_by_step(held_out, first + weight * (second - first), reach) for weight in _WEIGHTS])
    running_totals = np.pad(totals.cumsum(axis=1), [(0, 0), (1, 0)])
    ahead = np.minimum(np.arange(1, reach + 1), held_out.steps.max(initial=1))
    around = running_totals[:, np.minimum(ahead * _NEIGHBOURS, reach)] - running_totals[:, ahead // _NEIGHBOURS]
    return _WEIGHTS[around.argmin(axis=0)]


def _losses_by_step(held_out: Examples, corrections: np.ndarray | float, reach: int) -> np.ndarray:
    return np.bincount(held_out.steps - 1, held_out.losses(corrections), minlength=reach)


def _calibrate(errors: np.ndarray, held_out: Examples) -> Calibration | None:
    """Pool the errors of all series. Those of a constant one say nothing of the others."""
    varies = held_out.scales > 0
    if not varies.any():
        return None
    steps = held_out.steps[varies]
    places = np.arange(len(steps)) - np.searchsorted(steps, steps)  # among the errors of the same step
    by_step = np.full((places.max() + 1, steps[-1]), np.nan)
    by_step[places, steps - 1] = errors[varies]
    # Forecasts of one series overlap, the more the further they reach.
    counts = np.isfinite(by_step).sum(axis=0)
    n_series = len(np.unique(held_out.series[varies]))
    n_independent = np.minimum(counts, np.maximum(n_series, counts / np.arange(1, steps[-1] + 1)))
    return Calibration.fit(by_step, n_independent)


def _train_on_all_rows(members: Sequence[Genes], windows: SharedWindows, n_threads: int) -> list[Genes]:
    history = windows.history
    origins = sample_origins(history, 0, history.collection.lengths, windows.horizons[-1], _MAX_FINAL_EXAMPLES)
    examples = make_examples(history, origins, windows.lags, n_threads)
    epochs = _FINAL_CYCLES * epochs_for(len(examples))
    return map_in_threads(lambda genes: examples.trained(genes, epochs), members, n_threads)
