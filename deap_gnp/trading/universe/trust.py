"""How far the bets have come true since training. Edges fade, and a faded one no longer repays as much trading."""

import numpy as np
import pandas as pd

from deap_gnp.trading.universe.sample import SETTLING_BARS

_HALF_LIFE = 500  # dates. With fewer, a faint edge could not be told from none
_CAUTION = 250  # the dates of evidence that the first trust, of 1, is worth
_LEAST_TRUST = 0.2  # above 0, so that the instruments keep their order
_MOST_TRUST = 1.5  # bets that were learnt from little evidence are too timid


def trust(bets: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """Return the factor for each date's bets: the slope of leads on bets, over the earlier dates that have settled.

    Args:
        bets: Dates x instruments, less each date's mean; 0 where there was none, or it is not to count.
        leads: What followed them, for all but the last `SETTLING_BARS` dates.
    """
    settled = bets[: len(leads)]
    squares = (settled**2).sum(axis=1)
    daily = pd.DataFrame({"products": (settled * leads).sum(axis=1), "squares": squares, "dates": 1.0 * (squares > 0)})
    sums = daily.ewm(halflife=_HALF_LIFE).sum()
    slopes = (sums["products"] / sums["squares"]).fillna(1.0)
    estimates = (sums["dates"] * slopes + _CAUTION) / (sums["dates"] + _CAUTION)
    return np.append(np.ones(SETTLING_BARS), estimates.clip(_LEAST_TRUST, _MOST_TRUST))[: len(bets)]
