import io

import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Windows, read_series
from deap_gnp.forecast.series.reading import as_table

MONTHS = pd.date_range("2019-01-01", periods=30, freq="MS")
QUARTERS = pd.date_range("2012-01-01", periods=30, freq="QS")
WEEKS = pd.date_range("2020-09-07", periods=30, freq="7D")  # 2020 has a week 53
DAYS = pd.date_range("2024-01-20", periods=30)
HOURS = pd.date_range("2024-01-01", periods=30, freq="h")
YEARS = pd.Index([*range(1980, 1990), *range(1992, 2012)])
SALES = [100 + 7 * (row % 5) + row for row in range(30)]


@pytest.fixture(params=["file", "DataFrame", "index"])
def read(request, tmp_path):
    def read_text(text):
        if request.param == "file":
            (tmp_path / "series.csv").write_text(text)
            return read_series(tmp_path / "series.csv")
        return as_table(pd.read_csv(io.StringIO(text), index_col=0 if request.param == "index" else None), [])

    return read_text


def csv(header, rows):
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("header", "times", "spell"),
    [
        ("Month", MONTHS, lambda d: f"{d:%b %y}"),
        ("TIME", MONTHS, lambda d: f"{d:%YM%m}"),
        ("Title", MONTHS, lambda d: f"{d:%Y %b}".upper()),
        ("Date", MONTHS, lambda d: (d - pd.Timestamp("1899-12-30")).days),
        ("Date", DAYS, lambda d: (d - pd.Timestamp("1899-12-30")).days),
        ("time", MONTHS, lambda d: f"{d.year + (d.month - 1) / 12:.4f}"),
        ("Quarter", QUARTERS, lambda d: f"{d.year} Q{d.quarter}"),
        ("Quarter", QUARTERS, lambda d: f"Q{d.quarter} {d.year}"),
        ("Quarter", QUARTERS, lambda d: f"{d.quarter}Q{d:%y}"),
        ("Week", WEEKS, lambda d: f"{d:%G-W%V}"),
        ("Woche", WEEKS, lambda d: f"KW {d:%V/%G}"),
        ("week", WEEKS, lambda d: f"{d:%G%V}"),
        ("week", WEEKS, lambda d: f"{d:%G-%V}"),
        ("quarter", QUARTERS, lambda d: f"{d.year}{d.quarter}"),
        ("Season", YEARS, lambda y: f"{y % 100:02}/{(y + 1) % 100:02}"),
        ("Jahr", YEARS, str),
        ("Vuosi", YEARS, str),
        ("Year", YEARS, lambda y: f"{y}-{(y + 1) % 100:02}"),
        ("Year", YEARS, lambda y: f"{y}/{y + 1}"),
        ("Year", YEARS, lambda y: f"FY{y}"),
        ("Year,Month", MONTHS, lambda d: f"{d.year},{d.month}"),
        ("Month,Year", MONTHS, lambda d: f"{d:%B,%Y}"),
        ("Vuosi,Kuukausi", MONTHS, lambda d: f"{d.year},{d.month}"),
        ("Year,Period", QUARTERS, lambda d: f"{d.year},Q{d.quarter}"),
        ("year,week", WEEKS, lambda d: f"{d:%G,%V}"),
        ("year,month,day", DAYS, lambda d: f"{d.year},{d.month},{d.day}"),
        ("Date,Time", HOURS, lambda d: f"{d:%Y-%m-%d,%H:%M}"),
        ("Date,Hour", HOURS, lambda d: f"{d:%Y-%m-%d},{d.hour + 1}"),
    ],
)
def test_times_are_read_however_they_are_spelt(read, header, times, spell, direction):
    rows = [f"{spell(time)},{value}" for time, value in zip(times, SALES, strict=True)]
    table = read(csv(f"{header},Sales", rows[::direction]))
    assert table.to_dict() == {"Sales": dict(zip(times, SALES, strict=True))}


def test_dates_come_before_row_numbers(read):
    rows = [f"{row},{month:%Y-%m-%d},{row}.5" for row, month in enumerate(MONTHS[::-1])]
    assert read(csv("n,date,y", rows))["y"].to_dict() == {month: row + 0.5 for row, month in enumerate(MONTHS[::-1])}


def test_a_target_that_counts_up_is_no_column_of_times():
    assert Windows(pd.DataFrame({"total": range(30), "x": SALES}), "total").columns == ["total", "x"]


def test_a_first_column_that_is_not_understood_stops_the_run(read):
    with pytest.raises(ValueError, match="'Period' is not understood"):
        read(csv("Period,Sales", [f"term {'abcdefghij'[row]},{row + 5}" for row in range(10)]))


def test_a_week_that_does_not_exist_is_named(read):
    with pytest.raises(ValueError, match="2021-W53"):
        read(csv("Week,Sales", [f"2021-W{week},7" for week in range(44, 54)]))


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("unique_id,ds,y", lambda series, row: f"{'ab'[series]},{row}"),
        ("unique_id,ds,y", lambda series, row: f"{series},{30 * series + row}"),
        ("store,t,y", lambda series, row: f"{'ab'[series]},{30 * series + row}"),
        ("date,shop,y", lambda series, row: f"{DAYS[row]:%Y-%m-%d},{'ab'[series]}"),
    ],
)
def test_stacked_series_are_never_joined(read, header, spell):
    with pytest.raises(ValueError, match="holds 2 series"):
        read(csv(header, [f"{spell(series, row)},{SALES[row]}" for series in (0, 1) for row in range(30)]))


def test_one_named_series_is_read(read):
    rows = [f"a,{row},{row}.5" for row in (4, 3, 2, 1)]
    assert read(csv("unique_id,ds,y", rows))["y"].tolist() == [1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize(("zone", "day"), [("America/New_York", "2021-11-06"), ("Australia/Sydney", "2021-04-03")])
@pytest.mark.parametrize("per_hour", [1, 4])
def test_the_hour_that_comes_twice_is_averaged(read, zone, day, per_hour):
    times = pd.date_range(day, periods=60 * per_hour, freq=f"{60 // per_hour}min", tz=zone).tz_localize(None)
    table = read(csv("time,kw", [f"{time},{row}" for row, time in enumerate(times)]))
    assert table.index.tolist() == times.unique().tolist()
    twice = times[times.duplicated()][0]
    assert table["kw"][twice] == np.flatnonzero(times == twice).mean()


def test_another_repeated_hour_is_refused(read):
    with pytest.raises(ValueError, match="2024-01-01 02:00"):
        read(csv("time,kw", [f"{time},{row}" for row, time in enumerate(HOURS.insert(2, HOURS[2]))]))


def test_less_than_one_is_a_half(tmp_path, caplog):
    rows = [f"{week:%Y-%m-%d},{'<1' if row < 20 else row}" for row, week in enumerate(WEEKS)]
    (tmp_path / "trends.csv").write_text(csv("Category: All\n\nWeek,word", rows))
    assert read_series(tmp_path / "trends.csv")["word"].tolist() == [0.5] * 20 + list(range(20, 30))
    assert "<1" in caplog.text
    assert as_table(pd.Series(["<1", 4, "< 10"]), [])["value"].tolist() == [0.5, 4, 5]


def test_a_decimal_mark_is_never_guessed(read):
    with pytest.raises(ValueError, match="decimal"):
        read(csv("Month,Preis", [f'{month:%Y-%m},"1,{value}"' for month, value in zip(MONTHS, SALES, strict=True)]))


@pytest.mark.parametrize(
    "text",
    [
        "month,sales\n2020-01,1200.5\n2020-02,1300\n2020-03,\n",
        "Sales report\n\nmonth;sales\n01.03.2020;\n01.02.2020;1.300\n\n01.01.2020;1.200,5\n",
        'month,sales\nJan 2020,"$1,200.50"\nFeb 2020,"$1,300"\nMar 2020,n/a\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "sales.csv").write_text(text)
    sales = read_series(tmp_path / "sales.csv")["sales"].dropna()
    assert sales.to_dict() == {pd.Timestamp("2020-01-01"): 1200.5, pd.Timestamp("2020-02-01"): 1300}


def test_one_column_with_decimal_commas(tmp_path):
    (tmp_path / "sales.csv").write_text("Umsatz\n100,5\n106,0\n")
    assert read_series(tmp_path / "sales.csv", decimal=",")["Umsatz"].tolist() == [100.5, 106]
    with pytest.raises(ValueError, match="decimal"):
        read_series(tmp_path / "sales.csv")


@pytest.mark.parametrize("form", [list, pd.Series, lambda cells: pd.DataFrame({"month": MONTHS, "sales": cells})])
def test_a_doubtful_mark_in_memory_gets_a_remedy_that_can_be_followed(form):
    with pytest.raises(ValueError, match=r"1,100 could have .* numbers first, .* read_series\(path, decimal="):
        Windows(form([f"1,{value}" for value in SALES]))
