import random
from collections import Counter

import pytest

from deap_gnp.operators.selection import selTournament


def test_a_tournament_is_won_as_often_as_rank_says(make_toolbox):
    population = make_toolbox().population(4)
    for rank, individual in enumerate(population):
        individual.fitness.values = (rank,)
    random.seed(0)
    wins = Counter(winner.fitness.values[0] for winner in selTournament(population, 20_000, 3))
    chances = [((rank + 1) ** 3 - rank**3) / 4**3 for rank in range(4)]
    assert [wins[rank] / 20_000 for rank in range(4)] == pytest.approx(chances, abs=0.01)
