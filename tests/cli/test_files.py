from typer.testing import CliRunner

from deap_gnp.cli import app
from deap_gnp.cli.files import read_instruments
from tests.helpers import bars


def test_files_of_like_names_are_each_kept(tmp_path):
    files = [tmp_path / name for name in ("p.csv", "p (2).csv", "b/p.csv", "c/P.csv")]
    for price, file in enumerate(files, 1):
        file.parent.mkdir(exist_ok=True)
        bars([price] * 3).to_csv(file)
    closes = {name: prices["close"].iloc[0] for name, prices in read_instruments(files).items()}
    assert closes == {"p": 1, "p (2)": 2, "p (3)": 3, "P (4)": 4}


def test_the_commands_pass_their_options_to_the_reader(tmp_path):
    bars([5, 6, -1, 7]).set_axis(list("wxyz"), axis=1).to_csv(tmp_path / "p.csv")
    command = ["trade", str(tmp_path / "p.csv"), "--column", "close=z"]
    assert "--jump 2020-01-03=drop" in str(CliRunner().invoke(app, command).exception)
    assert "too few bars" in str(CliRunner().invoke(app, [*command, "--jump", "2020-01-03=drop"]).exception)
    assert "write --jump as" in str(CliRunner().invoke(app, [*command, "--jump", "drop"]).exception)


def test_a_folder_in_place_of_files_names_both_ways_on(command, tmp_path):
    status, _, error = command("trade", tmp_path)
    assert status == 2
    assert "*.csv" in error
    assert "--top" in error
