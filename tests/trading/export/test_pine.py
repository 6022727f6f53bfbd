"""Running a script takes Node.js, so `benchmarks/pine.py` does that. These read its text."""

import re

import pytest

from deap_gnp.trading import Trader
from deap_gnp.trading.export.pine_indicators import condition, expression
from deap_gnp.trading.export.translation import betting_committee
from deap_gnp.trading.indicators import custom, filters
from deap_gnp.trading.indicators.families import DEFAULT_INDICATORS
from tests.released.test_released_files import FOLDER
from tests.trading.export.helpers import KINDS, PRICES, asking, fitted, lively, with_rules
from tests.trading.helpers import quick


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "paper"])
def test_the_script_holds_every_rule_and_defines_what_they_name(kind):
    trader = fitted(kind)
    script = trader.export("pine")
    rules = betting_committee(trader.committee).rules
    shares = re.findall(r"Rule\.new\(math\.log\((.+?)\)", script)
    assert list(map(float, shares)) == [share for _, share in trader.members_]
    constants = re.findall(r"^ +(?:ask|act)\(([A-Z0-9_]+),", script, re.MULTILINE)
    assert len(constants) == sum(len(rule.nodes) for rule in rules)
    assert set(constants) <= set(re.findall(r"^(?:int|var) (\w+) =", script, re.MULTILINE))
    assert ("strategy.exit" in script) == trader.terms.has_stops
    assert ("Resize" in script) == bool(trader.terms.target_volatility)


def test_every_default_indicator_has_code_of_its_own():
    assert len(set(map(expression, DEFAULT_INDICATORS))) == len(DEFAULT_INDICATORS)


def test_formulas_are_translated():
    assert expression(custom.make("x", "close/sma(volume, 5)", PRICES)) == "(close / ta.sma(volume, 5))"
    assert list(map(condition, filters.parse("rsi <= 30", PRICES))) == [
        "(100 * relativeStrength(close, 14, 1.0)) <= 30.0"
    ]


@pytest.mark.parametrize(
    ("source", "reason"),
    [("tip", "no column 'tip'"), ("rsi(tip, 2)", "no column 'tip'"), ("cci(5)", "only sma"), (abs, "Python function")],
)
def test_an_indicator_that_pine_lacks_is_refused_by_name(source, reason):
    with pytest.raises(ValueError, match=f"'mine' cannot be exported to Pine.*{reason}"):
        expression(custom.make("mine", source, ["tip"]))


def test_other_kinds_of_model_are_refused_by_name():
    models = {"paper": fitted("paper"), "several": lively(), "release": Trader.load(FOLDER / "trader-gnp.json")}
    for cause, trader in models.items():
        with pytest.raises(ValueError, match=cause):
            trader.export("pine")


def test_no_name_of_a_users_is_in_the_script():
    name = 'x")\nmarker()'
    trader = quick(max_evaluations=20, indicators={name: "rsi(2)"}, only_own=True).fit({name: PRICES.iloc[:400]})
    script = with_rules(trader, [asking(trader.setup, name, "buy", "sell", lag=2)], PRICES.iloc[:400]).export("pine")
    assert "ask(OWN_1_AGO_2" in script
    assert "marker" not in script


def test_the_command_takes_the_language_from_the_suffix(command, tmp_path):
    fitted("ideas").save(tmp_path / "model.json")
    assert command("export", tmp_path / "model.json", "--out", tmp_path / "rule.pine")[0] == 0
    assert (tmp_path / "rule.pine").read_text() == fitted("ideas").export("pine")


def test_the_command_finds_the_model_in_a_results_folder(command, tmp_path):
    assert "has no model.json" in command("export", tmp_path)[2]
    (tmp_path / "model.json").write_text("the tested model, which the live one comes before")
    fitted("ideas").save(tmp_path / "live_model.json")
    assert command("export", tmp_path, "--language", "pine")[1] == fitted("ideas").export("pine")
    assert "the model itself" in command("export", tmp_path, "--out", tmp_path / "live_model.json")[2]
