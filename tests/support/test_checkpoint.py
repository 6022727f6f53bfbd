import shutil
from functools import partial
from pathlib import Path

import pytest

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.trading import resuming
from deap_gnp.trading.simulation import setup
from tests.released.make import PRICES, TRAINING, stop_halfway

RELEASED = Path(__file__).parents[1] / "released/0.1.0"
Trader = partial(trading.Trader, seed=0, max_evaluations=200)


def no_search(done):
    raise AssertionError("the search ran again")


def change_the_search(monkeypatch):
    monkeypatch.setattr(resuming, "SEARCH_VERSION", resuming.SEARCH_VERSION + 1)
    monkeypatch.setattr(setup, "STANDARD", setup.STANDARD[::-1])


@pytest.mark.parametrize("run", [Trader.func.fit, partial(trading.walk_forward, folds=2)], ids=["fit", "folds"])
def test_a_second_run_is_refused_while_the_first_goes_on(tmp_path, monkeypatch, run):
    monkeypatch.setattr("deap_gnp.support.checkpoint._LOCK_WAIT_SECONDS", 0)
    trader, refusals = Trader(checkpoint=tmp_path, n_jobs=1), []

    def intrude(done):
        with pytest.raises(ValueError, match="another run is using") as refusal:
            run(trader, TRAINING)
        refusals.append(refusal)

    run(trader, TRAINING, progress=intrude)
    assert refusals
    run(trader, TRAINING)


@pytest.mark.parametrize(
    "options",
    [
        lambda k: {"objective": lambda test: k * test.stats["return"]},
        lambda k: {"indicators": {"mine": lambda bars: bars["close"].pct_change(k)}},
    ],
    ids=["objective", "indicators"],
)
def test_another_lambda_is_refused(tmp_path, options):
    first = Trader(checkpoint=tmp_path, **options(1)).fit(TRAINING)
    assert Trader(checkpoint=tmp_path, **options(1)).fit(TRAINING, progress=no_search).rules() == first.rules()
    with pytest.raises(ValueError, match=rf"other settings \({next(iter(options(2)))}\)"):
        Trader(checkpoint=tmp_path, **options(2)).fit(TRAINING)


def test_an_objective_that_counts_its_calls_is_still_the_same(tmp_path):
    calls = []
    trader = Trader(checkpoint=tmp_path, objective=lambda test: calls.append(1) or test.stats["return"])
    with pytest.raises(KeyboardInterrupt):
        trader.fit(TRAINING, progress=stop_halfway)
    rules = trader.fit(TRAINING).rules()
    calls.clear()
    assert trader.fit(TRAINING).rules() == rules
    assert not calls


def test_after_the_search_changes_finished_runs_open_and_others_start_again(tmp_path, monkeypatch, caplog):
    finished = Trader(checkpoint=tmp_path / "finished").fit(TRAINING)
    with pytest.raises(KeyboardInterrupt):
        Trader(checkpoint=tmp_path / "unfinished").fit(TRAINING, progress=stop_halfway)
    change_the_search(monkeypatch)
    opened = Trader(checkpoint=tmp_path / "finished").fit(TRAINING, progress=no_search)
    assert opened.backtest(PRICES).equity.equals(finished.backtest(PRICES).equity)
    assert "starts again" not in caplog.text
    assert Trader(checkpoint=tmp_path / "unfinished").fit(TRAINING).rules() == Trader().fit(TRAINING).rules()
    assert "starts again" in caplog.text


def test_defaults_are_no_part_of_the_settings():
    assert {"sarsa", "max_evaluations"}.isdisjoint(trading.Trader().chosen_settings())
    assert trading.Trader().variant("plain", sarsa=None).chosen_settings()["sarsa"] is None


def test_a_finished_checkpoint_of_the_first_release_knows_its_own_run(tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASED / "checkpoint-finished", tmp_path / "checkpoint")
    change_the_search(monkeypatch)
    expected = trading.Trader.load(folder / "checkpoint-result.json").rules()
    assert Trader(checkpoint=folder).fit(TRAINING, progress=no_search).rules() == expected
    doubled = TRAINING.copy()
    doubled[["open", "high", "low", "close"]] *= 2
    others = [{"seed": 1}, {"cost": 0.01}, {"sarsa": gnp.Sarsa()}, {"objective": "sharpe"}, {"max_evaluations": None}]
    for options, prices in [*((each, TRAINING) for each in others), ({}, doubled), ({}, TRAINING.iloc[1:])]:
        with pytest.raises(ValueError, match="from other settings or data"):
            Trader(checkpoint=folder, **options).fit(prices)
