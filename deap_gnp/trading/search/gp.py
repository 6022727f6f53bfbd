"""The GP baseline: a `deap.gp` tree of and, or and not over tests of the indicators. It holds while it is true."""

import operator
from collections.abc import Iterator, Sequence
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
from deap_gnp.trading.simulation.world import RuleState

_OPERATORS: dict[str, tuple[Any, int]] = {
    "and": (operator.and_, 2),
    "or": (operator.or_, 2),
    "not": (operator.invert, 1),
}
_MAX_NODES = 31
_MUTATION_SHARES = {"replace": 0.4, "insert": 0.15, "shrink": 0.05, "nudge": 0.4}


class Tree(gp.PrimitiveTree):
    """A leaf's value is (indicator, level, above): a test of its level, or of its pattern's number."""

    def __init__(self, content: Any) -> None:
        super().__init__(content)
        self.fitness = Maximise()

    def __deepcopy__(self, memo: Any) -> "Tree":
        twin = Tree(self)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


def _random_test(n_patterns: list[int]) -> tuple[int, float, bool]:
    indicator = stream.randrange(len(n_patterns))
    return (
        indicator,
        stream.randrange(n_patterns[indicator]) if n_patterns[indicator] else stream.random(),
        stream.random() < 0.5,
    )


def _random_leaf(n_patterns: list[int]) -> gp.Terminal:
    return gp.Terminal(_random_test(n_patterns), False, object)


def _random_tree(n_patterns: list[int]) -> Tree:
    """Return a lone test, or as often one operator over tests."""
    if stream.random() < 0.5:
        return Tree([_random_leaf(n_patterns)])
    root = _random_operator()
    return Tree([root, *(_random_leaf(n_patterns) for _ in range(root.arity))])


def _random_operator() -> gp.Primitive:
    return _operator(stream.choice(list(_OPERATORS)))


def _operator(name: str) -> gp.Primitive:
    _, arity = _OPERATORS[name]
    return gp.Primitive(name, [object] * arity, object)


def _random_subtree(tree: Tree) -> slice:
    return tree.searchSubtree(stream.randrange(len(tree)))


def _graft(tree: Tree, place: slice, nodes: list[gp.Primitive | gp.Terminal]) -> None:
    """Replace a subtree, unless the tree would grow too large."""
    if len(tree) - len(tree[place]) + len(nodes) <= _MAX_NODES:
        tree[place] = nodes


def toolbox(market: Market | Task) -> base.Toolbox:
    """Return a toolbox for any of DEAP's loops. Trees start small, and each further test must pay."""
    n_patterns = [len(indicator.patterns) for indicator in market.setup.features.indicators]
    box = base.Toolbox()
    box.register("individual", _random_tree, n_patterns)
    box.register("mate", _cross)
    box.register("mutate", _mutate, n_patterns=n_patterns)
    return baseline.complete(box, market, positions, lambda tree: sum(0.1 if node.arity else QUESTION for node in tree))


def _cross(first: Tree, second: Tree) -> tuple[Tree, Tree]:
    in_first = _random_subtree(first)
    in_second = _random_subtree(second)
    from_first = first[in_first]
    _graft(first, in_first, second[in_second])
    _graft(second, in_second, from_first)
    return first, second


def _mutate(tree: Tree, n_patterns: list[int]) -> tuple[Tree]:
    (mutation,) = stream.choices(list(_MUTATION_SHARES), list(_MUTATION_SHARES.values()))
    place = _random_subtree(tree)
    if mutation == "replace":
        _graft(tree, place, list(_random_tree(n_patterns)))
    elif mutation == "insert":
        parent = _random_operator()
        siblings = [_random_leaf(n_patterns) for _ in range(parent.arity - 1)]
        _graft(tree, place, [parent, *tree[place], *siblings])
    elif mutation == "shrink" and tree[place.start].arity:
        _graft(tree, place, tree[tree.searchSubtree(place.start + 1)])
    else:
        _nudge_level(tree)
    return (tree,)


def _nudge_level(tree: Tree) -> None:
    place = stream.choice([i for i, node in enumerate(tree) if not node.arity])
    indicator, level, above = tree[place].value
    if isinstance(level, float):
        tree[place] = gp.Terminal((indicator, level + stream.gauss(0, 0.1), above), False, object)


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

    return np.where([value(iter(tree)) for tree in rules], 1, market.setup.exit_position)


def walk(rule: Tree, market: Market, state: RuleState) -> tuple[np.ndarray, RuleState]:
    return positions([rule], market)[0], {}  # a tree remembers nothing


def describe(rule: Tree, setup: Setup) -> str:
    def words(nodes: Iterator[Any]) -> str:
        node = next(nodes)
        if node.arity:
            return f"not {words(nodes)}" if node.arity == 1 else f"({words(nodes)} {node.name} {words(nodes)})"
        number, level, above = node.value
        indicator = setup.features.indicators[number]
        if indicator.patterns:
            return f"{indicator.name} is {'' if above else 'not '}{indicator.patterns[level][0]}"
        return f"{indicator.name} {'above' if above else 'up to'} {setup.features.value_text(indicator.name, level)}"

    return f"hold while {words(iter(rule))}"


def indicators(rule: Tree, setup: Setup) -> set[str]:
    return {setup.features.indicators[node.value[0]].name for node in rule if not node.arity}


def to_data(rule: Tree) -> Any:
    return [node.name if node.arity else node.value for node in rule]


def from_data(data: Any, setup: Setup) -> Tree:
    return Tree(
        [_operator(item) if isinstance(item, str) else gp.Terminal(tuple(item), False, object) for item in data]
    )
