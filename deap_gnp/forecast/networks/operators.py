"""The generator, crossover and mutations of forecasting networks, with DEAP's spelling and contracts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from deap_gnp.forecast.genome import Genes, Predictor
from deap_gnp.forecast.networks import surgery
from deap_gnp.forecast.networks.problem import Limits, Problem
from deap_gnp.support.seeds import stream

_USUAL_LIMITS = Limits()
MAX_HIDDEN = _USUAL_LIMITS.max_hidden
MAX_INPUTS = _USUAL_LIMITS.max_inputs
Mutation = Callable[[Predictor], tuple[Predictor]]

_FIRST_PARENT_SHARES = (0.7, 0.3)  # the first parent's share of the first and of the second child's output
_MAX_NEW_NODES = 4  # in one mutation
_WEAKEST_CHANCE = 0.5  # that a dropped cell is the weakest, and not a random one
_HINT_CHANCE = 0.4  # that an added cell is one of the screen's hints


def genPerceptron(windows: Problem) -> Genes:
    """Return the genes of a first-generation network: random cells and horizon, and no hidden node.

    Args:
        windows: The problem, which says what may be chosen.

    Returns:
        Genes with random weights, from which a `Predictor` is made.
    """
    window = stream.choice(windows.windows)
    horizon = stream.choice(windows.horizons)
    cells = windows.draw_cells(window, horizon)
    window = max(window, *(lag + 1 for _, lag in cells))
    weights = surgery.random_weights(np.ones((1, 1 + len(cells))))
    return Genes(window, cells, horizon, weights, **_draw_training(windows.limits))


def cxStack(
    ind1: Predictor, ind2: Predictor, max_hidden: int = MAX_HIDDEN, max_inputs: int = MAX_INPUTS
) -> tuple[Predictor, Predictor]:
    """The article's crossover: the parents' outputs become hidden nodes of a child, which so knows what both knew.

    Inputs that name the same cell are merged, and both children take the fitter parent's horizon. Each keeps its own
    parent's training parameters and listens mostly to that parent. Beyond `max_hidden`, the weakest nodes are cut.

    Args:
        ind1: A parent, which is changed in place into the first child.
        ind2: The other parent, and the second child.
        max_hidden: The most hidden nodes that a network may have.
        max_inputs: The most cells. Beyond that, the weakest are cut.

    Returns:
        The two children.
    """
    first = ind1.genes
    second = ind2.genes
    fitter = second if ind2.fitness.wvalues > ind1.fitness.wvalues else first
    window = max(first.window, second.window)
    for child, first_share in zip((ind1, ind2), _FIRST_PARENT_SHARES, strict=True):
        cells, weights = surgery.stack(first, second, first_share)
        genes = replace(child.genes, window=window, cells=cells, horizon=fitter.horizon, weights=weights)
        while genes.n_hidden > max_hidden:
            genes = surgery.without_weakest_node(genes)
        if len(cells) > max_inputs:
            genes = surgery.with_cells(genes, surgery.cells_by_strength(genes)[:max_inputs])
        child.genes = genes
    return ind1, ind2


def mutWeights(individual: Predictor) -> tuple[Predictor]:
    """Randomise the weights.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the individual.
    """
    individual.genes = surgery.with_random_weights(individual.genes)
    return (individual,)


def mutInputs(individual: Predictor, windows: Problem) -> tuple[Predictor]:
    """Add a cell, drop one, or both.

    Args:
        individual: The network, which is changed in place.
        windows: The problem, which says what may be chosen.

    Returns:
        A tuple of the individual.
    """
    genes = individual.genes
    cells = list(genes.cells)
    adds, drops = stream.choice([(True, False), (False, True), (True, True)])
    if drops or len(cells) >= windows.limits.max_inputs:
        weakest = surgery.cells_by_strength(genes)[-1]
        cells.remove(weakest if stream.random() < _WEAKEST_CHANCE else stream.choice(cells))
    if adds or not cells:
        hints = [] if windows.paper else [cell for cell in windows.hints[genes.horizon] if cell not in cells]
        if hints and stream.random() < _HINT_CHANCE:
            cells.append(stream.choice(hints))
        else:
            cells.append(windows.draw_cell(genes.window))
    individual.genes = surgery.with_cells(genes, cells)
    return (individual,)


def mutWindow(individual: Predictor, windows: Problem) -> tuple[Predictor]:
    """Redraw the window. A shorter one loses the cells beyond it, and a longer one gains a cell.

    Args:
        individual: The network, which is changed in place.
        windows: The problem, which says what may be chosen.

    Returns:
        A tuple of the individual.
    """
    genes = individual.genes
    window = stream.choice(windows.windows)
    cells = [(column, lag) for column, lag in genes.cells if lag < window]
    if not cells or (window > genes.window and len(cells) < windows.limits.max_inputs):
        cells.append(windows.draw_cell(window))
    individual.genes = surgery.with_cells(replace(genes, window=window), cells)
    return (individual,)


def mutHorizon(individual: Predictor, windows: Problem) -> tuple[Predictor]:
    """Redraw the horizon.

    Args:
        individual: The network, which is changed in place.
        windows: The problem, which says what may be chosen.

    Returns:
        A tuple of the individual.
    """
    individual.genes = replace(individual.genes, horizon=stream.choice(windows.horizons))
    return (individual,)


def mutTraining(individual: Predictor, limits: Limits = _USUAL_LIMITS) -> tuple[Predictor]:
    """Redraw one of the training parameters.

    Args:
        individual: The network, which is changed in place.
        limits: The ranges to draw from, as in a problem's `limits`.

    Returns:
        A tuple of the individual.
    """
    name, value = stream.choice(list(_draw_training(limits).items()))
    individual.genes = replace(individual.genes, **{name: value})  # type: ignore[arg-type]
    return (individual,)


def mutGrow(individual: Predictor, max_hidden: int = MAX_HIDDEN) -> tuple[Predictor]:
    """Add up to four hidden nodes, which read every input and at first hardly change the output.

    Args:
        individual: The network, which is changed in place.
        max_hidden: The most hidden nodes that a network may have.

    Returns:
        A tuple of the individual.
    """
    room = max(0, max_hidden - individual.genes.n_hidden)
    n_new = min(stream.randint(1, _MAX_NEW_NODES), room)
    individual.genes = surgery.with_new_nodes(individual.genes, n_new)
    return (individual,)


def mutPrune(individual: Predictor) -> tuple[Predictor]:
    """Cut the hidden node that the others listen to least.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the individual.
    """
    if individual.genes.n_hidden:
        individual.genes = surgery.without_weakest_node(individual.genes)
    return (individual,)


def mutOneOf(individual: Predictor, mutations: Sequence[Mutation]) -> tuple[Predictor]:
    """Apply one of the mutations, chosen at random.

    Args:
        individual: The network, which is changed in place.
        mutations: Functions of an individual. One that is listed twice is twice as likely.

    Returns:
        A tuple of the individual.
    """
    return stream.choice(mutations)(individual)


def _draw_training(limits: Limits) -> dict[str, float]:
    return {
        "rate": 10 ** stream.uniform(*limits.log_rate),
        "momentum": stream.uniform(*limits.momentum),
        "tolerance": 10 ** stream.uniform(*limits.log_tolerance),
        "decay": 10 ** stream.uniform(*limits.log_decay),
    }
