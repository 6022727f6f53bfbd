import json
import random

import numpy as np
import pandas as pd
import pytest
from deap import base, creator, tools

from deap_gnp import forecast
from deap_gnp.forecast import Forecaster
from deap_gnp.forecast.many.windows import SharedWindows
from tests.forecast.many.tables import long_table, swinging

VALUES = swinging(60, 40)
TABLE = long_table(dict(enumerate(VALUES[:, :-3])))
SMALL = long_table(dict(zip("abc", swinging(3, 30), strict=True)))


@pytest.fixture(scope="module")
def fitted():
    return Forecaster(season=1, horizon=3, seed=0, n_jobs=1).fit(TABLE)


def test_shared_networks_learn_what_smoothing_cannot(fitted):
    future = fitted.forecast(3, level=0.9)
    assert future.columns.tolist() == ["unique_id", "ds", "forecast", "lower", "upper"]
    assert future["ds"].head(3).tolist() == list(pd.date_range("2018-02-01", periods=3, freq="MS"))
    actual = VALUES[:, -3:].ravel()
    own = fitted.shared.history.restore(fitted.shared.forecasts(3).own).ravel()
    assert np.mean(abs(future["forecast"] / actual - 1)) < 0.7 * np.mean(abs(own / actual - 1))
    assert 0.83 < np.mean((future["lower"] <= actual) & (actual <= future["upper"])) < 0.97
    assert fitted.trust_ > 0.5
    assert fitted.compare(3).loc["blend", "relative error"] < 0.7
    assert "value[t]" in fitted.to_text() + fitted.to_dot()


def test_several_levels_take_statsforecasts_names(fitted):
    future = fitted.forecast(2, level=[80, 95])
    ordered = future[["lo-95", "lo-80", "forecast", "hi-80", "hi-95"]]
    assert (ordered.diff(axis=1).iloc[:, 1:] > 0).all(axis=None)


def test_a_loaded_forecaster_forecasts_the_same_also_beyond_its_horizon(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    loaded = Forecaster.load(tmp_path / "model.json")
    for steps in 2, 5:
        pd.testing.assert_frame_equal(loaded.forecast(steps, 0.8), fitted.forecast(steps, 0.8))
    assert loaded.shared.blend_for(5).reach == 5


def test_odd_series_get_sensible_forecasts():
    random = np.random.default_rng(0)
    gapped = np.where(np.arange(60) % 17 == 5, np.nan, 50 + random.normal(size=60))
    odd = {"flat": np.full(20, 7.0), "zero": np.zeros(20), "below": -np.arange(30.0), "gapped": gapped}
    odd |= {"rare": random.poisson(0.4, 200), "new": [1.0, 2.0]}
    forecaster = Forecaster(seed=0, n_jobs=1).fit(long_table(odd, freq="D"))
    first = forecaster.forecast(1, 0.9).set_index("unique_id")
    expected = {"below": -30, "flat": 7, "gapped": 50, "rare": 0.4, "zero": 0}
    assert first["forecast"].to_dict() == pytest.approx(expected, rel=0.04, abs=0.15)
    assert first.loc["rare", "lower"] == 0
    assert list(forecaster.skipped_) == ["new"]
    assert np.isfinite(forecaster.forecast(100, 0.9).iloc[:, 2:]).all(axis=None)


def test_networks_get_little_weight_on_random_walks():
    walks = 100 + np.random.default_rng(0).normal(size=(40, 40)).cumsum(axis=0)
    forecaster = Forecaster(season=1, horizon=2, seed=0, n_jobs=1).fit(pd.DataFrame(walks), list(range(40)))
    assert np.abs(forecaster.forecast(1)["forecast"] - walks[-1]).mean() < 0.35


def test_a_run_is_the_same_with_threads_and_when_resumed(tmp_path, monkeypatch):
    expected = Forecaster(seed=1, n_jobs=2).fit(SMALL).forecast(3)

    def stop(done):
        raise KeyboardInterrupt

    resuming = Forecaster(seed=1, n_jobs=1, checkpoint=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        resuming.fit(SMALL, progress=stop)
    pd.testing.assert_frame_equal(resuming.fit(SMALL).forecast(3), expected)
    monkeypatch.delattr(SharedWindows, "learn")  # every generation now comes from the log
    pd.testing.assert_frame_equal(resuming.fit(SMALL).forecast(3), expected)


def test_it_runs_in_a_users_toolbox():
    random.seed(0)
    creator.create("SharedError", base.Fitness, weights=(-1.0,))
    creator.create("SharedNet", forecast.Predictor, fitness=creator.SharedError)
    toolbox = base.Toolbox()
    forecast.register(toolbox, creator.SharedNet, forecast.SharedWindows(TABLE, season=1, horizon=(2, 3)), n_jobs=1)
    toolbox.register("select", tools.selBest)
    population, _ = forecast.eaCycle(toolbox.population(8), toolbox, 0.3, 0.4, ngen=4, verbose=False)
    assert any(individual.genes.n_hidden for individual in population)
    assert tools.selBest(population, 1)[0].fitness.values[0] < 0.8


def test_what_needs_one_series_is_refused_by_name(fitted):
    with pytest.raises(ValueError, match="known="):
        Forecaster().fit(SMALL.assign(price=1.0), known=["price"])
    with pytest.raises(ValueError, match="preset="):
        Forecaster(preset="paper").fit(SMALL)
    with pytest.raises(ValueError, match="holidays="):
        Forecaster(holidays="US").fit(SMALL)
    with pytest.raises(ValueError, match="future="):
        fitted.forecast(2, future=SMALL)
    with pytest.raises(ValueError, match="many series"):
        fitted.predict(SMALL)


def test_the_command_forecasts_a_long_file(command, tmp_path):
    table = pd.concat([SMALL.replace({"a": "=1+1", "b": "<b>"}), long_table({"new": [1.0]})])
    table.set_axis(["store", "month", "units"], axis=1).to_csv(tmp_path / "sales.csv", index=False)
    status, printed, _ = command(
        "forecast", tmp_path / "sales.csv", "--id", "store", "--steps", 2, "--out", tmp_path / "out"
    )
    assert status == 0
    assert "Left out: new, since it has only 1 of" in printed
    assert "never saw the last 2 rows of 3 series" in printed
    assert set(pd.read_csv(tmp_path / "out/forecast.csv")["unique_id"]) == {"'=1+1", "<b>", "c"}
    assert "Series &lt;b&gt;" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert len(Forecaster.load(tmp_path / "out/model.json").forecast(2)) == 6


def test_the_command_says_when_networks_were_not_used(command, tmp_path):
    pd.DataFrame({"year": range(2000, 2020), "a": 5, "b": 8}).to_csv(tmp_path / "wide.csv", index=False)
    assert "The networks were not used" in command("forecast", tmp_path / "wide.csv", "--wide", "--steps", 1)[1]
    document = json.loads(command("forecast", tmp_path / "wide.csv", "--wide", "--steps", 1, "--json")[1])
    assert document["trust"] == 0
    assert [(row["ds"], round(row["forecast"])) for row in document["forecast"]] == [(2020, 5), (2020, 8)]
