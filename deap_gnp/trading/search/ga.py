"""The plain GA: a chromosome of fixed length, with room for three tests to enter on and two to leave on."""

from functools import reduce
from typing import Any

from deap import base

from deap_gnp.environments.base import Environment
from deap_gnp.nodes import NodeSet
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import rivals
from deap_gnp.trading.search.first_release import Genome as Genome  # where pickles of that release look for it
from deap_gnp.trading.search.strategy import Condition, Join, Strategy, Test

# The places of the genes. A test's is None while it is switched off, which the first never is.
_ENTRY = slice(0, 3)
_EXIT = slice(3, 5)
_N_TESTS = 5
_ENTRY_OPERATORS = slice(5, 7)
_EXIT_OPERATORS = slice(7, 8)
_HOLDING = 8

_SWAP = 0.3  # the chance for each gene, in a crossover
_MUTATIONS = {"nudge": 5.5, "new test": 7.0, "band": 1.5, "switch off": 1.5, "operator": 1.0, "holding": 1.5}
_AGAIN = 0.2  # the chance of another mutation after each


class Chromosome(rivals.Rival, list[Any]):
    """Five tests, the "and" or "or" between each two of one condition, and a way of holding the position."""

    def __init__(self, nodeset: NodeSet) -> None:
        rivals.Rival.__init__(self, nodeset)
        tests = [rivals.random_test(nodeset.judgments), *[None] * (_N_TESTS - 1)]
        operators = stream.choices(("and", "or"), k=_HOLDING - _N_TESTS)
        self[:] = [*tests, *operators, rivals.random_holding()]

    @property
    def strategy(self) -> Strategy:
        """The rule that its genes stand for."""
        entry = _joined(self[_ENTRY], self[_ENTRY_OPERATORS])
        has_exit = any(self[_EXIT])
        return Strategy(entry, _joined(self[_EXIT], self[_EXIT_OPERATORS]) if has_exit else None, self[_HOLDING])


def toolbox(market: Environment, n_jobs: int | None = None) -> base.Toolbox:
    """Make a toolbox for any of DEAP's loops, whose rules are scored as GNP's networks are.

    Args:
        market: A `trading.Market`.
        n_jobs: Threads for a generation; by default, one for each core.

    Returns:
        A toolbox with `population`, `evaluate`, `mate`, `mutate` and `select`. Its individuals print and pickle, and
        `market.backtest` and `market.rules` take them.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> market = trading.Market(datasets.load_prices().loc[:"2002"])
        >>> individual = trading.ga.toolbox(market).individual()
        >>> len(market.backtest(individual).positions)
        652
    """
    environment = rivals.environment_of(market)
    box = base.Toolbox()
    box.register("individual", Chromosome, environment.nodeset)
    box.register("mate", _cross)
    box.register("mutate", _mutate)
    return rivals.complete(box, environment, n_jobs)


def _joined(tests: list[Test | None], operators: list[str]) -> Condition:
    """Join the tests that are switched on, from left to right. Each has the operator before it."""
    first, *others = [(operator, test) for operator, test in zip(["", *operators], tests, strict=True) if test]
    start: Condition = first[1]
    return reduce(lambda condition, other: Join(other[0], condition, other[1]), others, start)


def _cross(first: Chromosome, second: Chromosome) -> tuple[Chromosome, Chromosome]:
    for place in range(len(first)):
        if stream.random() < _SWAP:
            first[place], second[place] = second[place], first[place]
    return first, second


def _mutate(genes: Chromosome) -> tuple[Chromosome]:
    judgments = genes.vocabulary.judgments
    tests = [test for test in genes[:_N_TESTS] if test]
    (mutation,) = stream.choices(list(_MUTATIONS), list(_MUTATIONS.values()))
    if mutation == "holding" or genes[_HOLDING].always:
        genes[_HOLDING] = rivals.changed_holding(genes[_HOLDING])
    elif mutation == "nudge":
        changes = rivals.nudged(tests, judgments)
        genes[:_N_TESTS] = [changes.get(test, test) for test in genes[:_N_TESTS]]
    elif mutation == "new test":
        genes[stream.randrange(_N_TESTS)] = rivals.random_test(judgments, tests)
    elif mutation == "band":
        genes[0], genes[_EXIT.start] = rivals.band_of(genes[0])
    elif mutation == "switch off":
        place = stream.choice([place for place in range(_N_TESTS) if genes[place]])
        genes[place] = None if place else stream.choice(tests)
    else:
        genes[stream.randrange(_N_TESTS, _HOLDING)] = stream.choice(("and", "or"))
    return _mutate(genes) if stream.random() < _AGAIN else (genes,)
