"""Loops in DEAP's style, for any kind of individual."""

from collections.abc import Callable, Sequence
from typing import Any

from deap import base, tools

from deap_gnp import checks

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
        return tools.selBest(parents, n_elites) + children

    return run_generations(population, toolbox, breed, ngen, stats, halloffame, verbose, callback)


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
    logbook = tools.Logbook()
    logbook.header = ["gen", "nevals", *(stats.fields if stats else [])]
    for generation in range(checks.whole("ngen", ngen, 0) + 1):
        if generation:
            population[:] = breed(population)
        nevals = evaluate_invalid(population, toolbox)
        if halloffame is not None:
            halloffame.update(population)
        logbook.record(gen=generation, nevals=nevals, **(stats.compile(population) if stats else {}))
        if verbose:
            print(logbook.stream)
        if callback and callback(population, logbook):
            break
    return population, logbook


def evaluate_invalid(individuals: Sequence[Any], toolbox: base.Toolbox) -> int:
    """Give a fitness to those that lack one, and return how many they were."""
    invalid = [individual for individual in individuals if not individual.fitness.valid]
    for individual, values in zip(invalid, toolbox.map(toolbox.evaluate, invalid), strict=True):
        individual.fitness.values = values
    return len(invalid)
