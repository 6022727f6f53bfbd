import numpy as np
import pandas as pd
import pytest

from deap_gnp import datasets
from deap_gnp.trading import read_prices
from tests.helpers import bars

OHLC = ["open", "high", "low", "close"]
BAR = 120
DAY = "2020-06-17"  # the date of that bar


def market(n_bars=200, seed=0):
    rng = np.random.default_rng(seed)
    closes = 100 * np.exp(rng.normal(0, 0.01, n_bars).cumsum())
    prices = bars(closes, np.r_[100, closes[:-1]] * np.exp(rng.normal(0, 0.002, n_bars)))
    prices *= [1, 1.004, 0.996, 1]
    return prices.assign(volume=rng.integers(4000, 6000, n_bars).astype(float))


CLEAN = market()


def changed(rows, columns, factor, prices=CLEAN):
    prices = prices.copy()
    prices.loc[prices.index[rows], columns] *= factor
    return prices


def unadjusted(ratio, prices=CLEAN):
    return changed(slice(BAR), [*OHLC, "volume"], [ratio] * 4 + [1 / ratio], prices)


def assert_same(prices, expected, rtol=1e-9):
    pd.testing.assert_frame_equal(prices, expected, check_freq=False, check_index_type=False, rtol=rtol)


@pytest.mark.parametrize(("ratio", "name"), [(2, "2:1"), (1.5, "3:2"), (0.1, "1:10"), (1.25, "5:4")])
def test_an_unlisted_split_stops_until_it_is_settled(ratio, name):
    raw = unadjusted(ratio)
    with pytest.raises(ValueError, match=f"{DAY}: .* {name} split .*--jump {DAY}=adjust"):
        read_prices(raw)
    assert_same(read_prices(raw, jumps={DAY: "adjust"}), CLEAN)
    assert_same(read_prices(raw, jumps={DAY: name}), CLEAN)
    assert_same(read_prices(raw, jumps={DAY: "real"}), raw)
    assert_same(read_prices(raw, jumps={"all": "real"}), raw)


@pytest.mark.parametrize("word", ["adjust", "2:1"])
def test_a_ruling_leaves_a_file_without_that_jump_alone(word):
    assert_same(read_prices(CLEAN, jumps={DAY: word, "1999-01-01": word}), CLEAN)


@pytest.mark.parametrize("jumps", [{DAY: "maybe"}, {DAY: "0:1"}, {"June": "real"}, {"all": "drop"}, DAY])
def test_a_ruling_that_makes_no_sense_is_refused(jumps):
    with pytest.raises(ValueError, match="jump"):
        read_prices(CLEAN, jumps=jumps)


def test_a_crash_draws_trade_and_passes():
    crash = changed(BAR, ["low", "volume"], [0.9, 12], changed(slice(BAR), OHLC, 2))
    assert_same(read_prices(crash), crash)


def test_a_split_that_the_file_shows_is_adjusted_with_its_volume():
    listed = np.where(np.arange(200) == BAR + 1, 2.0, 0.0)  # a day late, as vendors do
    assert_same(read_prices(unadjusted(2).assign(stock_splits=listed)), CLEAN)
    assert_same(read_prices(CLEAN.assign(stock_splits=listed)), CLEAN)
    assert_same(read_prices(unadjusted(2).assign(adj_close=CLEAN["close"])), CLEAN)


def test_a_payout_counted_twice_stops():
    raw = changed(slice(BAR), OHLC, 1.1)
    twice = raw.assign(adj_close=changed(slice(BAR), "close", 1 / 1.1)["close"])
    assert_same(read_prices(raw.assign(adj_close=CLEAN["close"])), CLEAN)
    with pytest.raises(ValueError, match=f"{DAY}: .*counted twice"):
        read_prices(twice)
    assert_same(read_prices(twice, jumps={DAY: "adjust"}), CLEAN, rtol=0.01)


def test_pounds_among_pence_are_rescaled_but_a_lasting_change_stops(caplog):
    assert_same(read_prices(changed([0, 50, 51, 199], OHLC, 0.01)), CLEAN)
    assert "4 x bar in another unit" in caplog.text
    lasting = changed(slice(BAR), OHLC, 100)
    with pytest.raises(ValueError, match=f"{DAY}: .*change of unit"):
        read_prices(lasting)
    assert_same(read_prices(lasting, jumps={DAY: "adjust"}), CLEAN)


@pytest.mark.parametrize(
    ("columns", "factor"),
    [(OHLC, 1.3), ("close", 2), ("close", 0), ("high", 10), ("high", 0.5), ("low", 0.1), (["close", "high"], 1.5),
     (["open", "low"], 0.5)],
)  # fmt: skip
def test_a_bad_tick_stops_until_it_is_dropped(columns, factor):
    flawed = changed(BAR, columns, factor)
    with pytest.raises(ValueError, match=f"{DAY}: .*--jump {DAY}=drop"):
        read_prices(flawed)
    assert_same(read_prices(flawed, jumps={DAY: "drop"}), CLEAN.drop(pd.Timestamp(DAY)))


def test_a_small_bad_tick_stands_out_in_a_calm_market():
    with pytest.raises(ValueError, match=f"{DAY}: .*bad tick"):
        read_prices(changed(BAR, OHLC, 1.05, CLEAN**0.05))


@pytest.mark.parametrize("factor", [0, np.nan, 0.01, 1.1])
def test_without_a_sound_open_an_order_fills_at_the_close_after_its_signal(factor, caplog):
    expected = CLEAN.copy()
    expected.loc[DAY, "open"] = CLEAN.loc[DAY, "close"]
    assert_same(read_prices(changed(BAR, "open", factor)), expected)
    assert "fill at that bar's close" in caplog.text


def test_closes_alone_and_a_swapped_bar_are_read(caplog):
    assert_same(read_prices(CLEAN[["close"]]), bars(CLEAN["close"]))
    swapped = CLEAN.copy()
    swapped.loc[DAY, ["high", "low"]] = CLEAN.loc[DAY, ["low", "high"]].to_numpy()
    assert_same(read_prices(swapped), CLEAN)
    assert len(caplog.messages) == 2


@pytest.mark.parametrize("columns", [OHLC, [*OHLC, "volume"]])
@pytest.mark.parametrize("is_halt", [False, True])
def test_bars_on_which_nothing_traded_are_dropped(columns, is_halt, caplog):
    filled = CLEAN.asfreq("D")
    closes = filled["close"].ffill()
    filled = filled.fillna(dict.fromkeys(OHLC, 0 if is_halt else closes) | {"close": closes, "volume": 0})
    assert_same(read_prices(filled[columns]), CLEAN[columns])
    assert "dropped 80 x bar on which nothing traded" in caplog.text


@pytest.mark.parametrize(("columns", "cut"), [(OHLC, 3), ([*OHLC, "volume"], 5), ([*OHLC, "volume"], 20), (OHLC, 0)])
def test_a_half_written_last_row_is_dropped(columns, cut, tmp_path):
    text = CLEAN[columns].to_csv(float_format="%.4f").strip()
    (tmp_path / "p.csv").write_text(text[: len(text) - cut])
    assert len(read_prices(tmp_path / "p.csv")) == (199 if cut else 200)


def test_a_time_zone_does_not_shift_stamps_that_have_one():
    hourly = CLEAN.set_axis(pd.date_range("2021-10-28", periods=200, freq="h", name="date"))
    zoned = hourly.tz_localize("UTC").tz_convert("Europe/Berlin")
    for table in zoned, zoned.set_axis(zoned.index.astype(str)), zoned.tz_localize(None)[::-1]:
        assert_same(read_prices(table, timezone="Europe/Berlin"), hourly)


def test_what_has_passed_passes_again_but_an_edit_is_checked(caplog, tmp_path):
    prices = read_prices(changed(60, OHLC, 3, unadjusted(2)), jumps={DAY: "real", "2020-03-25": "real"})
    prices.to_parquet(tmp_path / "p.parquet")
    parts = [
        prices.iloc[60:],
        prices.iloc[:61],
        prices.iloc[: BAR + 1],
        prices.iloc[5:6],
        prices.iloc[::5],
        prices * 1000,
    ]
    for part in [*parts, pd.read_parquet(tmp_path / "p.parquet")]:
        assert_same(read_prices(part), part)
    assert not caplog.messages
    with pytest.raises(ValueError, match="2:1 split"):
        read_prices(changed(slice(150), OHLC, 2, prices))
    with pytest.raises(ValueError, match=DAY):
        read_prices(changed(slice(BAR), OHLC, 5, prices))


def test_made_up_markets_pass(caplog):
    rng = np.random.default_rng(0)
    tables = [datasets.planted_market(n_bars=500, volatility=0.2).prices, bars([100] * 50 + [200] * 50)]
    for volatility in 0.005, 0.012, 0.04:
        closes = 100 * np.exp(volatility * rng.standard_t(4, 2000).cumsum() / 2**0.5)
        tables += [bars(closes), bars(closes[1:], closes[:-1])]
    for table in tables:
        assert_same(read_prices(table), table)
    assert not caplog.messages
