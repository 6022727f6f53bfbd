import json
import os
import re
import shutil
import subprocess

import pytest

from deap_gnp import trading
from tests.helpers import python

QUICK = ("--max-evaluations", 600)


@pytest.fixture
def file(prices, tmp_path):
    prices.iloc[:240].to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def test_trade_shows_both_spans_and_the_rule(command, file):
    status, out, _ = command("trade", file, *QUICK)
    assert status == 0
    assert all(text in out for text in ("120 bars", "60 bars", "Buy and hold", "buy", "No evidence of an edge"))


def test_json_is_all_that_is_printed(command, file):
    _, out, _ = command("trade", file, "--json", "--preset", "paper", "--test-from", "2000-12-01", "--seed", 3, *QUICK)
    assert {"return", "buy_and_hold_return"} <= set(json.loads(out)["test"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cost", "-1"], "cost must be"),
        (["--preset", "best"], "preset must be"),
        (["--seed", "-1"], "seed must be"),
        (["--test-from", "someday"], "not a date"),
        (["--test-from", "2000-04-01"], "too few bars"),
        (["--test-from", "2030"], "the prices end on"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(command, file, options, message):
    status, out, err = command("trade", file, *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_compare_trades_on_the_brokers_terms(command, file):
    options = ["--cost", 0.002, "--slippage", 0.01, "--cash", 5_000, "--lot", 10, "--short"]
    result = json.loads(command("compare", file, "--folds", 2, "--json", *options, *QUICK)[1])["buy and hold"]
    assert result["settings"] == {"cost": 0.002, "slippage": 0.01, "cash": 5_000, "lot": 10, "short": True, "seed": 0}
    bars = trading.read_prices(file).iloc[180:]
    paid = bars["open"].iloc[0] * 1.01 * 1.002
    shares = 5_000 // (10 * paid) * 10
    assert result["return"] == pytest.approx(shares * (bars["close"].iloc[-1] - paid) / 5_000)


def test_a_missing_file_is_named(command):
    assert command("trade", "nowhere.csv") == (2, "", "Error: cannot read nowhere.csv: No such file or directory\n")


def test_help_needs_no_heavy_library():
    assert python("import sys, deap_gnp.cli; print({'numpy', 'numba', 'pandas'} & set(sys.modules))") == "set()"


def test_results_are_written_once_and_then_give_signals(command, file, tmp_path):
    out = tmp_path / "out"
    assert command("trade", file, "--out", out, "--refit", "--walk-forward", 2, *QUICK)[0] == 0
    written = {path.name: path.read_bytes() for path in out.iterdir()}
    assert set(written) == {"model.json", "live_model.json", "trades.csv", "equity.csv", "report.html"}
    status, _, err = command("trade", file, "--out", out, "--seed", 1)
    assert (status, "--overwrite" in err, (out / "model.json").read_bytes()) == (2, True, written["model.json"])
    assert "from the next open" in command("signal", out / "model.json", file)[1]
    advice = json.loads(command("signal", out / "live_model.json", file, "--json")[1])
    expected = trading.Trader.load(out / "live_model.json").signal(trading.read_prices(file))
    assert (advice["order"], advice["position"], advice["reason"]) == (
        expected.order,
        expected.position,
        expected.reason,
    )
    assert "not valid JSON" in command("signal", file, file)[2]


def test_several_files_get_one_verdict(command, file, prices, tmp_path):
    prices.iloc[30:280].to_csv(tmp_path / "other.csv")
    for options in [], ["--one-rule"]:
        result = json.loads(command("trade", file, tmp_path / "other.csv", "--json", *options, *QUICK)[1])
        each = result["files"].values()
        assert result["test"]["return"] == pytest.approx(sum(part["test"]["return"] for part in each) / 2)
        assert "having tried 2" in result["verdict"]
        assert len({part["rules"] for part in each}) == 2 - len(options)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize(
    ("options", "n_charts"),
    [(["trade", *QUICK], 4), (["compare", "--folds", 1, *QUICK], 1), (["forecast", "--target", "<i>x</i>"], 2)],
)
def test_reports_draw_in_a_browser_and_keep_names_as_text(command, prices, tmp_path, options, n_charts):
    file = tmp_path / "<img src=x>.csv"
    prices.iloc[:240].assign(**{"<i>x</i>": prices["close"].iloc[:240] % 1}).to_csv(file)
    assert command(*options, file, "--out", tmp_path / "out")[0] == 0
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    page = subprocess.run(
        ["chromium", *flags, (tmp_path / "out/report.html").as_uri()], capture_output=True, timeout=90
    )
    body = re.sub(r"<script.*?</script>", "", page.stdout.decode().rpartition("</head>")[2], flags=re.DOTALL)
    assert body.count('class="svg-container"') + body.count(' svg-container"') == n_charts
    assert "&lt;" in body
    assert not re.search(r"<img|<i>|(src|href)=\"http", body)
