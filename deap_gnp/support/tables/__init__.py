"""Users' tables as they are really saved, for both applications."""

import logging

import pandas as pd

from deap_gnp.support.tables.dates import has_zone, join_date_and_time, parse_dates, without_zone
from deap_gnp.support.tables.days import month_of
from deap_gnp.support.tables.files import read_table
from deap_gnp.support.tables.numbers import DoubtfulDecimal, parse_numbers
from deap_gnp.support.tables.order import check_order

__all__ = [
    "DoubtfulDecimal",
    "as_spreadsheet_text",
    "check_order",
    "has_zone",
    "join_date_and_time",
    "month_of",
    "parse_dates",
    "parse_numbers",
    "read_table",
    "report",
    "without_zone",
]


def as_spreadsheet_text(names: pd.Series) -> pd.Series:
    """Put an apostrophe before each name that a spreadsheet would take for a formula."""
    return names.map(lambda name: f"'{name}" if isinstance(name, str) and name.startswith(tuple("=+-@\t\r")) else name)


def report(source: object, notes: list[str]) -> None:
    """Say in one line what was dropped or adjusted. Unless logging is set up otherwise, it goes to standard error."""
    if notes:
        logging.getLogger("deap_gnp").warning("%s: %s", source, "; ".join(notes))
