import io
import itertools

import numpy as np
import pandas as pd
import pytest

from deap_gnp import datasets, trading

OHLC = ["open", "high", "low", "close"]


@pytest.fixture(scope="module")
def sound():
    return pd.read_csv(io.StringIO(datasets.load_prices("IBM").iloc[-150:].to_csv()), index_col=0, parse_dates=True)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "prices.csv"
        path.write_bytes(text.encode(encoding))
        return trading.read_prices(path, **options)

    return read


def assert_same(prices, sound):
    assert prices.index.normalize().tolist() == sound.index.tolist()
    np.testing.assert_allclose(prices[sound.columns], sound)


def with_split(bars, bar, ratio):
    bars = bars.copy()
    bars.iloc[:bar] *= [ratio] * 4 + [1 / ratio]
    return bars


@pytest.mark.parametrize("order", list(itertools.permutations(OHLC))[::3])
def test_unnamed_prices_are_told_apart_by_their_contents(read, sound, order):
    assert_same(read(sound[[*order, "volume"]][::-1].to_csv(header=False)), sound)


def test_the_open_and_close_of_a_file_without_names_are_not_exchanged(read, sound):
    assert_same(read(sound[["close", "high", "low", "open", "volume"]].to_csv(header=False)), sound)


@pytest.mark.parametrize(
    "header",
    [
        "Cours d'ouverture,Plus haut,Plus bas,Cours de clôture,Volume",
        "Otevření,Maximum,Minimum,Zavření,Objem",
        "시가,고가,저가,종가,거래량",
    ],
)
def test_other_headers(read, sound, header):
    assert_same(read(sound.to_csv(header=header.split(","))), sound)


@pytest.mark.parametrize("name", ["Adj. Schluss**", "Cierre ajus.", "Prezzo di chiusura rettificato", "수정종가"])
def test_an_adjusted_close_in_another_language_is_used(read, sound, name):
    assert read(sound.assign(**{name: sound["close"] / 2}).to_csv())["open"].iloc[0] == sound["open"].iloc[0] / 2


@pytest.mark.parametrize(
    "form",
    [
        "Di, %d.%m.%Y 17:30 Uhr",
        "mar %d/%m/%Y",
        "%Y년 %m월 %d일",
        "%Y%m%d 093000",
        "%d/%m/%Y 16.00.00",
        "%Y%m%d 16:00:00 US/Eastern",
    ],
)
def test_other_spellings_of_dates(read, sound, form):
    assert_same(read(sound.set_axis([date.strftime(form) for date in sound.index]).rename_axis("date").to_csv()), sound)


def test_dates_of_another_era_are_refused(read, sound):
    with pytest.raises(ValueError, match="where its date should be"):
        read(sound.to_csv(date_format="1%y%m%d"))


def test_orders_that_the_file_explains(read, sound):
    months = [month for _, month in sound.groupby(sound.index.to_period("M"))]
    assert_same(read(pd.concat(months[::-1]).to_csv()), sound)
    as_text = sound.set_axis(sound.index.strftime("%d/%m/%Y")).sort_index()
    assert_same(read(as_text.to_csv()), sound)


def test_other_layouts(read, sound):
    lines = sound.to_csv().splitlines()
    assert_same(read("".join(f'"{line}"\n' for line in lines)), sound)
    assert_same(read("".join(f"IBM,{line}\n" for line in lines[1:])), sound)
    assert_same(read("\n".join([*lines[:9], lines[9][:10] + ",0.75 Dividend", *lines[9:], ""])), sound)
    assert_same(read(sound.rename_axis("Session").reset_index().to_csv()), sound)


@pytest.mark.parametrize(("bar", "ratio"), [(-1, 7), (-2, 20), (75, 1.75)])
def test_splits_in_the_last_bars_and_of_odd_ratios_stop_the_reading(sound, bar, ratio):
    with pytest.raises(ValueError, match=f"{sound.index[bar]:%Y-%m-%d}.*split"):
        trading.read_prices(with_split(sound, bar, ratio))


def test_without_volume_a_wild_range_tells_a_crash_from_a_split(sound):
    bars = with_split(sound, 75, 1.5)[OHLC]
    with pytest.raises(ValueError, match="3:2"):
        trading.read_prices(bars)
    bars.iloc[75, 2] *= 0.88
    assert_same(trading.read_prices(bars), bars)


def test_a_mistyped_year_in_the_last_row_stops_the_reading(sound):
    bars = sound.rename(index={sound.index[-1]: pd.Timestamp("2023-03-01")})
    with pytest.raises(ValueError, match="2023-03-01: this date is far"):
        trading.read_prices(bars)
    assert_same(trading.read_prices(bars, jumps={"2023-03-01": "real"}), bars)


def test_a_slice_without_volume_says_so(sound, caplog):
    prices = trading.read_prices(sound.assign(volume=sound["volume"].where(np.arange(len(sound)) >= 50, 0)))
    assert "volume" not in trading.read_prices(prices[:50])
    assert "no volume" in caplog.text
