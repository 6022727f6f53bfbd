"""How the files in `0.1.0/` were made. It runs under that release alone: python make.py FOLDER"""

import contextlib
import json
import pickle
import random
import sys
from pathlib import Path

from deap import algorithms, base, creator, tools

import deap_gnp as gnp
from deap_gnp import datasets, forecast, trading

PRICES = datasets.load_prices("MSFT").iloc[:700]
TRAINING = PRICES.iloc[:400]
OWN_INDICATORS = {"williams": "williams_r", "range": lambda bars: bars["high"] / bars["low"]}
TRADERS = {
    "gnp": {},
    "sarsa-short": {"sarsa": gnp.Sarsa(), "short": True, "objective": "sharpe"},
    "paper": {"preset": "paper"},
    "ga": {"method": "ga"},
    "gp": {"method": "gp"},
    "own-indicators": {"indicators": OWN_INDICATORS},
}


def stop_halfway(done):
    if done > 0.5:
        raise KeyboardInterrupt


def save_traders(folder):
    results = {}
    for name, options in TRADERS.items():
        trader = trading.Trader(seed=0, max_evaluations=6_000, **options).fit(TRAINING)
        trader.save(folder / f"trader-{name}.json")
        test = trader.backtest(PRICES)
        results[name] = {
            "positions": "".join("-0+"[position + 1] for position in test.positions),
            "equity": test.equity.iloc[-1],
            "p_value": test.p_value,
            "signal": trader.signal(PRICES).position,
            "importance": trader.importance().to_dict(),
        }
    return results


def save_forecasters(folder):
    monthly = datasets.load_prices("IBM")["close"].resample("MS").last()
    fits = {
        "sunspots": ({}, datasets.load_series("sunspots"), None),
        "monthly": ({}, monthly, None),
        "table": ({"window": 3, "horizon": (1, 3)}, datasets.load_series("nibs"), "avg_price"),
    }
    results = {}
    for name, (options, data, target) in fits.items():
        forecaster = forecast.Forecaster(seed=0, **options).fit(data, target)
        forecaster.save(folder / f"forecaster-{name}.json")
        future = forecaster.forecast(4)
        results[name] = {
            "index": future.index.astype(str).tolist(),
            "forecast": future.tolist(),
            "upper": forecaster.interval(4).upper.tolist(),
        }
    return results


def save_populations(folder):
    creator.create("FitnessMax", base.Fitness, weights=(1.0,))
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Individual", gnp.Network, fitness=creator.FitnessMax)
    creator.create("Predictor", forecast.Predictor, fitness=creator.FitnessMin)
    market = trading.Market(TRAINING)
    toolboxes = {"networks": base.Toolbox(), "predictors": base.Toolbox()}
    gnp.register(toolboxes["networks"], creator.Individual, market)
    forecast.register(toolboxes["predictors"], creator.Predictor, forecast.Windows(datasets.load_series()))
    toolboxes["ga"] = trading.search.ga.toolbox(market)
    toolboxes["gp"] = trading.search.gp.toolbox(market)

    results = {}
    for name, toolbox in toolboxes.items():
        random.seed(0)
        toolbox.register("select", tools.selTournament, tournsize=2)
        population, _ = algorithms.eaSimple(toolbox.population(n=30), toolbox, 0.4, 0.6, 2, verbose=False)
        population = population[:4]
        (folder / f"population-{name}.pickle").write_bytes(pickle.dumps(population))
        results[name] = [individual.fitness.values[0] for individual in population]
        if name == "networks":
            (folder / "network.json").write_text(gnp.to_json(population[0]))
    return results


def save_checkpoints(folder):
    options = {"seed": 0, "max_evaluations": 200}
    finished = trading.Trader(checkpoint=folder / "checkpoint-finished", **options).fit(TRAINING)
    with contextlib.suppress(KeyboardInterrupt):
        trading.Trader(checkpoint=folder / "checkpoint-unfinished", **options).fit(TRAINING, progress=stop_halfway)
    forecaster = forecast.Forecaster(seed=0, checkpoint=folder / "checkpoint-forecaster")
    forecaster.fit(datasets.load_series().iloc[:60])
    return {"trader": finished.backtest(PRICES).equity.iloc[-1], "forecaster": forecaster.forecast(3).tolist()}


if __name__ == "__main__":
    import deap_gnp.trading.search.ga
    import deap_gnp.trading.search.gp

    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    expected = {
        "traders": save_traders(folder),
        "forecasters": save_forecasters(folder),
        "populations": save_populations(folder),
        "checkpoints": save_checkpoints(folder),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))
