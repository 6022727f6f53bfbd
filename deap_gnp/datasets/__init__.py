"""Bundled samples. The manual credits their sources."""

from pathlib import Path

import pandas as pd

from deap_gnp import forecast, trading
from deap_gnp.datasets.planted import FAMILIES, planted_market
from deap_gnp.datasets.random_rules import FORMS, random_market
from deap_gnp.datasets.universe import planted_universe
from deap_gnp.support import checks

__all__ = ["FAMILIES", "FORMS", "load_prices", "load_series", "planted_market", "planted_universe", "random_market"]

_FOLDER = Path(__file__).parent
_TICKERS = ("AAPL", "IBM", "MSFT")
_SERIES = {"sunspots": "sunspots_yearly.csv", "nibs": "nibs_fundamentals.csv"}


def load_prices(ticker: str = "MSFT") -> pd.DataFrame:
    """Load a share's daily bars from 2000 to 2013, adjusted for splits and dividends.

    Args:
        ticker: "AAPL", "IBM" or "MSFT".

    Returns:
        The bars, as `trading.read_prices` gives them.

    Raises:
        ValueError: If the ticker is another.

    Example:
        >>> load_prices("IBM").columns.tolist()
        ['open', 'high', 'low', 'close', 'volume']
    """
    ticker = checks.choice("ticker", str(ticker).upper(), _TICKERS)
    return trading.read_prices(_FOLDER / f"{ticker}.csv")


def load_series(name: str = "sunspots") -> pd.DataFrame:
    """Load a series to forecast.

    Args:
        name: "sunspots" for the yearly numbers from 1700, or "nibs" for one company's figures over 11 years, from the
            NIBS article.

    Returns:
        The table, as `forecast.read_series` gives it.

    Raises:
        ValueError: If the name is another.

    Example:
        >>> len(load_series("nibs"))
        11
    """
    checks.choice("name", name, _SERIES)
    return forecast.read_series(_FOLDER / _SERIES[name])
