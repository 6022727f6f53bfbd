"""A task's markets as one environment, whose results a checkpoint can replay."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from deap import base

from deap_gnp.engine.genes import Stack
from deap_gnp.engine.interpreter import Rates
from deap_gnp.environments.base import Environment, Objective
from deap_gnp.evolution.toolbox import register
from deap_gnp.network import Individual
from deap_gnp.trading.search.task import Task


class Markets(Environment):
    """The score is the task's objective, averaged over the markets, less the price of the `nats` of each network."""

    def __init__(self, task: Task, nats: Callable[[Stack], Any] = lambda _: 0) -> None:
        self.task, self.nats, self.nodeset = task, nats, task.setup.nodeset

    def toolbox(self) -> base.Toolbox:
        toolbox = base.Toolbox()
        register(toolbox, Individual, self, sarsa=self.task.sarsa, n_jobs=self.task.n_jobs)
        return toolbox

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Stack, list[np.ndarray]]:
        task = self.task

        def play_all() -> list[np.ndarray]:
            genes: Any = networks
            taken, scores = 0, []
            for market in task.markets:
                genes, measures = market.play(genes, seeds, rates, [task.objective] * len(objectives), n_threads)
                genes.flat["taken"] = taken = taken | genes.flat["taken"]
                scores.append(measures)
            return [genes.flat, genes.bounds, np.mean(scores, axis=0)]

        flat, bounds, scores = task.checkpoint.step(play_all)
        genes = Stack(flat.view(networks[0].dtype), bounds, networks[0].shape[1])
        return genes, [score - task.nat * self.nats(genes) for score in scores]
