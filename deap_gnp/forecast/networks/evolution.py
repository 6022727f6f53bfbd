"""Evolution around learning: the evaluator, the article's cycle, and a toolbox for both."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from deap import base, tools

from deap_gnp.evolution.loops import Callback, run_generations
from deap_gnp.evolution.toolbox import register_batches
from deap_gnp.forecast.genome import Genes, Predictor
from deap_gnp.forecast.networks import operators
from deap_gnp.forecast.networks.problem import Problem
from deap_gnp.learning import BatchEvaluator, Score
from deap_gnp.support import checks
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.support.parallel import count_jobs, map_in_threads

EPOCHS = 100  # training steps in each evaluation, by default
_WORST = 1e12  # the error of a network whose training diverged: a fitness must be finite
_MIN_ROWS_FOR_THREADS = 150  # on fewer, threads only wait for the GIL
_ROUNDING = 1e-9  # 0.29 x 100 is just under 29


class Evaluator(BatchEvaluator):
    """A learning cycle: train on the earlier rows, and return the error on the later ones, which is to be minimised.

    The error is relative to the naive forecast's at the same horizon and dates, and raised a little for each input and
    hidden node. Under the paper preset it is the plain mean squared error, in scaled units. With many series it is the
    mean absolute error, relative to that of the series' own trends and seasons.

    Args:
        windows: The problem: `Windows` for one series, or `SharedWindows` for many.
        epochs: The training steps in each evaluation.
        n_jobs: How many threads train networks; by default one for each core.

    Raises:
        ValueError: If `epochs` or `n_jobs` is out of range.
    """

    def __init__(self, windows: Problem, epochs: int = EPOCHS, n_jobs: int | None = None) -> None:
        self.windows = windows
        self.epochs = checks.whole("epochs", epochs, 0)
        self.n_threads = count_jobs(n_jobs)
        self.checkpoint = Checkpoint()

    def batch(self, individuals: Sequence[Predictor]) -> list[Score]:
        """Train and score networks.

        Args:
            individuals: The networks.

        Returns:
            Each network's error, which carries its trained weights.
        """
        n_threads = self.n_threads if self.windows.n_rows > _MIN_ROWS_FOR_THREADS else 1

        def train_all() -> list[np.ndarray]:
            results = map_in_threads(self._cycle, [individual.genes for individual in individuals], n_threads)
            errors = np.array([error for error, _ in results])
            return [errors, *(genes.weights for _, genes in results)]  # a checkpoint keeps a list of arrays

        errors, *weights = self.checkpoint.step(train_all)
        return [
            one.scored([error], replace(one.genes, weights=trained))
            for one, error, trained in zip(individuals, errors.tolist(), weights, strict=True)
        ]

    def _cycle(self, genes: Genes) -> tuple[float, Genes]:
        error, genes = self.windows.learn(genes, self.epochs)
        if not np.isfinite(error):
            return _WORST, genes
        return min(float(error), _WORST), genes


def register(
    toolbox: base.Toolbox, cls: type[Predictor], windows: Problem, *, epochs: int = EPOCHS, n_jobs: int | None = None
) -> None:
    """Register `individual`, `population`, `evaluate`, `mate`, `mutate` and, unless set, `map` and `clone`.

    Args:
        toolbox: The toolbox to fill.
        cls: The class from `creator.create(name, forecast.Predictor, fitness=...)`, with a weight of -1.
        windows: The problem: `Windows` for one series, or `SharedWindows` for many.
        epochs: The training steps in each evaluation.
        n_jobs: How many threads train networks; by default one for each core.

    Raises:
        ValueError: If `epochs` or `n_jobs` is out of range.

    Example:
        >>> from deap import creator
        >>> from deap_gnp.forecast import Windows
        >>> creator.create("LeastError", base.Fitness, weights=(-1.0,))
        >>> creator.create("Net", Predictor, fitness=creator.LeastError)
        >>> toolbox = base.Toolbox()
        >>> register(toolbox, creator.Net, Windows(np.sin(np.arange(100)), window=4))
        >>> toolbox.register("select", tools.selBest)
        >>> population, logbook = eaCycle(toolbox.population(10), toolbox, 0.2, 0.2, ngen=3, verbose=False)
        >>> logbook.select("nevals")
        [10, 10, 10, 10]
    """
    inputs = partial(operators.mutInputs, windows=windows)
    limits = windows.limits
    training = partial(operators.mutTraining, limits=limits)
    grow = partial(operators.mutGrow, max_hidden=limits.max_hidden)
    mutations: list[operators.Mutation] = [operators.mutWeights, inputs, training]
    if len(windows.horizons) > 1:
        mutations.append(partial(operators.mutHorizon, windows=windows))
    if len(windows.windows) > 1:
        mutations.append(partial(operators.mutWindow, windows=windows))
    if not windows.paper:
        # A mutation that is listed again is that much likelier. The choice of inputs matters most.
        mutations += [inputs, inputs, inputs, grow, grow, operators.mutPrune]
    toolbox.register("individual", tools.initIterate, cls, partial(operators.genPerceptron, windows))
    toolbox.register("evaluate", Evaluator(windows, epochs, n_jobs))
    toolbox.register("mate", operators.cxStack, max_hidden=limits.max_hidden, max_inputs=limits.max_inputs)
    toolbox.register("mutate", operators.mutOneOf, mutations=mutations)
    register_batches(toolbox)


def eaCycle(
    population: list[Predictor],
    toolbox: base.Toolbox,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    clonepb: float = 0.0,
    callback: Callback | None = None,
) -> tuple[list[Predictor], tools.Logbook]:
    """The article's cycle, with the arguments and results of `eaSimple`.

    Every network is evaluated, and so goes on training, in every generation; `halloffame` keeps the image of the
    fittest. The worst share `cxpb` is replaced by children of parents from `toolbox.select`, of which `tools.selBest`
    is the article's. The next share `mutpb` is mutated. Beyond the article, a further share `clonepb` is replaced by
    mutated copies of selected networks.

    Args:
        population: The first generation.
        toolbox: Has `evaluate`, `select`, `mate` and `mutate`.
        cxpb: The share that is replaced by children.
        mutpb: The share that is mutated.
        ngen: How many generations follow the first.
        stats: What to record of each generation.
        halloffame: Keeps the fittest networks ever seen.
        verbose: Whether to print each generation's record.
        clonepb: The share that is replaced by mutated copies.
        callback: Is called with the population and the logbook after each generation.

    Returns:
        The last population, and the logbook.

    Raises:
        ValueError: If a share is not a probability, or they add up to more than 1.
    """
    total = (
        checks.probability("cxpb", cxpb) + checks.probability("mutpb", mutpb) + checks.probability("clonepb", clonepb)
    )
    if total > 1 + _ROUNDING:
        raise ValueError("cxpb, mutpb and clonepb are shares of a generation, so their sum must be at most 1")
    n_mutated = int(mutpb * len(population) + _ROUNDING)
    n_cloned = int(clonepb * len(population) + _ROUNDING)
    n_crossed = int(cxpb * len(population) + _ROUNDING)
    n_crossed -= n_crossed % 2  # children come in pairs
    n_kept = len(population) - n_crossed - n_cloned

    def breed(parents: list[Predictor]) -> list[Predictor]:
        kept = tools.selBest(parents, n_kept)
        cloned = toolbox.select(parents, n_cloned)
        crossed = toolbox.select(parents, n_crossed)
        offspring = [toolbox.clone(parent) for parent in (*kept, *cloned, *crossed)]
        for i in range(n_kept - n_mutated, n_kept + n_cloned):  # the worst that are kept, and the clones
            (offspring[i],) = toolbox.mutate(offspring[i])
        for i in range(n_kept + n_cloned, len(offspring), 2):
            offspring[i : i + 2] = toolbox.mate(offspring[i], offspring[i + 1])
        for individual in offspring:
            del individual.fitness.values
        return offspring

    return run_generations(population, toolbox, breed, ngen, stats, halloffame, verbose, callback)
