"""Individuals that learn while they are evaluated, in programs that expect evaluation to change nothing.

DEAP's loops only ever do `individual.fitness.values = toolbox.evaluate(individual)`, perhaps with the call in another
process. So an evaluator returns a `Score`, a tuple that also carries the learnt genes, and the individual's fitness
hands those to the individual when its values are set.
"""

import weakref
from collections.abc import Callable, Iterable, Sequence
from copy import copy, deepcopy
from functools import cache, partial
from typing import Any, ClassVar, Self

from deap import base, creator

_BARE_FITNESS = frozenset({"wvalues", "_owner", "_pending"})  # the attributes of a fitness with none of its own


class Score(tuple[float, ...]):
    """Fitness values, with the `genes` that earned them."""

    genes: Any

    def replace(self, values: Iterable[float]) -> "Score":
        """Return other values, penalised ones say, that still carry the genes."""
        score = Score(values)
        score.genes = self.genes
        return score


class Learner:
    """The base of individuals whose `genes` are replaced by those of the `Score` that their fitness is given."""

    genes: Any
    fitness: Any
    _shared: ClassVar[frozenset[str]] = frozenset()  # attributes that a copy need not copy deeply

    def __init__(self) -> None:
        if "fitness" in vars(self):  # `creator` sets it before it calls this
            self._adopt(self.fitness)

    def scored(self, values: Iterable[float], genes: Any) -> Score:
        """Return the result of an evaluation, which takes effect when the fitness is next set."""
        score = Score(values)
        score.genes = genes
        fitness = getattr(self, "fitness", None)
        if fitness is not None:
            if not isinstance(fitness, _LearningFitness) or fitness._owner() is not self:
                self._adopt(fitness)
            fitness._pending = genes  # in case a decorator puts the values in a tuple of its own
        return score

    def _adopt(self, fitness: Any) -> None:
        if not isinstance(fitness, _LearningFitness):
            fitness.__class__ = _learning(fitness.__class__)
        fitness._owner = weakref.ref(self)
        self.fitness = fitness

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        for name, value in vars(self).items():
            if name == "fitness":
                twin._adopt(value.__deepcopy__(memo))
            else:
                setattr(twin, name, value if name in self._shared else deepcopy(value, memo))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (_describe(type(self)),), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "fitness" in state:
            self._adopt(copy(self.fitness))  # a shallow copy must not take its original's fitness


def clone(individual: Any) -> Any:
    """`deepcopy`, less the bookkeeping that takes a third of its time on a learner."""
    return individual.__deepcopy__({}) if isinstance(individual, Learner) else deepcopy(individual)


class BatchEvaluator:
    """An `evaluate` that is faster on a whole generation, which `batch_map` gives it."""

    def __call__(self, individual: Any) -> tuple[float, ...]:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any]) -> Sequence[tuple[float, ...]]:
        raise NotImplementedError


def batch_map(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    """A `map` for toolboxes that evaluates a generation in one call, and treats other functions as `map` does."""
    inner = function
    # Only bare partials are seen through: any other wrapper, a penalty for one, has work of its own to do.
    while isinstance(inner, partial) and not inner.args and not inner.keywords:
        inner = inner.func
    if isinstance(inner, BatchEvaluator) and len(iterables) == 1:
        individuals = list(iterables[0])
        return list(inner.batch(individuals)) if individuals else []
    return list(map(function, *iterables))


class Maximise(base.Fitness):
    """The fitness of this package's own searches, which leave `creator` to the user."""

    weights = (1.0,)


class Minimise(base.Fitness):
    weights = (-1.0,)


class _LearningFitness:
    """Mixed into the user's fitness class."""

    wvalues: tuple[float, ...]
    _plain: Any
    _pending: Any = None
    _owner: Callable[[], Learner | None] = staticmethod(lambda: None)

    @property
    def values(self) -> tuple[float, ...]:
        return self._plain.values.fget(self)

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        self._plain.values.fset(self, values)
        genes = values.genes if type(values) is Score else self._pending
        self._pending = None
        if genes is not None and (owner := self._owner()) is not None:
            owner.genes = genes

    @values.deleter
    def values(self) -> None:
        self._plain.values.fdel(self)
        self._pending = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        has_attributes = not vars(self).keys() <= _BARE_FITNESS  # which its `__init__` must make anew
        if has_attributes or self._plain.__deepcopy__ is not base.Fitness.__deepcopy__:
            return self._plain.__deepcopy__(self, memo)
        twin = object.__new__(type(self))  # as DEAP copies, without checking the weights again
        twin.wvalues = self.wvalues
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name not in ("_owner", "_pending")}
        return _blank_fitness, (_describe(self._plain),), state


@cache
def _learning(plain: type) -> type:
    # `type.__new__` alone, since `creator`'s metaclass takes other arguments.
    namespace = {"_plain": plain, "__module__": plain.__module__}
    return type.__new__(type(plain), plain.__name__, (_LearningFitness, plain), namespace)


class _Recipe(tuple[Any, ...]):
    """The arguments of a `creator.create` call. Pickling the class itself would make a new one at every load."""


def _describe(value: Any) -> Any:
    if not isinstance(value, creator.MetaCreator):
        return value
    name, parent, attributes = value.reduce_args
    return _Recipe((name, _describe(parent), {key: _describe(item) for key, item in attributes.items()}))


def _resolve(value: Any) -> Any:
    """Return the live class that fits a recipe, and create it only if there is none."""
    if not isinstance(value, _Recipe):
        return value
    name, parent, attributes = value
    live = getattr(creator, name, None)
    if _outline(_describe(live)) == _outline(value):
        return live
    cls = creator.MetaCreator(name, _resolve(parent), {key: _resolve(item) for key, item in attributes.items()})
    if live is None:
        setattr(creator, name, cls)
    return cls


def _outline(value: Any) -> Any:
    """Return what tells recipes apart. An object such as a node set is a new one after pickling, so its type does."""
    if isinstance(value, _Recipe):
        return value[0], _outline(value[1]), {key: _outline(item) for key, item in value[2].items()}
    if isinstance(value, list | tuple):
        return [_outline(item) for item in value]
    return value if isinstance(value, type | str | int | float) else type(value)


def _blank(cls: Any) -> Any:
    return object.__new__(_resolve(cls))


def _blank_fitness(cls: Any) -> Any:
    return object.__new__(_learning(_resolve(cls)))
