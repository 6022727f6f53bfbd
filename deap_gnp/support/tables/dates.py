"""Dates as people and machines write them. One spelling holds for a whole column, and doubt is never guessed away."""

import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

_ZONE = r"(?<=\d)\s*(?:Z|UTC|GMT|(?:GMT|UTC)?[+-]\d{2}:?\d{2})$"
_SHORT_YEARS = ("%d-%b-%y", "%d %b %y", "%b-%y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y")
_OTHERS = ("%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%b %Y", "%B %Y", "%m/%Y", "%Y年%m月%d日")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def parse_dates(column: pd.Series, dayfirst: bool | None = None) -> pd.DatetimeIndex:
    """Return the column's dates without a time zone, and NaT for each cell that is not one."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return without_zone(pd.DatetimeIndex(column))
    sample = column.dropna().iloc[:: len(column) // 50 + 1].astype(str).str.strip()
    if sample.str.fullmatch(r"-?\d+(\.\d+)?").mean() > 0.5:
        return _from_numbers(pd.to_numeric(column, errors="coerce"))
    text = column.astype(object).fillna("").astype(str).str.strip()
    if sample.str.fullmatch(r"\d{4}\W?Q[1-4]").mean() > 0.5:
        quarters = text.str.extract(r"^(\d{4})\W?Q([1-4])$").astype(float)
        return _from_numbers(quarters[0] * 10_000 + (3 * quarters[1] - 2) * 100 + 1)
    if not sample.str.contains(r":\d{2}(?:\.\d+)?" + _ZONE).any():
        return _from_text(text, sample, dayfirst)

    local = _from_text(text.str.replace(_ZONE, "", regex=True), sample.str.replace(_ZONE, "", regex=True), dayfirst)
    offset = text.str[-6:].str.replace(r"(?<=[+-]\d\d)(?=\d\d$)", ":", regex=True).str.extract(r"([+-]\d\d:\d\d)$")[0]
    offsets = {value: pd.Timedelta(f"{value}:00") for value in offset.dropna().unique()}
    return local if _is_daily(local) else local - pd.to_timedelta(offset.map(offsets)).fillna(pd.Timedelta(0)).array


def without_zone(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Daily dates keep their local day. Finer ones become UTC, in which no hour comes twice."""
    if dates.tz is None:
        return dates
    return dates.tz_localize(None) if _is_daily(dates) else dates.tz_convert(None)


def _is_daily(dates: pd.DatetimeIndex) -> bool:
    return not dates.unique().dropna().normalize().has_duplicates


def _from_numbers(numbers: pd.Series) -> pd.DatetimeIndex:
    size = numbers.abs().median()
    for form, low, high in ("%Y", 1e3, 3e3), ("%Y%m", 1e5, 3e5), ("%Y%m%d", 1e7, 3e7):
        if low <= size < high:
            digits = numbers.where(numbers % 1 == 0).astype("Int64").astype(str)
            return pd.DatetimeIndex(pd.to_datetime(digits, format=form, errors="coerce"))
    if 1e4 <= size < 1e5:  # a spreadsheet's count of days
        return pd.DatetimeIndex(pd.to_datetime(numbers, unit="D", origin="1899-12-30", errors="coerce")).round("s")
    unit = next((unit for unit, high in (("s", 1e10), ("ms", 1e13), ("us", 1e16)) if size < high), "ns")
    return pd.DatetimeIndex(
        pd.to_datetime(numbers if size > 3e7 else numbers * float("nan"), unit=unit, errors="coerce")
    )


def _from_text(text: pd.Series, sample: pd.Series, dayfirst: bool | None) -> pd.DatetimeIndex:
    readings = {
        form: pd.DatetimeIndex(pd.to_datetime(text, format=form, errors="coerce")) for form in _likely_formats(sample)
    }
    if dayfirst is not None:
        readings = {form: dates for form, dates in readings.items() if _is_dayfirst(form) in (None, dayfirst)}
    if not readings:
        return pd.DatetimeIndex([pd.NaT] * len(text))
    most = max(dates.notna().sum() for dates in readings.values())
    best = {form: dates for form, dates in readings.items() if dates.notna().sum() == most}
    # Nobody writes 01.02.2024 for the second of January.
    form = next((form for form in best if form.startswith("%d.")), next(iter(best)))
    for other in best.values():
        if not form.startswith("%d.") and not other.equals(best[form]):
            raise ValueError(
                f"day and month are ambiguous in dates such as {text[other != best[form]].iloc[0]}: "
                "pass dayfirst=True or dayfirst=False (in the command, --dayfirst or --monthfirst)"
            )
    if "%y" in form:  # a two-digit year is not in the future
        ahead = best[form] > pd.Timestamp.now() + pd.Timedelta(days=366)
        return best[form].where(~ahead, best[form] - pd.DateOffset(years=100))
    return best[form]


def _likely_formats(sample: pd.Series) -> list[str]:
    """Return the formats that read most of the sample."""

    def reads(form: str) -> bool:
        return bool(pd.to_datetime(sample, format=form, errors="coerce").notna().mean() > 0.5)

    if reads("ISO8601"):
        return ["ISO8601"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about `dayfirst`, of which both values are tried
        guesses = [guess_datetime_format(cell, dayfirst=first) for cell in sample for first in (False, True)]
    known = [form + time for form in _SHORT_YEARS + _OTHERS for time in _TIMES]
    forms = dict.fromkeys(form for form in [*guesses, *known] if form and "%y" in form.lower())
    return [form for form in forms if not form.startswith(("%Y-%d", "%Y/%d", "%Y.%d")) and reads(form)]


def _is_dayfirst(form: str) -> bool | None:
    """None where the order cannot be mistaken."""
    return form.startswith("%d") if "%d" in form and "%m" in form and not form.startswith("%Y") else None
