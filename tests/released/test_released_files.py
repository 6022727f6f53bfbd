"""Files that release 0.1.0 saved give the results that it gave. Never write these files again."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import deap_gnp as gnp
from deap_gnp import datasets, forecast, trading
from tests.released.make import OWN_INDICATORS, PRICES, TRAINING

FOLDER = Path(__file__).with_name("0.1.0")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def population(name):
    return pickle.loads((FOLDER / f"population-{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", EXPECTED["traders"])
def test_a_trader_trades_as_it_did_also_when_saved_again(name, tmp_path):
    expected = EXPECTED["traders"][name]
    released = trading.Trader.load(FOLDER / f"trader-{name}.json", OWN_INDICATORS)
    released.save(tmp_path / "model.json")
    for trader in released, trading.Trader.load(tmp_path / "model.json", OWN_INDICATORS):
        test = trader.backtest(PRICES)
        assert "".join("-0+"[position + 1] for position in test.positions) == expected["positions"]
        assert test.equity.iloc[-1] == pytest.approx(expected["equity"])
        assert test.p_value == pytest.approx(expected["p_value"])
        assert trader.signal(PRICES).position == expected["signal"]
        assert trader.importance().to_dict() == pytest.approx(expected["importance"])


@pytest.mark.parametrize("name", EXPECTED["forecasters"])
def test_a_forecaster_forecasts_as_it_did(name):
    expected = EXPECTED["forecasters"][name]
    forecaster = forecast.Forecaster.load(FOLDER / f"forecaster-{name}.json")
    future = forecaster.forecast(4)
    assert future.index.astype(str).tolist() == expected["index"]
    assert future.tolist() == pytest.approx(expected["forecast"], rel=1e-3)
    assert forecaster.interval(4).upper.tolist() == pytest.approx(expected["upper"], rel=1e-3)


@pytest.mark.parametrize("name", EXPECTED["populations"])
def test_a_pickled_population_keeps_its_fitness(name):
    assert [individual.fitness.values[0] for individual in population(name)] == EXPECTED["populations"][name]


def test_networks_earn_the_fitness_that_they_were_saved_with():
    market = trading.Market(TRAINING)
    networks = population("networks")
    returns = [market.backtest(network).stats["return"] for network in networks]
    assert returns == pytest.approx(EXPECTED["populations"]["networks"])
    assert gnp.from_json((FOLDER / "network.json").read_text(), market.nodeset) == networks[0]


def test_predictors_earn_the_fitness_that_they_were_saved_with():
    evaluate = forecast.Evaluator(forecast.Windows(datasets.load_series()), epochs=0)
    errors = [evaluate(predictor)[0] for predictor in population("predictors")]
    assert errors == pytest.approx(EXPECTED["populations"]["predictors"], rel=1e-3)


@pytest.mark.parametrize("state", ["finished", "unfinished"])
def test_a_traders_checkpoint_opens(state, tmp_path):
    folder = shutil.copytree(FOLDER / f"checkpoint-{state}", tmp_path / "checkpoint")
    trader = trading.Trader(seed=0, max_evaluations=200, checkpoint=folder).fit(TRAINING)
    if state == "finished":
        assert trader.backtest(PRICES).equity.iloc[-1] == pytest.approx(EXPECTED["checkpoints"]["trader"])
    else:
        assert trader.rules() == trading.Trader(seed=0, max_evaluations=200).fit(TRAINING).rules()


def test_a_forecasters_checkpoint_opens(tmp_path):
    folder = shutil.copytree(FOLDER / "checkpoint-forecaster", tmp_path / "checkpoint")
    forecaster = forecast.Forecaster(seed=0, checkpoint=folder).fit(datasets.load_series().iloc[:60])
    assert forecaster.forecast(3).tolist() == pytest.approx(EXPECTED["checkpoints"]["forecaster"], rel=1e-3)
