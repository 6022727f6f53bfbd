import json

import pandas as pd
import pytest

from deap_gnp import datasets

QUICK = ("--top", 2, "--max-evaluations", 100)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("universe") / "all.csv"
    tables = dict(zip(["=A", "<b>B", "C", "D"], datasets.planted_universe(4, 260).values(), strict=True))
    pd.concat(tables, names=["ticker"]).to_csv(path)
    return path


def test_trade_writes_a_model_that_signal_reads(command, file, tmp_path):
    status, out, _ = command("trade", file, *QUICK, "--out", tmp_path, "--refit", "--cost", 0)
    assert status == 0
    assert all(text in out for text in ("65 bars of 4 instruments", "holds the best 2", "equal weights by"))
    assert set(pd.read_csv(tmp_path / "orders.csv")["instrument"]) == {"'=A", "<b>B", "C", "D"}
    assert "<b>B" not in (tmp_path / "report.html").read_text("utf-8")

    _, out, _ = command("signal", tmp_path / "live_model.json", file, "--cash", 1000, "--json")
    signal = json.loads(out)
    assert [order["shares"] * order["price"] for order in signal["orders"]] == pytest.approx([498, 498], abs=2)
    assert signal["settings"]["top"] == 2


@pytest.mark.parametrize("option", [("--shuffles", 9), ("--ticker", "C"), ("--stop-loss", 0.1)])
def test_options_for_one_instrument_are_refused(command, file, option):
    status, _, errors = command("trade", file, *QUICK, *option)
    assert status == 2
    assert "top cannot go with" in errors
