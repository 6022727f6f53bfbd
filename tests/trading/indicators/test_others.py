import numpy as np
import pandas as pd
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading

DAYS = pd.bdate_range("2024-01-01", "2024-06-28")
HOURS = pd.date_range("2024-01-01", "2024-06-29", freq="h")


def counting(dates):
    """Return bars whose close tells which of them it is."""
    return pd.DataFrame({"close": 10_000.0 + np.arange(len(dates))}, dates)


def source_of(traded, other, when, **options):
    """Return the date of the other bar whose close a traded bar gets."""
    column = trading.with_instrument(counting(traded), counting(other), "index", **options)["index"]
    return str(other[int(column[when] - 10_000)])[:16]


@pytest.mark.parametrize(
    ("traded", "other", "when", "expected"),
    [
        (DAYS, DAYS, "2024-03-06", "2024-03-06 00:00"),
        (DAYS, DAYS.drop("2024-03-06"), "2024-03-06", "2024-03-05 00:00"),
        (DAYS.tz_localize("Asia/Tokyo"), DAYS.tz_localize("America/New_York"), "2024-03-06", "2024-03-06 00:00"),
        (DAYS, pd.date_range("2024-01-01", "2024-06-28"), "2024-03-06", "2024-03-05 00:00"),
        (HOURS, DAYS, "2024-03-06 23:00", "2024-03-05 00:00"),
        (HOURS, DAYS, "2024-03-07 00:00", "2024-03-06 00:00"),
        (DAYS, HOURS, "2024-03-06", "2024-03-06 20:00"),
        (DAYS, DAYS[::5], "2024-03-07", "2024-02-26 00:00"),  # that week's bar is dated on its Monday
        (DAYS[4::5], DAYS, "2024-03-08", "2024-03-08 00:00"),
        (DAYS, pd.date_range("2024-01-01", periods=6, freq="MS"), "2024-03-29", "2024-02-01 00:00"),
        (HOURS[:999].tz_localize("Asia/Tokyo"), HOURS.tz_localize("UTC"), "2024-01-10 12:00", "2024-01-10 03:00"),
    ],
)
def test_a_bar_gets_the_latest_close_that_was_known(traded, other, when, expected):
    assert source_of(traded, other, when) == expected


def test_a_delay_holds_each_close_back():
    assert source_of(DAYS, DAYS, "2024-03-06", delay="6h") == "2024-03-05 00:00"
    for delay in "-1D", "1", 1, "soon":
        with pytest.raises(ValueError, match="the delay must be"):
            source_of(DAYS, DAYS, "2024-03-06", delay=delay)


def test_an_old_close_stands_in_only_over_a_holiday(caplog):
    assert source_of(DAYS, DAYS[:-1], "2024-06-28") == "2024-06-27 00:00"
    assert "bring it up to date" in caplog.text
    for other in DAYS[:-6], DAYS.delete(range(30, 50)):
        with pytest.raises(ValueError, match="too old to stand in"):
            source_of(DAYS, other, "2024-03-06")
    assert trading.with_instrument(counting(DAYS), counting(DAYS[10:]), "SPY")["SPY"].isna().sum() == 10


@pytest.mark.parametrize("name", ["close", "7203", "a/b", "Last"])
def test_a_name_that_a_formula_would_misread_is_refused(name):
    with pytest.raises(ValueError, match="cannot name another instrument"):
        trading.with_instrument(counting(DAYS), counting(DAYS), name)


def test_a_short_file_of_an_index_that_was_adjusted_anew_gives_the_same_trades():
    prices = trading.with_instrument(datasets.load_prices("MSFT")[:700], datasets.load_prices("IBM"), "IBM")
    market = trading.Market(prices[:400], indicators="rsi(2)", only_own=True, filter="IBM > sma(IBM, 150)")
    holder = gnp.build(market.nodeset, {1: ("buy", 1)})
    test = market.backtest(holder, prices)
    assert test.positions.equals(market.backtest(holder, prices.assign(IBM=prices["IBM"] / 2)[340:]).positions)
    assert test.verdict.count("ready-made column 'ibm'") == 1
