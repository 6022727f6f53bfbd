import json

import pytest

from tests.helpers import python


@pytest.fixture
def file(prices, tmp_path):
    prices.iloc[:240].to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def test_trade_shows_both_spans_and_the_rule(command, file):
    status, out, _ = command("trade", file)
    assert status == 0
    assert all(text in out for text in ("120 bars", "60 bars", "Buy and hold", "buy"))


def test_json_is_all_that_is_printed(command, file):
    _, out, _ = command("trade", file, "--json", "--preset", "paper", "--test-from", "2000-12-01", "--seed", 3)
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


def test_a_missing_file_is_named(command):
    assert command("trade", "nowhere.csv") == (2, "", "Error: nowhere.csv: No such file or directory\n")


def test_help_needs_no_heavy_library():
    assert python("import sys, deap_gnp.cli; print({'numpy', 'numba', 'pandas'} & set(sys.modules))") == "set()"
