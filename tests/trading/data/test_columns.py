import pandas as pd
import pytest

from deap_gnp.trading.data.columns import name_columns


def places(header, **options):
    """Return the file's name for each of ours."""
    names = header.split(",")
    named, stamps = name_columns(pd.DataFrame([names], columns=names), None, [], [], **options)
    return {"date": stamps[0], **named.iloc[0]}


@pytest.mark.parametrize(
    "header",
    [
        "Dates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME",
        "Data,Apertura,Massimo,Minimo,Chiusura,Volume",
        "Fecha,Apertura,Máximo,Mínimo,Último,Vol.",
        "Datum,Eröffn.,Hoch,Tief,Zuletzt,Stücke",
        "Date,Ouv.,Plus Haut,Plus Bas,Clôture (€),Volume",
        "Index,MA.Open,MA.High,MA.Low,MA.Close,MA.Volume",
        "Date,Open Price,Day High,Day Low,Close Price,Volume BTC",
        "Date,Adj Open,Adj High,Adj Low,Adj Close,Adj Volume",
        "date,1a. open (USD),2a. high (USD),3a. low (USD),4a. close (USD),5. volume",
    ],
)
def test_headers_in_other_spellings(header):
    assert places(header) == dict(
        zip(["date", "open", "high", "low", "close", "volume"], header.split(","), strict=True)
    )


@pytest.mark.parametrize("name", ["adjusted", "MSFT Adj Close", "Adj. Close**", "Close (adjusted)", "MSFT.Adjusted"])
@pytest.mark.parametrize("close", ["Close", "MSFT.Close"])
def test_adjusted_closes(name, close):
    assert places(f"Date,{name},{close}") == {"date": "Date", "close": close, "adjusted": name}


@pytest.mark.parametrize(
    "name", ["Volume MA", "AvgVolume", "volume_sma20", "Open Interest", "52 Week High", "Fractal Low", "adj_factor"]
)
def test_columns_worked_out_from_bars_are_left_out(name):
    assert places(f"Date,Close,{name},Dividends") == {"date": "Date", "close": "Close", "dividend": "Dividends"}


def test_columns_settles_any_layout():
    header = "Wann,BidOpen,BidClose,AskOpen,AskClose"
    with pytest.raises(ValueError, match=r"BidClose, AskClose.*columns="):
        places(header)
    assert places(header, columns={"close": "askclose"}) == {"date": "Wann", "open": "AskOpen", "close": "AskClose"}
    assert places("A,B,C", columns={"date": 2, "close": "A"}) == {"date": "C", "close": "A"}
    with pytest.raises(ValueError, match="no column 'Z'"):
        places(header, columns={"close": "Z"})
    with pytest.raises(ValueError, match="not 'shut'"):
        places(header, columns={"shut": "BidClose"})
    with pytest.raises(ValueError, match="no close column, only Date, Open"):
        places("Date,Open")


@pytest.mark.parametrize("name", ["ts_code", "Name"])
def test_one_ticker_is_chosen_and_named(name):
    table = pd.DataFrame({"trade_date": [20210104, 20210104], "close": [1, 2], name: ["A.SH", "B.SH"]})
    with pytest.raises(ValueError, match=r"tickers A\.SH, B\.SH"):
        name_columns(table, None, [], [])
    with pytest.raises(ValueError, match="no ticker 'C'"):
        name_columns(table, "C", [], [])
    named, _ = name_columns(table, "b.sh", [], [])
    assert named["close"].tolist() == [2]
    assert named.attrs["instrument"] == "B.SH"
