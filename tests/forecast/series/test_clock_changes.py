import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Forecaster, Windows, read_series
from deap_gnp.forecast.series.reading import as_table


def visits(start, n_days, freq="h", zone="Europe/Berlin"):
    """A peak in the hour from nine by the local clock."""
    times = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days=n_days), freq=freq, tz=zone, name="time")[:-1]
    noise = np.random.default_rng(0).normal(size=len(times))
    return pd.Series(np.where(times.hour == 9, 100, 20) + noise, times, name="visits")


def from_file(series, folder):
    series.to_csv(folder / "visits.csv")
    return read_series(folder / "visits.csv")


FORMS = {
    "zoned index": lambda series, _: series,
    "zoned column": lambda series, _: series.reset_index(),
    "text with offsets": lambda series, _: series.reset_index().astype({"time": str}),
    "file with offsets": from_file,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("start", ["2021-03-22", "2021-10-25"])
def test_a_daily_peak_keeps_its_local_hour(tmp_path, form, start):
    forecast = Forecaster(window=2, seed=0).fit(FORMS[form](visits(start, 10), tmp_path)).forecast(24)
    assert forecast.index.hour.tolist() == list(range(24))
    np.testing.assert_allclose(forecast, np.where(forecast.index.hour == 9, 100, 20), atol=4)


@pytest.mark.parametrize(("start", "freq"), [("2021-03-20", "h"), ("2021-10-23", "30min")])
def test_a_saved_model_follows_a_change_that_is_yet_to_come(tmp_path, start, freq):
    series = visits(start, 10, freq)
    n_fitted = len(visits(start, 7, freq))
    Forecaster(window=2, seed=0).fit(series[:n_fitted]).save(tmp_path / "model.json")
    loaded = Forecaster.load(tmp_path / "model.json")
    forecast = loaded.forecast(len(series) - n_fitted)
    assert forecast.index.tolist() == series.index[n_fitted:].tolist()
    np.testing.assert_allclose(forecast, series[n_fitted:], atol=6)
    before_peak = series[: np.flatnonzero(series > 50)[-1]]
    for history in before_peak, before_peak[-5:].tz_convert("UTC"), before_peak.tz_localize(None):
        assert loaded.predict(history) == pytest.approx(100, abs=6)


@pytest.mark.parametrize("form", FORMS)
def test_opening_hours_stay_local(tmp_path, form):
    series = visits("2021-03-15", 28).between_time("09:00", "16:00")
    windows = Windows(FORMS[form](series, tmp_path))
    assert windows.season == 8
    assert windows.values[:, 0] == pytest.approx(series.to_numpy())
    assert windows.calendar.after(8).hour.tolist() == list(range(9, 17))


def test_offsets_explain_a_repeated_hour_on_any_day(tmp_path):
    series = visits("2023-10-25", 3, zone="Africa/Cairo")  # whose clocks go back on a Thursday
    assert from_file(series, tmp_path).index.tolist() == pd.date_range("2023-10-25", periods=72, freq="h").tolist()


def test_offsets_of_several_places_are_read_as_utc():
    cells = ["2024-01-01 09:00+09:00", "2024-01-01 01:00Z", "2023-12-31 21:00-05:00"]
    assert as_table(pd.DataFrame({"time": cells, "y": [5, 3, 4]}), []).index.hour.tolist() == [0, 1, 2]
