"""Dates and times as people and machines write them. Doubt is never guessed away."""

import re

import numpy as np
import pandas as pd

from deap_gnp.support.tables.days import parse_days
from deap_gnp.support.tables.order import find_breaks, gaps_in_days

_SAMPLE_CELLS = 50
# A time of day with its zone. What is left of the cell is the day.
_CLOCK = re.compile(
    r"(?:T|(?<!\d))(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[AaPp])\.?[Mm]\b\.?)?"
    r"\s*(?P<zone>Z|UTC|GMT|[A-Z]{1,3}T\b)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
# Other ways to write a time, and what they are replaced by before it is read.
_RESPELLINGS = {
    r"^(\d{8})[ T](\d\d)(\d\d)(\d\d)\b": r"\1 \2:\3:\4",  # 20210104 093000
    r"^(\d{8})[ T](\d\d)(\d\d)$": r"\1 \2:\3",
    r"^(\S{8,} \d\d?)\.(\d\d)\.(\d\d)$": r"\1:\2:\3",  # 04/01/2021 9.30.00
    r"^(\S{8,} \d\d?)[.h](\d\d)$": r"\1:\2",
    r"(:\d\d) [A-Z]\w+/[A-Z]\w+$": r"\1",  # 9:30 US/Eastern is a local time
    r"( \d\d?) ?([AaPp][Mm])$": r"\1:00 \2",
    r"^(.{0,20}\d{4}.{0,20}?) (?:[-–]|to) .{0,20}\d{4}.{0,20}$": r"\1",  # a span counts from its start  # noqa: RUF001
    r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$": r"\1",
}
_DAILY_GAP = 0.9  # in days: daylight saving takes an hour off some
_DAYLIGHT_SAVING = pd.Timedelta(hours=1)

# Dates written as one number, by their count of digits.
_COMPACT_FORMATS = {4: "%Y", 6: "%Y%m", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_COMPACT_SHARE = 0.9  # of the cells must fit, since Unix times and two-digit years fit now and then
_SPREADSHEET_DAY_ZERO = "1899-12-30"
# A Unix time's unit shows in its size: these are the limits for seconds, milliseconds and microseconds.
_UNIX_LIMITS = (1e10, 1e13, 1e16)
_UNIX_UNITS = ("s", "ms", "us", "ns")
_LEAST_UNIX = 3e7  # a year of seconds


def parse_dates(column: pd.Series, dayfirst: bool | None = None, *, local: bool = False) -> pd.DatetimeIndex:
    """Read a column of dates. Where they can be read in several ways, the order of the rows decides.

    Args:
        column: Text, numbers or dates, in the file's own order.
        dayfirst: Whether 01/02/2024 is in February. By default the column must show it.
        local: Whether to keep the times of day that text gives, and ignore offsets such as +02:00.

    Returns:
        The dates without a time zone, as `without_zone` gives them, and NaT for each cell that is not one.

    Raises:
        ValueError: If two readings fit the column equally well.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        return without_zone(pd.DatetimeIndex(column))
    sample = _sample(column)
    if _mostly(sample, r"-?\d+(\.\d+)?") and not _mostly(sample, r"\d\d\.\d{4}"):
        return _from_numbers(column, dayfirst)
    text = _as_text(column)
    for spelling, usual in _RESPELLINGS.items():
        if any(re.search(spelling, cell) for cell in sample):
            text = text.str.replace(spelling, usual, regex=True)
    if _mostly(sample, r"\d{4}\W?Q[1-4]"):
        quarters = text.str.extract(r"^(\d{4})\W?Q([1-4])$").astype(float)
        return _from_numbers(quarters[0] * 10_000 + (3 * quarters[1] - 2) * 100 + 1, dayfirst)
    if text.str.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?").all():  # the usual, and quick
        return pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", errors="coerce"))
    return _from_text(text, dayfirst, ignore_offsets=local)


def has_zone(column: pd.Series) -> bool:
    """Say whether a column's times state their zone, or are Unix times, which need none."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz is not None
    sample = _sample(column)
    if _mostly(sample, r"\d{9,}(\.\d+)?"):
        return _from_compact(pd.to_numeric(sample, errors="coerce")) is None
    return any(clock and _offset(clock) is not None for clock in map(_CLOCK.search, sample))


def without_zone(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Daily dates keep their local day. Finer ones become UTC, in which no hour comes twice."""
    if dates.tz is None:
        return dates
    return _local_or_utc(dates.tz_localize(None), dates.tz_convert(None))


def join_date_and_time(dates: pd.Series, times: pd.Series) -> pd.Series:
    """Join a column of days and a column of times, such as 09:30, 930 or 093000, for `parse_dates`.

    Args:
        dates: The days, as they were written.
        times: The times of day, with the same index.

    Returns:
        Both as one text; or the days as they are, if the second column holds no times.
    """
    clock = _as_text(times)
    written = clock[clock != ""]
    if written.str.fullmatch(r"\d{1,6}").all():
        longest = written.str.len().max()
        n_digits = 6 if longest > 4 else 4
        are_hours = longest <= 2 and (written.astype(int) <= 24).all()
        digits = (written + "00" if are_hours else written).str.zfill(n_digits)
        clock = digits.str.replace(r"(\d\d)\B", r"\1:", regex=True).reindex(clock.index, fill_value="")
    if not _mostly(_sample(clock[clock != ""]), r"\d{1,2}:\d\d.*"):
        return dates
    days = _as_text(dates).str.removesuffix(" 00:00:00")
    if _mostly(_sample(days), r"[1-9]\d{4}"):  # a spreadsheet's count of days
        days = _as_text(parse_dates(dates).to_series(index=dates.index))
    return (days + " " + clock).str.strip()


def _sample(column: pd.Series) -> pd.Series:
    cells = column.dropna()
    return _as_text(cells.iloc[:: len(cells) // _SAMPLE_CELLS + 1])


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype(str).where(column.notna(), "").str.strip()
    return text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _mostly(sample: pd.Series, pattern: str) -> bool:
    return bool(2 * sample.str.fullmatch(pattern).sum() > len(sample))


def _from_text(text: pd.Series, dayfirst: bool | None, ignore_offsets: bool) -> pd.DatetimeIndex:
    days = []
    times = []
    known: dict[str, tuple[float, float | None]] = {"": (0.0, None)}  # the same few times come again every day
    for cell in text.tolist():
        clock = _CLOCK.search(cell)
        spelling = clock[0] if clock else ""
        if clock and spelling not in known:
            known[spelling] = (_seconds(clock), _offset(clock))
        days.append(cell.replace(spelling, " ").strip() if clock else cell)
        times.append(known[spelling])

    seconds, offsets = np.array(times, dtype=float).reshape(-1, 2).T
    local = parse_days(pd.Series(days, dtype=object), dayfirst) + _duration(seconds)
    if ignore_offsets or np.isnan(offsets).all():
        return local
    return _local_or_utc(local, local - _duration(np.nan_to_num(offsets)))


def _duration(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _seconds(clock: re.Match[str]) -> float:
    """Return the seconds since midnight, or NaN if there is no such time."""
    hour = int(clock["hour"])
    minute = int(clock["minute"])
    second = float((clock["second"] or "0").replace(",", "."))
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "Pp" else 0)
    seconds = 3600 * hour + 60 * minute + second
    return seconds if minute < 60 and second < 60 and seconds <= 24 * 3600 else np.nan


def _offset(clock: re.Match[str]) -> float | None:
    """Return the seconds ahead of UTC. An abbreviation such as CST does not settle them."""
    if not clock["sign"]:
        return 0.0 if clock["zone"] in ("Z", "UTC", "GMT") else None
    seconds = 3600 * int(clock["hours"]) + 60 * int(clock["minutes"] or 0)
    return seconds if clock["sign"] == "+" else -seconds


def _local_or_utc(local: pd.DatetimeIndex, utc: pd.DatetimeIndex) -> pd.DatetimeIndex:
    moments = local[~utc.duplicated()].dropna()
    gaps = gaps_in_days(utc)
    if moments.normalize().has_duplicates and np.median(gaps) < _DAILY_GAP:
        return utc
    # Where daylight saving begins or ends, some vendors stamp a day an hour off its midnight.
    off_midnight = abs(moments - moments.round("D"))
    if off_midnight.min() == pd.Timedelta(0) and off_midnight.max() <= _DAYLIGHT_SAVING:
        return local.round("D")
    return local


def _from_numbers(column: pd.Series, dayfirst: bool | None) -> pd.DatetimeIndex:
    numbers = pd.to_numeric(column, errors="coerce")
    numbers = numbers.where(numbers.abs() < np.iinfo(np.int64).max)
    size = numbers.abs().median()
    lost_zeros = _mostly(_sample(column), r"0\d{5}") or (size < 1e5 <= numbers.quantile(0.99))
    compact = None if lost_zeros else _from_compact(numbers)
    if compact is not None:
        return compact
    if lost_zeros or 1e5 <= size < 1e6:
        return parse_days(_digits(numbers).str.zfill(6), dayfirst)
    if 1e4 <= size < 1e5:
        days = numbers.where(numbers.between(0, 1e5))
        return pd.DatetimeIndex(pd.to_datetime(days, unit="D", origin=_SPREADSHEET_DAY_ZERO)).round("s")
    if 1e6 <= size < 1e8:
        dates = parse_days(_digits(numbers).str.zfill(8), dayfirst)
        if dates.notna().any() or size < _LEAST_UNIX:
            return dates
    return _from_unix(numbers) if size >= _LEAST_UNIX else pd.DatetimeIndex([pd.NaT] * len(numbers))


def _digits(numbers: pd.Series) -> pd.Series:
    return _as_text(numbers.where(numbers % 1 == 0).astype("Int64"))


def _from_compact(numbers: pd.Series) -> pd.DatetimeIndex | None:
    """Return dates such as 2021, 202101 and 202101040930, or None if the numbers are not those."""
    middle = f"{numbers.median():.0f}"
    earliest_year = "1000" if len(middle) == 4 else "1800"
    if len(middle) not in _COMPACT_FORMATS or not earliest_year <= middle[:4] <= "2200":
        return None
    digits = _digits(numbers)
    digits = digits.where(digits.str.len() == len(middle))
    dates = pd.DatetimeIndex(pd.to_datetime(digits, format=_COMPACT_FORMATS[len(middle)], errors="coerce"))
    return dates if dates.notna().sum() >= _COMPACT_SHARE * numbers.count() else None


def _from_unix(numbers: pd.Series) -> pd.DatetimeIndex:
    """Read each stamp in its own unit, since vendors change theirs from one day to the next."""
    units = np.searchsorted(_UNIX_LIMITS, numbers.abs().fillna(0), side="right")
    own = _in_units(numbers, units)
    # Stamps near 1970 are small in any unit. Then it is their own units that scramble the rows.
    shared = _in_units(numbers, np.full_like(units, np.median(units)))
    is_shared = shared.notna().sum() == own.notna().sum()
    return shared if is_shared and len(find_breaks(shared.dropna())) < len(find_breaks(own.dropna())) else own


def _in_units(numbers: pd.Series, units: np.ndarray) -> pd.DatetimeIndex:
    dates = np.full(len(numbers), np.datetime64("NaT", "us"))
    for index, unit in enumerate(_UNIX_UNITS):
        chosen = (units == index) & (numbers.abs() < 9e9 * 1000.0**index).to_numpy()  # pandas' dates end in 2262
        dates[chosen] = pd.to_datetime(numbers[chosen], unit=unit).to_numpy()
    return pd.DatetimeIndex(dates)
