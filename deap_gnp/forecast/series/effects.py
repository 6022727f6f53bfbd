"""The effects of what is known in advance, found by a regression whose errors have a level and a season.

The target and the terms all go through one filter, which leaves only what exponential smoothing does not foresee.
Least squares on that is not misled by a trend, nor by a promotion that always falls on a busy day.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from deap_gnp.forecast.series.cycles import MAX_FITTED_ROWS, Cycles
from deap_gnp.forecast.series.drivers import Drivers, Term
from deap_gnp.forecast.series.linear import TINY
from deap_gnp.support.storage import Json

_GAINS = (0.01, 0.04, 0.12, 0.3, 0.6, 1.0)  # the share of each error by which the filter's level moves
_FIRST_LEVEL_ROWS = 14  # whose mean the level starts from
_RIDGE = 1e-7  # gives no effect to a term that the season or the other terms already explain
# The squared t-statistic that an optional term needs. Chance has far more single days to offer.
_ENTRY_PENALTY = 10.0
_DAY_ENTRY_PENALTY = 16.0
_HALF_LIFE_IN_YEARS = 2  # the shape of the year changes, and so do the habits around holidays
_ROWS_PER_TERM = 5  # at least, for one to be added
_ROUNDING = 1e-12  # a smaller share of the target's squares needs no explaining
_MAX_LOG_EFFECT = 50  # keeps a factor finite, however wild a known column's future is
# A date is tried as a term if it has come so often, and its median error is so many times the median of all.
_MIN_YEARS = 3
_STANDING_OUT = 2.0


@dataclass(frozen=True)
class Effects:
    """What the terms add to the target, or multiply it by.

    Attributes:
        terms: The regression's columns. There may be none.
        coefficients: One for each.
        baseline: Their mean effect on the fitted rows, which counts as none.
        multiplicative: Whether the effects are logs of factors.
        gain: How fast the filter's level moves.
        lag: The rows in a day, each of which has a level of its own; 1 if a row is a day or longer.
        half_life: If the effects may change slowly, the age in rows at which a row counts half.
    """

    terms: tuple[Term, ...]
    coefficients: np.ndarray
    baseline: float = 0.0
    multiplicative: bool = False
    gain: float = 1.0
    lag: int = 1
    half_life: float | None = None

    @classmethod
    def fit(cls, values: np.ndarray, drivers: Drivers, cycles: Cycles, phases: np.ndarray) -> Self:
        """Choose the terms and the filter, and fit them. `phases` gives each row's place in the nested seasons."""
        required = drivers.required_terms()
        terms = required + drivers.optional_terms(cycles.waves)
        none = cls((), np.zeros(0), lag=min(drivers.calendar.rows_in_day, max(1, len(values) // _FIRST_LEVEL_ROWS)))
        if not terms:
            return none

        # The filter is chosen with the terms that reach over many rows, which it could otherwise stand in for.
        broad = required + [term for term in terms if term.is_wave]
        broad_design = drivers.design(broad)
        forms = (False, True) if np.nanmin(values) > 0 else (False,)
        filters = [replace(none, multiplicative=form, gain=gain) for form, gain in product(forms, _GAINS)]
        best = min(filters, key=lambda each: each._misfit(values, broad_design, phases))
        if cycles.yearly:
            terms += _days_that_stand_out(best._residuals(values, broad_design, phases), drivers)

        design = drivers.design(terms)
        inputs, targets = best._filtered(values, design, phases)
        penalties = np.where([term.is_special_day for term in terms], _DAY_ENTRY_PENALTY, _ENTRY_PENALTY)
        penalties *= best.lag  # the rows of one day err together, so they count as one
        chosen = _select(inputs, targets, len(required), penalties)
        if not chosen:
            return none
        half_life = _HALF_LIFE_IN_YEARS * max(cycles.waves) if cycles.yearly else None
        effects = replace(best, terms=tuple(terms[place] for place in chosen), half_life=half_life)
        return effects.refit(values, design[:, chosen], phases)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Return the effects that were saved as these fields."""
        terms = tuple(Term(*term) for term in fields["terms"])
        return replace(cls(**fields), terms=terms, coefficients=np.array(fields["coefficients"]))

    @property
    def has_waves(self) -> bool:
        """Whether a row's effects depend on its place in a long season."""
        return any(term.is_wave for term in self.terms)

    def refit(self, values: np.ndarray, design: np.ndarray, phases: np.ndarray) -> Self:
        """Fit the same terms to other rows."""
        if not self.terms:
            return self
        inputs, targets = self._filtered(values, design, phases)
        ages = np.arange(len(targets))[::-1]
        root_weights = np.sqrt(0.5 ** (ages / (self.half_life or np.inf)))
        coefficients = _solve(inputs * root_weights[:, None], targets * root_weights) / _spreads(design)
        return replace(self, coefficients=coefficients, baseline=float(design.mean(axis=0) @ coefficients))

    def remove(self, values: np.ndarray, design: np.ndarray) -> np.ndarray:
        """Take the effects out of some rows' values."""
        return self._apply(values, self.baseline - design @ self.coefficients)

    def restore(self, values: np.ndarray, design: np.ndarray) -> np.ndarray:
        """Put the effects back into some rows' values."""
        return self._apply(values, design @ self.coefficients - self.baseline)

    def _apply(self, values: np.ndarray, effects: np.ndarray) -> np.ndarray:
        if self.multiplicative:
            return values * np.exp(np.clip(effects, -_MAX_LOG_EFFECT, _MAX_LOG_EFFECT))
        return values + effects

    def _filtered(self, values: np.ndarray, design: np.ndarray, phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the surprises in the standardised terms and in the target, for the latest rows that have a value."""
        table = np.column_stack([design / _spreads(design), np.log(values) if self.multiplicative else values])
        table = table[-MAX_FITTED_ROWS:]
        phases = phases[-MAX_FITTED_ROWS:]
        observed = ~np.isnan(table[:, -1])
        table[observed] = _without_phase_means(table[observed], phases[observed])
        if not observed.all():
            table[~observed] = np.nan  # terms are filled as the target is, so that the regression still holds
            table = pd.DataFrame(table).interpolate(limit_direction="both").to_numpy()
        surprises = _without_phase_means(_surprises(table, self.gain, self.lag)[observed], phases[observed])
        return surprises[:, :-1], surprises[:, -1]

    def _residuals(self, values: np.ndarray, design: np.ndarray, phases: np.ndarray) -> pd.Series:
        """Return the regression's errors, indexed by their rows."""
        inputs, targets = self._filtered(values, design, phases)
        rows = np.flatnonzero(~np.isnan(values))[-len(targets) :]
        return pd.Series(targets - inputs @ _solve(inputs, targets), rows)

    def _misfit(self, values: np.ndarray, design: np.ndarray, phases: np.ndarray) -> float:
        """Return the root mean squared error in the target's own units, so that terms and factors compare."""
        unit = np.exp(np.nanmean(np.log(values))) if self.multiplicative else 1.0
        return float(unit * np.sqrt(np.mean(self._residuals(values, design, phases) ** 2)))


def _spreads(design: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)


def _without_phase_means(table: np.ndarray, phases: np.ndarray) -> np.ndarray:
    return table - pd.DataFrame(table).groupby(phases).transform("mean").to_numpy()


def _surprises(table: np.ndarray, gain: float, lag: int) -> np.ndarray:
    """Return each column's errors under exponential smoothing over every `lag`-th row."""
    padded = np.pad(table, ((0, -len(table) % lag), (0, 0)))
    by_day = padded.reshape(-1, lag, table.shape[1])
    first_level = by_day[: min(_FIRST_LEVEL_ROWS, round(1 / gain))].mean(axis=0)
    errors = lfilter([1, -1], [1, gain - 1], by_day - first_level, axis=0)
    return errors.reshape(padded.shape)[: len(table)]


def _solve(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    ridge = _RIDGE * len(targets) * np.eye(inputs.shape[1])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)


def _days_that_stand_out(residuals: pd.Series, drivers: Drivers) -> list[Term]:
    """Return the days, such as Christmas or the first Monday in September, whose errors are large in most years."""
    years = drivers.dates.year[residuals.index]
    terms = []
    for kind, days in drivers.days_of_year.items():
        by_year = residuals.groupby([days[residuals.index], years]).mean().drop(0, errors="ignore")
        by_day = by_year.groupby(level=0)
        is_large = by_day.median().abs() > _STANDING_OUT * by_year.abs().median()
        stands_out = is_large & (by_day.size() >= _MIN_YEARS)
        terms += [Term(kind, int(day)) for day in stands_out.index[stands_out]]
    return terms + [Term("weekend date", term.subject) for term in terms if term.kind == "date"]


def _select(inputs: np.ndarray, targets: np.ndarray, n_required: int, penalties: np.ndarray) -> list[int]:
    """Take the first columns, and then the one that explains most of the rest, for as long as that is significant."""
    n_rows, n_terms = inputs.shape
    table = np.column_stack([inputs, targets])
    products = table.T @ table  # always of what the chosen columns leave unexplained
    negligible = _ROUNDING * products[-1, -1] + TINY
    chosen: list[int] = []
    while len(chosen) < n_terms:
        squares = products.diagonal()[:-1] + _RIDGE * n_rows
        if len(chosen) < n_required:
            best = len(chosen)
        else:
            gains = products[-1, :-1] ** 2 / squares
            gains[chosen] = 0
            best = int(np.argmax(gains / penalties))
            noise = (products[-1, -1] - gains[best]) / max(1, n_rows - len(chosen) - 1)
            if gains[best] <= penalties[best] * noise + negligible or _ROWS_PER_TERM * len(chosen) >= n_rows:
                break
        products = products - np.outer(products[best], products[best]) / squares[best]
        chosen.append(best)
    return chosen
