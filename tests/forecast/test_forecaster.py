import json
import random

import numpy as np
import pandas as pd
import pytest

from deap_gnp import datasets
from deap_gnp.forecast import Forecaster

RNG = np.random.default_rng


def seasonal(n_rows=120, noise=0.5):
    t = np.arange(n_rows)
    values = 50 + 0.5 * t + 10 * np.sin(2 * np.pi * t / 12) + RNG(0).normal(0, noise, n_rows)
    return pd.Series(values, pd.date_range("2000-01-01", periods=n_rows, freq="MS"), name="sales")


def driven(n_rows=300):
    table = pd.DataFrame(RNG(0).normal(size=(n_rows + 4, 5)), columns=list("abcde"))
    return table.assign(y=table["b"].shift(2) * table["d"].shift(4) + 0.1 * table.pop("e")).iloc[4:]


@pytest.mark.parametrize(
    "form", [lambda s: s, lambda s: s.to_numpy(), lambda s: s.to_period(), lambda s: s.reset_index()]
)
def test_trend_and_season_are_continued(form):
    forecaster = Forecaster(seed=0).fit(form(seasonal()[:100]))
    np.testing.assert_allclose(forecaster.forecast(20), seasonal(noise=0)[100:], atol=1.5)
    assert forecaster.predict(form(seasonal()[:100])) == pytest.approx(np.asarray(forecaster.forecast(1))[0])
    for start, stop in (17, 95), (101, 119):  # a history may begin anywhere in the cycle
        assert forecaster.predict(form(seasonal()[start:stop])) == pytest.approx(seasonal(noise=0).iloc[stop], abs=1.5)


@pytest.mark.parametrize("freq", ["MS", "ME", "QE", "YS", "W-FRI", "B", "D", "h", "15min"])
def test_forecasts_are_dated_also_across_missing_rows(freq):
    dates = pd.date_range("2001-01-01", periods=63, freq=freq, tz="Europe/Berlin" if freq == "h" else None)
    series = pd.Series(np.arange(60.0), dates[:60]).drop(dates[[7, 30, 31]])
    forecaster = Forecaster(seed=0).fit(series)
    assert forecaster.forecast(3).index.tolist() == forecaster.interval(3).lower.index.tolist() == dates[60:].tolist()
    np.testing.assert_allclose(forecaster.forecast(3), [60, 61, 62], atol=0.5)


def test_it_finds_the_cells_and_the_horizon_and_needs_no_future_inputs():
    table = driven()
    forecaster = Forecaster(window=(1, 5), horizon=(1, 3), seed=0).fit(table[:-3], "y")
    assert (forecaster.inputs_, forecaster.horizon_, forecaster.window_) == ([("b", 0), ("d", 2)], 2, 3)
    np.testing.assert_allclose(forecaster.forecast(2), table["y"][-3:-1], atol=0.4)
    assert forecaster.predict(table[-6:-3]) == pytest.approx(forecaster.forecast(2).iloc[1])
    assert "b[t]" in forecaster.to_text()
    assert 'label="d[t-2]"' in forecaster.to_dot()


def test_a_chaotic_series_is_learnt_and_iterated():
    values = [0.3]
    for _ in range(303):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    np.testing.assert_allclose(Forecaster(seed=0).fit(values[:300]).forecast(4), values[300:], atol=0.05)


@pytest.mark.parametrize("persistence", [0.7, 1.0])
def test_intervals_hold_what_they_claim(persistence):
    held = []
    for seed in range(60):
        values = [0.0]
        for shock in RNG(seed).normal(size=105):
            values.append(persistence * values[-1] + shock)
        lower, upper = Forecaster(seed=0).fit(values[:100]).interval(6, 0.8)
        held.append((lower < values[100:]) & (values[100:] < upper))
    assert np.mean(held) == pytest.approx(0.8, abs=0.08)


def test_a_long_cycle_is_not_mistaken_for_wandering():
    assert Forecaster(seed=0).fit(datasets.load_series()).forecast(10).loc[1995:1997].max() < 50


def test_a_seed_fixes_the_result_and_leaves_random_alone():
    before = random.getstate()
    first, second = (Forecaster(seed=3, n_jobs=n).fit(datasets.load_series()).forecast(5) for n in (1, 2))
    assert first.equals(second)
    assert first.index.tolist() == list(range(1989, 1994))
    assert random.getstate() == before


@pytest.mark.parametrize(("data", "target"), [(seasonal().mask(lambda s: s > 115), None), (driven(120), "y")])
def test_a_loaded_forecaster_forecasts_the_same(tmp_path, data, target):
    saved = Forecaster(seed=0).fit(data, target)
    saved.save(tmp_path / "model.json")
    loaded = Forecaster.load(tmp_path / "model.json")
    assert loaded.forecast(4).equals(saved.forecast(4))
    assert loaded.interval(4).upper.equals(saved.interval(4).upper)
    assert (loaded.predict(data[:50]), loaded.inputs_) == (saved.predict(data[:50]), saved.inputs_)


@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize("values", [[7.5] * 6, [0] * 200, [-3e15] * 50])
def test_a_constant_is_forecast_as_itself(values, preset):
    forecaster = Forecaster(seed=0, preset=preset).fit(values)
    np.testing.assert_allclose([forecaster.forecast(3), *forecaster.interval(3)], values[0])


def test_gaps_give_no_nan():
    table = driven(80).mask(RNG(1).random((80, 5)) < 0.15)
    table.iloc[[0, -1]] = np.nan
    forecaster = Forecaster(seed=0).fit(table, "y")
    assert np.isfinite([*forecaster.forecast(100), *forecaster.interval(3).lower, forecaster.predict(table)]).all()


def test_the_articles_example_runs():
    forecaster = Forecaster(window=3, horizon=(1, 3), preset="paper", seed=0).fit(
        datasets.load_series("nibs"), "avg_price"
    )
    assert (forecaster.window_, forecaster.trust_, len(forecaster.model.committee.networks)) == (3, 1, 1)
    assert forecaster.forecast(3).between(0, 40).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Forecaster().fit([1, 2, 3]), "too few rows"),
        (lambda: Forecaster(window=30).fit(range(20)), "a window of 30 and a horizon of 1 need 34, not 20"),
        (lambda: Forecaster().fit([*range(20), "oops"]), "'oops' at 20"),
        (lambda: Forecaster().fit(driven()), "say which column"),
        (lambda: Forecaster().fit(driven(), "z"), "no column of numbers named 'z'"),
        (lambda: Forecaster().fit(seasonal().iloc[[0, 1, 2, 2, 3, 4, 5]]), "2000-03-01"),
        (lambda: Forecaster().fit([]), "cells"),
        (lambda: Forecaster(window=(5, 2)), "window"),
        (lambda: Forecaster(horizon=0), "horizon"),
        (lambda: Forecaster().forecast(1), "not fitted"),
        (lambda: Forecaster(window=5).fit(range(30)).predict([1, 2]), "the window is 5"),
        (lambda: Forecaster().fit(range(30)).interval(2, level=90), "level"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_command(command, tmp_path):
    status, out, _ = command("forecast", "--steps", 2)
    assert status == 0
    assert all(text in out for text in ("Window", "Horizon", "Inputs", "naive", "linear", "1990"))
    driven(150).to_csv(tmp_path / "table.csv")
    result = json.loads(command("forecast", tmp_path / "table.csv", "--target", "y", "--horizon", "1:3", "--json")[1])
    assert (result["horizon"], len(result["forecast"])) == (2, 10)
    assert result["held_out"]["evolved"]["RMSE"] < result["held_out"]["linear"]["RMSE"] / 2
    assert command("forecast", "--window", "a:b")[0] == 2


@pytest.mark.parametrize(
    "spell", [lambda d: d.strftime("%Y-%m-%d"), lambda d: d.date, lambda d: d.year * 100 + d.month]
)
def test_a_column_of_dates_orders_the_rows(spell):
    table = pd.DataFrame({"when": spell(seasonal().index), "sales": seasonal().to_numpy()})[::-1]
    assert Forecaster(seed=0).fit(table).forecast(2).equals(Forecaster(seed=0).fit(seasonal()).forecast(2))


def test_months_are_months_on_any_day():
    forecaster, later = Forecaster(seed=0).fit(seasonal()[:100]), seasonal().shift(14, "D")
    assert forecaster.predict(later.tz_localize("UTC")) == forecaster.predict(seasonal())
    assert Forecaster(seed=0).fit(later).forecast(1).index[0] == pd.Timestamp("2010-01-15")


def test_periods_come_back_as_periods_with_several_levels(tmp_path):
    sales = seasonal(40).to_period()
    Forecaster(window=1, seed=0).fit(sales).save(tmp_path / "model.json")
    forecaster = Forecaster.load(tmp_path / "model.json")
    table = forecaster.forecast(3, [80, 95])
    pd.testing.assert_index_equal(table.index, pd.period_range("2003-05", periods=3, freq="M"))
    assert (np.diff(table[["lo-95", "lo-80", "forecast", "hi-80", "hi-95"]]) > 0).all()
    assert forecaster.forecast(3, level=0.8)["upper"].tolist() == table["hi-80"].tolist()
    assert forecaster.backtest(sales, 2).index.equals(sales.index[-2:])


def test_scikit_learn_can_clone_it():
    from sklearn.base import clone

    forecaster = Forecaster(season=(48, 336), holidays="US").set_params(window=(2, 5))
    assert clone(forecaster).get_params() == forecaster.get_params()
    for mistake in {"windows": 3}, {"seed": 1, "window": 0}:
        with pytest.raises(ValueError, match="window"):
            forecaster.set_params(**mistake)
    assert (forecaster.window, forecaster.seed) == ((2, 5), None)
