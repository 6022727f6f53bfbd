import numpy as np
from deap import base, creator, tools

from deap_gnp import datasets, forecast

TABLE = datasets.load_series().assign(noise=np.random.default_rng(0).normal(size=289))
WINDOWS = forecast.Windows(TABLE, "value", window=(2, 20), horizon=(1, 3))


def make_toolbox(windows=WINDOWS, **options):
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Predictor", forecast.Predictor, fitness=creator.FitnessMin)
    toolbox = base.Toolbox()
    forecast.register(toolbox, creator.Predictor, windows, **options)
    toolbox.register("select", tools.selTournament, tournsize=2)
    return toolbox
