"""Evolution from the best small networks, for the rules that no shape holds."""

from typing import Any

import numpy as np

from deap_gnp.engine.genes import PROCESSING
from deap_gnp.evolution.loops import eaClimb
from deap_gnp.formats.outline import questions
from deap_gnp.network import Individual, Network
from deap_gnp.operators.growth import mutInsert
from deap_gnp.operators.mutation import mutUsed
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import shapes
from deap_gnp.trading.search.markets import Markets
from deap_gnp.trading.search.planner import Planner
from deap_gnp.trading.search.pricing import edit_nats

_CLIMBS, _MAX_NODES = 3, 12


def climb(planner: Planner) -> None:
    """Spend the rest of the budget on the best networks that ask different things."""
    starts: dict[frozenset[str], Network] = {}
    for network in planner.task.ranked():
        if asked := questions(network):
            starts.setdefault(frozenset(asked), network)
        if len(starts) == _CLIMBS:
            break
    for done, start in enumerate(starts.values()):
        _climb_from(start, planner, planner.task.left // (len(starts) - done))


def _climb_from(start: Network, planner: Planner, episodes: int) -> None:
    """Each change must pay. Only the peak may vote, or the many near copies of one rule would outvote all others."""
    task, nats = planner.task, planner.nats[start.fitness.wvalues[0]]
    toolbox = Markets(task, lambda networks: nats + edit_nats(networks, start.genes)).toolbox()
    toolbox.register("mutate", _mutate, planner=planner)
    evaluator, before = toolbox.evaluate.func, task.spent

    def note(*_: Any) -> bool:
        return task.note([], before + evaluator.episodes - task.spent)

    if budget := episodes // evaluator.most_episodes:
        # Sarsa chooses between each node's old genes and its new.
        first = Individual.from_genes(
            start.genes.repeat(2 if task.sarsa else 1, axis=1), start.vocabulary, wording=start.wording
        )
        options: dict[str, Any] = {"population": [first], "brood": 64, "patience": budget, "slack": 0}
        (peak,), _ = eaClimb(toolbox, budget, verbose=False, callback=note, **options)
        task.note([peak] if peak.fitness > start.fitness else [], 0)


def _mutate(network: Network, planner: Planner) -> tuple[Network]:
    chance, actions = stream.random(), np.flatnonzero(network.genes["kind"][:, 0] == PROCESSING).tolist()
    if chance < 0.5 and len(network) < _MAX_NODES and len(actions) > 1:
        return _make_exception(network, stream.sample(actions, 2), planner)
    return mutInsert(network, _MAX_NODES) if chance < 0.6 else mutUsed(network, again=0.3)


def _make_exception(network: Network, actions: list[int], planner: Planner) -> tuple[Network]:
    """Ask one more question before the second action, and take the first if the answer is yes."""
    genes, events = network.genes, planner.moves.not_common
    question = shapes.questions(events[[stream.randrange(len(events))]], actions, planner.levels, network.vocabulary)
    genes["links"][genes["links"] == actions[1]] = len(genes)
    network.genes = np.vstack([genes, question.repeat(genes.shape[1])])
    return (network,)
