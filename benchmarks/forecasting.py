"""The forecaster's accuracy and speed.

python -m benchmarks.forecasting --data DIR [m3] [one_step] [planted] [training] [search] [article]

DIR/series holds m3_{yearly,quarterly,monthly}.jsonl, santafe_laser.csv and lynx.csv.
"""

import json
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import best_time, run_parts
from deap_gnp import datasets
from deap_gnp.forecast import Forecaster, Genes, read_series
from deap_gnp.forecast.networks.operators import with_random_weights
from deap_gnp.forecast.series.linear import lagged


def smape(actual, forecast):
    return np.mean(200 * np.abs(actual - forecast) / (np.abs(actual) + np.abs(forecast)))


def score_m3(train, test, season):
    forecaster = Forecaster(season=season, seed=0, n_jobs=1).fit(np.array(train, float))
    view, steps = forecaster.model.view, len(test)
    plain = view.restore(view.scaling.trend.future(view.series, steps), np.arange(1, steps + 1)).clip(0)
    lower, upper = forecaster.interval(steps)
    covered = np.mean((lower <= test) & (test <= upper))
    return (
        smape(np.array(test), forecaster.forecast(steps)),
        smape(np.array(test), plain),
        covered,
        forecaster.trust_ > 0,
    )


def m3(data):
    for group in "yearly", "quarterly", "monthly":
        series = map(json.loads, (data / f"series/m3_{group}.jsonl").read_text().splitlines())
        scores = np.mean(Parallel(-1)(delayed(score_m3)(s["train"], s["test"], s["season"]) for s in series), axis=0)
        print(
            "{:10} sMAPE {:.2f}, without network {:.2f}; 90% interval holds {:.0%}; network in {:.0%}".format(
                group, *scores
            )
        )


def error_ratio(values, n_train, seed):
    """Return the one-step test MSE over that of autoregression, whose order AIC chooses."""
    test = Forecaster(seed=seed).fit(values[:n_train]).backtest(values, len(values) - n_train)
    return np.mean((test["forecast"] - test["actual"]) ** 2) / np.mean((test["linear"] - test["actual"]) ** 2)


def one_step(data):
    cases = {
        "laser": (read_series(data / "series/santafe_laser.csv")["value"].to_numpy()[:2000], 1000),
        "sunspots": (datasets.load_series("sunspots")["value"].to_numpy(), 221),
        "log lynx": (np.log10(read_series(data / "series/lynx.csv")["value"].to_numpy()), 100),
    }
    for name, case in cases.items():
        ratios = [error_ratio(*case, seed) for seed in range(10)]
        print(f"{name:10} MSE ratio: mean {np.mean(ratios):.3f}, {min(ratios):.3f} to {max(ratios):.3f}")


LAWS = {
    "product": lambda a, b: a * b,
    "sine and square": lambda a, b: np.sin(2 * a) + 0.5 * b**2,
    "switch": lambda a, b: np.where(a > 0, b, -b),
    "distance": lambda a, b: np.abs(a - b),
}


def planted_table(law, seed, n_rows=300):
    """Return ten columns, with the two cells and the horizon that decide the column y."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows + 10, 9)), columns=list("abcdefghi"))
    horizon, lags = int(rng.integers(1, 4)), rng.permutation([0, rng.integers(4)]).tolist()
    cells = list(zip(rng.choice(table.columns, 2, replace=False).tolist(), lags, strict=True))
    signal = law(*(table[column].shift(lag + horizon) for column, lag in cells))
    return table.assign(y=signal + 0.2 * rng.normal(size=len(table))).iloc[10:], sorted(cells), horizon


def planted(data):
    for name, law in LAWS.items():
        found, start = 0, time.perf_counter()
        for seed in range(100, 110):
            table, cells, horizon = planted_table(law, seed)
            forecaster = Forecaster(window=(1, 6), horizon=(1, 4), seed=seed).fit(table, "y")
            found += (sorted(forecaster.inputs_), forecaster.horizon_) == (cells, horizon)
        print(f"{name:16} exact cells and horizon in {found} of 10; {(time.perf_counter() - start) / 10:.1f} s a fit")


def laser_examples(data, n_rows):
    values = read_series(data / "series/santafe_laser.csv")["value"].to_numpy()[: n_rows + 10]
    values = (values - values.mean()) / values.std()
    return lagged(values[:-1], 10), values[10:]


def training(data):
    """Train a 10-8-1 network on 300 rows, to the error of 200 iterations of each scikit-learn solver."""
    from sklearn.neural_network import MLPRegressor

    inputs, targets = laser_examples(data, 300)
    rows, wanted = np.ascontiguousarray(inputs.T, np.float32), targets.astype(np.float32)
    layout = np.zeros((9, 19))
    layout[:8, :11] = layout[8, 11:] = layout[8, 0] = 1
    for solver in "lbfgs", "adam":
        peers = [
            MLPRegressor(hidden_layer_sizes=(8,), activation="tanh", solver=solver, random_state=seed)
            for seed in range(9)
        ]
        theirs = np.median([best_time(peer.fit, inputs[:, 1:], targets) for peer in peers])
        goal = np.median([np.mean((peer.predict(inputs[:, 1:]) - targets) ** 2) for peer in peers])
        starts = [with_random_weights(Genes(10, (), 1, layout, 0.1, 0.95, 0.0, 1e-4)) for _ in peers]
        for steps in (int(10 * 1.2**power) for power in range(40)):
            error = np.median([np.mean((g.converged(rows, wanted, steps).output(rows) - wanted) ** 2) for g in starts])
            if error <= goal:
                break
        ours = np.median([best_time(genes.converged, rows, wanted, steps) for genes in starts])
        print(f"{solver:6} {goal:.4f} in {theirs * 1e3:.1f} ms; ours {error:.4f} in {ours * 1e3:.2f} ms")


def search(data):
    """Fit 300 rows of the laser and test on the next 300, beside about 100 fits by sklearn-genetic-opt."""
    from sklearn.model_selection import PredefinedSplit
    from sklearn.neural_network import MLPRegressor
    from sklearn_genetic import GASearchCV
    from sklearn_genetic.space import Continuous, Integer

    inputs, targets = laser_examples(data, 600)
    values = np.concatenate([inputs[0, :0:-1], targets])
    Forecaster(seed=0).fit(values[:310])
    rows = []
    for seed in range(5):
        start = time.perf_counter()
        forecaster = Forecaster(seed=seed).fit(values[:310])
        ours = time.perf_counter() - start
        our_error = np.mean(([forecaster.predict(values[:end]) for end in range(310, 610)] - targets[300:]) ** 2)
        peer = GASearchCV(
            MLPRegressor(activation="tanh", solver="lbfgs", random_state=seed),
            cv=PredefinedSplit([-1] * 225 + [0] * 75),
            param_grid={"hidden_layer_sizes": Integer(2, 32), "alpha": Continuous(1e-5, 1, "log-uniform")},
            scoring="neg_mean_squared_error",
            population_size=10,
            generations=5,
            verbose=False,
        )
        start = time.perf_counter()
        peer.fit(inputs[:300, 1:], targets[:300])
        theirs = time.perf_counter() - start
        rows.append((our_error, ours, np.mean((peer.predict(inputs[300:, 1:]) - targets[300:]) ** 2), theirs))
    print("ours: MSE {:.4f} in {:.2f} s; sklearn-genetic-opt: {:.4f} in {:.2f} s".format(*np.median(rows, axis=0)))


def article(data):
    table = datasets.load_series("nibs")
    fits = [
        Forecaster(window=(1, 3), horizon=(1, 3), preset="paper", seed=s).fit(table, "avg_price") for s in range(30)
    ]
    print("windows", Counter(fit.window_ for fit in fits), "horizons", Counter(fit.horizon_ for fit in fits))
    print("forecast below the last value:", sum(fit.predict(table) < table["avg_price"].iloc[-1] for fit in fits))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(m3, one_step, planted, training, search, article)
