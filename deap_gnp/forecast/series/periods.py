"""Periods as people write them: 2012 Q1, 2022-W23, 2016M01, Dec 23, 2000-01. Each is dated by its first day."""

import re

import numpy as np
import pandas as pd

from deap_gnp.support import tables

YEARS = (1500, 2200)  # whole numbers between these may be years

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The months in a period, by its mark. T is for trimestre, K for kwartaal or kvartal, and S for semester.
_MONTHS_BY_MARK = {"m": 1, "q": 3, "t": 3, "k": 3, "h": 6, "s": 6}
_WEEK_MARKS = ("w", "wk", "week", "kw", "cw")

_YEAR = r"(?:fy\s?)?'?(?P<year>\d{4}|\d\d)"
_MARK = rf"(?P<mark>{'|'.join([*_WEEK_MARKS, *_MONTHS_BY_MARK])})"
_NUMBER = r"(?P<number>\d\d?)"
_NAME = r"(?P<name>[^\W\d_]{3,})\.?"
_SPELLINGS = (
    rf"{_YEAR}\W*{_MARK}\W?{_NUMBER}",  # 2012 Q1, 2016M01, 2022-W23
    rf"{_MARK}\W?{_NUMBER}\W+{_YEAR}",  # Q1 2012, KW 23/2022
    rf"{_NUMBER}\W*{_MARK}\W*{_YEAR}",  # 1Q12
    rf"{_NAME}\W*{_YEAR}",  # Dec 23
    rf"{_YEAR}\W*{_NAME}",  # 2023 DEC, 23-Dec
)
# Longer words for the marks, and what is said beside a period: "1st Quarter 2012", "2023 Dec (p)".
_RESPELLINGS = {
    r"quarter|quartal|qtr|trimestre|kwartaal|kvartal|kwartał": "q",
    r"(?<=\d)mm(?=\d)": "m",
    r"(?<=\d)(?:st|nd|rd|th|er|e|º)(?= )|\s*\([a-z]+\)$|\*+$": "",
}
_FISCAL_YEAR = r"^(?:fy\s?)?(?P<start>\d{4}|\d\d)\s?[-/\N{EN DASH}]\s?(?P<end>\d{4}|\d\d)$"
_SAMPLE_SIZE = 50
_MONTH_ROUNDING = 0.1  # in months: how far a year with a fraction may lie from a month's start
_YEARS_AHEAD = 10  # a table may have rows that are yet to be filled, so a two-digit year may lie this far ahead


def parse_periods(column: pd.Series) -> pd.DatetimeIndex | None:
    """Return each period's first day, and NaT for other cells. Return None unless most cells are periods."""
    sample = _tidy(column.dropna().iloc[:: len(column) // _SAMPLE_SIZE + 1])
    spelling = next((form for form in _SPELLINGS if sample.str.fullmatch(form).mean() > 0.5), None)
    if spelling is None:
        return None
    parts = _tidy(column).str.extract(f"^{spelling}$")
    years = _full_years(parts["year"].astype(float))
    if "name" in parts:
        months = _month_numbers(parts["name"])
        if months.notna().mean() <= 0.5:
            return None
        # Dec 22, Dec 23, Dec 24 may as well be days without a year.
        if parts["year"].str.len().max() == 2 and (months.diff() == 0).mean() > 0.5:
            return None
        return first_days(years, months, "m")
    mark = parts["mark"].mode()[0]
    return first_days(years, parts["number"].astype(float).where(parts["mark"] == mark), mark)


def parse_numbered_periods(column: pd.Series, mark: str) -> pd.DatetimeIndex | None:
    """Read weeks such as 202305 or 2023-05 (`mark` "w"), or quarters such as 20231 ("q"). None unless all are such."""
    digits = r"\d\d" if mark == "w" else "[1-4]"
    parts = _tidy(column).str.extract(rf"^((?:19|20)\d\d)\W?({digits})$").astype(float)
    return first_days(parts[0], parts[1], mark) if parts[0].notna().all() else None


def parse_dotted_periods(numbers: pd.Series) -> pd.DatetimeIndex | None:
    """Read periods that pass for numbers: the months 03.2024, 2024.03 and 2024.167, and the quarter 2024.1.

    Returns:
        Their first days, or None unless all the numbers are of one such kind.
    """
    whole = numbers // 1
    fraction = numbers % 1
    readings = [  # the years, the periods' numbers, and their mark
        ((10_000 * fraction).round(6), whole, "m"),
        (whole, (10 * fraction).round(6), "q"),
        (whole, (100 * fraction).round(6), "m"),
    ]
    months = 12 * numbers
    if (months - months.round()).abs().max() < _MONTH_ROUNDING:
        readings.append((months.round() // 12, months.round() % 12 + 1, "m"))
    known = numbers.notna()
    for years, periods, mark in readings:
        are_whole = (years % 1 == 0) & (periods % 1 == 0)
        fits = are_whole & years.between(*YEARS) & periods.between(1, 12 // _MONTHS_BY_MARK[mark])
        if fits[known].all():
            return first_days(years, periods, mark)
    return None


def parse_fiscal_years(column: pd.Series) -> pd.Index | None:
    """Return the first year of each span such as 2000-01, or the year of FY2001; None unless all cells are such."""
    if not re.match(r"(?i)\s*(fy|\d+\D+\d+\s*$)", str(column.iloc[0])):
        return None
    text = _tidy(column)
    if text.str.fullmatch(_YEAR).all():
        return pd.Index(_full_years(text.str.extract(_YEAR)["year"].astype(int)))
    spans = text.str.extract(_FISCAL_YEAR).astype(float)
    # The months 2000-01, 2000-02 are told apart by this: each span ends in the year after it starts.
    if ((spans["start"] + 1) % 100 == spans["end"] % 100).all():
        return pd.Index(_full_years(spans["start"].astype(int)))
    return None


def join_year_and_period(years: pd.Series, column: pd.Series, mark: str | None) -> pd.DatetimeIndex | None:
    """Date the periods that `column` names within each year, such as 3, March, M03 or Q1.

    Args:
        years: Whole numbers.
        column: The periods.
        mark: What bare numbers count: "m", "q" or "w". With None, the largest of them must show it.

    Returns:
        The dates, or None if the column holds no periods.
    """
    text = _tidy(column).str.removesuffix(".0")
    months = _month_numbers(text.str.rstrip("."))
    if months.notna().mean() > 0.5:
        return first_days(years, months, "m")
    parts = text.str.extract(rf"^{_MARK}?\W?{_NUMBER}$")
    numbers = parts["number"].astype(float)
    if numbers.notna().mean() <= 0.5:
        return None
    if parts["mark"].notna().any():
        mark = parts["mark"].mode()[0]
    elif mark is None and numbers.min() == 1:
        mark = {4: "q", 12: "m", 52: "w", 53: "w"}.get(numbers.max())
    return first_days(years, numbers, mark) if mark else None


def first_days(years: pd.Series, numbers: pd.Series, mark: str) -> pd.DatetimeIndex:
    """Return the first day of each year's numbered period, or NaT if it has none such. Weeks are those of ISO 8601."""
    if mark not in _WEEK_MARKS:
        months = (numbers - 1) * _MONTHS_BY_MARK[mark] + 1
        return _dates(years, months.where(months.between(1, 12)), 1)
    january_4 = _dates(years, 1, 4)  # always in week 1
    mondays = january_4 + pd.to_timedelta(7 * (numbers.to_numpy() - 1) - january_4.day_of_week, unit="D")
    thursdays = mondays + pd.Timedelta(days=3)  # a week belongs to its Thursday's year
    return mondays.where(thursdays.year == years.to_numpy())


def _dates(years: pd.Series, months: pd.Series | int, day: int) -> pd.DatetimeIndex:
    digits = (years * 10_000 + months * 100 + day).astype("Int64").astype(str)
    return pd.DatetimeIndex(pd.to_datetime(digits, format="%Y%m%d", errors="coerce"))


def _full_years(years: pd.Series) -> pd.Series:
    """Put two-digit years in the century that ends `_YEARS_AHEAD` from now."""
    latest = pd.Timestamp.now().year + _YEARS_AHEAD
    return years.where(years >= 100, latest - np.mod(latest - years, 100))


def _month_numbers(names: pd.Series) -> pd.Series:
    numbers = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}
    return names.map({name: numbers.get(tables.month_of(name) or "") for name in names.dropna().unique()}).astype(float)


def _tidy(column: pd.Series) -> pd.Series:
    text = column.astype(str).fillna("").astype(object).str.strip().str.lower()
    for spelling, usual in _RESPELLINGS.items():
        text = text.str.replace(spelling, usual, regex=True)
    return text
