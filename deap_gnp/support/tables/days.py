"""Which of the numbers in a date is the day, the month and the year. One reading holds for a whole column."""

import re
import unicodedata

import numpy as np
import pandas as pd

from deap_gnp.support.tables.order import find_breaks, gaps_in_days

Readings = dict[str, pd.DatetimeIndex]  # the column's dates under each format

# English first, then the other larger languages of Europe, without accents.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari styczen stycznia ocak январь января",
    "february februar fevrier febrero febbraio fevereiro februari luty lutego subat февраль февраля",
    "march marz mrz mars marzo marco maart mrt marts marzec marca март марта",
    "april avril abril aprile kwiecien kwietnia nisan апрель апреля",
    "may mai mayo maggio maio mei maja mayis маи мая",
    "june juni juin junio giugno junho czerwiec czerwca haziran июнь июня",
    "july juli juillet julio luglio julho lipiec lipca temmuz июль июля",
    "august aout agosto augustus augusti sierpien sierpnia agustos август августа",
    "september septembre septiembre settembre setembro wrzesien wrzesnia eylul сентябрь сентября",
    "october oktober octobre octubre ottobre outubro pazdziernika ekim октябрь октября",
    "november novembre noviembre novembro listopada kasim ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro desember grudzien grudnia aralik декабрь декабря",
)
_MONTH_BY_PREFIX = {
    name[:length]: names[:3]
    for names in _MONTHS
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
_FILLER = re.compile(
    r"st|nd|rd|th|er|of|de|[年月日년월일]|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
)

# Formats of a date whose parts are set apart by spaces.
_YEAR_FIRST = ("%y %m %d", "%y %b %d")
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y"),
    *("%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b", "%b %Y", "%b %y"),
    *_YEAR_FIRST,
)
_YEARS = (1000, 2262)  # any other is miscounted, or of another era, as Thailand's 2567 is
_SAMPLE_DAYS = 50  # a format must read most of so many before it is tried on them all
_DAYS_IN_A_ROW = 3
_CONTENDER_SHARE = 0.9  # a reading contends if it reads this share of the cells that the best one reads
# Months misread as days come in bursts, a year apart. A plausible longest gap is within so many usual ones.
_PLAUSIBLE_GAP = 100


def month_of(word: str) -> str | None:
    """Return the English abbreviation of the month that a word names, or None."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return _MONTH_BY_PREFIX.get(plain.casefold().replace("\N{LATIN SMALL LETTER DOTLESS I}", "i"))


def parse_days(text: pd.Series, dayfirst: bool | None) -> pd.DatetimeIndex:
    """Return the days that cells without times of day name, and NaT for other cells."""
    codes, spellings = pd.factorize(text)
    days = pd.Series([_spaced(spelling) for spelling in spellings], dtype=object)
    sample = days[days != ""].iloc[:: len(days) // _SAMPLE_DAYS + 1]
    formats = [form for form in _FORMATS if _is_dayfirst(form) in (None, dayfirst) or dayfirst is None]
    readings = {
        form: _read(days, form)[codes] for form in formats if 2 * _read(sample, form).notna().sum() > len(sample)
    }
    if "%b %y" in readings and _is_yearly(readings["%b %y"][:_DAYS_IN_A_ROW]):
        del readings["%b %y"]  # Jan 02, Jan 03 and Jan 04 are days without a year
    if not readings:
        return pd.DatetimeIndex([pd.NaT] * len(text))

    readings = _by_evidence(readings)
    readings = _by_custom(readings, spellings[sample.index[0]], dayfirst)
    chosen, *rivals = readings.values()
    for rival in rivals:
        if not rival.equals(chosen):
            example = text[np.asarray(rival != chosen) & chosen.notna()].iloc[0]
            advice = "; if the year comes first, write it in full" if readings.keys() & _YEAR_FIRST else ""
            raise ValueError(
                f"day and month are ambiguous in dates such as {example}: "
                f"pass dayfirst=True or dayfirst=False (in the command, --dayfirst or --monthfirst){advice}"
            )
    return chosen


def _spaced(day: str) -> str:
    """Return a date's parts with spaces between them, as in "4 jan 2021" for "Monday, 4th January 2021"."""
    if re.fullmatch(r"[\d.]+,\d+", day):  # a number with a decimal comma
        return ""
    compact = re.fullmatch(r"((?:1[89]|20)\d\d(?=[01])|\d\d)(\d\d)(\d\d)", day)
    compact = compact or re.fullmatch(r"(\d\d)(\d\d)(\d{4})", day)
    parts = compact.groups() if compact else re.findall(r"\d+|[^\W\d_]+", day.casefold())
    parts = [month_of(part) or part for part in parts if not _FILLER.fullmatch(part)]
    return " ".join(_without_remarks(parts))


def _without_remarks(parts: list[str]) -> list[str]:
    """Drop the words before and after a whole date, such as its weekday in any language, or the name of a zone."""
    numbers = [place for place, part in enumerate(parts) if part.isdecimal()]
    months = [place for place, part in enumerate(parts) if part in _MONTH_BY_PREFIX]
    for places in numbers, sorted(numbers + months):
        if len(places) == 3:
            return parts[places[0] : places[-1] + 1]
    return parts


def _read(days: pd.Series, form: str) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(pd.to_datetime(days, format=form, errors="coerce"))
    if "%y" not in form:
        return dates.where((dates.year >= _YEARS[0]) & (dates.year <= _YEARS[1]))
    in_future = dates > pd.Timestamp.now() + pd.Timedelta(days=366)  # so the year is of the last century
    return dates.where(~in_future, dates - pd.DateOffset(years=100))


def _is_dayfirst(form: str) -> bool | None:
    """None where `dayfirst` has no say."""
    return {"%d %m": True, "%m %d": False}.get(form[:5])


def _by_evidence(readings: Readings) -> Readings:
    """Keep the readings that keep the rows in order, read the most cells, and space the dates plausibly."""
    counts = {form: dates.notna().sum() for form, dates in readings.items()}
    forms = [form for form in readings if counts[form] >= _CONTENDER_SHARE * max(counts.values())]

    breaks = {form: len(find_breaks(readings[form].dropna())) for form in forms}
    forms = [form for form in forms if breaks[form] <= 2 * min(breaks.values())]

    most = max(counts[form] for form in forms)
    forms = [form for form in forms if counts[form] == most]

    forms = [form for form in forms if _is_evenly_spaced(readings[form])] or forms
    return {form: readings[form] for form in forms}


def _is_evenly_spaced(dates: pd.DatetimeIndex) -> bool:
    gaps = gaps_in_days(dates)
    return len(gaps) == 0 or bool(gaps.max() <= _PLAUSIBLE_GAP * np.median(gaps))


def _by_custom(readings: Readings, example: str, dayfirst: bool | None) -> Readings:
    """Of readings that fit the file equally well, keep those that people use for dates written like the example."""
    year_first = {form: dates for form, dates in readings.items() if form in _YEAR_FIRST}
    year_last = {form: dates for form, dates in readings.items() if form not in _YEAR_FIRST}
    if year_first and dayfirst is None and example.isdecimal():  # 210104
        return year_first
    if "." in example:  # nobody writes 01.02.2024 for the second of January
        year_last = {form: dates for form, dates in year_last.items() if _is_dayfirst(form) is not False} or year_last
    # The year comes last, unless that would turn what may be the days of a month into years.
    if dayfirst is None and all(_is_yearly(dates) for dates in year_last.values()):
        return year_last | year_first
    return year_last or year_first


def _is_yearly(dates: pd.DatetimeIndex) -> bool:
    gaps = gaps_in_days(dates)
    return len(gaps) > 0 and bool(gaps.min() >= 365) and not dates.is_year_end.all()
