import random

from deap import tools

from deap_gnp.operators.selection import selTournament


def test_our_tournament_selects_as_deaps_does(make_toolbox):
    population = make_toolbox().population(9)
    for individual in population:
        individual.fitness.values = (random.random(),)
    winners = []
    for select in selTournament, tools.selTournament:
        random.seed(1)
        winners.append(list(map(id, select(population, 20, 3))))
    assert winners[0] == winners[1]
