"""Bundled samples. Their sources are credited in docs/data.md."""

from pathlib import Path

import pandas as pd

from deap_gnp import checks
from deap_gnp.trading.prices import read_prices

_FOLDER = Path(__file__).parent


def load_prices(ticker: str = "MSFT") -> pd.DataFrame:
    """Return the daily bars of AAPL, IBM or MSFT from 2000 to 2013, adjusted for splits and dividends."""
    return read_prices(_FOLDER / f"{checks.choice('ticker', str(ticker).upper(), ('AAPL', 'IBM', 'MSFT'))}.csv")
