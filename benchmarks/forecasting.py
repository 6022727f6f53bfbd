"""The forecaster's accuracy and speed.

python -m benchmarks.forecasting --data DIR [m3] [long_range] [one_step] [planted] [training] [search] [article]

DIR/series holds m3_{yearly,quarterly,monthly}.jsonl, santafe_laser.csv, lynx.csv, us_births_daily.csv and
victoria_electricity.csv. The part long_range needs statsforecast.
"""

import json
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import best_time, run_parts, timed
from deap_gnp import datasets
from deap_gnp.forecast import Forecaster, Genes, read_series
from deap_gnp.forecast.ensemble.validation import training_steps
from deap_gnp.forecast.networks.surgery import with_random_weights
from deap_gnp.forecast.series.linear import lagged
from deap_gnp.support.seeds import seeded

N_LAGS = 10  # the inputs of the networks that are compared with scikit-learn's
N_HIDDEN = 8
N_ORIGINS = 8
N_STARTS = 9  # random starts, of which the median counts
STEP_LADDER = [int(10 * 1.2**power) for power in range(30)]


def mse(actual, forecast):
    return np.mean((forecast - actual) ** 2)


def smape(actual, forecast):
    return np.mean(200 * np.abs(actual - forecast) / (np.abs(actual) + np.abs(forecast)))


def read_values(data, name):
    return read_series(data / "series" / name)["value"].to_numpy()


def score_m3(series):
    test = np.array(series["test"])
    steps = len(test)
    forecaster = Forecaster(season=series["season"], seed=0, n_jobs=1).fit(np.array(series["train"], float))
    view = forecaster.model.view
    trend = view.scaling.trend.future(view.series, steps)
    without_network = view.restore(trend, np.arange(1, steps + 1)).clip(0)
    lower, upper = forecaster.interval(steps)
    return {
        "smape": smape(test, forecaster.forecast(steps)),
        "smape_without_network": smape(test, without_network),
        "coverage": np.mean((lower <= test) & (test <= upper)),
        "uses_network": forecaster.trust_ > 0,
    }


def m3(data):
    """Forecast the series of the M3 competition."""
    for group in "yearly", "quarterly", "monthly":
        lines = (data / f"series/m3_{group}.jsonl").read_text().splitlines()
        scores = Parallel(n_jobs=-1)(delayed(score_m3)(json.loads(line)) for line in lines)
        mean = pd.DataFrame(scores).mean()
        print(
            f"{group:10} sMAPE {mean.smape:.2f}, without network {mean.smape_without_network:.2f}; "
            f"90% interval holds {mean.coverage:.0%}; network in {mean.uses_network:.0%}"
        )


def score_origin(series, n_rows, steps, seasons, naive_lag):
    from statsforecast.models import MSTL

    past = series.iloc[:n_rows]
    values = past.to_numpy()
    actual = series.to_numpy()[n_rows : n_rows + steps]
    ours = Forecaster(seed=0, n_jobs=1).fit(past).forecast(steps, level=0.9)
    forecasts = {
        "Forecaster": ours["forecast"].to_numpy(),
        "seasonal naive": np.resize(values[-naive_lag:], steps),
        "MSTL": MSTL(season_length=seasons).forecast(values, steps)["mean"],
    }
    errors = {name: np.abs(forecast - actual).mean() for name, forecast in forecasts.items()}
    return errors | {"90% interval holds": np.mean((ours["lower"] <= actual) & (actual <= ours["upper"]))}


def long_range(data):
    """Forecast daily births a year ahead and half-hourly demand a week ahead, from origins in the last third."""
    cases = [
        ("us_births_daily.csv", "births", 365, [7, 365], 364),
        ("victoria_electricity.csv", "demand", 336, [48, 336], 336),
    ]
    for name, column, steps, seasons, naive_lag in cases:
        series = read_series(data / "series" / name)[column]
        origins = np.linspace(2 * len(series) // 3, len(series) - steps, N_ORIGINS).astype(int)
        scores = [score_origin(series, n_rows, steps, seasons, naive_lag) for n_rows in origins]
        table = pd.DataFrame(scores, series.index[origins].astype(str))
        table.loc["mean"] = table.mean()
        print(f"{column}, mean absolute error over {steps} steps:\n{table.round(3).to_string()}", flush=True)


def error_ratio(values, n_train, seed):
    """Return the one-step test MSE over that of autoregression, whose order AIC chooses."""
    test = Forecaster(seed=seed).fit(values[:n_train]).backtest(values, len(values) - n_train)
    return mse(test["actual"], test["forecast"]) / mse(test["actual"], test["linear"])


def one_step(data):
    """Forecast three classic non-linear series one step ahead."""
    cases = [
        ("laser", read_values(data, "santafe_laser.csv")[:2000], 1000),
        ("sunspots", datasets.load_series("sunspots")["value"].to_numpy(), 221),
        ("log lynx", np.log10(read_values(data, "lynx.csv")), 100),
    ]
    for name, values, n_train in cases:
        ratios = [error_ratio(values, n_train, seed) for seed in range(10)]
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
    horizon = int(rng.integers(1, 4))
    lags = rng.permutation([0, rng.integers(4)]).tolist()
    columns = rng.choice(table.columns, 2, replace=False).tolist()
    cells = list(zip(columns, lags, strict=True))
    signal = law(*(table[column].shift(lag + horizon) for column, lag in cells))
    table["y"] = signal + 0.2 * rng.normal(size=len(table))
    return table.iloc[10:], sorted(cells), horizon


def planted(_):
    """Count how often the search finds exactly the cells and the horizon that a table was made with."""
    for name, law in LAWS.items():
        n_found = 0
        times = []
        for seed in range(100, 110):
            table, cells, horizon = planted_table(law, seed)
            forecaster, seconds = timed(Forecaster(window=(1, 6), horizon=(1, 4), seed=seed).fit, table, "y")
            times.append(seconds)
            if sorted(forecaster.inputs_) == cells and forecaster.horizon_ == horizon:
                n_found += 1
        print(f"{name:16} exact cells and horizon in {n_found} of 10; {np.mean(times):.1f} s a fit")


def laser(data, n_examples):
    """Return enough standardised values for so many examples."""
    values = read_values(data, "santafe_laser.csv")[: n_examples + N_LAGS]
    return (values - values.mean()) / values.std()


def as_examples(values):
    """Return a row of lags for each example, and the targets."""
    return lagged(values[:-1], N_LAGS)[:, 1:], values[N_LAGS:]


def train_ours(inputs, targets, steps):
    """Return the median training error and seconds."""
    with_bias = np.ascontiguousarray(np.vstack([np.ones(len(targets)), inputs.T]), np.float32)
    targets = targets.astype(np.float32)
    connected = np.zeros((N_HIDDEN + 1, 1 + N_LAGS + N_HIDDEN))
    connected[:-1, : 1 + N_LAGS] = 1  # hidden nodes read the bias and the inputs
    connected[-1, 0] = 1  # the output reads the bias and the hidden nodes
    connected[-1, 1 + N_LAGS :] = 1
    design = Genes(N_LAGS, (), 1, connected, rate=0.1, momentum=0.95, tolerance=0.0, decay=1e-4)  # the peer's decay
    with seeded(0):
        starts = [with_random_weights(design) for _ in range(N_STARTS)]
    errors = [mse(targets, start.converged(with_bias, targets, steps).output(with_bias)) for start in starts]
    times = [best_time(start.converged, with_bias, targets, steps) for start in starts]
    return np.median(errors), np.median(times)


def train_peer(inputs, targets, **options):
    """Return the median training error and seconds of scikit-learn's `MLPRegressor`."""
    from sklearn.neural_network import MLPRegressor

    peers = [
        MLPRegressor(hidden_layer_sizes=(N_HIDDEN,), activation="tanh", solver="lbfgs", random_state=seed, **options)
        for seed in range(N_STARTS)
    ]
    times = [best_time(peer.fit, inputs, targets) for peer in peers]
    errors = [mse(targets, peer.predict(inputs)) for peer in peers]
    return np.median(errors), np.median(times)


def first_to_reach(goal, train):
    """Return the error and seconds at the fewest steps that reach the goal, or else at the most that are tried."""
    for steps in STEP_LADDER:
        error, seconds = train(steps)
        if error <= goal:
            break
    return error, seconds


def training(data):
    """Train a 10-8-1 network on 300 rows by L-BFGS, beside scikit-learn. Both sides always get the same treatment."""
    inputs, targets = as_examples(laser(data, 300))

    def show(name, error, seconds):
        print(f"  {name:14}training MSE {error:.4f} in {seconds * 1e3:.1f} ms")

    print("each stopping by its own default:")
    our_error, our_seconds = train_ours(inputs, targets, training_steps(len(targets)))
    peer_error, peer_seconds = train_peer(inputs, targets)
    show("ours", our_error, our_seconds)
    show("MLPRegressor", peer_error, peer_seconds)

    goal = max(our_error, peer_error)
    print(f"each stopped, with hindsight, as soon as it reaches {goal:.4f}:")
    show("ours", *first_to_reach(goal, lambda steps: train_ours(inputs, targets, steps)))
    show("MLPRegressor", *first_to_reach(goal, lambda steps: train_peer(inputs, targets, max_iter=steps)))


def search(data):
    """Fit 300 rows of the laser and test on the next 300, beside about 100 fits by sklearn-genetic-opt."""
    from sklearn.model_selection import PredefinedSplit
    from sklearn.neural_network import MLPRegressor
    from sklearn_genetic import GASearchCV
    from sklearn_genetic.space import Continuous, Integer

    values = laser(data, 600)
    inputs, targets = as_examples(values)
    n_fitted = N_LAGS + 300
    Forecaster(seed=0).fit(values[:n_fitted])  # compiles
    results = []
    for seed in range(5):
        forecaster, our_seconds = timed(Forecaster(seed=seed).fit, values[:n_fitted])
        our_forecasts = [forecaster.predict(values[:end]) for end in range(n_fitted, len(values))]
        peer = GASearchCV(
            MLPRegressor(activation="tanh", solver="lbfgs", random_state=seed),
            cv=PredefinedSplit([-1] * 225 + [0] * 75),  # the last quarter ranks, as in ours
            param_grid={"hidden_layer_sizes": Integer(2, 32), "alpha": Continuous(1e-5, 1, "log-uniform")},
            scoring="neg_mean_squared_error",
            population_size=10,
            generations=5,
            verbose=False,
        )
        _, peer_seconds = timed(peer.fit, inputs[:300], targets[:300])
        our_error = mse(targets[300:], our_forecasts)
        peer_error = mse(targets[300:], peer.predict(inputs[300:]))
        results.append((our_error, our_seconds, peer_error, peer_seconds))
    print("ours: MSE {:.4f} in {:.2f} s; sklearn-genetic-opt: {:.4f} in {:.2f} s".format(*np.median(results, axis=0)))


def article(_):
    """Repeat the article's example with 30 seeds."""
    table = datasets.load_series("nibs")
    forecasters = [Forecaster(window=(1, 3), horizon=(1, 3), preset="paper", seed=seed) for seed in range(30)]
    fits = [forecaster.fit(table, "avg_price") for forecaster in forecasters]
    print("windows", Counter(fit.window_ for fit in fits), "horizons", Counter(fit.horizon_ for fit in fits))
    print("forecast below the last value:", sum(fit.predict(table) < table["avg_price"].iloc[-1] for fit in fits))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(m3, long_range, one_step, planted, training, search, article)
