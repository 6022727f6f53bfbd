"""A user's table as clean bars."""

import pandas as pd

from deap_gnp.support.tables.dates import without_zone
from deap_gnp.trading.data.adjustments import by_adjusted_close, by_listed_actions
from deap_gnp.trading.data.bars import complete, mend_ranges, settle_volume
from deap_gnp.trading.data.columns import _SPELLINGS, BAR_COLUMNS, OHLC, column_key
from deap_gnp.trading.data.rulings import refuse


def clean_bars(table: pd.DataFrame) -> pd.DataFrame:
    """Return whole bars in order of date, adjusted for the splits and dividends that the table itself lists.

    Raises:
        ValueError: If the table lacks dates or closes, or a bar is flawed.
    """
    prices = _with_usual_names(table)
    if "close" not in prices or prices.columns.has_duplicates:
        raise ValueError("the prices need one column each named open, high, low and close")
    if "date" in prices and not isinstance(prices.index, pd.DatetimeIndex):
        prices = prices.set_index(pd.to_datetime(prices.pop("date"), format="ISO8601"))
    if not isinstance(prices.index, pd.DatetimeIndex) or prices.index.hasnans:
        raise ValueError("each bar needs a date: give the prices a DatetimeIndex, or a column named date")
    numbers = prices.select_dtypes(["number", "bool"]).columns
    prices = prices.loc[:, prices.columns.isin([*BAR_COLUMNS, *numbers])].astype(float)
    prices = prices.set_axis(without_zone(prices.index).rename("date")).sort_index()
    refuse(pd.Series(prices.index.duplicated(), prices.index), "two bars have this date")

    prices = prices.dropna(how="all", subset=prices.columns.intersection(OHLC))
    for mend in settle_volume, complete, mend_ranges:
        prices = mend(prices, [])
    adjusted, _ = by_adjusted_close(prices, [])
    return by_listed_actions(adjusted, [])


def _with_usual_names(table: pd.DataFrame) -> pd.DataFrame:
    prices = table.rename(columns=column_key)
    names = {}
    for name, spellings in _SPELLINGS.items():
        found = [spelling for spelling in [name, *spellings] if spelling in prices]
        if found:
            names[found[0]] = name
    return prices.rename(columns=names)


def dated_table(columns: list[str], rows: list[tuple[object, ...]]) -> pd.DataFrame:
    """Return the table whose rows each begin with their date."""
    dates = pd.to_datetime([row[0] for row in rows], format="ISO8601").rename("date")
    return pd.DataFrame([row[1:] for row in rows], dates, columns, float)
