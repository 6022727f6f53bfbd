import numpy as np

import deap_gnp as gnp
from deap_gnp.trading import Trader
from tests.helpers import bars


def quick(**options):
    return Trader(**{"seed": 0, "max_evaluations": 900} | options)


def grown(market, count, learning=True):
    """Return networks as the graph operators make them, after up to 15 mutations."""
    networks = [gnp.genSmall(market.nodeset, learning=learning) for _ in range(count)]
    for number, network in enumerate(networks):
        for _ in range(number * 5 % 16):
            gnp.mutGraph(network)
    return networks


def tipped(signs, seed=0):
    """Return bars whose column "tip" foretells the next bar where `signs` is 1, and its opposite where it is -1.

    Also return whether each bar is expected to rise.
    """
    rng = np.random.default_rng(seed)
    tips = rng.normal(size=len(signs))
    drifts = 0.006 * signs * np.sign(np.roll(tips, 1))
    closes = 100 * np.exp(np.cumsum(drifts + rng.normal(0, 0.01, len(signs))))
    return bars(closes, np.append(100, closes[:-1])).assign(tip=tips), drifts > 0
