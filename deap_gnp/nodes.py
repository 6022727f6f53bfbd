"""The vocabulary of a problem: the judgments and actions that its networks are made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter
from weakref import WeakValueDictionary

import numpy as np

from deap_gnp.engine.genes import FUNCTION, GRID, JUDGMENT, MAX_OUTCOMES, PROCESSING, Record, gene_dtype
from deap_gnp.engine.interpreter import Rules
from deap_gnp.engine.stepper import as_objects
from deap_gnp.support import checks

MAX_FUNCTIONS = 10_000
MAX_TIME = 10_000
_LEAST_WEIGHT = 0.01  # judgments are drawn until one is accepted, which less would make slow

Range = tuple[float, float]


@dataclass(frozen=True)
class Function:
    """What a network knows of a judgment or an action."""

    name: str
    outcomes: tuple[str, ...]  # a label for each link
    delay: int
    parameter: Range | None = None
    cuts: Range | None = None
    is_whole: bool = False  # whether its parameter is a whole number
    family: str | None = None
    period: float = 1.0
    weight: float = 1.0
    learns: bool = False

    @property
    def n_cuts(self) -> int:
        """How many evolved thresholds divide this judgment's value into outcomes."""
        return len(self.outcomes) - 1 if self.cuts else 0

    def bad_outcome(self, outcome: object) -> ValueError:
        """Return the error for a judgment that gave something for which it has no link."""
        wanted = "a number" if self.cuts else f"an outcome from 0 to {len(self.outcomes) - 1}"
        return ValueError(f"the judgment {self.name!r} returned {outcome!r}, not {wanted}")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A node set without its Python callables, so that a network always pickles. Equal ones are one object."""

    judgments: tuple[Function, ...]
    actions: tuple[Function, ...]
    time_limit: int

    def __reduce__(self) -> tuple[object, ...]:
        return vocabulary_of, (self.judgments, self.actions, self.time_limit)

    def function(self, gene: np.void) -> Function:
        """Return the function that a sub-node runs."""
        return (self.judgments, self.actions)[gene["kind"]][gene["function"]]

    def walks_like(self, other: "Vocabulary") -> bool:
        """Whether the two differ at most in the ranges from which new cuts are drawn."""
        return (
            _without_cut_ranges(self.judgments) == _without_cut_ranges(other.judgments)
            and self.actions == other.actions
            and self.time_limit == other.time_limit
        )

    def rules(self, n_subnodes: int, compiled: bool = True) -> Rules:
        """Return the constants of a walk, for the compiled driver or for the Python one."""
        return Rules(self.table if compiled else self._objects, self.time_limit, tuple(range(n_subnodes)))

    @cached_property
    def _objects(self) -> list[list[Record]]:
        return [as_objects(row) for row in self.table]

    @cached_property
    def dtype(self) -> np.dtype:
        """The type of a sub-node, with room for the links and cuts of any function."""
        return gene_dtype(int(self.table["n_links"].max()), int(self.table["n_cuts"].max()))

    @cached_property
    def table(self) -> np.ndarray:
        """The functions as compiled code reads them, indexed by [kind, function]."""
        table = np.zeros((2, max(len(self.judgments), len(self.actions))), FUNCTION)
        for kind, functions in (JUDGMENT, self.judgments), (PROCESSING, self.actions):
            _tabulate(functions, table[kind])
        return table


def _tabulate(functions: Sequence[Function], row: np.ndarray) -> None:
    """Write the functions of one kind into their row of the table."""
    first_of_family: dict[str, int] = {}
    for number, (function, record) in enumerate(zip(functions, row, strict=False)):
        record["low"], record["high"] = function.parameter or (0, 0)
        record["cut_low"], record["cut_high"] = function.cuts or (0, 0)
        record["step"] = 1 if function.is_whole else (record["high"] - record["low"]) / GRID
        record["n_links"] = len(function.outcomes)
        record["n_of_kind"] = len(functions)
        record["family"] = first_of_family.setdefault(function.family or function.name, number)
        for field in "n_cuts", "delay", "period", "weight", "is_whole", "learns":
            record[field] = getattr(function, field)
    first = 0
    for _, group in groupby(functions, attrgetter("learns")):
        n_peers = len(list(group))
        row["first_peer"][first : first + n_peers] = first
        row["n_peers"][first : first + n_peers] = n_peers
        first += n_peers


def _without_cut_ranges(judgments: Sequence[Function]) -> list[Function]:
    return [replace(judgment, cuts=(0, 0)) if judgment.cuts else judgment for judgment in judgments]


@cache
def vocabulary_of(judgments: tuple[Function, ...], actions: tuple[Function, ...], time_limit: int) -> Vocabulary:
    """Return the one vocabulary with these contents."""
    return Vocabulary(judgments, actions, time_limit)


class Wording:
    """How genes are put into words. Set a node set's `wording` to a subclass, and its networks speak in its units.

    A pickled network takes only the phrases for its own genes along, so a wording may be large. Phrases are
    cached, so it must be hashable and must not change.
    """

    key: str | None = None

    def title(self, function: Function, parameter: float) -> str:
        """Return the name of a node with this function and parameter."""
        return function.name if function.parameter is None else f"{function.name}({parameter:.3g})"

    def cut(self, function: Function, cut: float) -> str:
        """Return a cut of this judgment as text."""
        return f"{cut:.4g}"

    def learnt(self, function: Function, q: float) -> str:
        """Return what an action that learns has learnt, to follow its title."""
        return f" (Q = {q:+.2f})"

    def share_as(self, key: str) -> None:
        """Let unpickled networks find this wording while it lives, so that it can word their children's genes too.

        Args:
            key: The same in every process for wordings that speak alike, and different for all others.
        """
        self.key = key
        self._shared = SHARED_WORDINGS.setdefault(key, self)  # an earlier twin must live as long as this one


PLAIN = Wording()
SHARED_WORDINGS: WeakValueDictionary[str, Wording] = WeakValueDictionary()  # by their keys


class NodeSet:
    """The judgments and actions that a problem's networks are made of: the counterpart of `gp.PrimitiveSet`.

    Judgments and actions are each numbered from 0, in the order added.

    Args:
        time_limit: A time step ends once the delays of the nodes visited add up to this.

    Raises:
        ValueError: If `time_limit` is not a whole number from 1 to 10,000.

    Example:
        >>> import deap_gnp as gnp
        >>> nodeset = gnp.NodeSet()
        >>> nodeset.add_judgment(lambda degrees: degrees, ["cold", "warm"], cuts=(10, 30), name="temperature")
        >>> nodeset.add_action(lambda degrees: "on", name="heat")
        >>> len(gnp.genRandom(nodeset, n_judgment_nodes=3, n_processing_nodes=2))
        5
    """

    wording: Wording = PLAIN  # how the networks that are made from it print
    # Returns an earlier release's node set for the same problem, whose saved networks still open.
    former: "Callable[[], NodeSet] | None" = None

    def __init__(self, time_limit: int = 5) -> None:
        self.time_limit = checks.whole("time_limit", time_limit, 1, MAX_TIME)
        self.judgments: list[Function] = []
        self.actions: list[Function] = []
        self.callables: dict[str, Callable[..., object] | None] = {}
        self._vocabulary: Vocabulary | None = None

    def add_judgment(
        self,
        function: Callable[..., object] | str,
        outcomes: int | Sequence[str] = ("no", "yes"),
        *,
        cuts: Range | None = None,
        parameter: Range | range | None = None,
        delay: int = 1,
        name: str | None = None,
        family: str | None = None,
        period: float = 1.0,
        weight: float = 1.0,
    ) -> None:
        """Add a question, whose outcome decides which node comes next.

        Args:
            function: Returns the number of an outcome, from 0; a bool will do. For a compiled environment, a name.
            outcomes: How many there are, or their labels.
            cuts: Makes `function` return any number. Each node evolves its own cuts between outcomes, in this range.
            parameter: Each node evolves a number in this range, which `function` gets as its last argument.
                With a `range`, the graph operators keep to its whole numbers, and mostly to its first.
            delay: How much of the step's `time_limit` a visit takes.
            name: By default, the function's own.
            family: A name for judgments that ask one thing over different periods. Add them together, the shortest
                first, and the graph operators will tune the period.
            period: The span that it looks at, in any unit.
            weight: From 0.01 to 1: how readily the graph operators draw it for a new question.

        Raises:
            ValueError: If the name is missing or taken, there are not 2 to 32 outcomes, a range is not a finite
                (low, high), or `delay` is below 1.
        """
        if isinstance(outcomes, str) or not isinstance(outcomes, Sequence):
            outcomes = [str(outcome) for outcome in range(checks.whole("outcomes", outcomes, 2, MAX_OUTCOMES))]
        checks.whole("the number of outcomes", len(outcomes), 2, MAX_OUTCOMES)
        judgment = _describe(function, name, tuple(map(str, outcomes)), delay, parameter)
        period = checks.number("period", period, 0)
        weight = checks.number("weight", weight, _LEAST_WEIGHT, 1)
        judgment = replace(judgment, cuts=_range("cuts", cuts), family=family, period=period, weight=weight)
        self._add(self.judgments, judgment, function)

    def add_action(
        self,
        function: Callable[..., object] | str,
        *,
        parameter: Range | range | None = None,
        delay: int | None = None,
        name: str | None = None,
        learns: bool = False,
        family: str | None = None,
    ) -> None:
        """Add something to do.

        Args:
            function: Does it. An `Agent` returns its result. For a compiled environment, a name.
            parameter: Each node evolves a number in this range, which `function` gets as its last argument.
                With a `range`, the graph operators keep to its whole numbers, and mostly to its first.
            delay: How much of the step's `time_limit` a visit takes. By default all of it, which ends the step.
            name: By default, the function's own.
            learns: What it does follows from its Q-value, which starts at 0 in each episode. Add such actions after
                the others. Mutation never puts one in the place of an action that does not learn, or the reverse.
            family: A name for actions that learn in a like way. `eaNiches` keeps some networks of each family.

        Raises:
            ValueError: If the name is missing or taken, the range is not a finite (low, high), or `delay` is below 1.
        """
        action = _describe(function, name, ("",), self.time_limit if delay is None else delay, parameter)
        self._add(self.actions, replace(action, learns=bool(learns), family=family), function)

    @property
    def vocabulary(self) -> Vocabulary:
        """What networks keep of this node set. It needs at least one judgment and one action."""
        if self._vocabulary is None:
            if not self.judgments or not self.actions:
                raise ValueError("a node set needs at least one judgment and one action")
            self._vocabulary = vocabulary_of(tuple(self.judgments), tuple(self.actions), self.time_limit)
        return self._vocabulary

    def _add(self, functions: list[Function], function: Function, call: Callable[..., object] | str) -> None:
        if function.name in self.callables:
            raise ValueError(
                f"the node set already has a function named {function.name!r}: give this one another name="
            )
        checks.whole("the number of functions", len(functions) + 1, 1, MAX_FUNCTIONS)
        functions.append(function)
        self.callables[function.name] = None if isinstance(call, str) else call
        self._vocabulary = None


def _describe(
    call: Callable[..., object] | str,
    name: str | None,
    outcomes: tuple[str, ...],
    delay: int,
    parameter: Range | range | None,
) -> Function:
    """Check what judgments and actions have in common."""
    name = name or (call if isinstance(call, str) else getattr(call, "__name__", "<lambda>"))
    if name == "<lambda>":
        raise ValueError("a function without a name of its own needs name=")
    delay = checks.whole("delay", delay, 1, MAX_TIME)  # a cycle of zero delays would never end its step
    if not isinstance(parameter, range):
        return Function(name, outcomes, delay, _range("parameter", parameter))
    if not parameter or parameter.step != 1:
        raise ValueError(f"parameter must be a range of one or more numbers in steps of 1, not {parameter!r}")
    return Function(name, outcomes, delay, (float(parameter[0]), float(parameter[-1])), is_whole=True)


def _range(name: str, ends: Range | None) -> Range | None:
    if ends is None:
        return None
    if np.shape(ends) != (2,) or not np.isfinite(ends).all() or ends[0] > ends[1]:
        raise ValueError(f"{name} must be a finite range (low, high), not {ends!r}")
    return float(ends[0]), float(ends[1])
