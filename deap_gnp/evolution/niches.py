"""A loop for rough landscapes, where a plain population would soon be copies of one good individual."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from deap import base, tools

from deap_gnp.evolution.loops import Callback, IndividualT, Log
from deap_gnp.evolution.referee import Referee
from deap_gnp.learning import without_partials
from deap_gnp.operators.graph import kinship
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

_MAX_ROUNDS = 20  # of breeding in one generation, to find children that are new


def eaNiches(
    population: list[IndividualT],
    toolbox: base.Toolbox,
    cxpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    per_niche: int = 3,
    callback: Callback | None = None,
) -> tuple[list[IndividualT], tools.Logbook]:
    """Keep the best of parents and children, but only a few of each sort, and never try the same individual twice.

    Besides the usual functions, the toolbox needs two that `register` provides: `identity(individual)`, a hashable
    value that equal individuals share; and `niche(individual)`, one that similar individuals share. Survivors keep
    their fitness, unless episodes prove to be random: then they play each brood's fresh episode too, and the hall of
    fame is chosen anew at the end, as in `eaElitist`.

    Args:
        population: The first generation. It is changed in place, and its size is that of each brood, a
            generation's children. The survivors may be fewer, where there are few niches.
        toolbox: With `select`, `mate`, `mutate`, `evaluate`, `identity` and `niche`.
        cxpb: The probability that two parents are crossed. Otherwise each is mutated.
        ngen: The generations to breed. It stops sooner if it finds no new child.
        stats: What to record of each generation.
        halloffame: Is given each generation.
        verbose: Print each record.
        per_niche: The most survivors from one niche.
        callback: Is called with the population and the logbook after each generation, and stops the loop by returning
            a true value.

    Returns:
        The survivors, best first; and the logbook.

    Raises:
        ValueError: If the population is empty, or a number is out of range.
    """
    size = checks.whole("the population size", len(population), 1, checks.MAX_POPULATION)
    checks.probability("cxpb", cxpb)
    checks.whole("ngen", ngen, 0)
    checks.whole("per_niche", per_niche, 1)
    log = Log(Referee(toolbox), stats, halloffame, verbose, callback)
    seen: set[int] = set()
    ranked: list[tuple[IndividualT, Hashable]] = []
    children = _new_ones(population, toolbox, seen)
    while children:
        log.referee.score([survivor for survivor, _ in ranked] + children)
        ranked = _survivors([*ranked, *zip(children, _of_each(toolbox.niche, children), strict=True)], per_niche, size)
        population[:] = [individual for individual, _ in ranked]
        log.record(population)
        if log.stopped or len(log.book) > ngen:
            break
        children = _breed(population, toolbox, cxpb, size, seen)
    log.close(population)
    return population, log.book


def _of_each(function: Callable[..., Hashable], individuals: Sequence[Any]) -> Sequence[Hashable]:
    """`map`, which takes a whole brood in one call if the function is this package's own."""
    inner = without_partials(function)
    if inner is kinship.identity:
        return kinship.identities(individuals)
    if inner is kinship.niche:
        return kinship.niches(individuals)
    return list(map(function, individuals))


def _new_ones(individuals: list[IndividualT], toolbox: base.Toolbox, seen: set[int]) -> list[IndividualT]:
    """Return those that have not been seen before. From now on they have."""
    new = []
    fingerprints = map(hash, _of_each(toolbox.identity, individuals))  # far smaller than the identities
    for individual, fingerprint in zip(individuals, fingerprints, strict=True):
        if fingerprint not in seen:
            seen.add(fingerprint)
            new.append(individual)
    return new


def _breed(
    parents: list[IndividualT], toolbox: base.Toolbox, cxpb: float, size: int, seen: set[int]
) -> list[IndividualT]:
    children: list[IndividualT] = []
    for _ in range(_MAX_ROUNDS):
        n_pairs = (size - len(children) + 1) // 2
        chosen = [toolbox.clone(parent) for parent in toolbox.select(parents, 2 * n_pairs)]
        brood: list[IndividualT] = []
        for first, second in zip(chosen[::2], chosen[1::2], strict=True):
            if stream.random() < cxpb:
                brood += toolbox.mate(first, second)
            else:
                brood += toolbox.mutate(first) + toolbox.mutate(second)
        children += _new_ones(brood, toolbox, seen)
        if len(children) >= size:
            break
    for child in children:
        del child.fitness.values
    return children[:size]


def _survivors(
    candidates: list[tuple[IndividualT, Hashable]], per_niche: int, size: int
) -> list[tuple[IndividualT, Hashable]]:
    counts: dict[Hashable, int] = {}
    survivors = []
    for candidate in sorted(candidates, key=lambda pair: pair[0].fitness.wvalues, reverse=True):
        _, niche = candidate
        count = counts.get(niche, 0)
        if count < per_niche:
            counts[niche] = count + 1
            survivors.append(candidate)
    return survivors[:size]
