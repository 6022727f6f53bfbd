"""The GA baseline: a weight for each indicator's IMX, then an entry and an exit threshold for their weighted mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base

from deap_gnp.learning import Maximise
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import baseline
from deap_gnp.trading.search.baseline import QUESTION
from deap_gnp.trading.search.task import Task, latch
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.world import RuleState

_SWAP_CHANCE = 0.3  # for each gene, in a crossover


class Genome(list[float]):
    def __init__(self, genes: Any = ()) -> None:
        super().__init__(genes)
        self.fitness = Maximise()

    def __deepcopy__(self, memo: Any) -> "Genome":
        twin = Genome(self)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


def toolbox(market: Market | Task) -> base.Toolbox:
    """Return a toolbox for any of DEAP's loops. Genomes start with one weight, and each further one must pay."""
    n_weights, box = len(market.setup.features.indicators), base.Toolbox()
    box.register("individual", _random_genome, n_weights)
    box.register("mate", _cross)
    box.register("mutate", _mutate)
    return baseline.complete(box, market, positions, lambda genome: QUESTION * sum(map(bool, genome[:-2])))


def _random_genome(n_weights: int) -> Genome:
    genome = Genome([0.0] * n_weights + [stream.uniform(-0.9, 0.9) for _ in range(2)])
    genome[stream.randrange(n_weights)] = stream.choice((-1.0, 1.0))
    return genome


def _cross(first: Genome, second: Genome) -> tuple[Genome, Genome]:
    for gene in range(len(first)):
        if stream.random() < _SWAP_CHANCE:
            first[gene], second[gene] = second[gene], first[gene]
    return first, second


def _mutate(genome: Genome) -> tuple[Genome]:
    used, chance = [i for i, weight in enumerate(genome[:-2]) if weight], stream.random()
    if chance < 0.5:
        genome[-stream.randint(1, 2)] += stream.gauss(0, 0.15)
    elif chance < 0.7 or not used:
        genome[stream.randrange(len(genome) - 2)] += stream.gauss(0, 0.7)
    else:  # drop a weight, or move it to another indicator
        old = stream.choice(used)
        weight, genome[old] = genome[old], 0.0
        if chance < 0.9:
            genome[stream.randrange(len(genome) - 2)] = stream.choice((-weight, weight))
    return (genome,)


def search(task: Task) -> list[tuple[Any, float]]:
    baseline.run(toolbox(task), task)
    return task.elect(positions)


def positions(rules: Sequence[Genome], market: Market, held: float = 0) -> np.ndarray:
    genes, imx = np.array(rules), market.cells["imx"][: len(market.opens)]
    weights, levels = genes[:, :-2], np.sort(genes[:, -2:])
    means = np.zeros((len(genes), len(imx)))
    for rule, indicator in np.argwhere(weights):  # few are in use, and a sum in a fixed order repeats exactly
        means[rule] += weights[rule, indicator] * imx[:, indicator]
    levels *= np.abs(weights).sum(axis=1, keepdims=True)
    return latch(means > levels[:, 1:], means < levels[:, :1], market.setup.exit_position, held)


def walk(rule: Genome, market: Market, state: RuleState) -> tuple[np.ndarray, RuleState]:
    (held,) = positions([rule], market, state.get("position", 0))
    return held, {"position": int(held[-1])}


def describe(rule: Genome, setup: Setup) -> str:
    total, (leave, enter) = sum(map(abs, rule[:-2])), sorted(rule[-2:])
    terms = [
        f"{w / total:+.2f} x IMX of {each.name}" for w, each in zip(rule, setup.features.indicators, strict=False) if w
    ]
    return f"score = {' '.join(terms) or 0}\nbuy above {enter:+.2f}, sell below {leave:+.2f}"


def indicators(rule: Genome, setup: Setup) -> set[str]:
    return {each.name for weight, each in zip(rule, setup.features.indicators, strict=False) if weight}


def to_data(rule: Genome) -> Any:
    return list(rule)


def from_data(data: Any, setup: Setup) -> Genome:
    return Genome(data)
