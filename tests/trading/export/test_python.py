import builtins
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading import Trader
from deap_gnp.trading.export.translation import threshold
from deap_gnp.trading.indicators.features import LEVEL_STEPS, _in_steps
from deap_gnp.trading.simulation.committee import Committee
from tests.released.make import OWN_INDICATORS
from tests.released.test_released_files import FOLDER
from tests.trading.export.helpers import KINDS, OTHER, PRICES, asking, fitted, lively, with_rules
from tests.trading.helpers import quick


@cache
def standalone(trader):
    """Return the exported `positions`, run where only the promised libraries can be imported."""

    def limited_import(name, *arguments):
        assert name.partition(".")[0] in {"numpy", "pandas", "ta", *sys.stdlib_module_names}
        return __import__(name, *arguments)

    namespace = {"__builtins__": vars(builtins) | {"__import__": limited_import}}
    exec(trader.export("python"), namespace)
    return namespace["positions"]


def assert_same(positions, trader, prices, start=None, **arguments):
    expected = trader.backtest(prices, start).positions
    pd.testing.assert_series_equal(positions(prices, start, **arguments), expected, check_freq=False, check_exact=True)
    return expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_program_holds_what_the_model_does(kind):
    trader = fitted(kind)
    positions = standalone(trader)
    assert_same(positions, trader, PRICES)
    assert_same(positions, trader, OTHER)


@pytest.mark.parametrize(
    ("prices", "start"),
    [
        (PRICES, None),
        (OTHER, None),
        (PRICES.iloc[370:] * 3, None),  # the kept bars supply the history
        (PRICES.iloc[450:], None),  # not recognised
        (PRICES, PRICES.index[500]),
        (PRICES, PRICES.index[100]),  # within training, so nothing is known
    ],
)
def test_learning_and_reweighting_carry_on_as_in_the_model(prices, start):
    held = assert_same(standalone(lively()), lively(), prices, start)
    assert held.diff().abs().gt(0).sum() > 3


@pytest.mark.parametrize("record_of_split", ["Adj Close", "Stock Splits"])
def test_a_vendors_table_is_cleaned_as_the_model_cleans_it(record_of_split):
    table = PRICES.rename(columns=str.title).rename_axis("Date").reset_index()
    table.attrs = {}
    table.loc[450, ["Open", "High", "Low", "Close", "Volume"]] = [*[table.loc[449, "Close"]] * 4, 0]
    table[record_of_split] = table["Close"] if record_of_split == "Adj Close" else 2.0 * (table.index == 500)
    table.loc[:499, ["Open", "High", "Low", "Close"]] *= 2
    assert_same(standalone(lively()), lively(), table.assign(Ticker="MSFT").iloc[::-1])


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        (PRICES.reset_index(drop=True), "needs a date"),
        (PRICES.drop(columns="close"), "one column each"),
        (pd.concat([PRICES, PRICES.tail(1)]), "two bars"),
        (PRICES.assign(close=PRICES["close"].mask(PRICES.index == PRICES.index[500])), "close is missing"),
        (PRICES.iloc[:300], "no bar after training"),
    ],
)
def test_the_program_refuses_unsound_prices(prices, message):
    with pytest.raises(ValueError, match=message):
        standalone(fitted("default"))(prices)


@pytest.mark.parametrize("name", ["gnp", "sarsa-short", "paper", "own-indicators"])
def test_a_network_of_the_release_is_exported(name):
    trader = Trader.load(FOLDER / f"trader-{name}.json", OWN_INDICATORS)
    arguments = {"indicators": OWN_INDICATORS} if "range" in trader.importance() else {}
    assert_same(standalone(trader), trader, PRICES, **arguments)


@pytest.mark.parametrize("name", ["ga", "gp"])
def test_a_baseline_of_the_release_is_refused(name):
    with pytest.raises(ValueError, match="GA or GP model that release"):
        Trader.load(FOLDER / f"trader-{name}.json").export()


def test_own_indicators_are_carried_and_their_names_stay_text():
    def body(bars):
        return bars["close"] / bars["open"]

    name = 'x"""\n\'); raise SystemExit # {{ 1 / 0 }} \\'

    def monday(dates):
        return dates.day_of_week == 0

    indicators = {
        "monday": monday,
        name: "tip",
        "williams": "williams_r",
        "over": "close/ema_indicator",
        f"{name}2": body,
    }
    trader = quick(max_evaluations=20, indicators=indicators, only_own=True, cost=0).fit({name: OTHER.iloc[:400]})
    setup = trader.setup
    rules = [asking(setup, each, "sell", "buy") for each in indicators]
    positions = standalone(with_rules(trader, rules, OTHER.iloc[:400]))
    assert assert_same(positions, trader, OTHER, indicators=indicators).nunique() == 2
    with pytest.raises(ValueError, match="use your functions"):
        positions(OTHER)


def test_what_the_exporter_does_not_know_is_refused_by_name(monkeypatch):
    @dataclass(frozen=True)
    class Hedged(Committee):
        hedge: float = 0.0

    trader = fitted("default").variant("twin")
    with monkeypatch.context() as patch:
        patch.setattr(trader, "_settings", lambda: {"novelty": 3})
        with pytest.raises(ValueError, match="novelty cannot be exported"):
            trader.export()
    with pytest.raises(ValueError, match="hedge"):
        trader._adopt(Hedged(trader.setup, trader.members_, True, hedge=0.5), []).export()
    with pytest.raises(ValueError, match="language"):
        trader.export("cobol")


@given(st.lists(st.integers(-5, 5), min_size=1), st.sampled_from([1e-7, 1, 1e12]), st.integers(0, 64))
def test_a_threshold_divides_values_as_its_cut_does(sample, scale, steps):
    quantiles = Quantiles.of(np.array(sample) * scale)
    above = threshold(quantiles, steps / 64)
    near = np.nan_to_num(above, posinf=0, neginf=0) + np.array([-1e-10, 0, 1e-10])
    values = np.concatenate([np.arange(-6, 6.1, 0.25) * scale, near]).round(10)
    np.testing.assert_array_equal(values > above, _in_steps(quantiles, values) > steps / 64 * LEVEL_STEPS)


def test_the_command_writes_a_file_that_runs_alone(command, tmp_path):
    trader = fitted("default")
    model = tmp_path / "model.json"
    trader.save(model)
    assert command("export", model)[:2] == (0, trader.export())
    assert command("export", model, "--out", model)[0] == 2
    assert command("export", model, "--out", tmp_path / "rule.py")[0] == 0
    PRICES.to_csv(tmp_path / "prices.csv")
    script = "import pandas, rule; print(rule.positions(pandas.read_csv('prices.csv')).tolist())"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == str(trader.backtest(PRICES).positions.tolist())
