"""Bundled samples. Their sources are credited in docs/data.md."""

from pathlib import Path

import pandas as pd

from deap_gnp import forecast, trading
from deap_gnp.datasets.planted import FAMILIES, planted_market
from deap_gnp.support import checks

__all__ = ["FAMILIES", "load_prices", "load_series", "planted_market"]

_FOLDER = Path(__file__).parent


def load_prices(ticker: str = "MSFT") -> pd.DataFrame:
    """Return the daily bars of AAPL, IBM or MSFT from 2000 to 2013, adjusted for splits and dividends."""
    return trading.read_prices(_FOLDER / f"{checks.choice('ticker', str(ticker).upper(), ('AAPL', 'IBM', 'MSFT'))}.csv")


def load_series(name: str = "sunspots") -> pd.DataFrame:
    """Return the yearly "sunspots" from 1700, or "nibs": one company's figures for 11 years, from the NIBS article."""
    files = {"sunspots": "sunspots_yearly.csv", "nibs": "nibs_fundamentals.csv"}
    return forecast.read_series(_FOLDER / files[checks.choice("name", name, files)])
