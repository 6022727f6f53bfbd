import json

import pytest

from deap_gnp import datasets
from deap_gnp.cli.holdings import read_holdings


def test_a_folder_of_models_gives_orders_for_a_file_of_holdings(command, tmp_path):
    files = [tmp_path / "MSFT.csv", tmp_path / "IBM.csv"]
    for file in files:
        datasets.load_prices(file.stem)[:200].to_csv(file)
    options = ["--max-evaluations", 50, "--stop-loss", 0.5, "--target-volatility", 0.1, "--lot", 1]
    assert "stop loss 50%" in command("trade", *files, "--out", tmp_path / "out", *options)[1]
    assert "exit_reason" in (tmp_path / "out/IBM/trades.csv").read_text()

    (tmp_path / "holdings.csv").write_text("instrument,shares\nIBM,-10\n")
    signal = ["signal", tmp_path / "out", *files, "--holdings", tmp_path / "holdings.csv", "--cash", 50_000]
    ibm = json.loads(command(*signal, "--json")[1])["files"]["IBM"]
    assert (ibm["order"], ibm["trade"]["held"]) == ("cover and buy", -10)
    assert 0 < ibm["stop"] < ibm["close"]
    assert f"IBM: cover and buy {ibm['trade']['shares']:.0f} shares" in command(*signal)[1]
    assert "IBM: the model was trained on MSFT" in command("signal", tmp_path / "out/MSFT/model.json", *files)[2]


def test_holdings_keep_their_names_and_add_up(tmp_path):
    (tmp_path / "held.csv").write_text("\ufeffNote,Symbol,Quantity\n,0005,10\n\nx,NA, -2.5\n,0005,5\n", "utf-8")
    assert read_holdings(tmp_path / "held.csv") == {"0005": 15, "NA": -2.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no instrument column"), ("ticker,shares\nA,1,000\n", "line 2"), ("ticker,shares\nA,nan\n", "line 2")],
)
def test_flawed_holdings_are_refused(tmp_path, text, message):
    (tmp_path / "held.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_holdings(tmp_path / "held.csv")
