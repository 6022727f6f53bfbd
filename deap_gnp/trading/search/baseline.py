"""What the GA and GP baselines share."""

from collections.abc import Callable, Sequence
from typing import Any

from deap import base, tools

from deap_gnp.evolution.loops import eaElitist
from deap_gnp.evolution.toolbox import register_batches
from deap_gnp.learning import BatchEvaluator
from deap_gnp.operators.selection import selTournament
from deap_gnp.trading.search.task import Positions, Task
from deap_gnp.trading.simulation.market import Market

_RUNS, _POPULATION = 4, 200
QUESTION = 5.5  # the nats that it takes to name an indicator, a level and a side


class _Evaluator(BatchEvaluator):
    def __init__(self, task: Task, positions: Positions, nats: Callable[[Any], float]) -> None:
        self.task, self.positions, self.nats = task, positions, nats

    def batch(self, individuals: Sequence[Any]) -> list[tuple[float]]:
        scores = self.task.score(individuals, self.positions).tolist()
        return [(score - self.task.nat * self.nats(rule),) for score, rule in zip(scores, individuals, strict=True)]


def complete(
    toolbox: base.Toolbox, task: Task | Market, positions: Positions, nats: Callable[[Any], float]
) -> base.Toolbox:
    """Add `evaluate`, `select`, `population` and `map` to a toolbox that has its individual and operators."""
    toolbox.register(
        "evaluate", _Evaluator(task if isinstance(task, Task) else Task([task], "log_return", 1), positions, nats)
    )
    toolbox.register("select", selTournament, tournsize=3)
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
