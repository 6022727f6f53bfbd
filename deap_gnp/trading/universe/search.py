"""A universe's search: rounds of `eaNiches`, each for what the rounds before have left unexplained.

Edges among shares are many and faint, and they add up. One small network holds one or two, so the rule is the sum of
several rounds' networks. This is known as boosting.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps

import numpy as np
from deap import base, tools

from deap_gnp.engine.genes import PROCESSING
from deap_gnp.evolution.niches import eaNiches
from deap_gnp.evolution.toolbox import register
from deap_gnp.formats.outline import questions
from deap_gnp.network import Individual, Network
from deap_gnp.operators.graph.breeding import Edit
from deap_gnp.operators.graph.variation import USUAL_EDITS, mutGraph
from deap_gnp.operators.selection import selTournament
from deap_gnp.trading.search.task import CROSSOVER, TOURNAMENT
from deap_gnp.trading.universe.rule import Part, summed_bets
from deap_gnp.trading.universe.scoring import UniverseScoring

_ROUNDS = 8
_LEAST_ROUND = 100  # episodes. A small budget gets fewer rounds
_POPULATION = 200
_LEAST_GENERATIONS = 5
_CARRIED_SHARE = 0.25  # of a round's first generation, which are the best of the round before
_VOTERS = 10  # the networks of a round whose bets are averaged
_TEMPERATURE = 3.0  # one that is fitter by this much has e times the share
_STEP = 0.5  # the share of a round's bets that is kept, which leaves later rounds room to refine them
_LUCK = 0.0  # about the best fitness where there is nothing to find. A round of that fitness counts by half
# Without memory or parameters, the other edits would change nothing.
_EDITS = {
    edit: weight for edit, weight in USUAL_EDITS.items() if edit not in (Edit.MEMORY, Edit.PARAMETER, Edit.ACTION)
}


@dataclass
class Search:
    """One search.

    Attributes:
        scoring: The training cells.
        budget: The episodes that may be played.
        n_jobs: The cores to use.
        progress: Called with the share of the budget that is spent.
        history: After each generation, the episodes spent and the best fitness in it.
    """

    scoring: UniverseScoring
    budget: int
    n_jobs: int | None
    progress: Callable[[float], object] | None
    history: list[tuple[int, float]] = field(default_factory=list)

    def run(self) -> list[Part]:
        """Return the networks, each with the weight of its bets."""
        toolbox = self._toolbox()
        n_rounds = int(np.clip(self.budget // _LEAST_ROUND, 1, _ROUNDS))
        size = min(_POPULATION, self.budget // (n_rounds * _LEAST_GENERATIONS))
        parts: list[Part] = []
        population: list[Individual] = []
        bets = np.zeros(len(self.scoring.sample.leads))
        for number in range(1, n_rounds + 1):
            self.scoring.build_on(bets)
            carried = [toolbox.clone(network) for network in population[: int(_CARRIED_SHARE * size)]]
            for network in carried:
                del network.fitness.values
            population = carried + toolbox.population(size - len(carried))
            is_spent = self._bookkeeper(toolbox, self.budget * number // n_rounds - size)
            eaNiches(population, toolbox, CROSSOVER, self.budget, verbose=False, callback=is_spent)
            elected = _elect(population)
            bets = bets + summed_bets(elected, self.scoring.nodeset, self.scoring.sample.levels)
            parts += elected
        return parts

    def _toolbox(self) -> base.Toolbox:
        toolbox = base.Toolbox()
        register(toolbox, Individual, self.scoring, n_jobs=self.n_jobs)
        toolbox.register("select", selTournament, tournsize=TOURNAMENT)
        toolbox.register("mutate", mutGraph, edits=_EDITS)
        toolbox.decorate("mate", _without_memory)
        toolbox.decorate("mutate", _without_memory)
        return toolbox

    def _bookkeeper(self, toolbox: base.Toolbox, limit: int) -> Callable[[list[Individual], tools.Logbook], bool]:
        """Return a callback that records each generation, and stops once more than `limit` episodes are spent."""
        evaluator = toolbox.evaluate.func

        def is_spent(population: list[Individual], _: tools.Logbook) -> bool:
            self.history.append((evaluator.episodes, population[0].fitness.values[0]))
            if self.progress:
                self.progress(min(1.0, evaluator.episodes / self.budget))
            return evaluator.episodes > limit

        return is_spent


def _without_memory(operator: Callable[..., Sequence[Network]]) -> Callable[..., Sequence[Network]]:
    """Lead each action of an operator's children back to the first node, where the next cell begins anyway.

    A child that differs from its parent only after an action is then known to be the same, and is not evaluated.
    """

    @wraps(operator)
    def vary(*parents: Network, **settings: object) -> Sequence[Network]:
        children = operator(*parents, **settings)
        for child in children:
            genes = child.genes[:, 0]
            genes["links"][genes["kind"] == PROCESSING, 0] = genes["links"][0, 0]
        return children

    return vary


def _elect(ranked: Sequence[Individual]) -> list[Part]:
    """Return the best networks that ask something, weighted by how credible they are beside one another and luck."""
    voters = [network for network in ranked[: 2 * _VOTERS] if questions(network)][:_VOTERS]
    if not voters:
        return []
    fitness = np.array([network.fitness.values[0] for network in voters])
    odds = np.exp((fitness - fitness.max()) / _TEMPERATURE)
    credibility = (1 + np.tanh((fitness.max() - _LUCK) / (2 * _TEMPERATURE))) / 2  # the logistic function
    weights = _STEP * credibility * odds / odds.sum()
    return [Part(network, weight) for network, weight in zip(voters, weights.tolist(), strict=True)]
