"""What must be true of each bar: it is whole, something traded, and its open and close lie within its range."""

import numpy as np
import pandas as pd

from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.data.rulings import ask_for_ruling, refuse

ROUNDING = 0.001  # a price that is outside its range by less than this share was only rounded otherwise
MAX_FLAWED_SHARE = 0.2  # vendors get a bar wrong now and then; more than this, and the header is what is wrong
_MISNAMED = (
    "are the columns rightly named? If not, say which is which with columns={'high': NAME, ...} "
    "(in the command, --column high=NAME)"
)
_SATURDAY = 5
_MIN_SATURDAYS = 3  # fewer unchanged ones could be chance


def drop(prices: pd.DataFrame, rows: pd.Series | np.ndarray, what: str, notes: list[str]) -> pd.DataFrame:
    """Return the table without these rows, and note how many they were."""
    if not rows.any():
        return prices
    notes.append(f"dropped {rows.sum()} x {what}")
    return prices[~np.asarray(rows)]


def settle_volume(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the table with a volume for every bar, or with none at all."""
    if "ticks" in prices:
        ticks = prices["ticks"]
        prices = prices.drop(columns="ticks")
        if "volume" not in prices or not prices["volume"].any():
            prices = prices.assign(volume=ticks)
            notes.append("volume is the count of ticks")
    if "volume" not in prices:
        return prices
    volume = prices["volume"]
    ask_for_ruling((volume < 0) | np.isinf(volume), "the volume is negative or infinite")
    if not volume.any():
        notes.append("no volume")
        return prices.drop(columns="volume")
    if volume.hasnans:
        notes.append(f"{volume.isna().sum()} x missing volume taken as 0")
    return prices.assign(volume=volume.fillna(0))


def complete(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the bars on which something traded, each with all four prices. Vendors write 0 for one that they lack."""
    given = prices.reindex(columns=OHLC).replace(0.0, np.nan)
    traded = prices.get("volume", pd.Series(0.0, prices.index)) > 0
    blank = given.isna().all(axis=1) & ~traded
    for name in prices.columns.intersection(["close", "adjusted"]):
        ask_for_ruling(prices[name].isna() & ~blank, f"the {name} is missing")
        ask_for_ruling((prices[name] == 0) & ~blank, f"the {name} is not a positive number")
    for name in prices.columns.intersection([*OHLC, "adjusted"]):
        ask_for_ruling((prices[name] < 0) | np.isinf(prices[name]), f"the {name} is not a positive number")

    idle = blank | (_is_idle(given, "volume" in prices) & ~traded)
    prices = drop(prices, idle, "bar on which nothing traded", notes)
    if prices.empty:
        raise ValueError("there are no rows of prices")
    given = given[~idle]
    if given["open"].hasnans:
        notes.append(f"{given['open'].isna().sum()} x no open, so orders fill at that bar's close")
    rangeless = given[["high", "low"]].isna().any(axis=1) & given["open"].notna()
    if rangeless.any():
        notes.append(f"{rangeless.sum()} x no high or low, so the open and close stand in")
    # Not the close before: that gave the signal, and had passed before an order could be sent.
    opens = given["open"].fillna(given["close"])
    return prices.assign(
        open=opens,
        high=given["high"].fillna(np.maximum(opens, given["close"])),
        low=given["low"].fillna(np.minimum(opens, given["close"])),
    )


def _is_idle(given: pd.DataFrame, has_volume: bool) -> pd.Series:
    """Return which bars only repeat the close before. Without a volume to confirm it, more evidence is needed."""
    repeats = (given.eq(given["close"].ffill().shift(), axis=0) | given.isna()).all(axis=1)
    if has_volume or not repeats.any():
        return repeats
    has_open = given["open"].notna()
    halted = repeats & ~has_open & (has_open.mean() > 0.5)
    weekday = pd.DatetimeIndex(given.index).day_of_week
    saturdays = repeats[weekday == _SATURDAY]
    weekends_are_filled = len(saturdays) >= _MIN_SATURDAYS and saturdays.all() and repeats.mean() < 0.5
    return halted | (repeats & (weekday >= _SATURDAY) & weekends_are_filled)


def mend_ranges(prices: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return bars whose open and close lie between their low and their high."""
    swapped = prices["high"] < prices["low"]
    if swapped.mean() > MAX_FLAWED_SHARE:
        refuse(swapped, f"the high is below the low: {_MISNAMED}")
    high = np.maximum(prices["high"], prices["low"])
    low = np.minimum(prices["high"], prices["low"])
    open_stray = _distance_outside(prices["open"], low, high)
    close_stray = _distance_outside(prices["close"], low, high)
    outside = np.maximum(open_stray, close_stray) > ROUNDING
    if outside.mean() > MAX_FLAWED_SHARE:
        refuse(outside, f"the open or close is outside the range: {_MISNAMED}")
    ask_for_ruling(swapped & outside, "the high is below the low")
    # A settlement price or a closing auction may lie a little outside the range of the day's trades.
    allowance = max(ROUNDING, np.log(high / low).median())
    ask_for_ruling(close_stray > allowance, "the close is far outside the bar's own range, like a bad tick")

    bad_open = open_stray > ROUNDING
    opens = prices["open"].mask(bad_open, prices["close"])
    top = np.maximum(opens, prices["close"])
    bottom = np.minimum(opens, prices["close"])
    mends = {
        "high and low swapped back": swapped,
        "open outside its bar's range, so orders fill at that bar's close": bad_open,
        "range widened to hold the open and close": (top > high) | (bottom < low),
    }
    notes.extend(f"{bars.sum()} x {what}" for what, bars in mends.items() if bars.any())
    return prices.assign(open=opens, high=np.maximum(high, top), low=np.minimum(low, bottom))


def _distance_outside(price: pd.Series, low: pd.Series, high: pd.Series) -> pd.Series:
    return np.log(np.maximum(price / high, low / price))
