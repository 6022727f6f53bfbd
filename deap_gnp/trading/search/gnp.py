"""GNP as a `Method`: search the small networks, let the best grow where it pays, and elect a committee."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from deap import tools

from deap_gnp.evolution.loops import eaElitist
from deap_gnp.formats import notation
from deap_gnp.formats.outline import questions
from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.operators.growth import trim
from deap_gnp.operators.selection import selTournament
from deap_gnp.trading.search.climb import climb
from deap_gnp.trading.search.markets import Markets
from deap_gnp.trading.search.planner import Planner
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.world import RuleState


def search(task: Task) -> list[tuple[Any, float]]:
    if task.setup.paper:
        return [(_follow_the_paper(task), 1.0)]
    planner = Planner(task)
    planner.run(task.budget * 9 // 10)
    climb(planner)
    members = task.elect(positions)
    for network, _ in members:
        trim(network)
    return members


def _follow_the_paper(task: Task) -> Network:
    toolbox = Markets(task).toolbox()
    toolbox.register("select", selTournament, tournsize=2)
    evaluator = toolbox.evaluate.func
    population = toolbox.population(min(300, task.budget // evaluator.most_episodes))

    def is_spent(population: list[Any], _: tools.Logbook) -> bool:
        task.note([max(population, key=attrgetter("fitness.wvalues"))], evaluator.episodes - task.spent)
        return task.left < (len(population) - 1) * evaluator.most_episodes

    eaElitist(population, toolbox, 0.4, 0.6, task.budget, verbose=False, callback=is_spent)
    return tools.selBest(population, 1)[0]


def positions(rules: Sequence[Network], market: Market) -> np.ndarray:
    return market.positions(rules)


def walk(rule: Network, market: Market, state: RuleState) -> tuple[np.ndarray, RuleState]:
    return market.walk(rule, state)


def describe(rule: Network, setup: Setup) -> str:
    return to_text(rule, setup.nodeset.wording)


def indicators(rule: Network, setup: Setup) -> set[str]:
    return questions(rule)


def to_data(rule: Network) -> Any:
    return notation.to_data(rule)


def from_data(data: Any, setup: Setup) -> Network:
    return notation.from_data(data, setup.nodeset)
