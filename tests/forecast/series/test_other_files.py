import pandas as pd
import pytest

from deap_gnp.forecast import read_series

MONTHS = pd.date_range("2019-01", periods=30, freq="MS")
QUARTERS = pd.date_range("2012-01", periods=30, freq="QS")
DAYS = pd.date_range("2023-01-02", periods=30)
HALF_HOURS = pd.date_range("2023-01-20", periods=96, freq="30min")


@pytest.fixture
def read(tmp_path):
    def read(header, times, encoding="utf-8"):
        """Number the times, and write them newest first."""
        rows = [f"{time},{100 + number**2}" for number, time in enumerate(times)]
        path = tmp_path / "series.csv"
        path.write_bytes("\n".join([header, *reversed(rows), ""]).encode(encoding))
        return read_series(path)

    return read


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "sty lut mar kwi maj cze lip sie wrz paź lis gru",
    ],
)
@pytest.mark.parametrize(("header", "form"), [("when,y", "{}-%y"), ("when,y", "%y-{}"), ("year,month,y", "%Y,{}")])
def test_months_in_other_languages(read, names, header, form):
    times = [month.strftime(form).format(names.split()[month.month - 1]) for month in MONTHS]
    assert read(header, times).index.tolist() == MONTHS.tolist()


@pytest.mark.parametrize(
    ("header", "dates", "spell"),
    [
        ("Month", MONTHS, "{:%m.%Y}".format),
        ("Month", MONTHS, lambda date: float(f"{date:%Y.%m}")),
        ("Period", QUARTERS, "{0.year}.{0.quarter}".format),
        ("Period", QUARTERS, "{0.quarter}. Quartal {0.year}".format),
        ("Updated,Period", MONTHS, "14/03/24 23:00:00,{:%Y-%m}".format),
        ("id,Order Date", DAYS, "7,{:%Y%m%d}".format),
        ("Order Date", DAYS, lambda date: (date - pd.Timestamp("1899-12-30")).days),
        ("YEAR,DOY", DAYS, "{:%Y,%j}".format),
        ("when", HALF_HOURS, lambda date: int(date.timestamp())),
        ("STATION,MESS_DATUM", HALF_HOURS, "44,{:%Y%m%d%H%M}".format),
        ("Year,Month,Day,Hour,Minute", HALF_HOURS, "{:%Y,%m,%d,%H,%M}".format),
        ("MTU", HALF_HOURS, lambda date: f"{date:%d.%m.%Y %H:%M} - {date + HALF_HOURS.freq:%d.%m.%Y %H:%M}"),
    ],
)
def test_other_times_are_read_oldest_first(read, header, dates, spell):
    table = read(f"{header},y", map(spell, dates))
    assert table.index.tolist() == dates.tolist()
    assert table["y"].is_monotonic_increasing


def test_large_numbers_that_grow_are_not_unix_times(read):
    assert "people" in read("people,y", [1_200_000_000 + 1_234_567 * year for year in range(30)])


def test_weeks_without_a_year_count_on_past_the_new_year(read):
    table = read("Week,y", [*range(40, 53), *range(1, 9)])
    assert table.index.tolist() == list(range(40, 61))
    assert table["y"].is_monotonic_increasing


def test_days_without_a_year_are_not_years(read):
    with pytest.raises(ValueError, match="not understood as times"):
        read("Date,y", DAYS[:18].strftime("%b %d"))


@pytest.mark.parametrize(
    ("names", "encoding"),
    [("Máximo,Mínimo", "cp1252"), ("Año,Día", "cp1252"), ("Preço,Média", "cp1252"), ("天気,売上", "cp932")],
)
def test_a_few_letters_show_the_encoding(read, names, encoding):
    assert ",".join(read(f"Fecha,{names}", DAYS.strftime("%Y-%m-%d,7.5"), encoding)) == names
