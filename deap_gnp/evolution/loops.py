"""Loops in DEAP's style, for any kind of individual."""

import heapq
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from deap import base, tools

from deap_gnp.learning import HasFitness, IndividualT
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

# Called after each generation with the population and the logbook. The loop stops if it returns a true value.
Callback = Callable[[list[IndividualT], tools.Logbook], object]

_ROUNDING = 1e-9  # by which shares that add up to 1 may exceed it

N_STARTS = 8  # a climb starts from the best of so many random individuals
# A long climb seldom improves, so little is lost by larger broods, which are evaluated faster.
_EVALUATIONS_PER_MUTANT = 100  # a brood gains a mutant each time the climb has spent so many
_MAX_BROOD = 64
_PATIENCE_SCALE = 100_000  # patience is at least the square of the search's evaluations, divided by this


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


def eaClimb(
    toolbox: base.Toolbox,
    max_evaluations: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    population: Sequence[IndividualT] = (),
    brood: int = 4,
    patience: int = 300,
    slack: float = 0.05,
    callback: Callback | None = None,
) -> tuple[list[IndividualT], tools.Logbook]:
    """Maximise the first weighted objective by hill climbing with restarts.

    One parent has a brood of mutants, and the best replaces it unless that is much worse. Broods grow as a climb
    gets longer. A climb ends when it has not improved for `patience` evaluations, which lengthens from about 5,000
    evaluations on: so a short search tries many starts, and a long one goes deep.

    Args:
        toolbox: With `population`, `mutate` and `evaluate`, for any kind of individual.
        max_evaluations: The budget of all climbs together.
        stats: What to record of each brood.
        halloffame: Updated with each.
        verbose: Whether to print each record.
        population: Where the first climb starts; by default from random individuals, as later climbs do.
        brood: The fewest mutants at a time.
        patience: The fewest evaluations without improvement that end a climb.
        slack: The loss that is accepted about one time in three, as a share of what the climb has gained. It fades as
            the climb gets longer than `patience`.
        callback: Called with the brood and the logbook after each brood. A true result stops the search.

    Returns:
        The best of each climb, best first; and the logbook, with a record for each brood.

    Raises:
        ValueError: If `max_evaluations` is below 1.
    """
    checks.whole("max_evaluations", max_evaluations, 1)
    log = Log(toolbox, stats, halloffame, verbose, callback)
    peaks: list[IndividualT] = []
    while log.evaluations < max_evaluations and not log.stopped:
        if population and not peaks:
            starts = list(population)
        else:
            starts = list(toolbox.population(n=min(N_STARTS, max_evaluations - log.evaluations)))
        peaks.append(_climb(starts, log, max_evaluations, brood, patience, slack))
    return sorted(peaks, key=_height, reverse=True), log.book


def _climb(
    starts: list[IndividualT], log: "Log", max_evaluations: int, brood: int, patience: int, slack: float
) -> IndividualT:
    """Climb from the best of `starts` until patience or the budget runs out, and return the best individual met."""
    began_at = improved_at = log.evaluations
    log.evaluate(starts)
    parent = peak = max(starts, key=_height)
    start_height = statistics.median(map(_height, starts))
    while log.evaluations < max_evaluations and not log.stopped:
        if log.evaluations - improved_at >= max(patience, log.evaluations**2 / _PATIENCE_SCALE):
            break
        grown_brood = min(_MAX_BROOD, (log.evaluations - began_at) // _EVALUATIONS_PER_MUTANT)
        size = min(max(brood, grown_brood), max_evaluations - log.evaluations)
        mutants = [_mutant(parent, log.toolbox) for _ in range(size)]
        log.evaluate(mutants)
        best = max(mutants, key=_height)

        # As in simulated annealing, a loss is accepted with the probability exp(-loss / temperature).
        cooling = min(1, patience / (log.evaluations - began_at))
        temperature = slack * (_height(peak) - start_height) * cooling
        if _height(best) >= _height(parent) - temperature * stream.expovariate(1):
            parent = best
        if _height(best) > _height(peak):
            peak = best
            improved_at = log.evaluations
    return peak


def _mutant(parent: IndividualT, toolbox: base.Toolbox) -> IndividualT:
    child = toolbox.mutate(toolbox.clone(parent))[0]
    del child.fitness.values
    return child


def _height(individual: HasFitness) -> float:
    """Return the first objective, signed so that higher is better."""
    return individual.fitness.wvalues[0]


@dataclass
class Log:
    """What every loop does with a generation: evaluate it, record it, and ask whether to go on."""

    toolbox: base.Toolbox
    stats: tools.Statistics | None
    halloffame: tools.HallOfFame | None
    verbose: bool
    callback: Callback | None
    book: tools.Logbook = field(default_factory=tools.Logbook)
    evaluations: int = 0
    stopped: bool = False

    def __post_init__(self) -> None:
        self.book.header = ["gen", "nevals", *(self.stats.fields if self.stats else [])]

    def evaluate(self, population: list[IndividualT]) -> None:
        """Evaluate those that need it, and record the generation."""
        self.record(population, evaluate_invalid(population, self.toolbox))

    def record(self, population: list[IndividualT], nevals: int) -> None:
        """Record a generation that cost so many evaluations."""
        self.evaluations += nevals
        if self.halloffame is not None:
            self.halloffame.update(population)
        self.book.record(gen=len(self.book), nevals=nevals, **(self.stats.compile(population) if self.stats else {}))
        if self.verbose:
            print(self.book.stream)
        self.stopped = bool(self.callback and self.callback(population, self.book))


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
    log = Log(toolbox, stats, halloffame, verbose, callback)
    log.evaluate(population)
    while len(log.book) <= ngen and not log.stopped:
        population[:] = breed(population)
        log.evaluate(population)
    return population, log.book


def evaluate_invalid(individuals: Sequence[HasFitness], toolbox: base.Toolbox) -> int:
    """Give a fitness to those that lack one, and return how many they were."""
    invalid = [individual for individual in individuals if not individual.fitness.valid]
    for individual, values in zip(invalid, toolbox.map(toolbox.evaluate, invalid), strict=True):
        individual.fitness.values = values
    return len(invalid)
