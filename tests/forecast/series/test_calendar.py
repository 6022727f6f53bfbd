import json

import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Forecaster, Windows
from deap_gnp.forecast.series.calendar import Calendar

RNG = np.random.default_rng


def every(freq, n_rows, start="2021-01-04", **options):
    return pd.date_range(start, periods=n_rows, freq=freq, **options)


def only(dates, keep):
    return dates[keep(dates)]


def office_hours(dates):
    return (dates.day_of_week < 5) & (dates.hour >= 9) & (dates.hour < 17)


def short_saturday(dates):
    return office_hours(dates) | ((dates.day_of_week == 5) & (dates.hour >= 9) & (dates.hour < 12))


CALENDARS = {
    "mid-month": (every("MS", 60) + pd.Timedelta(days=14), 12),
    "the 30th": (pd.DatetimeIndex([pd.Timestamp("2020-01-30") + pd.DateOffset(months=i) for i in range(62)]), 12),
    "last business day": (every("BME", 60), 12),
    "first business day": (every("BMS", 60), 12),
    "third Friday": (every("WOM-3FRI", 60), 12),
    "last Friday": (every(pd.offsets.LastWeekOfMonth(weekday=4), 60), 12),
    "business quarters": (every("BQE", 60), 4),
    "half years": (every("6MS", 60), 2),
    "twice a month": (every("SME", 60), 24),
    "four weeks": (every("28D", 60), None),
    "business days": (every("B", 60), 5),
    "closed Sundays": (only(every("D", 90), lambda d: d.day_of_week < 6), 6),
    "Sunday to Thursday": (only(every("D", 90), lambda d: ~d.day_of_week.isin([4, 5])), 5),
    "three days a week": (only(every("D", 140), lambda d: d.day_of_week.isin([0, 2, 4])), 3),
    "days in a zone": (every("D", 90, tz="America/New_York"), 7),
    "weekday hours": (only(every("h", 24 * 28), lambda d: d.day_of_week < 5), 24),
    "office hours": (only(every("h", 24 * 21), office_hours), 8),
    "office hours in a zone": (only(every("h", 24 * 28, "2021-03-01", tz="Europe/Berlin"), office_hours), 8),
    "short Saturdays": (only(every("h", 24 * 42), short_saturday), 43),
    "three meals": (only(every("h", 24 * 30), lambda d: d.hour.isin([8, 12, 19])), 3),
    "quarter hours": (every("15min", 400), 96),
    "ten minutes": (every("10min", 400), 144),
    "six hours": (every("6h", 80), 4),
    "seconds": (every("s", 80), None),
}


@pytest.mark.parametrize("missing", [[], [7, 30]])
@pytest.mark.parametrize("name", CALENDARS)
def test_gaps_seasons_and_future_dates_follow_from_the_calendar(name, missing):
    dates, season = CALENDARS[name]
    windows = Windows(pd.Series(np.arange(2.0, len(dates) + 2), dates)[:-10].drop(dates[missing]))
    assert np.flatnonzero(np.isnan(windows.values)).tolist() == missing
    assert windows.season == season
    saved = Calendar(**json.loads(json.dumps(vars(windows.calendar))))
    assert saved.after(10).tolist() == dates[-10:].tolist()


@pytest.mark.parametrize(
    "freq", ["MS", "3ME", "QS-OCT", "QE-DEC", "YE-DEC", "BME", "W-FRI", "WOM-2TUE", "B", "D", "bh", "h", "30min"]
)
def test_a_calendar_saved_as_only_a_frequency_goes_on_by_it(freq):
    dates = every(freq, 30, tz="Europe/Berlin")
    calendar = Calendar(dates[19].isoformat(), freq, "Europe/Berlin")
    assert calendar.after(10).tolist() == dates[20:].tolist()
    assert calendar.grid.rows(dates).tolist() == list(range(-19, 11))


@pytest.mark.parametrize("name", ["mid-month", "last business day"])
def test_a_missing_month_does_not_move_the_peak(name):
    dates = only(CALENDARS[name][0], lambda d: d < "2025-11")
    sales = pd.Series(np.where(dates.month == 12, 160, 100) + RNG(0).normal(size=len(dates)), dates).drop(dates[40])
    forecast = Forecaster(seed=0).fit(sales).forecast(3)
    assert forecast.index.month.tolist() == [11, 12, 1]
    np.testing.assert_allclose(forecast, [100, 160, 100], atol=4)


def test_opening_hours_survive_saving_and_place_a_history(tmp_path):
    dates = CALENDARS["office hours"][0]
    visits = pd.Series(np.where(dates.hour == 9, 50, 20) + RNG(0).normal(size=len(dates)), dates)
    Forecaster(seed=0).fit(visits).save(tmp_path / "model.json")
    loaded = Forecaster.load(tmp_path / "model.json")
    assert loaded.forecast(1).to_dict() == {pd.Timestamp("2021-01-25 09:00"): pytest.approx(50, abs=2)}
    assert loaded.predict(visits[3:40]) == pytest.approx(50, abs=2)


def test_rows_that_are_a_little_early_or_late_keep_their_step():
    late = every("h", 100) + pd.to_timedelta(RNG(0).integers(-40, 40, 100), unit="s")
    windows = Windows(pd.Series(np.arange(100.0), late).drop(late[50]))
    assert (windows.season, len(windows.values)) == (24, 100)
    fridays = every("W-FRI", 30)
    before_holidays = fridays.where(~np.isin(np.arange(30), [11, 29]), fridays - pd.Timedelta(days=1))
    assert Calendar.of(before_holidays).after(1)[0] == fridays[-1] + pd.Timedelta(days=7)


def test_two_closed_sundays_are_enough_if_nothing_else_is_absent():
    assert Calendar.of(only(every("D", 20), lambda d: d.day_of_week < 6)).after(1)[0] == pd.Timestamp("2021-01-25")


def test_a_day_of_seconds_is_too_long_for_a_season():
    assert Calendar.of(every("s", 100)).season(1_000_000) is None


def test_holidays_and_one_open_sunday_pass(caplog):
    days = every("B", 250)
    days = days.delete(np.arange(5, 250, 17)).union([pd.Timestamp("2021-05-02")])
    windows = Windows(pd.Series(RNG(0).integers(1, 9, len(days)), days))
    assert (windows.season, len(windows.values)) == (5, 250)
    assert "usually closed, the first at 2021-05-02" in caplog.text


def sale_days(share):
    days = every("D", 300)
    sales = pd.Series(RNG(0).integers(3, 8, 300) * (RNG(1).random(300) < share), days, name="units")
    return sales[sales > 0]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.8])
def test_days_without_a_sale_must_be_explained(share):
    sales = sale_days(share)
    with pytest.raises(ValueError, match="--absent"):
        Forecaster().fit(sales)
    whole = sales.asfreq("D")
    np.testing.assert_array_equal(Windows(sales, absent="zero").values[:, 0], whole.fillna(0))
    np.testing.assert_array_equal(Windows(sales, absent="unknown").values[:, 0], whole)
    np.testing.assert_array_equal(Windows(sales, absent="skip").values[:, 0], sales)


def test_the_command_takes_absent_days_as_zeros(command, tmp_path):
    sales = sale_days(0.3)
    sales.to_csv(tmp_path / "sales.csv")
    assert command("forecast", tmp_path / "sales.csv")[0] == 2
    out = command("forecast", tmp_path / "sales.csv", "--absent", "zero", "--json", "--out", tmp_path / "out")[1]
    mean = np.mean([row["forecast"] for row in json.loads(out)["forecast"]])
    assert mean == pytest.approx(sales.sum() / 300, abs=0.5)
    assert Forecaster.load(tmp_path / "out" / "model.json").absent == "zero"


def test_a_forecast_starts_after_the_last_value():
    sales = pd.Series([*range(30), np.nan, np.nan], every("MS", 32))
    forecaster = Forecaster(seed=0).fit(sales)
    assert forecaster.forecast(1).to_dict() == {sales.index[30]: pytest.approx(30, abs=0.5)}
    assert forecaster.predict(sales) == pytest.approx(30, abs=0.5)


def test_two_rows_in_one_step_are_refused():
    dates = every("h", 100).union([pd.Timestamp("2021-01-05 10:07")])
    with pytest.raises(ValueError, match="10:07"):
        Windows(pd.Series(1.0, dates))
