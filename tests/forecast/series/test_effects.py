import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.cycles import Cycles
from deap_gnp.forecast.series.drivers import Drivers, Term, day_numbers
from deap_gnp.forecast.series.history import History

DAYS = pd.date_range("2019", "2022-12-31")
NOISE, SHOCKS, DRIVER = np.random.default_rng(0).normal(size=(3, len(DAYS)))


def fit(values, *known, times=DAYS, country=None):
    calendar = Calendar.of(times)
    columns = np.reshape(known, (-1, len(times))).T
    drivers = Drivers(np.arange(len(times)), day_numbers(times), columns, calendar, country)
    return History.fit(np.asarray(values, float), drivers, Cycles.of(calendar, len(times), None), None)


@pytest.mark.parametrize("values", [NOISE, SHOCKS.cumsum(), np.full(len(DAYS), 3.0)])
def test_nothing_is_found_where_there_is_nothing(values):
    assert fit(values).effects.terms == ()


def test_a_driver_that_only_shares_a_trend_has_no_effect():
    trend = 0.5 * np.arange(len(DAYS))
    assert fit(trend + SHOCKS.cumsum(), trend + DRIVER.cumsum()).unit_effect(0) == pytest.approx(0, abs=0.08)


def test_an_effect_may_bend_and_gaps_do_not_bias_it():
    values = np.where(SHOCKS > 1, np.nan, 5 * np.abs(DRIVER) + NOISE)
    history = fit(values, DRIVER)
    assert np.nanstd(history.effects.remove(values, history.design) - NOISE) < 0.2


def test_a_date_that_stands_out_each_year_is_found_and_a_single_outlier_is_not():
    values = NOISE - 10 * ((DAYS.month == 12) & (DAYS.day == 25)) + 30 * (DAYS == "2020-05-05")
    assert fit(values).effects.terms == (Term("date", 1225),)


def test_a_day_that_moves_with_the_week_is_found():
    thanksgivings = (DAYS.month == 11) & (DAYS.day_of_week == 3) & (DAYS.day >= 22) & (DAYS.day <= 28)
    (term,) = fit(NOISE - 10 * thanksgivings).effects.terms
    assert term in (Term("nth weekday", 1143), Term("last weekday", 1103))  # which these years cannot tell apart


def test_recent_years_count_more():
    wave = np.sin(2 * np.pi * np.arange(len(DAYS)) / 365.2425)
    effects = fit(np.where(DAYS.year < 2021, 10, 20) * wave + 10 * NOISE).effects
    assert effects.terms[0] == Term("sine", number=pytest.approx(365.2425))
    assert 16 < effects.coefficients[0] < 20


def test_easter_moves_between_months():
    months = pd.date_range("2005", "2019-12", freq="MS")
    easters = pd.date_range("2005", "2020", freq=pd.offsets.Easter()) - pd.Timedelta(days=2)
    history = fit(8 * months.to_period().isin(easters.to_period("M")) + NOISE[:180], times=months, country="GB")
    assert np.std(history.effects.remove(history.values, history.design)[3::12]) < 1.5
