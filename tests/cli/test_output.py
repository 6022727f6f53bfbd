import json
import re
import shutil
from urllib.parse import unquote

import pytest

from deap_gnp import datasets, trading
from deap_gnp.cli.output import output_folder

QUICK = ("--max-evaluations", 300)


@pytest.fixture
def file(prices, tmp_path):
    prices.iloc[:240].to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_overwriting_removes_the_former_run_and_nothing_else(command, file, tmp_path):
    out = tmp_path / "out"
    other = shutil.copy(file, tmp_path / "a & b.csv")
    assert command("trade", file, other, "--one-rule", "--refit", "--out", out, *QUICK)[0] == 0
    shutil.copytree(out / "prices", out / "kept")
    for name in "notes.txt", "forecast.csv", "prices/notes.txt":
        (out / name).write_text("mine")
    users = {name for name in files_in(out) if name.startswith("kept/") or (out / name).read_bytes() == b"mine"}

    before = files_in(out)
    assert command("trade", file, "--out", out, "--overwrite", "--test-from", "2000-04-01")[0] == 2
    assert files_in(out) == before
    assert command("trade", file, "--out", out, "--overwrite", "--refit", *QUICK)[0] == 0
    assert command("trade", file, "--out", out, "--overwrite", *QUICK)[0] == 0
    assert files_in(out) == users | {"model.json", "trades.csv", "equity.csv", "report.html"}
    assert not (out / "a & b").exists()


@pytest.mark.parametrize("name", ["trade", "compare", "forecast"])
def test_a_second_run_into_one_folder_is_refused(command, tmp_path, name):
    with output_folder(tmp_path, overwrite=False):
        status, _, err = command(name, "--out", tmp_path, "--overwrite")
    assert (status, "another run is writing" in err) == (2, True)
    assert not files_in(tmp_path)


def test_walking_forward_writes_the_newest_model(command, file, prices, tmp_path):
    assert command("trade", file, "--walk-forward", 2, "--out", tmp_path / "out", *QUICK)[0] == 0
    assert trading.Trader.load(tmp_path / "out/model.json").setup.last_trained == prices.index[209]


def test_costs_seed_and_shorting_are_stated(command, file, tmp_path):
    options = ("trade", file, "--cost", 0.002, "--short", "--seed", 7, *QUICK)
    printed = command(*options, "--out", tmp_path / "out")[1]
    for text in printed, (tmp_path / "out/report.html").read_text("utf-8"):
        assert all(part in text for part in ("Costs 0.2% a side", "shorting allowed", "seed 7"))
    settings = json.loads(command(*options, "--json")[1])["settings"]
    assert (settings["cost"], settings["short"], settings["seed"]) == (0.002, True, 7)


def test_signal_stops_on_another_instrument_unless_asked(command, file, tmp_path):
    command("trade", file, "--indicator", "close/sma_indicator", "--out", tmp_path / "out", *QUICK)
    datasets.load_prices("IBM").iloc[:240].to_csv(file)
    assert command("signal", tmp_path / "out/model.json", file)[0] == 2
    assert "not on these prices" in command("signal", tmp_path / "out/model.json", file, "--other-instrument")[1]


def test_several_files_get_one_table_that_links_to_each_ones_report(command, file, tmp_path):
    out = tmp_path / "out"
    other = shutil.copy(file, tmp_path / "a #<b>.csv")
    printed = command("trade", file, other, "--one-rule", "--out", out, *QUICK)[1]
    assert printed.count("Worst drawdown") == 1
    summary = (out / "report.html").read_text("utf-8").rpartition("</head>")[2]
    links = [unquote(link) for link in re.findall('href="(.*?)"', summary)]
    assert links == ["./prices/report.html", "./a #<b>/report.html"]
    assert "<b>" not in summary
    for link in links:
        page = (out / link).read_text("utf-8")
        assert all(text in page for text in ("having tried 2", "Each year of the test", "95% interval"))
        assert (out / link).parent.joinpath(re.search('<script src="(.*?)"', page)[1]).is_file()
