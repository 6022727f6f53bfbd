"""Plain GP: a `deap.gp` tree of "and" and "or" over tests. Its root holds an entry condition, and perhaps an exit."""

from collections.abc import Iterator
from typing import TypeAlias

from deap import base, gp

from deap_gnp.environments.base import Environment
from deap_gnp.nodes import NodeSet
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import rivals
from deap_gnp.trading.search.first_release import Tree as Tree  # where pickles of that release look for these two
from deap_gnp.trading.search.first_release import random_test as _random_test  # noqa: F401
from deap_gnp.trading.search.strategy import Condition, Join, Strategy, Test
from deap_gnp.trading.simulation.nodesets import MAX_QUESTIONS

Node: TypeAlias = gp.Primitive | gp.Terminal

_WHILE = gp.Primitive("while", [bool], object)
_FROM_UNTIL = gp.Primitive("from_until", [bool, bool], object)
_JOINS = (gp.Primitive("and", [bool, bool], bool), gp.Primitive("or", [bool, bool], bool))

_MUTATIONS = {
    "nudge": 5.5,
    "insert": 4.0,
    "replace": 2.0,
    "shrink": 1.5,
    "exit": 2.0,
    "band": 1.2,
    "operator": 0.5,
    "holding": 1.5,
}
_AGAIN = 0.2  # the chance of another mutation after each


class Program(rivals.Rival, gp.PrimitiveTree):
    """A tree whose leaves are tests, with a way of holding the position."""

    def __init__(self, nodeset: NodeSet) -> None:
        rivals.Rival.__init__(self, nodeset)
        self.extend([_WHILE, _leaf(rivals.random_test(nodeset.judgments))])
        self.holding = rivals.random_holding()

    @property
    def strategy(self) -> Strategy:
        """The rule that the tree stands for."""
        nodes = iter(self)
        root = next(nodes)
        entry = _condition(nodes)
        return Strategy(entry, _condition(nodes) if root.arity == 2 else None, self.holding)


def toolbox(market: Environment, n_jobs: int | None = None) -> base.Toolbox:
    """Make a toolbox for any of DEAP's loops, whose rules are scored as GNP's networks are.

    Args:
        market: A `trading.Market`.
        n_jobs: Threads for a generation; by default, one for each core.

    Returns:
        A toolbox with `population`, `evaluate`, `mate`, `mutate` and `select`. Its individuals print and pickle, and
        `market.backtest` and `market.rules` take them.
    """
    environment = rivals.environment_of(market)
    box = base.Toolbox()
    box.register("individual", Program, environment.nodeset)
    box.register("mate", _cross)
    box.register("mutate", _mutate)
    return rivals.complete(box, environment, n_jobs)


def _leaf(test: Test) -> gp.Terminal:
    return gp.Terminal(test, False, bool)


def _condition(nodes: Iterator[Node]) -> Condition:
    node = next(nodes)
    return Join(node.name, _condition(nodes), _condition(nodes)) if node.arity else node.value


def _random_subtree(tree: Program) -> slice:
    return tree.searchSubtree(stream.randrange(1, len(tree)))


def _graft(tree: Program, place: slice, nodes: list[Node]) -> None:
    """Replace a subtree, unless the tree would then have more tests than a network may ask."""
    grafted = [*tree[: place.start], *nodes, *tree[place.stop :]]
    if sum(not node.arity for node in grafted) <= MAX_QUESTIONS:
        tree[0 : len(tree)] = grafted


def _cross(first: Program, second: Program) -> tuple[Program, Program]:
    in_first = _random_subtree(first)
    in_second = _random_subtree(second)
    from_first = first[in_first]
    _graft(first, in_first, second[in_second])
    _graft(second, in_second, from_first)
    return first, second


def _mutate(tree: Program) -> tuple[Program]:
    judgments = tree.vocabulary.judgments
    tests = [node.value for node in tree if not node.arity]
    place = _random_subtree(tree)
    is_join = tree[place.start].arity > 0
    (mutation,) = stream.choices(list(_MUTATIONS), list(_MUTATIONS.values()))
    if mutation == "holding" or tree.holding.always:
        tree.holding = rivals.changed_holding(tree.holding)
    elif mutation == "insert":
        _graft(tree, place, [stream.choice(_JOINS), *tree[place], _leaf(rivals.random_test(judgments, tests))])
    elif mutation == "replace":
        _graft(tree, place, [_leaf(rivals.random_test(judgments, tests))])
    elif mutation == "exit":
        _toggle_exit(tree, rivals.random_test(judgments, tests))
    elif mutation == "band":
        _graft(tree, slice(0, len(tree)), [_FROM_UNTIL, *map(_leaf, rivals.band_of(stream.choice(tests)))])
    elif mutation == "shrink" and is_join:
        left = tree.searchSubtree(place.start + 1)
        _graft(tree, place, tree[stream.choice([left, slice(left.stop, place.stop)])])
    elif mutation == "operator" and is_join:
        tree[place.start] = stream.choice(_JOINS)
    else:
        changes = rivals.nudged(tests, judgments)
        for number, node in enumerate(tree):
            if not node.arity and node.value in changes:
                tree[number] = _leaf(changes[node.value])
    return _mutate(tree) if stream.random() < _AGAIN else (tree,)


def _toggle_exit(tree: Program, test: Test) -> None:
    entry = tree[tree.searchSubtree(1)]
    has_exit = tree[0].arity == 2
    _graft(tree, slice(0, len(tree)), [_WHILE, *entry] if has_exit else [_FROM_UNTIL, *entry, _leaf(test)])
