"""Real markets: many shares with costs, the paper's experiment, and our accounting beside backtesting.py's.

python -m benchmarks.markets --data DIR [universes] [tokyo] [accounting]

DIR/tokyo holds a CSV file of daily bars for each instrument.
DIR/universes holds long Parquet tables with a ticker column.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import run_parts
from deap_gnp import datasets
from deap_gnp.trading import Trader, read_prices

METHODS = {"default": {}, "GA": {"method": "ga"}}


def run(prices, first, last, seed, options):
    test = Trader(seed=seed, n_jobs=1, **options).fit(prices.loc[:last], first).backtest(prices)
    return {**test.stats, "p_value": test.p_value}


def experiment(files, first, last, seeds, options):
    """Return each file's mean figures over the seeds."""
    jobs = {
        (file.stem, seed): delayed(run)(read_prices(file), first, last, seed, options)
        for file in files
        for seed in seeds
    }
    return pd.DataFrame(Parallel(-1)(jobs.values()), pd.MultiIndex.from_tuples(jobs)).groupby(level=0).mean()


def tokyo(data):
    import matplotlib.pyplot as plt

    files, start = sorted(data.glob("tokyo/*.csv")), time.perf_counter()
    paper = experiment(files, "2001", "2003", range(5), {"preset": "paper"})
    print(f"the preset's {5 * len(files)} runs took {time.perf_counter() - start:.0f} s")
    profits = pd.DataFrame({"buy and hold": paper["buy_and_hold_profit"], "paper": paper["profit"]})
    for name, options in METHODS.items():
        profits[name] = experiment(files, "2001", "2003", [0], {"cash": 5e6, "cost": 0, "lot": 1, **options})["profit"]
    profits.loc["mean"] = profits.mean()
    print((profits / 1000).round().astype(int).to_string())
    (profits / 1000)[::-1].plot.barh(figsize=(8, 8), width=0.85, xlabel="Profit in 2004, thousand yen")
    plt.savefig(Path(__file__).parent.parent / "docs/images/tokyo.png", dpi=80, bbox_inches="tight")


def yearly_leads(bars):
    """Train on the first 55% of a share's bars. Return each method's yearly log return after that, less holding's."""
    prices = read_prices(bars, jumps={"all": "real"})
    row = {}
    for name, options in METHODS.items():
        test = Trader(seed=0, n_jobs=1, **options).fit(prices[: len(prices) * 55 // 100]).backtest(prices)
        own, held = 100 * np.log1p(test.stats[["yearly_return", "buy_and_hold_yearly_return"]])
        row |= {"holding": held, name: own - held, f"{name}, p < 0.05": float(test.p_value < 0.05)}
    return row


def universes(data):
    for file in sorted(data.glob("universes/*.parquet")):
        # Every fifth share from the third. The search was developed on every fifth from the first.
        shares = [bars for _, bars in pd.read_parquet(file).groupby("ticker")][2::5]
        table = pd.DataFrame(Parallel(-1)(delayed(yearly_leads)(bars) for bars in shares))
        print(f"{file.stem}, {len(table)} shares\n{table.agg(['mean', 'sem']).round(2).to_string()}", flush=True)


def accounting(_):
    from backtesting import Backtest, Strategy

    prices = datasets.load_prices("MSFT")
    ours = (
        Trader(preset="paper", cash=100_000, cost=0.001, seed=0, max_evaluations=5_000)
        .fit(prices.loc[:"2007"])
        .backtest(prices)
    )
    sizes = ours.trades.set_index("entry_date")["shares"]

    class Follow(Strategy):
        def init(self):
            pass

        def next(self):  # called at a close, for the next open
            coming = ours.positions[ours.positions.index > self.data.index[-1]][:1]
            if len(coming) and coming.index[0] in sizes:
                self.buy(size=int(sizes[coming.index[0]]))
            elif len(coming) and not coming.iloc[0]:
                self.position.close()

    bars = prices.iloc[-len(ours.bars) - 2 :].rename(columns=str.title)
    theirs = Backtest(bars, Follow, cash=100_000, commission=0.001).run()["_equity_curve"]["Equity"]
    print(f"{len(sizes)} trades; the largest difference in equity is {np.abs(theirs - ours.equity).max():.2g}")


if __name__ == "__main__":
    run_parts(universes, tokyo, accounting)
