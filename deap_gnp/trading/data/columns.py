"""Which column of a price table is which."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

OHLC = ["open", "high", "low", "close"]
BAR_COLUMNS = [*OHLC, "volume"]

# Spellings as `column_key` leaves them, the most trusted first.
_SPELLINGS = {
    "date": "date datetime timestamp opentime datum data fecha tradedate day gmttime localtime "
    "日付 日期 дата time unix t indexdate",
    "time": "time zeit uhrzeit hora heure czas время 時刻",
    "ticker": "ticker symbol code",
    "open": "open o opening first erster eroffnung eroffnungskurs ouverture ouv apertura abertura otwarcie "
    "始値 开盘 открытие",
    "high": "high h max hoch hochstkurs haut plushaut maximo maxima massimo najwyzszy 高値 最高 максимум",
    "low": "low l min tief tiefstkurs bas plusbas minimo minima minimo najnizszy 安値 最低 минимум",
    "close": "close c closing closelast schlusskurs schluss zuletzt cloture dernier cierre ultimo fechamento chiusura "
    "zamkniecie 終値 收盘 закрытие last ltp price",
    "volume": "volume vol v volumen wolumen sharestraded totaltradedquantity stucke 出来高 成交量 объем",
    "ticks": "tickvol tickvolume",
    "adjusted": "adjclose adjustedclose closeadj 調整後終値 調整後終値円",
    "split": "stocksplits splitcoefficient splitratio splitfactor",
}


def column_key(name: Any) -> str:
    """Return a name without case, accents, punctuation or numbering, as in "1. Open" and "<OPEN>"."""
    return re.sub(r"^\d\w?\. |[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


def name_columns(
    table: pd.DataFrame, ticker: str | None, extra: Sequence[str], notes: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Return one instrument's columns of numbers under our own names, and its dates as they were written."""
    if isinstance(table.columns, pd.MultiIndex):
        table = _one_ticker_wide(table, ticker)
    keys = [column_key(name) for name in table.columns]
    places = _find(keys)
    if not places.keys() & set(OHLC) and table.shape[1] >= 5:
        places = _by_position(table)
        notes.append("no known column names, so read as date, open, high, low, close, volume")
    if "close" not in places and "adjusted" in places:
        places["close"] = places.pop("adjusted")
    if missing := [name for name in OHLC if name not in places]:
        raise ValueError(f"the prices have no {' or '.join(missing)} column, only {', '.join(map(str, table.columns))}")
    if "date" not in places and 0 in places.values():
        raise ValueError("the prices have no date column or index")
    if "ticker" in places:
        names = table.iloc[:, places.pop("ticker")]
        table = table[
            names.isna() | (names.astype(str) == _choose(names.dropna().astype(str).unique().tolist(), ticker))
        ]

    stamps = table.iloc[:, places.pop("date", 0)]
    if "time" in places:
        stamps = _join(stamps, table.iloc[:, places.pop("time")])
    places |= {key: keys.index(key) for key in extra if key in keys and key not in places}
    return table.iloc[:, list(places.values())].set_axis(list(places), axis=1), stamps


def _find(keys: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for name, spellings in _SPELLINGS.items():
        found = [
            i for spelling in spellings.split() for i, key in enumerate(keys) if key in (spelling, f"{spelling}price")
        ]
        if name in BAR_COLUMNS and not found:  # with a ticker or a unit, as in "AAPL.Open" and "Volume BTC"
            found = [i for i, key in enumerate(keys) if name in key and not re.search("adj|time|int|prev|tick|52", key)]
        found = [place for place in found if place not in places.values()]
        if (
            name in OHLC
            and len(found) > 1
            and (keys[found[0]] == keys[found[1]] or keys[found[0]] not in spellings.split())
        ):
            raise ValueError(f"several columns could be the {name}: keep one instrument's only")
        if found:
            places[name] = found[0]
    return places


def _by_position(table: pd.DataFrame) -> dict[str, int]:
    timed = table.iloc[:20, 1].astype(str).str.fullmatch(r"\d{1,2}:\d{2}(:\d{2})?").all()
    places = dict(zip(["date", *["time"] * bool(timed), *BAR_COLUMNS], range(table.shape[1]), strict=False))
    if "volume" in places and table.shape[1] == places["volume"] + 2:
        # A last column that moves with the close is the adjusted close, before the volume or after it.
        close, *rest = (pd.to_numeric(table.iloc[:, i], errors="coerce") for i in (places["close"], -2, -1))
        for offset, column in enumerate(rest):
            if column.gt(0).all() and (column / close).pct_change().abs().median() < 1e-4:
                places["adjusted"], places["volume"] = places["close"] + 1 + offset, places["close"] + 2 - offset
    return places


def _one_ticker_wide(table: pd.DataFrame, ticker: str | None) -> pd.DataFrame:
    """yfinance has a level of fields and a level of tickers, in either order. The date has a name in one at most."""
    first, second = ([str(name) for name in table.columns.get_level_values(level)] for level in (0, 1))
    fields, tickers = (first, second) if "close" in map(column_key, first) else (second, first)
    dates = [i for i, name in enumerate(tickers) if name in ("", "Ticker") or not fields[i]]
    chosen = _choose(list(dict.fromkeys(name for i, name in enumerate(tickers) if i not in dates)), ticker)
    kept = [i for i, name in enumerate(tickers) if name == chosen]
    return table.iloc[:, dates[:1] + kept].set_axis(["date"] * len(dates[:1]) + [fields[i] for i in kept], axis=1)


def _choose(tickers: list[str], ticker: str | None) -> str | None:
    if ticker is None and len(tickers) < 2:
        return next(iter(tickers), None)
    for name in tickers:
        if name.casefold() == str(ticker).casefold():
            return name
    raise ValueError(
        f"the table holds the tickers {', '.join(tickers[:12])}: select one, or pass ticker= to read_prices "
        "(in the command, --ticker)"
    )


def _join(dates: pd.Series, times: pd.Series) -> pd.Series:
    clock = times.astype(str).str.strip().str.removesuffix(".0")
    if clock.str.fullmatch(r"\d{1,6}").all():
        clock = clock.str.zfill(6 if clock.str.len().max() > 4 else 4).str.replace(r"(\d\d)(?=\d)", r"\1:", regex=True)
    if not clock.iloc[:20].str.match(r"\d{1,2}:\d{2}").any():
        return dates
    days = dates.astype(str).str.replace(r"\.0$| 00:00:00$", "", regex=True)
    return days.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True) + " " + clock
