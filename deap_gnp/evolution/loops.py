"""Loops in DEAP's style, for any kind of individual."""

import heapq
import statistics
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from deap import base, tools

from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

# Called after each generation with the population and the logbook. The loop stops if it returns a true value.
Callback = Callable[[list[Any], tools.Logbook], object]


def eaElitist(
    population: list[Any],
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
) -> tuple[list[Any], tools.Logbook]:
    """The paper's loop, with the arguments and results of `eaSimple`.

    Each generation is the `n_elites` best, unchanged; the share `cxpb` by crossover; the share `mutpb` by mutation, as
    far as there is room; and copies of selected parents for any rest. 300 with 0.4 and 0.6 gives 1, 120 and 179.
    """
    size = len(population)
    checks.whole("n_elites", n_elites, 0, size)
    if checks.probability("cxpb", cxpb) + checks.probability("mutpb", mutpb) > 1 + 1e-9:
        raise ValueError("cxpb and mutpb are shares of a generation, so their sum must be at most 1")
    n_crossed = min(round(cxpb * size), size - n_elites) // 2 * 2
    n_varied = min(round((cxpb + mutpb) * size), size - n_elites)

    def breed(parents: list[Any]) -> list[Any]:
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
    population: Sequence[Any] = (),
    brood: int = 4,
    patience: int = 300,
    slack: float = 0.05,
    callback: Callback | None = None,
) -> tuple[list[Any], tools.Logbook]:
    """Hill climbing with restarts, on the first objective. It needs `population`, `mutate` and `evaluate`.

    One parent has a brood of mutants, and the best replaces it unless that is much worse. Broods grow as a climb
    gets longer. A climb ends when it has not improved for `patience` evaluations, which lengthens from about 5,000
    evaluations on: so a short search tries many starts, and a long one goes deep.

    Args:
        population: Where the first climb starts; by default from random individuals, as later climbs do.
        brood: The fewest mutants at a time.
        slack: The loss that is accepted about one time in three, as a share of what the climb has gained. It fades as
            the climb gets longer than `patience`.

    Returns:
        The best of each climb, best first; and the logbook, with a record for each brood.
    """
    checks.whole("max_evaluations", max_evaluations, 1)
    log = _Log(toolbox, stats, halloffame, verbose, callback)
    peaks: list[Any] = []
    spent = 0
    while spent < max_evaluations and not log.stopped:
        mutants = list(
            population if population and not peaks else toolbox.population(n=min(8, max_evaluations - spent))
        )
        began = improved = spent
        spent += log.evaluate(mutants)
        parent = peak = max(mutants, key=_height)
        ground = statistics.median(map(_height, mutants))
        while spent < max_evaluations and not log.stopped and spent - improved < max(patience, spent**2 / 100_000):
            size = min(max(brood, min(64, (spent - began) // 100)), max_evaluations - spent)
            mutants = [toolbox.mutate(toolbox.clone(parent))[0] for _ in range(size)]
            for child in mutants:
                del child.fitness.values
            spent += log.evaluate(mutants)
            best = max(mutants, key=_height)
            tolerated = slack * (_height(peak) - ground) * min(1, patience / (spent - began)) * stream.expovariate(1)
            if _height(best) >= _height(parent) - tolerated:
                parent = best
            if _height(best) > _height(peak):
                peak, improved = best, spent
        peaks.append(peak)
    return sorted(peaks, key=_height, reverse=True), log.book


def _height(individual: Any) -> float:
    return individual.fitness.wvalues[0]


class _Log:
    """What every loop does with a generation: evaluate it, record it, and ask whether to go on."""

    def __init__(
        self,
        toolbox: base.Toolbox,
        stats: tools.Statistics | None,
        halloffame: tools.HallOfFame | None,
        verbose: bool,
        callback: Callback | None,
    ) -> None:
        self.toolbox, self.stats, self.halloffame, self.verbose, self.callback = (
            toolbox,
            stats,
            halloffame,
            verbose,
            callback,
        )
        self.book, self.stopped = tools.Logbook(), False
        self.book.header = ["gen", "nevals", *(stats.fields if stats else [])]

    def evaluate(self, population: list[Any]) -> int:
        """Return how many individuals had no fitness yet."""
        nevals = evaluate_invalid(population, self.toolbox)
        if self.halloffame is not None:
            self.halloffame.update(population)
        self.book.record(gen=len(self.book), nevals=nevals, **(self.stats.compile(population) if self.stats else {}))
        if self.verbose:
            print(self.book.stream)
        self.stopped = bool(self.callback and self.callback(population, self.book))
        return nevals


def run_generations(
    population: list[Any],
    toolbox: base.Toolbox,
    breed: Callable[[list[Any]], list[Any]],
    ngen: int,
    stats: tools.Statistics | None,
    halloffame: tools.HallOfFame | None,
    verbose: bool,
    callback: Callback | None,
) -> tuple[list[Any], tools.Logbook]:
    """Evaluate and record the population, then `ngen` times replace it, in place, by what `breed` makes of it."""
    checks.whole("the population size", len(population), 1, checks.MAX_POPULATION)
    checks.whole("ngen", ngen, 0)
    log = _Log(toolbox, stats, halloffame, verbose, callback)
    log.evaluate(population)
    while len(log.book) <= ngen and not log.stopped:
        population[:] = breed(population)
        log.evaluate(population)
    return population, log.book


def evaluate_invalid(individuals: Sequence[Any], toolbox: base.Toolbox) -> int:
    """Give a fitness to those that lack one, and return how many they were."""
    invalid = [individual for individual in individuals if not individual.fitness.valid]
    for individual, values in zip(invalid, toolbox.map(toolbox.evaluate, invalid), strict=True):
        individual.fitness.values = values
    return len(invalid)
