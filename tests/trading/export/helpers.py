from functools import cache

import numpy as np

import deap_gnp as gnp
from deap_gnp import datasets
from deap_gnp.support.seeds import seeded
from deap_gnp.trading.simulation.committee import Committee
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.span import Span
from tests.trading.helpers import grown, quick, tipped

PRICES = datasets.load_prices("MSFT").iloc[:700]
OTHER = tipped(np.ones(700))[0].set_axis(PRICES.index).assign(volume=PRICES["volume"].to_numpy()[::-1])
KINDS = {
    "default": {},
    "sized": {"sarsa": None, "seed": 1, "target_volatility": 0.4, "max_leverage": 2, "interest_rate": 0.2},
    "sub-nodes": {"sarsa": gnp.Sarsa(), "seed": 2},
    "ga": {"method": "ga", "short": True, "stop_loss": 0.03, "take_profit": 0.05, "trailing_stop": 0.04, "cooldown": 3},
    "gp": {"method": "gp", "lot": 100, "slippage": 0.001, "cost": 0, "short": True, "borrow_rate": 0.05},
    "ideas": {"indicators": ["rsi(2)", "close/sma(9)"], "only_own": True, "filter": "close > sma(20)", "cost": 0},
    "paper": {"preset": "paper", "short": True},
}


@cache
def fitted(kind):
    return quick(**{"max_evaluations": 60} | KINDS[kind]).fit(PRICES.iloc[:400])


@cache
def lively():
    """A committee of arbitrary rules on two instruments. Unlike one that was elected, it changes sides all the time."""
    trader = quick(max_evaluations=20, short=True, cost=0.0002).fit({"a": PRICES.iloc[:400], "b": OTHER.iloc[:380]})
    with seeded(0):
        rules = grown(trader.setup, 4)
    rules += [
        asking(trader.setup, "move(1)", "learn, often reversing", "learn quickly", lag=3),
        asking(trader.setup, "RSI(2)", "buy", "sell", duration=2),
        asking(trader.setup, "weekday", "learn, reversing", "sell, less sure"),
        asking(trader.setup, "volume(1)", "buy, less sure", "learn quickly", duration=4),
    ]
    return with_rules(trader, rules, PRICES.iloc[:400], OTHER.iloc[:380])


def asking(setup, indicator, if_low, if_high, lag=0, duration=0):
    question = {"function": indicator, "next": (2, 3), "cuts": [0.5], "parameter": lag}
    low = {"function": if_low, "next": 1, "parameter": duration}
    return gnp.build(setup.nodeset, {1: question, 2: low, 3: {"function": if_high, "next": 1, "parameter": 0}})


def with_rules(trader, rules, *training):
    setup = trader.setup
    shares = np.linspace(3, 2, len(rules))
    committee = Committee(setup, list(zip(rules, shares / shares.sum(), strict=True)), reweights=True)
    return trader._adopt(committee.after([Simulator(setup, Span(setup.clean(bars), 60)) for bars in training]), [])
