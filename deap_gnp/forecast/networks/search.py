"""The evolution that `Forecaster` runs: its size, its rates, and the networks that it hands on."""

from collections.abc import Callable

import numpy as np
from deap import base, tools

from deap_gnp.forecast.genome import Genes, Predictor
from deap_gnp.forecast.networks.evolution import EPOCHS, eaCycle, register
from deap_gnp.forecast.networks.operators import mutGrow
from deap_gnp.forecast.networks.problem import Problem
from deap_gnp.forecast.networks.windows import Windows
from deap_gnp.forecast.series.view import Cell
from deap_gnp.learning import Minimise
from deap_gnp.support.checkpoint import Checkpoint

Progress = Callable[[float], object]  # is called with the share of the work that is done

SEARCH_VERSION = 2  # raise it with any change to the evolution, whose old checkpoints cannot then be replayed
_FINALISTS = 4  # networks that are cross-validated after evolution
_EVOLUTION_SHARE = 0.8  # of the time that `fit` takes, for reporting progress
_PAPER_POPULATION = 30
_PAPER_GENERATIONS = 30
_PAPER_SHARES = {"cxpb": 0.1, "mutpb": 0.2, "clonepb": 0.0}
_SHARES = {"cxpb": 0.1, "mutpb": 0.1, "clonepb": 0.4}
# Few rows can tell few networks apart, and a longer search would only fit their noise.
_ROWS_PER_NETWORK = 6
_POPULATION_RANGE = (8, 40)
_GENERATIONS_PER_NETWORK = 2 / 3
_NETWORKS_PER_HORIZON = 8  # added for each further horizon to choose from...
_MAX_FURTHER_HORIZONS = 9  # ...up to so many


class _Individual(Predictor):
    def __init__(self, genes: Genes) -> None:
        self.fitness = Minimise()
        super().__init__(genes)


def make_toolbox(problem: Problem, n_jobs: int | None, checkpoint: Checkpoint, epochs: int = EPOCHS) -> base.Toolbox:
    """Return the toolbox that users get from `register`, with the article's selection and a checkpoint."""
    toolbox = base.Toolbox()
    register(toolbox, _Individual, problem, epochs=epochs, n_jobs=n_jobs)
    toolbox.register("select", tools.selBest)
    toolbox.evaluate.func.checkpoint = checkpoint
    return toolbox


def evolve_finalists(windows: Windows, n_jobs: int | None, checkpoint: Checkpoint, progress: Progress) -> list[Genes]:
    """Return the fittest network ever seen, and then the best others of its horizon that have different inputs."""
    toolbox = make_toolbox(windows, n_jobs, checkpoint)
    if windows.paper:
        population = toolbox.population(_PAPER_POPULATION)
        ngen = _PAPER_GENERATIONS
        shares = _PAPER_SHARES
    else:
        size = int(np.clip(len(windows.values) // _ROWS_PER_NETWORK, *_POPULATION_RANGE))
        further_horizons = min(len(windows.horizons) - 1, _MAX_FURTHER_HORIZONS)
        population = toolbox.population(size + _NETWORKS_PER_HORIZON * further_horizons)
        ngen = int(size * _GENERATIONS_PER_NETWORK)
        shares = _SHARES
        for individual in population[::2]:  # half start with hidden nodes
            mutGrow(individual)
            mutGrow(individual)

    def report(_: object, logbook: tools.Logbook) -> None:
        progress(_EVOLUTION_SHARE * len(logbook) / (ngen + 1))

    fittest = tools.HallOfFame(1)
    eaCycle(population, toolbox, ngen=ngen, stats=None, halloffame=fittest, verbose=False, callback=report, **shares)
    finalists: dict[frozenset[Cell], Genes] = {}
    for individual in [fittest[0], *tools.selBest(population, len(population))]:
        if individual.genes.horizon == fittest[0].genes.horizon:
            finalists.setdefault(frozenset(individual.genes.cells), individual.genes)
    return list(finalists.values())[:_FINALISTS]
