"""Runs exported Pine strategies in PineTS, and compares their positions with the models' on every bar after training.

npm install --prefix DIR pinets
python benchmarks/pine.py --pinets DIR [--evaluations N] [--hourly FILE] [MODEL ...]
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.trading.simulation.committee import Committee
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.span import Span

# PineTS is given our own bars, and none of its data providers is used.
RUNNER = """
const { PineTS } = require("pinets");
const { source, bars, interval } = JSON.parse(require("fs").readFileSync(0, "utf8"));
new PineTS(bars, "BARS", interval).run(source).then(({ plots }) => {
    const values = Object.entries(plots).map(([name, plot]) => [name, (plot.data || []).map(point => point.value)]);
    console.log(JSON.stringify(Object.fromEntries(values)));
}, error => {
    console.error(error.message);
    process.exit(1);
});
"""
# Without costs, or with the Sharpe ratio as its objective, a committee changes sides often, which is the harder test.
MODELS = {
    "default": {},
    "no costs": {"cost": 0},
    "every family": {"cost": 0, "short": True},
    "no learning": {"sarsa": None, "objective": "sharpe"},
    "short": {"short": True, "objective": "sharpe", "borrow_rate": 0.03, "interest_rate": 0.02},
    "ga": {"method": "ga", "objective": "sharpe"},
    "gp": {"method": "gp", "objective": "sharpe", "lot": 100, "slippage": 0.0005},
    "stops": {"short": True, "objective": "sharpe", "stop_loss": 0.03, "take_profit": 0.06, "trailing_stop": 0.05},
    "ideas": {
        "indicators": ["rsi(2)", "close/ema(10)", "roc(3)", "volume/sma(volume, 20)"],
        "only_own": True,
        "filter": "close > sma(100) and rsi(5) < 80",
        "cost": 0,
        "objective": "sharpe",
    },
    "sized": {"objective": "sharpe", "target_volatility": 0.25, "max_leverage": 1.5},
}
TRAINING_SHARE = 0.75
LONGEST_PERIOD = 7
SAME_SIZE = 1e-5  # sizes are rounded to six decimals, so the last may differ


def ask_every_family(trader, training):
    """Give the trader a learning rule for each family of indicators, since a search settles on only a few."""
    setup = trader.setup
    by_family = {each.family or each.name: each for each in setup.features.indicators if each.period <= LONGEST_PERIOD}
    members = []
    for number, indicator in enumerate(by_family.values()):
        nodes = {
            1: {"function": indicator.name, "next": (2, 3), "cuts": [0.5], "parameter": number % 3},
            2: {"function": "sell", "next": 1, "parameter": number % 2},
            3: {"function": "learn, often reversing" if number % 3 else "buy", "next": 1, "parameter": 0},
        }
        members.append((gnp.build(setup.nodeset, nodes), 1 / (len(by_family) + number)))
    simulator = Simulator(setup, Span(training, setup.features.warm_up))
    trader._adopt(Committee(setup, members, reweights=True).after([simulator]), [])


def run_pine(source, prices, folder):
    """Return each of the script's plots, by the dates of the prices."""
    length = prices.index.to_series().diff().median()
    opened = prices.index.as_unit("ms").astype("int64")
    milliseconds = length // pd.Timedelta(milliseconds=1)
    bars = prices.assign(openTime=opened, closeTime=opened + milliseconds - 1).to_dict("records")
    interval = "D" if length.days else str(length.seconds // 60)
    request = json.dumps({"source": source, "bars": bars, "interval": interval})
    node = subprocess.run(
        ["node", "-e", RUNNER], input=request, cwd=folder, stdout=subprocess.PIPE, check=True, text=True
    )
    plots = json.loads(node.stdout)
    return pd.DataFrame({name: values for name, values in plots.items() if len(values) == len(prices)}, prices.index)


def compare(trader, prices, folder):
    """Count the bars on which the script wants the model's position, and on which its broker holds the model's side."""
    test = trader.backtest(prices)
    plots = run_pine(trader.export("pine"), prices, folder)
    wanted = plots["Next position"].astype(float).shift()[test.positions.index]
    # The broker's shares are read at the close, by when a stop may have sold them.
    stops = test.trades[test.trades["exit_reason"].isin(["stop loss", "trailing stop", "take profit"])]
    sides_at_close = np.sign(test.positions).mask(test.positions.index.isin(stops["exit_date"]), 0)
    return {
        "bars": len(wanted),
        "changes": (np.sign(test.positions).diff().abs() > 0).sum(),
        "same position": np.isclose(wanted, test.positions, rtol=0, atol=SAME_SIZE).sum(),
        "same side at the broker": (np.sign(plots["Shares held"])[wanted.index] == sides_at_close).sum(),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--pinets", type=Path, required=True, help="the folder in which npm installed pinets")
    parser.add_argument("--evaluations", type=int, default=3_000)
    parser.add_argument("--hourly", type=Path, help="a file of intraday bars, to try as well")
    parser.add_argument("models", nargs="*", help=", ".join(MODELS))
    options = parser.parse_args()

    cases = [(name, datasets.load_prices("MSFT"), datasets.load_prices("IBM")) for name in options.models or MODELS]
    if options.hourly:
        cases.append(("every family", trading.read_prices(options.hourly).tail(3_000), None))
    rows = {}
    for seed, (name, own, other) in enumerate(cases):
        trader = trading.Trader(seed=seed, max_evaluations=options.evaluations, n_jobs=1, **MODELS[name])
        training = own.iloc[: int(TRAINING_SHARE * len(own))]
        trader.fit(training)
        if name == "every family":
            ask_every_family(trader, training)
        for prices in [own] if other is None else [own, other]:
            rows[name, prices.attrs["instrument"]] = compare(trader, prices, options.pinets)
    table = pd.DataFrame(rows).T
    print(table.to_string())
    for column in "same position", "same side at the broker":
        print(f"{column}: {table[column].sum() / table['bars'].sum():.2%} of {table['bars'].sum():,} bars")


if __name__ == "__main__":
    main()
