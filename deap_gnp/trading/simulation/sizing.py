"""How much of the equity a position takes, so that the account's volatility is near a target."""

import numpy as np
import pandas as pd

from deap_gnp.trading.simulation.account import Terms

VOLATILITY_BARS = 50  # within the warm-up, so that a size never depends on how much history a file has
# The size follows its ideal only once that has moved by this share. Following every wobble would only add costs.
SIZE_STEP = 0.1


def sizes(closes: pd.Series, first: int, terms: Terms, yearly_bars: float) -> np.ndarray:
    """Return the share of equity to hold from the open of each bar from number `first`, given the closes before it."""
    squares = np.log(closes).diff().iloc[first - VOLATILITY_BARS : -1] ** 2
    variances = squares.rolling(VOLATILITY_BARS).mean().to_numpy()[VOLATILITY_BARS - 1 :]
    least_volatility = terms.target_volatility / terms.max_leverage
    ideals = terms.target_volatility / np.sqrt(np.maximum(variances * yearly_bars, least_volatility**2))
    # Rounded, so that the same prices in another currency give the same sizes.
    ideals = ideals.round(6).clip(max=terms.max_leverage)

    stepped = []
    size = 0.0
    for ideal in ideals.tolist():
        if abs(ideal - size) > SIZE_STEP * size:
            size = ideal
        stepped.append(size)
    return np.array(stepped)
