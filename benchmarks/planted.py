"""The planted markets that the benchmarks share, and the share of an edge that a list of positions captures."""

from typing import NamedTuple

import numpy as np

from deap_gnp import datasets

TEST_BARS = 3_000
# The search was developed on seeds below 200. The published figures are from these, which it had never met.
FIRST_SEED = 1_000
_VOLATILITY = 0.012


class Case(NamedTuple):
    """A market by its recipe, so that each worker can make its own."""

    group: str  # "steady" or "reversing" for a random rule; "simple" for one of the families
    name: str
    seed: int

    @property
    def n_training(self):
        return 1_500 if self.group == "simple" else 6_000

    @property
    def cost(self):
        return (datasets.FAMILIES[self.name].volatility if self.group == "simple" else _VOLATILITY) / 12

    def market(self):
        n_bars = self.n_training + TEST_BARS
        if self.group == "simple":
            return datasets.planted_market(self.name, n_bars, self.seed)
        reverses = self.group == "reversing"
        return datasets.random_market(n_bars, self.seed, form=self.name, reverses=reverses, volatility=_VOLATILITY)


def random_cases(n_rounds, first_seed=FIRST_SEED):
    """Return so many markets of each form. A sixth of them reverse."""
    cases = []
    for turn in range(n_rounds):
        for number, form in enumerate(datasets.FORMS):
            group = "reversing" if (number + turn) % 6 == 5 else "steady"
            cases.append(Case(group, form, first_seed + len(cases)))
    return cases


def simple_cases(n_rounds):
    names = list(datasets.FAMILIES) * n_rounds
    return [Case("simple", name, FIRST_SEED + number) for number, name in enumerate(names)]


def captured(positions, expected_returns, cost):
    """Return the share of the best position's net log return, with each test bar's expected return for its own."""
    expected = np.asarray(expected_returns)[-len(positions) :]

    def net(held):
        return held @ expected - cost * np.abs(np.diff(held, prepend=0)).sum()

    return net(np.asarray(positions, float)) / net((expected > 0).astype(float))
