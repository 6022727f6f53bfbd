"""Selection for seeded searches, which cannot use DEAP's because that draws from the global `random`."""

from collections.abc import Sequence
from itertools import cycle

from deap_gnp.learning import IndividualT
from deap_gnp.support.seeds import stream


def selTournament(individuals: Sequence[IndividualT], k: int, tournsize: int) -> list[IndividualT]:
    """Hold `k` tournaments between individuals drawn at random.

    Args:
        individuals: Anything with a `fitness`.
        k: How many to select.
        tournsize: The entrants in each tournament.

    Returns:
        The winner of each tournament, not copied.
    """
    entrants = stream.choices(individuals, k=k * tournsize)
    winners = entrants[:k]
    for place, challenger in zip(cycle(range(k)), entrants[k:]):
        if challenger.fitness > winners[place].fitness:
            winners[place] = challenger
    return winners
