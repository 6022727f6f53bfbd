"""The forecaster on many series at once, beside statsforecast.

python -m benchmarks.many_series --data DIR [--every N] [--jobs N] [--seed N] [--earlier] [accuracy] [scaling]

DIR/series holds m3_{yearly,quarterly,monthly}.jsonl, and any other competitions' files of that form: a line for each
series, with its `season`, `h`, `train` and `test`. Without statsforecast, its rows are left out.
"""

import argparse
import json
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import timed
from deap_gnp.forecast import Forecaster, Genes, SharedWindows
from deap_gnp.forecast.many.blend import Blend
from deap_gnp.forecast.many.model import SharedModel
from deap_gnp.forecast.many.search import N_MEMBERS, epochs_for
from deap_gnp.forecast.networks import surgery
from deap_gnp.support.seeds import seeded

LEVEL = 0.9
FIXED_HIDDEN = 24
FIXED_CYCLES = 7  # a fixed network trains for as long as an evolved one that lives through every generation
MIN_TRAINING_ROWS = 7


class Group(NamedTuple):
    train: list[np.ndarray]
    test: np.ndarray
    season: int

    @property
    def steps(self):
        return self.test.shape[1]

    def every(self, nth):
        return Group(self.train[::nth], self.test[::nth], self.season)

    def table(self):
        lengths = [len(values) for values in self.train]
        times = np.concatenate([np.arange(length) for length in lengths])
        names = np.repeat(np.arange(len(lengths)), lengths)
        return pd.DataFrame({"unique_id": names, "ds": times, "y": np.concatenate(self.train)})

    def score(self, forecasts):
        """Return the mean sMAPE and MASE."""
        errors = np.abs(self.test - forecasts)
        scales = [np.abs(values[self.season :] - values[: -self.season]).mean() for values in self.train]
        smape = np.mean(200 * errors / (np.abs(self.test) + np.abs(forecasts)).clip(min=1e-12))
        return smape, np.mean(errors.mean(axis=1) / scales)

    def coverage(self, lower, upper):
        return np.mean((lower <= self.test.ravel()) & (self.test.ravel() <= upper))


def read_group(path, earlier):
    """With `earlier`, the end of each training part stands in for the test, which is not read."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    steps = lines[0]["h"]
    season = lines[0]["season"]
    if earlier:
        n_needed = steps + max(MIN_TRAINING_ROWS, season + 2)
        parts = [line["train"] for line in lines if len(line["train"]) >= n_needed]
        lines = [{"train": values[:-steps], "test": values[-steps:]} for values in parts]
    return Group([np.array(line["train"], float) for line in lines], np.array([line["test"] for line in lines]), season)


def run_ours(group, table, options):
    forecaster = Forecaster(season=group.season, seed=options.seed, n_jobs=options.jobs).fit(table)
    return forecaster, forecaster.forecast(group.steps, level=LEVEL)


def run_fixed(group, windows, cells, options):
    """Forecast in the same way, by as many networks of one design, whose training parameters are mid-range."""
    limits = windows.limits
    controls = {"rate": 10 ** np.mean(limits.log_rate), "momentum": 0.9, "decay": 10 ** np.mean(limits.log_decay)}
    members = []
    with seeded(options.seed):
        for _ in range(N_MEMBERS):
            weights = surgery.random_weights(np.ones((1, 1 + len(cells))))
            genes = Genes(windows.windows[-1], tuple(cells), windows.horizons[-1], weights, tolerance=0.0, **controls)
            genes = surgery.with_new_nodes(genes, FIXED_HIDDEN)
            members.append(windows.training.trained(genes, FIXED_CYCLES * epochs_for(len(windows.training))))
    blend = Blend.fit(members, windows, options.jobs)
    model = SharedModel(windows.history, windows.lags, blend, options.seed, options.jobs)
    return model.history.restore(model.forecasts(group.steps).blended)


def run_peer(name, group, table, options):
    from statsforecast import StatsForecast, models

    peer = StatsForecast([getattr(models, name)(season_length=group.season)], freq=1, n_jobs=options.jobs)
    return peer.forecast(df=table, h=group.steps)  # without intervals, which would take it several times as long


def show(name, group, forecasts, remark=""):
    smape, mase = group.score(np.reshape(forecasts, group.test.shape))
    print(f"  {name:34} sMAPE {smape:6.2f}  MASE {mase:.3f}  {remark}", flush=True)
    return mase


def accuracy(options):
    """Fit each group as one table."""
    for path in sorted((options.data / "series").glob(f"{options.groups}.jsonl")):
        group = read_group(path, options.earlier)
        table = group.table()
        print(f"{path.stem}: {len(group.train):,} series, {group.steps} steps")
        (forecaster, future), seconds = timed(run_ours, group, table, options)
        held = group.coverage(future["lower"], future["upper"])
        remark = f"interval holds {held:.1%}; {seconds:.1f} s; networks' weight {forecaster.trust_:.0%}"
        forecasts = future["forecast"].to_numpy().reshape(group.test.shape)
        show("Forecaster", group, forecasts, remark)
        model = forecaster.shared
        show("without the networks", group, model.history.restore(model.forecasts(group.steps).own))
        windows = SharedWindows(table, season=group.season, n_jobs=options.jobs)
        cells = windows.cells(windows.windows[-1])
        past_values = [cell for cell in cells if windows.columns[cell[0]] in ("value", "step")]
        show("fixed network, on past values", group, run_fixed(group, windows, past_values, options))
        show("fixed network, on every input", group, run_fixed(group, windows, cells, options))
        if options.every and find_spec("statsforecast"):
            compare_with_peers(group, forecasts, seconds, options)


def compare_with_peers(group, forecasts, our_seconds, options):
    sample = group.every(options.every)
    table = sample.table()
    share = len(sample.train) / len(group.train)
    errors = []
    for name in "AutoETS", "AutoTheta":
        future, seconds = timed(run_peer, name, sample, table, options)
        remark = f"{seconds / share:.1f} s for all, of which ours is {our_seconds * share / seconds:.2f}"
        errors.append(show(f"{name}, {len(sample.train):,} series", sample, future[name].to_numpy(), remark))
    print(
        f"  our MASE on those, over the better one's: {sample.score(forecasts[:: options.every])[1] / min(errors):.3f}"
    )


def scaling(options):
    """Time a tenth of the monthly series, all of them, and ten noisy copies of each."""
    group = read_group(options.data / "series/m3_monthly.jsonl", options.earlier)
    random = np.random.default_rng(0)
    copies = [values * random.lognormal(0, 0.01, len(values)) for _ in range(10) for values in group.train]
    for each in group.every(10), group, group._replace(train=copies):
        _, seconds = timed(run_ours, each, each.table(), options)
        print(f"{len(each.train):7,} series: {seconds:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True, help="the folder of data that is not bundled")
    parser.add_argument("--groups", default="*", help="a pattern of the files' names, such as 'm3_*'")
    parser.add_argument("--every", type=int, default=1, help="statsforecast takes every nth series; 0 leaves it out")
    parser.add_argument("--jobs", type=int, default=1, help="the cores that each side may use")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--earlier", action="store_true", help="test on the end of the training parts, for tuning")
    parser.add_argument("parts", nargs="*", help="accuracy, scaling")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    walks = Group(list(np.random.default_rng(0).normal(size=(3, 30)).cumsum(axis=1)), np.zeros((3, 2)), 1)
    run_ours(walks, walks.table(), options)  # compiles
    for part in accuracy, scaling:
        if not options.parts or part.__name__ in options.parts:
            print(f"\n== {part.__name__}", flush=True)
            part(options)


if __name__ == "__main__":
    main()
