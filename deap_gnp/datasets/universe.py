"""A simulated universe with a known edge."""

import numpy as np
import pandas as pd

from deap_gnp.support import checks

_MAX_CELLS = 10_000_000  # instruments x bars
_N_SECTORS = 4
_VOLATILITY = 0.01  # over one bar, of each of a price's three parts: the market's, its sector's and its own
_RETURNING_BARS = 5  # over which a share of each own move comes back


def planted_universe(
    n_instruments: int = 50, n_bars: int = 1_500, *, reversal: float = 0.3, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """Simulate shares that move with a market and a sector, and whose own moves partly come back.

    Args:
        n_instruments: How many shares there are.
        n_bars: The working days of each, from 2000-01-03.
        reversal: The part of each own move that comes back over the next five bars. With 0 there is no edge.
        seed: One seed gives one universe.

    Returns:
        Each share's bars, by names such as "S007".

    Raises:
        ValueError: If an argument is out of range, or there would be more than ten million bars.

    Example:
        >>> from deap_gnp import datasets
        >>> list(datasets.planted_universe(3, 100))
        ['S000', 'S001', 'S002']
    """
    checks.whole("n_bars", n_bars, 2, 50_000)
    checks.whole("n_instruments", n_instruments, 1, _MAX_CELLS // n_bars)
    checks.number("reversal", reversal, 0, 1)
    rng = np.random.default_rng(checks.whole("seed", seed, 0))
    shocks = pd.DataFrame(rng.normal(size=(n_bars, n_instruments)))
    own = shocks - reversal * shocks.shift().rolling(_RETURNING_BARS).mean().fillna(0)
    sectors = rng.normal(size=(n_bars, _N_SECTORS))[:, np.arange(n_instruments) % _N_SECTORS]
    market = rng.normal(size=(n_bars, 1))
    closes = 100 * (1 + _VOLATILITY * (market + sectors + own)).cumprod()
    closes.index = pd.bdate_range("2000-01-03", periods=n_bars, name="date")
    return {f"S{number:03}": _bars(closes[number]) for number in closes}


def _bars(closes: pd.Series) -> pd.DataFrame:
    opens = closes.shift(fill_value=100.0)
    return pd.DataFrame(
        {"open": opens, "high": np.maximum(opens, closes), "low": np.minimum(opens, closes), "close": closes}
    )
