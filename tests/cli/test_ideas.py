import json

import numpy as np

from tests.helpers import bars
from tests.trading.helpers import tipped


def test_a_rule_finds_the_lead_of_another_instrument_and_signals_with_it(command, tmp_path):
    prices, _ = tipped(np.ones(700))
    bars(100 * np.exp(0.01 * prices.pop("tip").to_numpy().cumsum())).to_csv(tmp_path / "SPY.csv")
    prices.to_csv(tmp_path / "share.csv")
    other = ["--other", tmp_path / "SPY.csv"]
    ideas = ["--only-own", "--indicator", "rsi(2)", "--filter", "rsi(14) < 90", *other]
    out = tmp_path / "out"
    _, text, _ = command("trade", tmp_path / "share.csv", *ideas, "--max-evaluations", 900, "--json", "--out", out)
    result = json.loads(text)
    assert result["p_value"] < 0.05
    assert result["settings"]["filter"] == "rsi(14) < 90"

    assert command("signal", out / "model.json", tmp_path / "share.csv", *other)[0] == 0
    status, _, error = command("signal", out / "model.json", tmp_path / "share.csv")
    assert status == 2
    assert "--other" in error
