"""The generator, crossover and mutations of forecasting networks, with DEAP's spelling and contracts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from deap_gnp.forecast.genome import Cell, Genes, Predictor
from deap_gnp.forecast.networks.windows import Windows
from deap_gnp.support.seeds import stream

MAX_HIDDEN = 12
MAX_INPUTS = 24
_GAIN = 0.5  # a parent's output enters the squashing function this small, where it is nearly straight
_FIRST_PARENT_SHARES = (0.7, 0.3)  # the first parent's share of the first and of the second child's output
_NEW_NODE_SPREAD = 0.02  # new nodes and inputs start with weights this small, so that what was learnt survives
_NEW_INPUT_SPREAD = 0.05
_HINT_CHANCE = 0.4  # that an added cell is one of the screen's hints


def genPerceptron(windows: Windows) -> Genes:
    """Return the genes of a first-generation network: random cells and horizon, and no hidden node.

    Args:
        windows: The problem, which says what may be chosen.
    """
    window = stream.choice(windows.windows)
    horizon = stream.choice(windows.horizons)
    cells = _draw_cells(windows, window, horizon)
    window = max(window, *(lag + 1 for _, lag in cells))
    return Genes(window, cells, horizon, _random_weights(np.ones((1, 1 + len(cells)))), **_draw_training())


def cxStack(ind1: Predictor, ind2: Predictor, max_hidden: int = MAX_HIDDEN) -> tuple[Predictor, Predictor]:
    """The article's crossover: the parents' outputs become hidden nodes of a child, which so knows what both knew.

    Inputs that name the same cell are merged, and both children take the fitter parent's horizon. Each keeps its own
    parent's training parameters and listens mostly to that parent. Beyond `max_hidden`, the weakest nodes are cut.

    Args:
        ind1: A parent, which is changed in place into the first child.
        ind2: The other parent, and the second child.
        max_hidden: The most hidden nodes that a network may have.

    Returns:
        The two children.
    """
    parents = ind1.genes, ind2.genes
    horizon = parents[ind2.fitness.wvalues > ind1.fitness.wvalues].horizon
    cells = tuple(dict.fromkeys(parents[0].cells + parents[1].cells))
    first_hidden = 1 + len(cells)
    n_hidden = len(parents[0].weights) + len(parents[1].weights)
    weights = np.zeros((n_hidden + 1, first_hidden + n_hidden), np.float32)
    outputs = []
    row = 0
    for parent in parents:
        nodes = range(first_hidden + row, first_hidden + row + parent.n_hidden)
        weights[row : row + len(parent.weights), [0, *(1 + cells.index(c) for c in parent.cells), *nodes]] = (
            parent.weights
        )
        row += len(parent.weights)
        weights[row - 1] *= _GAIN
        outputs.append(first_hidden + row - 1)
    weights[-1, 0] = 1e-6
    window = max(parent.window for parent in parents)
    for child, share in zip((ind1, ind2), _FIRST_PARENT_SHARES, strict=True):
        weights[-1, outputs] = share / _GAIN, (1 - share) / _GAIN
        genes = replace(child.genes, window=window, cells=cells, horizon=horizon, weights=weights.copy())
        while genes.n_hidden > max_hidden:
            genes = _without_weakest_node(genes)
        child.genes = genes if len(cells) <= MAX_INPUTS else _with_cells(genes, _by_strength(genes)[:MAX_INPUTS])
    return ind1, ind2


def mutWeights(individual: Predictor) -> tuple[Predictor]:
    """Randomise the weights.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the individual.
    """
    individual.genes = with_random_weights(individual.genes)
    return (individual,)


def mutInputs(individual: Predictor, windows: Windows) -> tuple[Predictor]:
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
    if drops or len(cells) >= MAX_INPUTS:
        cells.remove(_by_strength(genes)[-1] if stream.random() < 0.5 else stream.choice(cells))
    if adds or not cells:
        hints = [] if windows.paper else [cell for cell in windows.hints[genes.horizon] if cell not in cells]
        cells.append(
            stream.choice(hints) if hints and stream.random() < _HINT_CHANCE else _draw_cell(windows, genes.window)
        )
    individual.genes = _with_cells(genes, cells)
    return (individual,)


def mutWindow(individual: Predictor, windows: Windows) -> tuple[Predictor]:
    """Redraw the window. A shorter one loses the cells beyond it, and a longer one gains a cell.

    Args:
        individual: The network, which is changed in place.
        windows: The problem, which says what may be chosen.

    Returns:
        A tuple of the individual.
    """
    genes = individual.genes
    window = stream.choice(windows.windows)
    cells = [cell for cell in genes.cells if cell[1] < window]
    if not cells or (window > genes.window and len(cells) < MAX_INPUTS):
        cells.append(_draw_cell(windows, window))
    individual.genes = _with_cells(replace(genes, window=window), cells)
    return (individual,)


def mutHorizon(individual: Predictor, windows: Windows) -> tuple[Predictor]:
    """Redraw the horizon.

    Args:
        individual: The network, which is changed in place.
        windows: The problem, which says what may be chosen.

    Returns:
        A tuple of the individual.
    """
    individual.genes = replace(individual.genes, horizon=stream.choice(windows.horizons))
    return (individual,)


def mutTraining(individual: Predictor) -> tuple[Predictor]:
    """Redraw one of the training parameters.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the individual.
    """
    name, value = stream.choice(list(_draw_training().items()))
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
    genes = individual.genes
    first = 1 + len(genes.cells)
    count = max(0, min(stream.randint(1, 4), max_hidden - genes.n_hidden))
    weights = np.zeros(np.add(genes.weights.shape, count), np.float32)
    weights[count:, :first] = genes.weights[:, :first]
    weights[count:, first + count :] = genes.weights[:, first:]
    weights[:count, :first] = _random_weights(np.ones((count, first)))
    weights[-1, first : first + count] = [stream.gauss(0, _NEW_NODE_SPREAD) for _ in range(count)]
    individual.genes = replace(genes, weights=weights)
    return (individual,)


def mutPrune(individual: Predictor) -> tuple[Predictor]:
    """Cut the hidden node that the others listen to least.

    Args:
        individual: The network, which is changed in place.

    Returns:
        A tuple of the individual.
    """
    if individual.genes.n_hidden:
        individual.genes = _without_weakest_node(individual.genes)
    return (individual,)


def mutOneOf(individual: Predictor, mutations: Sequence[Callable[[Predictor], tuple[Predictor]]]) -> tuple[Predictor]:
    """Apply one of the mutations, chosen at random.

    Args:
        individual: The network, which is changed in place.
        mutations: Functions of an individual. One that is listed twice is twice as likely.

    Returns:
        A tuple of the individual.
    """
    return stream.choice(mutations)(individual)


def with_random_weights(genes: Genes) -> Genes:
    """Return the same topology with new weights."""
    return replace(genes, weights=_random_weights(genes.weights != 0))


def without_cell(genes: Genes, cell: Cell) -> Genes:
    """Return the network without one of its inputs."""
    return _with_cells(genes, [other for other in genes.cells if other != cell])


def _random_weights(connected: np.ndarray) -> np.ndarray:
    weights = np.zeros(connected.shape, np.float32)
    weights[connected > 0] = [stream.gauss(0, 1) for _ in range(np.count_nonzero(connected))]
    return weights / np.sqrt(np.maximum(connected.sum(axis=1, keepdims=True), 1), dtype=np.float32)


def _draw_training() -> dict[str, float]:
    return {
        "rate": 10 ** stream.uniform(-1.7, -0.9),
        "momentum": stream.uniform(0.8, 0.95),
        "tolerance": 10 ** stream.uniform(-6, -4),
        "decay": 10 ** stream.uniform(-2.5, 0.3),
    }


def _draw_cell(windows: Windows, window: int) -> Cell:
    return stream.randrange(len(windows.columns)), stream.randrange(window)


def _draw_cells(windows: Windows, window: int, horizon: int) -> tuple[Cell, ...]:
    """The article draws at random. By default, most networks begin with the hints or the target's latest values."""
    chance = 1 if windows.paper else stream.random()
    if chance < 0.5 and (hints := windows.hints[horizon]):
        return tuple(hints[: stream.randint(1, len(hints))])
    if chance < 0.8:
        return tuple((windows.target, lag) for lag in range(min(window, MAX_INPUTS)))
    return tuple(dict.fromkeys(_draw_cell(windows, window) for _ in range(stream.randint(1, 6))))


def _by_strength(genes: Genes) -> list[Cell]:
    strength = np.abs(genes.weights[:, 1 : 1 + len(genes.cells)]).sum(axis=0)
    return [genes.cells[i] for i in np.argsort(-strength)]


def _with_cells(genes: Genes, cells: Sequence[Cell]) -> Genes:
    """Keep the weights of the cells that stay, and connect new ones weakly to every node."""
    cells = tuple(dict.fromkeys(cells))
    old = dict(zip(genes.cells, genes.weights.T[1:], strict=False))
    inputs = [
        old[cell] if cell in old else [stream.gauss(0, _NEW_INPUT_SPREAD) for _ in genes.weights] for cell in cells
    ]
    weights = np.column_stack([genes.weights[:, 0], *inputs, genes.weights[:, 1 + len(old) :]]).astype(np.float32)
    window = max(genes.window, *(lag + 1 for _, lag in cells))
    return replace(genes, window=window, cells=cells, weights=np.ascontiguousarray(weights))


def _without_weakest_node(genes: Genes) -> Genes:
    """Its readers take over its sources, as if it had been straight."""
    first = 1 + len(genes.cells)
    node = int(np.abs(genes.weights[:, first:]).sum(axis=0).argmin())
    weights = genes.weights + np.outer(genes.weights[:, first + node], genes.weights[node]) * np.float32(_GAIN)
    return replace(genes, weights=np.ascontiguousarray(np.delete(np.delete(weights, node, 0), first + node, 1)))
