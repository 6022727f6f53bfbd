import json
import random
import signal
import subprocess
import sys
import time

import joblib
import pytest
from distributed import Client, LocalCluster

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.forecast import Forecaster

PRICES = datasets.load_prices("IBM").iloc[:500]


def stop_at(share):
    def progress(done):
        if done >= share:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("options", [{}, {"sarsa": gnp.Sarsa()}, {"preset": "paper"}, {"method": "gp"}], ids=str)
def test_a_trader_resumes_from_a_torn_log(tmp_path, options):
    options = {"seed": 0, "max_evaluations": 2_000, **options}
    expected, trader = trading.Trader(**options).fit(PRICES), trading.Trader(checkpoint=tmp_path, **options)
    for share in 0.3, 0.85:
        with pytest.raises(KeyboardInterrupt):
            trader.fit(PRICES, progress=stop_at(share))
        log = tmp_path / "checkpoint.log"
        log.write_bytes(log.read_bytes()[:-7])
    for progress in None, stop_at(0):  # the second time, nothing is left to do
        assert trader.fit(PRICES, progress=progress).rules() == expected.rules()
        assert trader.history_.equals(expected.history_)
    with pytest.raises(ValueError, match="from other data"):
        trader.fit(PRICES.assign(open=PRICES["close"]))
    with pytest.raises(ValueError, match="from other settings"):
        trading.Trader(checkpoint=tmp_path, cost=0.01, **options).fit(PRICES)


def test_a_forecaster_resumes(tmp_path):
    series, forecaster = datasets.load_series(), Forecaster(seed=0, checkpoint=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        forecaster.fit(series, progress=stop_at(0.4))
    assert forecaster.fit(series).forecast(3).equals(Forecaster(seed=0).fit(series).forecast(3))


def test_ctrl_c_in_compiled_code_stops_the_command_without_a_traceback():
    code = """
import ctypes, signal, numba, numpy, typer
from deap_gnp.cli.console import progress_bar

signal.signal(2, signal.default_int_handler)
send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))

@numba.njit
def interrupted():
    send(2)
    return numpy.zeros(1), 1

def main():
    with progress_bar("", None):
        interrupted()

typer.run(main)
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr) == (130, "Stopped. With --checkpoint DIR, a run can be resumed.\n")


def test_the_command_resumes_after_real_kills(command, tmp_path):
    options = ["trade", "--json", "--max-evaluations", "30000", "--checkpoint", str(tmp_path)]
    log, size = tmp_path / "train/checkpoint.log", 0
    for how in signal.SIGKILL, signal.SIGINT:
        code = "import signal, deap_gnp.cli; signal.signal(2, signal.default_int_handler); deap_gnp.cli.main()"
        with subprocess.Popen([sys.executable, "-c", code, *options], stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not (log.exists() and log.stat().st_size > size + 20_000):
                time.sleep(0.01)
            process.send_signal(how)
            errors, size = process.communicate(timeout=20)[1], log.stat().st_size
    assert (process.returncode, errors) == (130, "Stopped. Run the same command to resume.\n")
    assert json.loads(command(*options)[1]) == json.loads(command(*options[:-2])[1])


def test_a_cluster_gives_the_same_result_and_survives_a_lost_worker(command, tmp_path):
    options = {"folds": 3, "seed": 0, "max_evaluations": 300}
    expected = trading.compare(PRICES, n_jobs=1, **options)
    PRICES.to_csv(tmp_path / "prices.csv")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        alive = [cluster.workers[0].process.process]

        def kill_one(done):
            if done > 0.2 and alive:
                alive.pop().kill()

        with Client(cluster), joblib.parallel_config(backend="dask"):
            assert trading.compare(PRICES, progress=kill_one, **options)["return"].equals(expected["return"])
        assert not alive
        arguments = ["--folds", 3, "--max-evaluations", 300, "--scheduler", cluster.scheduler_address, "--json"]
        result = json.loads(command("compare", tmp_path / "prices.csv", *arguments)[1])
    assert result["GA"]["return"] == pytest.approx(expected.loc["GA", "return"])


def test_a_job_takes_its_data_along_so_that_a_lost_worker_loses_nothing(monkeypatch):
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    trader = trading.Trader(seed=0, max_evaluations=100, n_jobs=1)
    expected = trading.walk_forward(trader, PRICES, 2).positions
    with Client(n_workers=1, threads_per_worker=2, **options) as client, joblib.parallel_config(backend="dask"):
        scattered, scatter = [], client.scatter
        monkeypatch.setattr(client, "scatter", lambda data, **how: scattered.append(data) or scatter(data, **how))
        assert trading.walk_forward(trader.variant("all", n_jobs=None), PRICES, 2).positions.equals(expected)
    assert not scattered


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"method": "ga"}, {"method": "gp"}], ids=str)
def test_a_seed_holds_while_others_draw_from_random(options):
    """A Dask worker's own threads do that, in the middle of a task."""
    trader = trading.Trader(seed=0, max_evaluations=1_500, **options)
    expected = trader.fit(PRICES).history_
    assert trader.fit(PRICES, progress=lambda _: random.random()).history_.equals(expected)
