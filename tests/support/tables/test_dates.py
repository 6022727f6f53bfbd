import pandas as pd
import pytest

from deap_gnp.support.tables import check_order, join_date_and_time, parse_dates

DAYS = pd.bdate_range("2009-11-02", periods=90)


def parse(cells, **options):
    return parse_dates(pd.Series(cells), **options).tolist()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "form",
    [
        *("%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y%m%d", "%d%m%y", "%d-%m-%y", "%m/%d/%y", "%Y%m%d", "%d%m%Y", "%m%d%Y"),
        *("%A, %d %B %Y", "%d%b%Y", "%Y年%m月%d日", "%Y%m%d%H%M", "%m/%d/%Y %I:%M %p", "%a %b %d %H:%M:%S UTC %Y"),
    ],
)
def test_spellings(form, order):
    text = DAYS[::order].strftime(form)
    assert parse(text) == DAYS[::order].tolist()
    if text.str.isdecimal().all():
        assert parse(text.astype("int64")) == DAYS[::order].tolist()


def test_month_names_in_other_languages():
    cells = ["3. März 2021", "3 avr. 2021", "3 de mayo de 2021", "3 giu 2021", "3 juil. 2021", "3rd Sept 2021"]
    assert [date.month for date in parse(cells)] == [3, 4, 5, 6, 7, 9]


def test_spacing_tells_months_from_days():
    months = pd.date_range("2020", periods=30, freq="MS")
    assert parse(months.strftime("%d/%m/%Y")) == parse(months.strftime("%m/%d/%Y")) == months.tolist()


@pytest.mark.parametrize("cells", [["01/02/2021", "01/03/2021"], ["21-01-13", "21-01-14", "21-01-15"]])
def test_readings_that_fit_equally_are_refused(cells):
    with pytest.raises(ValueError, match="ambiguous"):
        parse(cells)


def test_each_unix_stamp_has_its_own_unit():
    assert parse([1735603200000, 1735689600000000, 1735776000]) == pd.date_range("2024-12-31", periods=3).tolist()
    around_1970 = pd.date_range("1968", "1980", freq="MS")
    assert parse(around_1970.as_unit("ms").asi8) == around_1970.tolist()


def test_an_odd_stamp_leaves_daily_dates_local():
    cells = ["29.10.2021 00:00 GMT+0300", "30.10.2021 00:00 GMT+0300", "30.10.2021 23:00 GMT+0200"]
    assert parse(cells) == pd.date_range("2021-10-29", periods=3).tolist()


@pytest.mark.parametrize(
    "times", [["09:00", "16:00"], [900, 1600], ["090000", "160000"], [9, 16], ["9:00 AM", "4:00 PM"]]
)
@pytest.mark.parametrize("day", ["2021-01-14", 20210114, "210114", 44210, pd.Timestamp("2021-01-14")])
def test_date_and_time_in_two_columns(day, times):
    joined = join_date_and_time(pd.Series([day, day]), pd.Series(times))
    assert parse(joined) == [pd.Timestamp("2021-01-14 09:00"), pd.Timestamp("2021-01-14 16:00")]


def test_order_that_is_sound_or_nearly_so():
    notes = []
    check_order(DAYS, notes)
    check_order(DAYS[::-1].repeat(2).insert(3, pd.NaT), notes)
    assert not notes
    check_order(DAYS[50:].append(DAYS[:50]), notes)
    check_order(DAYS[50:].append(DAYS[:50][::-1]), notes)
    check_order(DAYS.delete(5).insert(40, DAYS[5]), notes)
    assert len(notes) == 3


def test_scrambled_order_and_mistyped_years_are_refused():
    swapped = pd.DatetimeIndex([day.replace(month=day.day, day=day.month) if day.day <= 12 else day for day in DAYS])
    with pytest.raises(ValueError, match="2009-11-13 follows 2009-12-11"):
        check_order(swapped, [])
    with pytest.raises(ValueError, match="2001-01-05 is out of order"):
        check_order(DAYS.insert(40, pd.Timestamp("2001-01-05")), [])
