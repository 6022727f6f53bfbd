"""A user's table as clean bars."""

import numpy as np
import pandas as pd

from deap_gnp.support.tables.dates import without_zone
from deap_gnp.trading.data.bars import complete, mend_ranges, settle_volume
from deap_gnp.trading.data.columns import BAR_COLUMNS, OHLC, column_key
from deap_gnp.trading.data.moves import MIN_JUMP
from deap_gnp.trading.data.rulings import refuse


def clean_bars(table: pd.DataFrame) -> pd.DataFrame:
    """Return whole bars in order of date, with columns named in lower case.

    Raises:
        ValueError: If the table lacks dates or closes, or a bar is flawed.
    """
    prices = table.rename(columns=column_key).rename(columns={"adjclose": "adjusted"})
    if "date" in prices:
        prices = prices.set_index(pd.to_datetime(prices["date"], format="ISO8601"))
    if not isinstance(prices.index, pd.DatetimeIndex) or prices.index.hasnans:
        raise ValueError("each bar needs a date: give the prices a DatetimeIndex, or a column named date")
    if "close" not in prices or prices.columns.has_duplicates:
        raise ValueError("the prices need one column each named open, high, low and close")
    numbers = prices.select_dtypes(["number", "bool"]).columns
    prices = prices.loc[:, prices.columns.isin([*BAR_COLUMNS, *numbers])].astype(float)
    prices = prices.set_axis(without_zone(prices.index).rename("date")).sort_index()
    refuse(pd.Series(prices.index.duplicated(), prices.index), "two bars have this date")

    prices = prices.dropna(how="all", subset=prices.columns.intersection(OHLC))
    for mend in settle_volume, complete, mend_ranges:
        prices = mend(prices, [])
    return _adjusted(prices) if "adjusted" in prices else prices


def _adjusted(prices: pd.DataFrame) -> pd.DataFrame:
    """Scale the bars by their adjusted close. That settles dividends, but a split changes the volume too."""
    factors = prices["adjusted"] / prices["close"]
    refuse(np.log(factors).diff().abs() > MIN_JUMP, "there is a split here: give bars that are adjusted for it")
    return prices.drop(columns="adjusted").assign(**{name: prices[name] * factors for name in OHLC})


def dated_table(columns: list[str], rows: list[tuple[object, ...]]) -> pd.DataFrame:
    """Return the table whose rows each begin with their date."""
    dates = pd.to_datetime([row[0] for row in rows], format="ISO8601").rename("date")
    return pd.DataFrame([row[1:] for row in rows], dates, columns, float)
