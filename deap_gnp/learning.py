"""Individuals that learn while they are evaluated, in programs that expect evaluation to change nothing.

DEAP's loops only ever do `individual.fitness.values = toolbox.evaluate(individual)`, perhaps with the call in another
process. So an evaluator returns a `Score`, a tuple that also carries the learnt genes, and the individual's fitness
hands those to the individual when its values are set.
"""

import weakref
from collections.abc import Callable, Iterable, Sequence
from copy import copy, deepcopy
from functools import cache, partial
from typing import Any, ClassVar, Generic, Protocol, Self, TypeAlias, TypeVar

from deap import base, creator

Genes: TypeAlias = Any  # whatever a kind of individual keeps them in
DeapClass: TypeAlias = Any  # a class that `creator` made at run time, or a recipe for one

Item = TypeVar("Item")


class HasFitness(Protocol):
    """Any of DEAP's individuals."""

    fitness: base.Fitness


IndividualT = TypeVar("IndividualT", bound=HasFitness)


class Score(tuple[float, ...]):
    """A tuple of fitness values that also carries what was learnt: the result of `toolbox.evaluate`.

    Attributes:
        genes: The genes that earned the values. They become the individual's when its `fitness.values` is set.
    """

    genes: Genes

    def replace(self, values: Iterable[float]) -> "Score":
        """Change the values, to apply a penalty say, and keep the genes.

        Args:
            values: The new fitness values.

        Returns:
            A new score.
        """
        score = type(self)(values)
        vars(score).update(vars(self))
        return score


class Learner:
    """The base of individuals whose `genes` are replaced by those of the `Score` that their fitness is given."""

    genes: Genes
    fitness: base.Fitness
    _shared: ClassVar[frozenset[str]] = frozenset({"fitness"})  # attributes that `deepcopy` is not called on

    def __init__(self) -> None:
        if "fitness" in vars(self):  # `creator` sets it before it calls this
            self._adopt(self.fitness)

    def scored(self, values: Iterable[float], genes: Genes) -> Score:
        """Wrap the result of an evaluation, which takes effect when the fitness is next set.

        Args:
            values: The fitness values.
            genes: The genes that earned them.

        Returns:
            What an `evaluate` function should return.
        """
        score = Score(values)
        score.genes = genes
        self._expect(score)
        return score

    def _expect(self, score: Score) -> None:
        """Prepare for the fitness to be given this score."""
        fitness = getattr(self, "fitness", None)
        if fitness is not None:
            if not isinstance(fitness, _LearningFitness) or fitness._owner() is not self:
                self._adopt(fitness)
            fitness._pending = score  # in case a decorator puts the values in a tuple of its own

    def _on_fitness(self, score: Score | None, is_first: bool) -> None:
        """Called when the fitness is given values, with their score if any, and whether it had none."""
        if score is not None:
            self.genes = score.genes

    def _adopt(self, fitness: base.Fitness) -> None:
        """Make this the individual's fitness, and have it hand over the genes of each `Score` that it is given."""
        if not isinstance(fitness, _LearningFitness):
            fitness.__class__ = _learning(fitness.__class__)
        fitness._owner = weakref.ref(self)
        self.fitness = fitness

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        attributes = twin.__dict__ = self.__dict__.copy()
        if not self._shared.issuperset(attributes):
            for name in attributes.keys() - self._shared:
                attributes[name] = deepcopy(attributes[name], memo)
        fitness = attributes.get("fitness")
        if isinstance(fitness, _LearningFitness):
            twin.fitness = fitness.__deepcopy__(memo)
            twin.fitness._owner = weakref.ref(twin)
        elif fitness is not None:
            twin._adopt(deepcopy(fitness, memo))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (_describe(type(self)),), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "fitness" in state:
            self._adopt(copy(self.fitness))  # a shallow copy must not take its original's fitness


def clone(individual: Item) -> Item:
    """Copy as `deepcopy` does, less the bookkeeping that takes a third of its time on a learner."""
    return individual.__deepcopy__({}) if isinstance(individual, Learner) else deepcopy(individual)


class BatchEvaluator(Generic[Item]):
    """An `evaluate` that is faster on a whole generation, which `batch_map` gives it."""

    def __call__(self, individual: Item) -> tuple[float, ...]:
        """Evaluate one individual.

        Args:
            individual: It is not changed until its fitness is set.

        Returns:
            Its fitness values.
        """
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Item]) -> Sequence[tuple[float, ...]]:
        """Return the fitness values of each individual."""
        raise NotImplementedError


def batch_map(function: Callable[..., Any], *iterables: Iterable[object]) -> list[Any]:
    """Evaluate a whole generation in one call: a `map` for toolboxes, which `register` installs.

    Args:
        function: An `Evaluator` gets all its items at once. Any other function is treated as by `map`.
        *iterables: Its arguments, as for `map`.

    Returns:
        The results, in order.

    Example:
        >>> import deap_gnp as gnp
        >>> gnp.batch_map(pow, [2, 3], [2, 2])
        [4, 9]
    """
    inner = without_partials(function)
    if isinstance(inner, BatchEvaluator) and len(iterables) == 1:
        individuals = list(iterables[0])
        return list(inner.batch(individuals)) if individuals else []
    return list(map(function, *iterables))


def without_partials(function: object) -> object:
    """Return what `toolbox.register` wrapped. Any other wrapper, a penalty for one, has work of its own and stays."""
    while isinstance(function, partial) and not function.args and not function.keywords:
        function = function.func
    return function


class Maximise(base.Fitness):
    """The fitness of this package's own searches, which leave `creator` to the user."""

    weights = (1.0,)


class Minimise(base.Fitness):
    """As `Maximise`, for an error."""

    weights = (-1.0,)


class _LearningFitness:
    """Mixed into the user's fitness class."""

    wvalues: tuple[float, ...]
    _plain: DeapClass
    _pending: Score | None = None
    _set_plain: Callable[[Sequence[float]], None]  # the user's class's own setter and deleter of `values`
    _delete_plain: Callable[[], None]
    _copies_as_usual: bool  # with no method of its own for that, and no attributes that `__init__` must make anew
    _owner: Callable[[], Learner | None] = staticmethod(lambda: None)

    @property
    def values(self) -> tuple[float, ...]:
        return self._plain.values.fget(self)

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        is_first = not self.wvalues
        self._set_plain(values)
        score = values if isinstance(values, Score) else self._pending
        self._pending = None
        owner = self._owner()
        if owner is not None:
            owner._on_fitness(score, is_first)

    @values.deleter
    def values(self) -> None:
        self._delete_plain()
        self._pending = None

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        if not self._copies_as_usual:
            return self._plain.__deepcopy__(self, memo)
        twin = object.__new__(type(self))  # as DEAP copies, without checking the weights again
        twin.wvalues = self.wvalues
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        state = {name: value for name, value in vars(self).items() if name not in ("_owner", "_pending")}
        return _blank_fitness, (_describe(self._plain),), state


@cache
def _learning(plain: DeapClass) -> type:
    """Return the subclass of a fitness class that hands learnt genes to its individual."""
    # `type.__new__` alone, since `creator`'s metaclass takes other arguments.
    namespace = {
        "__module__": plain.__module__,
        "_plain": plain,
        "_set_plain": plain.values.fset,
        "_delete_plain": plain.values.fdel,
        "_copies_as_usual": plain.__deepcopy__ is base.Fitness.__deepcopy__ and not vars(plain()),
    }
    return type.__new__(type(plain), plain.__name__, (_LearningFitness, plain), namespace)


class _Recipe(tuple[DeapClass, ...]):
    """The arguments of a `creator.create` call. Pickling the class itself would make a new one at every load."""


def _describe(value: DeapClass) -> DeapClass:
    """Return the recipe for a class that `creator` made, and any other value as it is."""
    if not isinstance(value, creator.MetaCreator):
        return value
    name, parent, attributes = value.reduce_args
    return _Recipe((name, _describe(parent), {key: _describe(item) for key, item in attributes.items()}))


def _resolve(value: DeapClass) -> DeapClass:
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


def _outline(value: DeapClass) -> DeapClass:
    """Return what tells recipes apart. An object such as a node set is a new one after pickling, so its type does."""
    if isinstance(value, _Recipe):
        name, parent, attributes = value
        return name, _outline(parent), {key: _outline(item) for key, item in attributes.items()}
    if isinstance(value, list | tuple):
        return [_outline(item) for item in value]
    return value if isinstance(value, type | str | int | float) else type(value)


def _blank(cls: DeapClass) -> object:
    """Return an individual for pickle to fill. Saved files name this function and the next."""
    return object.__new__(_resolve(cls))


def _blank_fitness(cls: DeapClass) -> object:
    return object.__new__(_learning(_resolve(cls)))
