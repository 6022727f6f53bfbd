import json

import holidays
import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast import Forecaster

STEPS = 14


def shop(n_rows=300):
    """Promotions add 20 and fall mostly on the busy days; each unit of price takes 3 away; the level wanders."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-02", periods=n_rows + STEPS, name="date")
    is_weekend = days.day_of_week >= 5
    promo = (rng.random(len(days)) < np.where(is_weekend, 0.5, 0.1)).astype(float)
    price = 10 + rng.normal(size=len(days))
    level = 200 + rng.normal(0, 0.2, len(days)).cumsum()
    sales = level + 30 * is_weekend + 20 * promo - 3 * price + rng.normal(size=len(days))
    return pd.DataFrame({"sales": sales, "promo": promo, "price": price}, days)


PAST, FUTURE = shop()[:-STEPS], shop()[-STEPS:]
PLAN = FUTURE[["promo", "price"]]


@pytest.fixture(scope="module")
def fitted():
    return Forecaster(window=2, seed=0, n_jobs=1).fit(PAST, known=["promo", "PRICE"])


def test_planted_effects_are_recovered(fitted):
    assert fitted.effects_ == pytest.approx({"promo": 20, "price": -3}, abs=0.5)
    forecast = fitted.forecast(STEPS, future=PLAN)
    assert (forecast - FUTURE["sales"]).abs().mean() < 2
    promoted, plain = (fitted.forecast(STEPS, future=PLAN.assign(promo=promo)) for promo in (1, 0))
    np.testing.assert_allclose(promoted - plain, fitted.effects_["promo"])
    assert fitted.predict(PAST, PLAN) == pytest.approx(forecast.iloc[0])
    test = fitted.backtest(shop(), STEPS)
    assert (test["forecast"] - test["actual"]).abs().mean() < 1.5


@pytest.mark.parametrize(
    "future",
    [shop(), PLAN[::-1], PLAN.reset_index(), PLAN.reset_index(drop=True), PLAN.to_numpy(), PLAN.to_dict("list")],
)
def test_the_future_may_take_any_form(fitted, future):
    assert fitted.forecast(3, future=future).equals(fitted.forecast(3, future=PLAN))


def test_effects_survive_saving(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    loaded = Forecaster.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.forecast(3, 0.9, future=PLAN), fitted.forecast(3, 0.9, future=PLAN))
    assert loaded.effects_ == pytest.approx(fitted.effects_)


def test_mistakes_are_named(fitted):
    for future, message in [
        (None, "needs 'promo' at 2023-10-29"),
        (PLAN.drop(PLAN.index[1]), "needs 'promo' at 2023-10-30"),
        (PLAN[["promo"]], "no column of numbers named 'price'"),
    ]:
        with pytest.raises(ValueError, match=message):
            fitted.forecast(3, future=future)
    for known, message in [("rain", "named 'rain' to take as known"), (["sales"], "cannot also be known")]:
        with pytest.raises(ValueError, match=message):
            Forecaster().fit(PAST, "sales", known=known)
    for country, message in [("Narnia", "ISO code"), ("AU-XX", "no part 'XX' of AU")]:
        with pytest.raises(ValueError, match=message):
            Forecaster(holidays=country)
    with pytest.raises(ValueError, match="needs rows with dates"):
        Forecaster(holidays="US").fit(range(30))


def test_the_command_reads_the_future_from_the_last_rows_or_a_file(command, tmp_path):
    table = shop(60)
    table.assign(sales=table["sales"][:60]).to_csv(tmp_path / "sales.csv")
    table[60:][["promo", "price"]].assign(promo=0).to_csv(tmp_path / "plan.csv")
    options = ["forecast", tmp_path / "sales.csv", "--known", "promo", "--known", "price", "--window", 2]
    result = json.loads(command(*options, "--level", "80,95", "--season", 7, "--json")[1])
    assert result["effects"] == pytest.approx({"promo": 20, "price": -3}, abs=1)
    assert list(result["forecast"][0]) == ["time", "forecast", "lo-95", "lo-80", "hi-80", "hi-95"]
    np.testing.assert_allclose([row["forecast"] for row in result["forecast"]], table["sales"][60:70], atol=4)

    status, out, _ = command(*options, "--future", tmp_path / "plan.csv")
    assert status == 0
    assert all(text in out for text in ("networks were not used", "seasonal naive (7)", "promo +"))
    status, _, err = command(*options, "--steps", 15)
    assert (status, "--future" in err) == (2, True)


def test_the_year_the_week_and_moving_holidays_are_all_followed():
    days = pd.date_range("2019-01-01", "2022-06-30")
    closed = days.isin(pd.DatetimeIndex(holidays.country_holidays("DE", years=range(2019, 2023))))
    expected = 100 * np.exp(0.2 * np.sin(2 * np.pi * days.day_of_year / 365.25) - 0.3 * (days.day_of_week == 6))
    expected = pd.Series(expected * np.where(closed, 0.5, 1), days)
    sales = expected * np.random.default_rng(0).lognormal(0, 0.02, len(days))
    forecaster = Forecaster(window=1, holidays="DE", seed=0, n_jobs=1).fit(sales[:"2021"])
    assert forecaster.seasons_ == pytest.approx([7, 365.2425])
    assert forecaster.effects_["holidays"] == pytest.approx(-50, abs=5)
    np.testing.assert_allclose(forecaster.forecast(181), expected["2022":], rtol=0.04)
