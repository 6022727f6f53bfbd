import json

from deap_gnp import datasets


def test_a_share_may_have_a_percent_sign(command, tmp_path):
    datasets.load_prices()[:200].to_csv(tmp_path / "MSFT.csv")
    options = ["--max-evaluations", 20, "--stop-loss", "8%", "--cost", "0.7%", "--take-profit", 0.1, "--json"]
    settings = json.loads(command("trade", tmp_path / "MSFT.csv", *options)[1])["settings"]
    assert (settings["stop_loss"], settings["cost"], settings["take_profit"]) == (0.08, 0.007, 0.1)
    assert "as in 0.08 or 8%, not '0,08'" in command("trade", "--stop-loss", "0,08")[2]
