"""The fitness of a trading network: what it earns, less what it takes to describe."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Stack
from deap_gnp.engine.interpreter import Rates
from deap_gnp.engine.jit import kernel
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.trading.search.task import QUESTION, Task
from deap_gnp.trading.world import BUY, BUY_FOR, HOLD

_LEVEL, _FINE_LEVEL, _LAG, _TIMER, _THRESHOLD, _ACTION = 0.3, 2.0, 2.5, 3.5, 3.0, 0.5  # in nats


class Priced(Environment):
    """A task's markets as one environment: the mean objective, less the price of the genes that were used."""

    def __init__(self, task: Task) -> None:
        self.task, self.nodeset = task, task.setup.nodeset

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        task, n_subnodes = self.task, networks[0].shape[1]

        def play_all() -> list[np.ndarray]:
            genes: Any = networks
            taken, scores = 0, []
            for market in task.markets:
                genes, measures = market.play(genes, seeds, rates, [task.objective] * len(objectives), n_threads)
                genes = genes if isinstance(genes, Stack) else Stack.of(genes)
                genes.flat["taken"] = taken = taken | genes.flat["taken"]
                scores.append(measures)
            return [genes.flat, genes.bounds, np.mean(scores, axis=0)]

        flat, bounds, scores = task.checkpoint.step(play_all)
        genes = Stack(flat.view(networks[0].dtype), bounds, n_subnodes)
        prices = 0 if task.setup.paper else task.nat * np.array([_nats(each) for each in genes])
        return genes, list(scores - prices) if objectives else []


@kernel
def _nats(genes: Any) -> float:
    """Roughly the log of how many networks are as simple as the used part of this one."""
    nats, n_questions, first = 0.0, 0, -1
    for row in genes:
        for gene in row:
            if not gene.taken:
                continue
            if gene.kind == JUDGMENT:
                # A second look at the first indicator is a latch, and no more than a second level.
                nats += _LEVEL if n_questions == 1 and gene.function == first else QUESTION
                n_questions, first = n_questions + 1, gene.function
                nats += _LAG * (gene.parameter >= 1)
                nats += 2 * _LEVEL * (gene.links[0] != gene.links[1] != gene.links[2] and gene.cuts[0] != gene.cuts[1])
                for level in gene.cuts:
                    off_the_grid = level <= 1 and abs(level * 20 - round(level * 20)) > 1e-9
                    nats += _FINE_LEVEL * off_the_grid
            else:
                nats += _ACTION + _THRESHOLD * (gene.function < BUY) + _TIMER * (BUY_FOR <= gene.function < HOLD)
    return nats
