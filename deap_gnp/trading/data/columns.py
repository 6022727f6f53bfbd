"""Which column of a price table is which, and which of its rows belong to one instrument."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import pandas as pd

from deap_gnp.support import tables
from deap_gnp.trading.data import unnamed

Places = dict[str, int]  # the position of the column that has each of our names

OHLC = ["open", "high", "low", "close"]
BAR_COLUMNS = [*OHLC, "volume"]
GUESSED = "guessed_columns"  # the key in `attrs` that says whether the prices were named by position alone

# Names as vendors write them, the most trusted first. Case, accents and punctuation do not count.
_WRITTEN = {
    "date": "date dates datetime timestamp opentime datum data fecha tradedate tradingdate day gmttime localtime "
    "日付 日期 交易日期 날짜 일자 дата tarih time unix t indexdate windowstart",
    "time": "time zeit uhrzeit hora heure ora czas время 時刻 时间",
    "ticker": "ticker symbol tscode code tic instrument ric secid permno isin 股票代码 代码 銘柄コード コード",
    "open": "open o opening first erster eroffnung eroffn eroffnungskurs ouverture ouv premier apertura abertura "
    "offnen abrir oppning oppningskurs otwarcie 始値 开盘 开盘价 開盤 開盤價 시가 открытие откр",
    "high": "high h max highest hoch hochst hochstkurs tageshoch haut plushaut maximo maxima massimo hoog najwyzszy "
    "maximum hogsta hogstakurs 高値 最高 最高价 最高價 고가 максимум макс",
    "low": "low l min lowest tief tiefst tiefstkurs tagestief bas plusbas minimo minima laag najnizszy "
    "minimum lagsta lagstakurs 安値 最低 最低价 最低價 저가 минимум мин",
    "close": "close c closing closelast schlusskurs schluss zuletzt letzter cloture fermeture dernier cierre "
    "fechamento chiusura ultimo slot slotkoers clot stangning stangningskurs slutkurs zamkniecie 終値 收盘 收盘价 "
    "收盤 收盤價 종가 закрытие last laatste ostatnio ltp settle price nav "
    "kurs cours precio prezzo preco цена",
    "volume": "volume vol v volumen volumi wolumen sharestraded totaltradedquantity stucke stuck "
    "noofshares volym totalvolym wol 出来高 成交量 成交股數 거래량 объем",
    "ticks": "tickvol tickvolume",
    "adjusted": "adjclose adjustedclose closeadj closeadjusted adjusted adj adjclosing adjustedclosing adjlast",
    "split": "stocksplits split splits splitcoefficient splitratio splitfactor",
    "dividend": "dividends dividend dividendamount divcash exdividend dividende dividendo",
}
# Words that make a column something worked out from a bar, as in "Volume MA" and "Prev Close".
_DERIVED = re.compile(
    r"\b(?:[sewv]{0,2}ma|avg|average|mean|adj\w*|time|date|int|interest|pre|prev\w*|next|lag|tick|change|chg|pct|"
    r"percent|ratio|rel\w*|return|delta|diff|osc\w*|rsi|roc|std|log|balance|index|weighted|buy|sell|taker|\d+)\b|%"
)
_PRICE_OF = re.compile(r"(?i)^(?:cours|precio|prezzo|pre[cç]o|kurs) (?:d[eia] |d\W)?")
_ADJUSTED = re.compile(r"adj(?:usted)?")
# In any language, the adjusted close is named by the word for the close and one of these.
_ADJUSTED_WORDS = (
    r"adj(?:usted)?|ajus(?:t(?:ad[oa]|ee?)?)?|aggiustat[oa]|rettificat[oa]|bereinigt(?:er)?|調整後?|[前后]?复权|수정"
)


def column_key(name: object) -> str:
    """Return a name without case, accents, punctuation or numbering, as in "1. Open" and "<OPEN>"."""
    return re.sub(r"^\d\w?\. |[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


_SPELLINGS = {name: [column_key(word) for word in words.split()] for name, words in _WRITTEN.items()}
_ADJUSTED_WORD = re.compile(unicodedata.normalize("NFKD", _ADJUSTED_WORDS))


def is_known_name(name: str) -> bool:
    """Return whether some vendor gives this name to one of the columns that are read."""
    return any(_plain_key(name) in spellings for spellings in _SPELLINGS.values())


def name_columns(
    table: pd.DataFrame,
    ticker: str | None,
    extra: Sequence[str],
    notes: list[str],
    columns: Mapping[str, str | int] | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Pick one instrument's columns from a table, and give them our names.

    Args:
        table: The cells, under the file's own names.
        ticker: The instrument to take, if the table holds several.
        extra: Other columns to keep, named as by `column_key`.
        notes: A list to which remarks are added.
        columns: For any of our names, the file's name for that column or its position from 0.

    Returns:
        The close, with whichever of open, high, low, volume, ticks, adjusted, split, dividend and `extra` there are;
        and the dates as they were written. If the table names its instrument, so does `attrs["instrument"]`.

    Raises:
        ValueError: If there is no close or no date, or if a column or the instrument is in doubt.
    """
    instrument = None
    if isinstance(table.columns, pd.MultiIndex):
        table, instrument = _one_ticker_wide(table, ticker)
    places, guessed = _find_places(table, columns or {}, notes)
    if "ticker" in places:
        table, instrument = _one_ticker_long(table, places.pop("ticker"), places["close"], ticker)

    stamps = table.iloc[:, places.pop("date")]
    if "time" in places:
        stamps = tables.join_date_and_time(stamps, table.iloc[:, places.pop("time")])
    keys = [column_key(name) for name in table.columns]
    places |= {key: keys.index(key) for key in extra if key in keys and key not in places}
    named = table.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    named.attrs[GUESSED] = guessed and not (columns or {}).keys() & OHLC
    if instrument is not None:
        named.attrs["instrument"] = instrument
    return named, stamps


def _find_places(table: pd.DataFrame, columns: Mapping[str, str | int], notes: list[str]) -> tuple[Places, bool]:
    """Return the columns' places, and whether they were named by position."""
    names = [str(name) for name in table.columns]
    places = _given_places(names, columns)
    _add_known_names(names, places)
    _add_qualified_names(names, places)
    if "close" not in places and "adjusted" in places:
        places["close"] = places.pop("adjusted")

    has_header = not pd.api.types.is_integer_dtype(table.columns)
    guessed = False
    if not places.keys() & {"open", "close"} and (len(names) >= 5 or (len(names) == 2 and not has_header)):
        by_position = unnamed.by_position(table)
        guessed = all(places[name] == by_position.get(name) for name in places.keys() & OHLC)
        if guessed:
            notes.append(f"no known column names, so read as {', '.join(by_position)}")
            places = by_position | _given_places(names, columns)
    if "close" not in places:
        garbled = "" if "".join(names).isascii() else ". If these names are garbled, pass encoding= (--encoding)"
        raise ValueError(f"the prices have no close column, only {', '.join(names)}: {column_advice('close')}{garbled}")

    if "date" not in places:
        is_counter = pd.api.types.is_integer_dtype(table.iloc[:, 0]) and table.iloc[0, 0] in (0, 1)
        first = int(places.get("ticker") == 0 or is_counter)
        if first in places.values():
            raise ValueError(
                f"the prices have no date column or index, only {', '.join(names)}: {column_advice('date')}"
            )
        places["date"] = first
    # A column of names may follow a company's renaming. It tells instruments apart only where they share dates.
    labels = [place for place, name in enumerate(names) if column_key(name) in ("name", "stock", "company", "asset")]
    if labels and "ticker" not in places:
        pairs = table.iloc[:, [places["date"], labels[0]]].drop_duplicates()
        if pairs.iloc[:, 0].duplicated().any():
            places["ticker"] = labels[0]
    order = list(_SPELLINGS)
    return dict(sorted(places.items(), key=lambda item: order.index(item[0]))), guessed


def column_advice(name: str) -> str:
    """Return the words that tell a user how to name one of our columns."""
    return f"say which it is with columns={{'{name}': NAME}} (in the command, --column {name}=NAME)"


def _given_places(names: list[str], columns: Mapping[str, str | int]) -> Places:
    keys = [column_key(name) for name in names]
    places = {}
    for ours, theirs in columns.items():
        if ours not in _SPELLINGS:
            raise ValueError(f"the keys of columns= are {', '.join(_SPELLINGS)}, and not {ours!r}")
        if theirs in names:
            places[ours] = names.index(str(theirs))
        elif isinstance(theirs, str) and column_key(theirs) in keys:
            places[ours] = keys.index(column_key(theirs))
        elif str(theirs).isdecimal() and int(theirs) < len(names):
            places[ours] = int(theirs)
        else:
            raise ValueError(f"there is no column {theirs!r} to be the {ours}, only {', '.join(names)}")
    return places


def _add_known_names(names: list[str], places: Places) -> None:
    keys = [_plain_key(name) for name in names]
    for ours, spellings in _SPELLINGS.items():
        for spelling in spellings:
            found = [place for place, key in enumerate(keys) if key == spelling]
            _take(ours, found, names, places)
    adjusted = [place for place, key in enumerate(keys) if _ADJUSTED_WORD.search(key)]
    closes = [place for place in adjusted if _ADJUSTED_WORD.sub("", keys[place]) in _SPELLINGS["close"]]
    _take("adjusted", closes, names, places)


def _plain_key(name: str) -> str:
    """Return a name's key without a unit in brackets, Bloomberg's "PX_", or a needless "price"."""
    unit = re.search(r"\s*[(\[（].*[)\]）]$", name)  # noqa: RUF001
    if unit and not _is_derived(unit[0]):
        name = name[: unit.start()]
    return re.sub(r"^(?:px|price)(?=.)|(?<=.)(?:price|円)$", "", column_key(_PRICE_OF.sub("", name)))


def _add_qualified_names(names: list[str], places: Places) -> None:
    """Find the columns whose names also hold a ticker or a unit, as "AAPL.Open" and "Volume BTC" do."""
    keys = [_plain_key(name) for name in names]
    closes = [place for place, key in enumerate(keys) if "close" in key and not _is_adjusted_close(names[place])]
    # A ticker may look like anything, such as MA or 7203, but it comes with the open too.
    with_open = [place for place in closes if keys[place].replace("close", "open") in keys]
    _take("close", with_open or [place for place in closes if not _is_derived(names[place])], names, places)

    close_key = keys[places["close"]] if "close" in places else "close"
    qualifier = close_key.replace("close", "") if "close" in close_key else ""
    adjusted = [
        place
        for place, key in enumerate(keys)
        if _is_adjusted_close(names[place]) or (_ADJUSTED.search(key) and _ADJUSTED.sub("", key) == qualifier)
    ]
    _take("adjusted", adjusted, names, places)
    # R writes "MSFT.Adjusted", with no word for the close.
    wordless = [
        place for place, key in enumerate(keys) if re.fullmatch(r"(?!.*(?:open|high|low|vol)).*(?<!un)adjusted", key)
    ]
    _take("adjusted", [place for place in wordless if "." in names[place]], names, places)

    if "close" not in places and "adjusted" in places:  # every price may be adjusted, as in "Adj Open"
        close_key = keys[places["adjusted"]]
    for ours in "open", "high", "low", "volume":
        siblings = {close_key.replace("close", ours), f"day{ours}", f"daily{ours}"} - {close_key}
        _take(ours, [place for place, key in enumerate(keys) if key in siblings], names, places)
        if close_key != "close" or ours == "volume":
            found = [place for place, key in enumerate(keys) if ours in key and not _is_derived(names[place])]
            _take(ours, found, names, places)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|%", name)).lower()


def _is_derived(name: str) -> bool:
    return _DERIVED.search(_words(name)) is not None


def _is_adjusted_close(name: str) -> bool:
    key = column_key(name)
    return "close" in key and "adj" in key and "unadj" not in key and not re.search("prev|change|return", key)


def _take(ours: str, found: list[int], names: list[str], places: Places) -> None:
    """Give our name to the first of the columns found, unless one has it already."""
    free = [place for place in found if place not in places.values()]
    if ours in places or not free:
        return
    if len(free) > 1 and ours in [*OHLC, "adjusted"]:
        raise ValueError(
            f"several columns could be the {ours} ({', '.join(names[i] for i in free)}): {column_advice(ours)}"
        )
    places[ours] = free[0]


def split_by_ticker(table: pd.DataFrame, columns: Mapping[str, str | int] | None) -> dict[str, pd.DataFrame]:
    """Return each ticker's cells, in one pass. A table that names no ticker gives an empty dict.

    Raises:
        ValueError: If a column is in doubt, or a bar among those of several tickers has none.
    """
    if isinstance(table.columns, pd.MultiIndex):
        _, names, dates = _header_levels(table)
        listed = dict.fromkeys(name for place, name in enumerate(names) if place not in dates)
        return {name: _one_ticker_wide(table, name)[0] for name in listed}
    places, _ = _find_places(table, columns or {}, [])
    if "ticker" not in places:
        return {}
    column = table.iloc[:, places["ticker"]]
    tickers = _ticker_names(column)
    is_bar = table.iloc[:, places["close"]].notna()
    named = set(tickers[is_bar & column.notna()].unique())
    if len(named) > 1 and (is_bar & column.isna()).any():
        raise ValueError(f"{(is_bar & column.isna()).sum():,} rows have a price but no ticker: fill it in")
    return {str(name): rows for name, rows in table.groupby(tickers.to_numpy()) if name in named}


def _ticker_names(column: pd.Series) -> pd.Series:
    return column.astype(str).str.strip().str.removesuffix(".0")


def _header_levels(table: pd.DataFrame) -> tuple[list[str], list[str], list[int]]:
    """Return each column's field and ticker, whichever level holds which, and the places of the dates."""
    # The date has a name in one level at most.
    fields = [str(name) for name in table.columns.get_level_values(0)]
    tickers = [str(name) for name in table.columns.get_level_values(1)]
    if not {"close", "adjclose"} & set(map(column_key, fields)):
        fields, tickers = tickers, fields
    dates = [place for place, name in enumerate(tickers) if name in ("", "Ticker") or not fields[place]]
    return fields, tickers, dates


def _one_ticker_wide(table: pd.DataFrame, ticker: str | None) -> tuple[pd.DataFrame, str | None]:
    """Take one ticker from a header with a level of fields and one of tickers, in either order, as yfinance writes."""
    fields, tickers, dates = _header_levels(table)
    chosen = _choose(list(dict.fromkeys(name for place, name in enumerate(tickers) if place not in dates)), ticker)
    kept = dates[:1] + [place for place, name in enumerate(tickers) if name == chosen]
    names = ["date" if place in dates else fields[place] for place in kept]
    return table.iloc[:, kept].set_axis(names, axis=1), chosen


def _one_ticker_long(
    table: pd.DataFrame, place: int, close: int, ticker: str | None
) -> tuple[pd.DataFrame, str | None]:
    """Keep the rows of one ticker, and those without any, so that none is lost without a word."""
    column = table.iloc[:, place]
    tickers = _ticker_names(column)
    is_bar = column.notna() & table.iloc[:, close].notna()  # a footer's text is no ticker
    chosen = _choose(tickers[is_bar].unique().tolist(), ticker)
    return table[column.isna() | (tickers == chosen)], chosen


def _choose(tickers: list[str], ticker: str | None) -> str | None:
    if ticker is None and len(tickers) < 2:
        return next(iter(tickers), None)
    for name in tickers:
        if name.casefold() == str(ticker).casefold():
            return name
    listed = ", ".join(tickers[:12]) + (f" and {len(tickers) - 12} more" if len(tickers) > 12 else "")
    if ticker is not None:
        raise ValueError(f"the table has no ticker {ticker!r}, only the tickers {listed}")
    raise ValueError(
        f"the table holds the tickers {listed}: select one, or pass ticker= to read_prices (in the command, --ticker)"
    )
