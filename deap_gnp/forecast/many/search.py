"""The evolution that `Forecaster` runs for many series."""

import numpy as np
from deap import tools

from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.examples import Examples
from deap_gnp.forecast.many.windows import SharedWindows
from deap_gnp.forecast.networks.evolution import eaCycle
from deap_gnp.forecast.networks.operators import mutGrow
from deap_gnp.forecast.networks.search import Progress, make_toolbox
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.support.seeds import stream

SEARCH_VERSION = "many 2"  # change it with the evolution, whose old checkpoints cannot then be replayed
N_MEMBERS = 12  # networks whose outputs are averaged

_POPULATION = 20
_SHARES = {"cxpb": 0.1, "mutpb": 0.2, "clonepb": 0.05}  # few clones, since an average gains from unlike members
# Few held-out rows can tell few networks apart, and a longer search would only fit their noise.
_EXAMPLES_PER_GENERATION = 1_000
_GENERATION_RANGE = (2, 6)
_EXAMPLES_PER_EPOCH = 100
_EPOCH_RANGE = (50, 300)
_GROWTH_RANGE = (4, 12)  # how many times each first-generation network gains hidden nodes


def epochs_for(n_examples: int) -> int:
    """Return how many steps a network trains for in a generation."""
    return int(np.clip(n_examples // _EXAMPLES_PER_EPOCH, *_EPOCH_RANGE))


def evolve_members(
    windows: SharedWindows, n_jobs: int | None, checkpoint: Checkpoint, progress: Progress
) -> list[Genes]:
    """Return the fittest network ever seen, and those of the last generation that best make up for its errors."""
    if not len(windows.training) or not len(windows.held_out):
        return []
    toolbox = make_toolbox(windows, n_jobs, checkpoint, epochs_for(len(windows.training)))
    population = toolbox.population(_POPULATION)
    for individual in population:
        for _ in range(stream.randint(*_GROWTH_RANGE)):
            mutGrow(individual, windows.limits.max_hidden)
    ngen = int(np.clip(len(windows.held_out) // _EXAMPLES_PER_GENERATION, *_GENERATION_RANGE))

    def report(_: object, logbook: tools.Logbook) -> None:
        progress(len(logbook) / (ngen + 1))

    fittest = tools.HallOfFame(1)
    eaCycle(population, toolbox, ngen=ngen, stats=None, halloffame=fittest, verbose=False, callback=report, **_SHARES)
    others = [individual.genes for individual in population if individual != fittest[0]]
    return _committee(fittest[0].genes, others, windows.held_out)


def _committee(fittest: Genes, others: list[Genes], held_out: Examples) -> list[Genes]:
    """Add to the fittest network, one at a time, the one that makes their mean err least."""
    members = [fittest]
    total = held_out.corrections(members)
    outputs = {genes: held_out.corrections([genes]) for genes in others}
    while outputs and len(members) < N_MEMBERS:
        errors = {
            genes: held_out.losses((total + output) / (len(members) + 1)).sum() for genes, output in outputs.items()
        }
        members.append(min(errors, key=errors.__getitem__))
        total += outputs.pop(members[-1])
    return members
