"""The GP baseline: a `deap.gp` tree of and, or and not over tests of the indicators. It holds while it is true."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, gp

from deap_gnp.learning import Maximise
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import baseline
from deap_gnp.trading.search.baseline import QUESTION
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup

_OPERATORS: dict[str, tuple[Any, int]] = {
    "and": (operator.and_, 2),
    "or": (operator.or_, 2),
    "not": (operator.invert, 1),
}
_MAX_NODES = 31


class Tree(gp.PrimitiveTree):
    """A leaf's value is (indicator, level, above): a test of its level, or of its pattern's number."""

    def __init__(self, content: Any) -> None:
        super().__init__(content)
        self.fitness = Maximise()

    def __deepcopy__(self, memo: Any) -> "Tree":
        twin = Tree(self)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


def _primitives(setup: Setup) -> gp.PrimitiveSet:
    pset = gp.PrimitiveSet("rule", 0)
    for name, (function, arity) in _OPERATORS.items():
        pset.addPrimitive(function, arity, name)
    pset.addEphemeralConstant("test", partial(_random_test, [len(each.patterns) for each in setup.signals.indicators]))
    return pset


def _random_test(n_patterns: list[int]) -> tuple[int, float, bool]:
    indicator = stream.randrange(len(n_patterns))
    return (
        indicator,
        stream.randrange(n_patterns[indicator]) if n_patterns[indicator] else stream.random(),
        stream.random() < 0.5,
    )


def toolbox(market: Market | Task) -> base.Toolbox:
    """Return a toolbox for any of DEAP's loops. Trees start small, and each further test must pay."""
    pset, box = _primitives(market.setup), base.Toolbox()
    box.register("individual", lambda: Tree(gp.genHalfAndHalf(pset, 0, 1)))
    box.register("mate", gp.cxOnePoint)
    box.register("mutate", _mutate, pset=pset)
    for name in "mate", "mutate":
        box.decorate(name, gp.staticLimit(len, _MAX_NODES))
    return baseline.complete(box, market, positions, lambda tree: sum(0.1 if node.arity else QUESTION for node in tree))


def _mutate(tree: Tree, pset: gp.PrimitiveSet) -> tuple[Tree]:
    chance = stream.random()
    if chance < 0.4:
        return gp.mutUniform(tree, partial(gp.genGrow, min_=0, max_=1), pset)
    if chance < 0.6:
        return gp.mutInsert(tree, pset) if chance < 0.55 else gp.mutShrink(tree)
    place = stream.choice([i for i, node in enumerate(tree) if not node.arity])
    indicator, level, above = tree[place].value
    if isinstance(level, float):
        tree[place] = gp.Terminal((indicator, level + stream.gauss(0, 0.1), above), False, object)
    return (tree,)


def search(task: Task) -> list[tuple[Any, float]]:
    baseline.run(toolbox(task), task)
    return task.elect(positions)


def positions(rules: Sequence[Tree], market: Market) -> np.ndarray:
    cells = market.cells[: len(market.opens)]

    def value(nodes: Iterator[Any]) -> np.ndarray:
        node = next(nodes)
        if node.arity:
            return _OPERATORS[node.name][0](*[value(nodes) for _ in range(node.arity)])
        indicator, level, above = node.value
        holds = (
            cells["level"][:, indicator] > level
            if isinstance(level, float)
            else cells["section"][:, indicator] == level
        )
        return holds == above

    return np.where([value(iter(tree)) for tree in rules], 1, market.setup.floor)


def describe(rule: Tree, setup: Setup) -> str:
    def words(nodes: Iterator[Any]) -> str:
        node = next(nodes)
        if node.arity:
            return f"not {words(nodes)}" if node.arity == 1 else f"({words(nodes)} {node.name} {words(nodes)})"
        number, level, above = node.value
        indicator = setup.signals.indicators[number]
        if indicator.patterns:
            return f"{indicator.name} is {'' if above else 'not '}{indicator.patterns[level][0]}"
        return f"{indicator.name} {'above' if above else 'up to'} {setup.signals.value_text(indicator.name, level)}"

    return f"hold while {words(iter(rule))}"


def indicators(rule: Tree, setup: Setup) -> set[str]:
    return {setup.signals.indicators[node.value[0]].name for node in rule if not node.arity}


def to_data(rule: Tree) -> Any:
    return [node.name if node.arity else node.value for node in rule]


def from_data(data: Any, setup: Setup) -> Tree:
    named = _primitives(setup).mapping
    return Tree([named[item] if isinstance(item, str) else gp.Terminal(tuple(item), False, object) for item in data])
