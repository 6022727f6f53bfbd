"""Whether a lead over equal weights is more than luck.

The test is of one number for each date, the whole portfolio's lead. However the instruments move together, that is
already in how much this number varies.
"""

import numpy as np
from scipy import special

from deap_gnp.trading.simulation.significance import LEVEL

_LEAST_ERROR = 1e-12  # any less is rounding


def t_statistic(leads: np.ndarray) -> float:
    """Return the mean over its standard error: Newey and West's, which allows for runs, or the plain one if larger."""
    deviations = leads - leads.mean()
    n_lags = min(len(leads) - 1, int(len(leads) ** (1 / 3)))
    plain = deviations @ deviations
    in_runs = sum(2 * (1 - lag / (n_lags + 1)) * deviations[lag:] @ deviations[:-lag] for lag in range(1, n_lags + 1))
    error = np.sqrt((plain + max(0.0, in_runs)) / max(1, len(leads) - 1) / len(leads))
    return float(leads.mean() / error) if error > _LEAST_ERROR else 0.0


def p_value(t: float, n_dates: int) -> float:
    """Return the chance of so high a t-statistic where there is no lead."""
    return float(special.stdtr(max(1, n_dates - 1), -t))


def verdict(p: float, lead: float, lead_before_costs: float, short: bool) -> str:
    """Say what a p-value means, given the yearly leads."""
    if short:
        what = f"long against short {'earned' if lead >= 0 else 'lost'} {abs(lead):.1%} a year"
    else:
        what = f"the rule {'led' if lead >= 0 else 'trailed'} equal weights by {abs(lead):.1%} a year"
    chance = "under 0.1%" if p < 0.001 else f"{p:.1%}" if p < 0.1 else f"{p:.0%}"
    finding = f"{what} after costs ({lead_before_costs:+.1%} before), and luck does this well {chance} of the time"
    if p >= LEVEL:
        return f"No evidence of an edge: {finding}."
    return f"There is evidence of an edge: {finding}. That is no promise of profit."
