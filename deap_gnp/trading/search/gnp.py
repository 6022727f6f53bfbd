"""GNP as a `Method`: search the small networks, let the best grow where it pays, and elect a committee."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base, tools

from deap_gnp import export, notation
from deap_gnp.algorithms import eaClimb, eaElitist
from deap_gnp.network import Individual, Network
from deap_gnp.operators.growth import mutInsert, trim
from deap_gnp.operators.mutation import mutUsed
from deap_gnp.seeds import stream
from deap_gnp.toolbox import register
from deap_gnp.trading.market import Market
from deap_gnp.trading.search.markets import Markets
from deap_gnp.trading.search.planner import Planner
from deap_gnp.trading.search.pricing import edit_nats
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.setup import Setup

_CLIMBS = 3


def search(task: Task) -> list[tuple[Any, float]]:
    if task.setup.paper:
        return [(_follow_the_paper(task), 1.0)]
    planner = Planner(task)
    planner.run(task.budget * 9 // 10)
    starts: dict[frozenset[str], Network] = {}  # the best networks that ask different things
    for network in task.ranked():
        starts.setdefault(frozenset(export.questions(network)), network)
        if len(starts) == _CLIMBS:
            break
    for done, start in enumerate(starts.values()):
        _climb(task, start, planner.nats[start.fitness.wvalues[0]], task.left // (len(starts) - done))
    members = task.elect(positions)
    for network, _ in members:
        trim(network)
    return members


def _toolbox(markets: Markets) -> base.Toolbox:
    toolbox = base.Toolbox()
    register(toolbox, Individual, markets, sarsa=markets.task.sarsa, n_jobs=markets.task.n_jobs)
    return toolbox


def _follow_the_paper(task: Task) -> Network:
    toolbox = _toolbox(Markets(task))
    toolbox.register("select", tools.selTournament, tournsize=2)
    evaluator = toolbox.evaluate.func
    population = toolbox.population(min(300, task.budget // evaluator.most_episodes))

    def is_spent(population: list[Any], _: tools.Logbook) -> bool:
        task.note(tools.selBest(population, 1), evaluator.episodes - task.spent)
        return task.left < (len(population) - 1) * evaluator.most_episodes

    eaElitist(population, toolbox, 0.4, 0.6, task.budget, verbose=False, callback=is_spent)
    return tools.selBest(population, 1)[0]


def _climb(task: Task, start: Network, nats: float, episodes: int) -> None:
    """Let a network evolve freely, paying for each change. Only the peak may vote, and only if it is higher."""
    toolbox = _toolbox(Markets(task, lambda networks: nats + edit_nats(networks, start.genes)))
    toolbox.register("mutate", _mutate)
    evaluator, before = toolbox.evaluate.func, task.spent
    if not (budget := episodes // evaluator.most_episodes):
        return
    # Sarsa chooses between each node's old genes and its new.
    first = Individual.from_genes(start.genes.repeat(2 if task.sarsa else 1, axis=1), start.vocabulary)
    peaks, _ = eaClimb(
        toolbox,
        budget,
        verbose=False,
        population=[first],
        brood=64,
        patience=budget,
        slack=0,
        callback=lambda *_: task.note([], before + evaluator.episodes - task.spent),
    )
    task.note([peak for peak in peaks[:1] if peak.fitness > start.fitness], 0)


def _mutate(network: Network) -> tuple[Network]:
    return mutInsert(network, max_nodes=12) if stream.random() < 0.3 else mutUsed(network, again=0.3)


def positions(rules: Sequence[Network], market: Market) -> np.ndarray:
    return market.positions(rules)


def describe(rule: Network, setup: Setup) -> str:
    return export.to_text(rule, setup)


def indicators(rule: Network, setup: Setup) -> set[str]:
    return export.questions(rule)


def to_data(rule: Network) -> Any:
    return notation.to_data(rule)


def from_data(data: Any, setup: Setup) -> Network:
    return notation.from_data(data, setup.nodeset)
