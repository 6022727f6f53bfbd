"""What the GA and GP baselines share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from deap import base, tools

from deap_gnp.algorithms import eaElitist
from deap_gnp.learning import BatchEvaluator
from deap_gnp.toolbox import register_batches
from deap_gnp.trading.market import Market
from deap_gnp.trading.search.task import Task

_RUNS, _POPULATION = 4, 200
_CELLS = 500_000  # rules x bars in memory at once


class _Evaluator(BatchEvaluator):
    def __init__(
        self, task: Task, positions: Callable[[Any, Market], np.ndarray], nats: Callable[[Any], float]
    ) -> None:
        self.task, self.positions, self.nats = task, positions, nats

    def batch(self, individuals: Sequence[Any]) -> list[tuple[float]]:
        size = max(1, _CELLS // max(len(market.opens) for market in self.task.markets))
        if len(individuals) > size:
            return [score for i in range(0, len(individuals), size) for score in self.batch(individuals[i : i + size])]
        scores = self.task.score(lambda market: self.positions(individuals, market)).tolist()
        return [(score - self.task.nat * self.nats(rule),) for score, rule in zip(scores, individuals, strict=True)]


def complete(toolbox: base.Toolbox, task: Task | Market, positions: Any, nats: Callable[[Any], float]) -> base.Toolbox:
    """Add `evaluate`, `select`, `population` and `map` to a toolbox that has its individual and operators."""
    toolbox.register(
        "evaluate", _Evaluator(task if isinstance(task, Task) else Task([task], "log_return", 1), positions, nats)
    )
    toolbox.register("select", tools.selTournament, tournsize=3)
    register_batches(toolbox)
    return toolbox


def run(toolbox: base.Toolbox, task: Task) -> None:
    """Spend the budget on independent generational runs."""
    size = min(_POPULATION, max(2, task.budget // _RUNS))

    def is_spent(population: list[Any], logbook: tools.Logbook) -> bool:
        task.note(population, logbook[-1]["nevals"])
        return task.spent + size > until

    for done in range(_RUNS):
        until = task.budget * (done + 1) // _RUNS
        eaElitist(toolbox.population(size), toolbox, 0.3, 0.7, task.budget, verbose=False, callback=is_spent)
