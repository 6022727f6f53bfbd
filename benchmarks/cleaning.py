"""How often the reader stops or changes real shares, and how many flaws planted in them it catches.

python benchmarks/cleaning.py --data DIR, where DIR/universes holds long tables (date, ticker, bars) as Parquet.
Every other ticker is kept apart, to confirm limits that were chosen on the rest.
"""

import logging

import numpy as np
import pandas as pd
from common import run_parts

from deap_gnp.trading import read_prices

OHLC = ["open", "high", "low", "close"]
SPLITS = {"2:1": 2, "3:2": 1.5, "1:10": 0.1, "7:4": 1.75, "4:3": 4 / 3, "5:4": 1.25}
TICK_FACTORS = (0.01, 0.1, 0.5, 2, 10, 100)
TICK_PLACES = (["open"], ["high"], ["low"], ["close"], OHLC)
TRIALS = 3  # of each flaw in each share


def halves(data):
    shares = {}
    for file in sorted((data / "universes").glob("*.parquet")):
        for number, (ticker, bars) in enumerate(pd.read_parquet(file).groupby("ticker")):
            half = shares.setdefault("kept apart" if number % 2 else "development", {})
            half[ticker] = bars.set_index("date")[[*OHLC, "volume"]].astype(float)
    return shares


def objection(bars):
    """Return why the reader stops at these bars or changes them, or None."""
    try:
        prices = read_prices(bars)
    except ValueError as error:
        return str(error)
    return None if np.array_equal(prices[bars.columns], bars) else "changed"


def with_split(bars, bar, ratio):
    bars = bars.copy()
    bars.iloc[:bar] *= [ratio] * 4 + [1 / ratio]
    return bars


def with_bad_tick(bars, bar, columns, factor, stretch=False):
    """With `stretch`, the range is made to hold the bad price, as when a vendor builds its bars from ticks."""
    bars = bars.copy()
    date = bars.index[bar]
    bars.loc[date, columns] *= factor
    if stretch:
        bars.loc[date, ["low", "high"]] = bars.loc[date, OHLC].min(), bars.loc[date, OHLC].max()
    return bars


def flawed_copies(bars, rng):
    def anywhere():
        return rng.integers(1, len(bars))

    for name, ratio in SPLITS.items():
        yield f"split {name}", with_split(bars, anywhere(), ratio)
    for label, columns in {"no volume": OHLC, "closes only": ["close"]}.items():
        if not objection(bars[columns]):
            for name in "2:1", "3:2":
                yield f"split {name}, {label}", with_split(bars, anywhere(), SPLITS[name])[columns]
    for columns in TICK_PLACES:
        place = "whole bar" if columns == OHLC else columns[0]
        yield f"bad {place}", with_bad_tick(bars, anywhere(), columns, rng.choice(TICK_FACTORS))
    for place in "open", "close":
        yield f"bad {place}, in range", with_bad_tick(bars, anywhere(), [place], rng.choice(TICK_FACTORS), stretch=True)
    yield "bad whole bar, by 30%", with_bad_tick(bars, anywhere(), OHLC, rng.choice([0.7, 1.3]))


def real_shares(data):
    for half, shares in halves(data).items():
        objections = {ticker: reason for ticker, bars in shares.items() if (reason := objection(bars))}
        print(f"{half}: {len(objections)} of {len(shares)} stopped or changed")
        for ticker, reason in objections.items():
            print(f"  {ticker}: {reason[:100]}")
        for columns in OHLC, ["close"]:
            print(f"  with only {columns}: {sum(bool(objection(bars[columns])) for bars in shares.values())}")


def planted_flaws(data):
    rng = np.random.default_rng(0)
    trials = []
    for half, shares in halves(data).items():
        sound = [bars for bars in shares.values() if not objection(bars)]
        for bars in sound * TRIALS:
            trials += [(flaw, half, bool(objection(copy))) for flaw, copy in flawed_copies(bars, rng)]
    table = pd.DataFrame(trials, columns=["flaw", "half", "caught"])
    print(table.pivot_table("caught", "flaw", "half", sort=False).to_string(float_format="{:.1%}".format))
    print("Trials of each:", table.value_counts(["half", "flaw"]).groupby("half").agg(["min", "max"]), sep="\n")


if __name__ == "__main__":
    logging.getLogger("deap_gnp").setLevel(logging.ERROR)
    run_parts(real_shares, planted_flaws)
