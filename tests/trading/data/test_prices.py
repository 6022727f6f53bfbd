import pandas as pd
import pytest

from deap_gnp import datasets
from deap_gnp.trading import read_prices
from deap_gnp.trading.data.prices import as_prices

COLUMNS = ["open", "high", "low", "close", "volume"]
CLEAN = pd.DataFrame(
    [[1200.5, 1250, 1190, 1210, 36240], [1210, 1271, 1205.25, 1260, 1500000]],
    pd.DatetimeIndex(["2021-02-12", "2021-02-15"], name="date"),
    COLUMNS,
    float,
)
HEADER, A, B = "Date,Open,High,Low,Close,Volume", "1200.5,1250,1190,1210,36240", "1210,1271,1205.25,1260,1500000"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "prices.csv").write_bytes(text.encode(encoding))
        return read_prices(tmp_path / "prices.csv", **options)

    return read


def assert_clean(prices):
    pd.testing.assert_frame_equal(prices, CLEAN, check_index_type=False)


@pytest.mark.parametrize(
    "text",
    [
        f"2021.02.12,00:00,{A}\n2021.02.15,00:00,{B}",
        f"1613088000000,{A},7,8\n1613347200000,{B},7,8",
        f"\ufeffPrices,as of 2021\r\n\r\n{HEADER.upper()}\r\n15-FEB-2021,{B}\r\n,,,,,\r\n12-FEB-2021,{A}\r\nSource: us",
        f"{HEADER}\n16:00,{A}\n2/15/21,{B}\n2/14/21,null,null,null,null,null\n2/12/21,{A}\n2/12/21,{A}",
        f"{HEADER}\n2021-02-12 00:00:00-05:00,{A}\n2021-02-15 00:00:00-04:00,{B}",
        "Datum;Erster;Hoch;Tief;Schlusskurs;Volumen\n12.02.2021;1.200,5;1.250;1.190;1.210;36.240\n"
        "15.02.2021;1.210;1.271;1.205,25;1.260;1.500.000",
        'Date,Price,Open,High,Low,Vol.\n"Feb 15, 2021","$1,260","1,210","1,271","1,205.25",1.5M\n'
        '"Feb 12, 2021","$1,210","1,200.50","1,250","1,190",36.24K',
        f"<TICKER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<TICKVOL>,<VOL>\nX,20210212,000000,{A},0\n"
        f"X,20210215,000000,{B},0".replace(",", "\t"),
        f"Price,Open,High,Low,Close,Volume\nTicker,X,X,X,X,X\nDate,,,,,\n2021-02-12,{A}\n2021-02-15,{B}",
        f"{HEADER},Adj Close\n2021-02-12,2401,2500,2380,2420,18120,1210\n2021-02-15,{B},1260",
    ],
)
def test_files_as_vendors_write_them(read, text):
    assert_clean(read(text))


def test_other_encodings_workbooks_and_frames(read, tmp_path):
    assert_clean(read(f"日付,始値,高値,安値,終値,出来高\n2021/02/12,{A}\n2021/02/15,{B}\n", "cp932"))
    assert_clean(read(CLEAN.to_csv(sep="\t"), "utf-16"))
    CLEAN.to_excel(tmp_path / "prices.xlsx", startrow=2)
    assert_clean(read_prices(tmp_path / "prices.xlsx"))
    downloaded = pd.concat({"X": CLEAN.rename(columns=str.title).tz_localize("Asia/Tokyo")}, axis=1)
    for frame in downloaded, downloaded.swaplevel(axis=1), CLEAN.reset_index(), CLEAN[::-1]:
        assert_clean(as_prices(frame))
    with pytest.raises(ValueError, match="tickers X, Y"):
        as_prices(pd.concat({"X": CLEAN, "Y": CLEAN}, axis=1))


@pytest.mark.parametrize(
    ("text", "message", "remedy", "last_close"),
    [
        (f"{HEADER}\n01/02/2021,{A}\n01/03/2021,{B}", "dayfirst", {"dayfirst": True}, 1260),
        (f"{HEADER},Symbol\n2021-02-12,{A},X\n2021-02-15,{B},Y", "ticker=", {"ticker": "y"}, 1260),
        ("Date;Open;High;Low;Close\n2021-02-12;1.200;1.250;1.190;1.210", "decimal=", {"decimal": ","}, 1210),
        (f"{HEADER}\n2021-10-31 02:00,{A}\n2021-10-31 02:00,{B}", "timezone=", {"timezone": "Europe/Berlin"}, 1260),
    ],
)
def test_doubt_is_never_guessed_away(read, text, message, remedy, last_close):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **remedy)["close"].iloc[-1] == last_close


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n2021-02-12,{A}\n2021-02-30,{B}\n2021-03-01,{B}", "2021-02-30"),
        (f"{HEADER}\n2021-02-12,{A}\n2021-02-15,oops,2,1,1,5", "2021-02-15: the open is text"),
        ("Date,Open,Low,High,Close\n2021-02-12,10,12,9,11", "high is below the low"),
        ("", "no rows"),
    ],
)
def test_a_flaw_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_an_hour_that_repeats_is_kept_apart_and_changes_are_reported(read, caplog):
    prices = read(f"{HEADER}\n2021-10-31 02:00+02:00,{A}\n2021-10-31 02:00+01:00,{B}\n2021-10-31 03:00+01:00,,,,,")
    assert prices.index.hour.tolist() == [0, 1]
    assert [message.split(": ")[-1] for message in caplog.messages] == ["dropped 1 x row without prices"]


def test_prices_know_their_instrument():
    prices = datasets.load_prices("ibm")
    assert prices.attrs["instrument"] == "IBM"
    assert as_prices(prices.iloc[100:]).attrs["instrument"] == "IBM"
