"""GNP as a `Method`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_gnp import export, notation
from deap_gnp.network import Network
from deap_gnp.operators.growth import trim
from deap_gnp.trading.market import Market
from deap_gnp.trading.search.stages import Stages
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.setup import Setup


def search(task: Task) -> list[tuple[Any, float]]:
    run = Stages(task)
    if task.setup.paper:
        return [(run.follow_the_paper(), 1.0)]
    planned = int(0.9 * task.budget)
    run.extend(run.cover(planned // 2), planned)
    run.climb()
    members = task.elect()
    for network, _ in members:
        trim(network)
    return members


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
