"""Selection for seeded searches, which cannot use DEAP's because that draws from the global `random`."""

from collections.abc import Sequence
from operator import attrgetter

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
    tournaments = ([stream.choice(individuals) for _ in range(tournsize)] for _ in range(k))
    return [max(entrants, key=attrgetter("fitness")) for entrants in tournaments]
