"""One rule across a universe: its lead on later years, its verdicts where there is no edge, and its speed.

python -m benchmarks.universe --data DIR [real] [planted] [speed]
"""

import resource
import time

import numpy as np

from benchmarks.common import run_parts, timed
from deap_gnp import datasets, trading

TRAINING_SHARE = 0.55
HELD_SHARE = 0.2
FIGURES = ["lead_before_costs", "t_before_costs", "lead", "t", "turnover"]
HEADER = "| Lead before costs | t | Lead after costs | t | Turnover |"


def tested(instruments, **options):
    """Train on the earlier dates, hold the best fifth on the rest, and return the record."""
    dates = np.unique(np.concatenate([bars.index for bars in instruments.values()]))
    first_tested = dates[int(TRAINING_SHARE * len(dates))]
    training = {name: bars[bars.index < first_tested] for name, bars in instruments.items()}
    trader = trading.Trader(top=round(HELD_SHARE * len(instruments)), seed=0, **options)
    return trader.fit(training).backtest(instruments)


def row(figures):
    return "| {:+.1%} | {:.1f} | {:+.1%} | {:.1f} | {:.0f} |".format(*figures[FIGURES])


def real(data):
    """Each long table in DIR/universes, with every doubtful move taken as real."""
    if data is None:
        print("skipped: it needs --data")
        return
    print(f"| Universe | Test {HEADER}")
    for file in sorted((data / "universes").iterdir()):
        test = tested(trading.read_universe(file, jumps={"all": "real"}))
        print(f"| {file.stem} | {test.span} {row(test.stats)}", flush=True)


def planted(_, n_universes=5):
    """Simulated universes of 50 shares and 1,500 bars, with a strong edge, a faint one, and none."""
    print(f"| Reversal {HEADER} With p under 0.05 |")
    for reversal in 0.3, 0.1, 0.0:
        universes = (datasets.planted_universe(reversal=reversal, seed=seed) for seed in range(n_universes))
        tests = [tested(each, max_evaluations=2_000) for each in universes]
        means = sum(test.stats for test in tests) / n_universes
        print(f"| {reversal} {row(means)} {sum(test.p_value < 0.05 for test in tests)} of {n_universes} |", flush=True)


def speed(_):
    """A default fit to 11 years of 100 and of 200 simulated shares, once the kernels are compiled."""
    trading.Trader(top=1, max_evaluations=100).fit(datasets.planted_universe(3, 200))
    for n_instruments in 100, 200:
        instruments = datasets.planted_universe(n_instruments, 11 * 252)
        began = time.process_time()
        _, seconds = timed(trading.Trader(top=n_instruments // 5, seed=0).fit, instruments)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kilobytes
        print(f"{n_instruments} shares: {seconds:.0f} s, {time.process_time() - began:.0f} CPU s, {megabytes:.0f} MB")


if __name__ == "__main__":
    run_parts(real, planted, speed)
