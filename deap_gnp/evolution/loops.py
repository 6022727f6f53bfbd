"""Loops in DEAP's style, for any kind of individual."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter

from deap import base, tools

from deap_gnp.evolution.referee import Referee
from deap_gnp.learning import IndividualT
from deap_gnp.support import checks

# Called after each generation with the population and the logbook. The loop stops if it returns a true value.
Callback = Callable[[list[IndividualT], tools.Logbook], object]

_ROUNDING = 1e-9  # by which shares that add up to 1 may exceed it


def eaElitist(
    population: list[IndividualT],
    toolbox: base.Toolbox,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    n_elites: int = 1,
    callback: Callback | None = None,
) -> tuple[list[IndividualT], tools.Logbook]:
    """Run the paper's generational loop, with the arguments and results of DEAP's `eaSimple`.

    Each generation is the `n_elites` best, unchanged; the share `cxpb` by crossover; the share `mutpb` by mutation, as
    far as there is room; and copies of selected parents for any rest. 300 with 0.4 and 0.6 gives 1, 120 and 179.

    Where networks' episodes prove to be random, each whole generation, elite included, plays the same fresh episode.
    The hall of fame is then chosen anew at the end, and its fitnesses are means over episodes that did not choose it.

    Args:
        population: The first generation, of any kind of individual. The list is changed in place.
        toolbox: With `select`, `mate`, `mutate` and `evaluate`.
        cxpb: The share of each generation that crossover makes.
        mutpb: The share that mutation makes.
        ngen: How many generations follow the first.
        stats: What to record of each generation.
        halloffame: Updated with each.
        verbose: Whether to print each record.
        n_elites: How many of the best pass on unchanged.
        callback: Called with the population and the logbook after each generation. A true result stops the loop.

    Returns:
        The last generation, and the logbook.

    Raises:
        ValueError: If the shares add up to more than 1, the population is empty, or a count is out of range.
    """
    size = len(population)
    checks.whole("n_elites", n_elites, 0, size)
    if checks.probability("cxpb", cxpb) + checks.probability("mutpb", mutpb) > 1 + _ROUNDING:
        raise ValueError("cxpb and mutpb are shares of a generation, so their sum must be at most 1")
    n_crossed = min(round(cxpb * size), size - n_elites) // 2 * 2
    n_varied = min(round((cxpb + mutpb) * size), size - n_elites)

    def breed(parents: list[IndividualT]) -> list[IndividualT]:
        children = [toolbox.clone(parent) for parent in toolbox.select(parents, size - n_elites)]
        for i in range(0, n_crossed, 2):
            children[i : i + 2] = toolbox.mate(children[i], children[i + 1])
        for i in range(n_crossed, n_varied):
            (children[i],) = toolbox.mutate(children[i])
        for child in children[:n_varied]:
            del child.fitness.values
        return heapq.nlargest(n_elites, parents, attrgetter("fitness")) + children  # `selBest` would sort them all

    return run_generations(population, toolbox, breed, ngen, stats, halloffame, verbose, callback)


def mutant_of(parent: IndividualT, toolbox: base.Toolbox) -> IndividualT:
    """Return a mutated copy, which has no fitness yet."""
    child = toolbox.mutate(toolbox.clone(parent))[0]
    del child.fitness.values
    return child


@dataclass
class Log:
    """What every loop does with a generation: evaluate it, record it, and ask whether to go on."""

    referee: Referee
    stats: tools.Statistics | None
    halloffame: tools.HallOfFame | None
    verbose: bool
    callback: Callback | None
    book: tools.Logbook = field(default_factory=tools.Logbook)
    evaluations: int = 0
    stopped: bool = False

    def __post_init__(self) -> None:
        self.book.header = ["gen", "nevals", *(self.stats.fields if self.stats else [])]

    @property
    def toolbox(self) -> base.Toolbox:
        """The loop's own."""
        return self.referee.toolbox

    def evaluate(self, population: list[IndividualT]) -> None:
        """Evaluate those that need it, and record the generation."""
        self.referee.score(population)
        self.record(population)

    def record(self, population: list[IndividualT]) -> None:
        """Record a generation and the evaluations since the last."""
        nevals = self.referee.evaluations - self.evaluations
        self.evaluations = self.referee.evaluations
        if self.halloffame is not None:
            self.halloffame.update(population)
        self.book.record(gen=len(self.book), nevals=nevals, **(self.stats.compile(population) if self.stats else {}))
        if self.verbose:
            print(self.book.stream)
        self.stopped = bool(self.callback and self.callback(population, self.book))

    def close(self, population: list[IndividualT]) -> None:
        """After the last generation, take the luck out of the hall of fame."""
        if self.referee.is_random and self.halloffame is not None:
            self.referee.settle(self.halloffame, population)
            self.book[-1]["nevals"] += self.referee.evaluations - self.evaluations


def run_generations(
    population: list[IndividualT],
    toolbox: base.Toolbox,
    breed: Callable[[list[IndividualT]], list[IndividualT]],
    ngen: int,
    stats: tools.Statistics | None,
    halloffame: tools.HallOfFame | None,
    verbose: bool,
    callback: Callback | None,
) -> tuple[list[IndividualT], tools.Logbook]:
    """Evaluate and record the population, then `ngen` times replace it, in place, by what `breed` makes of it."""
    checks.whole("the population size", len(population), 1, checks.MAX_POPULATION)
    checks.whole("ngen", ngen, 0)
    log = Log(Referee(toolbox), stats, halloffame, verbose, callback)
    log.evaluate(population)
    while len(log.book) <= ngen and not log.stopped:
        population[:] = breed(population)
        log.evaluate(population)
    log.close(population)
    return population, log.book
