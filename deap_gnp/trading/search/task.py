"""A `Trader`'s search: a toolbox, a loop that spends the budget, and a committee of the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from deap import base, tools

from deap_gnp.engine.sarsa import Learning, chooses_subnodes
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.evolution.loops import eaElitist
from deap_gnp.evolution.niches import eaNiches
from deap_gnp.evolution.referee import height
from deap_gnp.evolution.toolbox import register
from deap_gnp.network import Individual
from deap_gnp.operators.graph.variation import genSmall
from deap_gnp.operators.selection import selTournament
from deap_gnp.trading.search import ga, gp
from deap_gnp.trading.search.no_edge import no_edge
from deap_gnp.trading.search.scoring import Scoring
from deap_gnp.trading.simulation.committee import TEMPERATURE, Committee, shares_by_fitness

POPULATION = 300
COMMITTEE = 100
CROSSOVER = 0.25  # the chance that two parents are crossed, and not mutated
TOURNAMENT = 3
_LEAST_GENERATIONS = 5  # a small budget gets a smaller population, so that there is still some evolution
_PAPER_SHARES = (0.4, 0.6)  # of crossover and of mutation
_PAPER_TOURNAMENT = 2
_RIVALS = {"ga": ga.toolbox, "gp": gp.toolbox}


@dataclass
class Task:
    """One search.

    Attributes:
        scoring: The training bars and the objective.
        budget: The episodes that may be played.
        sarsa: How networks learn. With None, the committee keeps its shares too.
        n_jobs: The cores to use.
        progress: Called with the share of the budget that is spent.
        history: After each generation, the episodes spent and the best fitness in it.
    """

    scoring: Scoring
    budget: int
    sarsa: Learning
    n_jobs: int | None
    progress: Callable[[float], object] | None
    history: list[tuple[int, float]] = field(default_factory=list)

    def run(self, method: str) -> Committee:
        """Search by "gnp", "ga" or "gp", and return the committee as it stands when training ends."""
        if self.scoring.setup.paper:
            return self._committee([self._follow_the_paper()])
        toolbox = self._gnp_toolbox() if method == "gnp" else _RIVALS[method](self.scoring, self.n_jobs)
        toolbox.register("select", selTournament, tournsize=TOURNAMENT)
        evaluator = toolbox.evaluate.func
        size = max(2, min(POPULATION, self.budget // (_LEAST_GENERATIONS * evaluator.most_episodes)))
        population = toolbox.population(size)
        if method == "gnp" and self.scoring.objective != "growth" and not chooses_subnodes(self.sarsa):
            # Learning seeks profit. Where the user seeks something else, fixed actions may serve better.
            population[::2] = [Individual(genSmall(self.scoring.nodeset)) for _ in population[::2]]
        explores = method == "gnp" and evaluator.is_random(population[0])  # and so survivors trade again
        is_spent = self._bookkeeper(toolbox, 2 * size if explores else size)
        eaNiches(population, toolbox, CROSSOVER, self.budget, verbose=False, callback=is_spent)
        return self._elect(population)

    def _gnp_toolbox(self) -> base.Toolbox:
        toolbox = base.Toolbox()
        register(toolbox, Individual, self.scoring, sarsa=self.sarsa, n_jobs=self.n_jobs)
        return toolbox

    def _follow_the_paper(self) -> Individual:
        toolbox = self._gnp_toolbox()
        toolbox.register("select", selTournament, tournsize=_PAPER_TOURNAMENT)
        evaluator = toolbox.evaluate.func
        population = toolbox.population(min(POPULATION, self.budget // (2 * evaluator.most_episodes)))
        size = len(population)
        explores = evaluator.is_random(population[0])
        # Exploring networks all trade in each generation, and as many again in a final.
        is_spent = self._bookkeeper(toolbox, 2 * size if explores else size - 1)
        elites: list[Individual] = []

        def keep_elite(generation: list[Individual], logbook: tools.Logbook) -> bool:
            elites.append(toolbox.clone(max(generation, key=height)))
            return is_spent(generation, logbook)

        eaElitist(population, toolbox, *_PAPER_SHARES, self.budget, verbose=False, callback=keep_elite)
        if not explores:
            return elites[-1]
        # A whole generation can come to rely on exploration for its trades, so earlier elites compete too.
        earlier = elites[: -1 : math.ceil(2 * len(elites) / size)]
        finalists = tools.selBest(population, size - len(earlier)) + earlier
        self._score_frozen(finalists, evaluator.episodes)
        return max(finalists, key=height)

    def _score_frozen(self, population: list[Individual], spent: int) -> None:
        """Score networks as they will trade after training, when no exploration can be lucky for them."""
        scores = Evaluator(self.scoring, sarsa=None, n_jobs=self.n_jobs).batch(population)
        for network, score in zip(population, scores, strict=True):
            network.fitness.values = score
        self._note(spent + len(population), max(scores)[0])

    def _bookkeeper(self, toolbox: base.Toolbox, size: int) -> Callable[[list[Any], tools.Logbook], bool]:
        """Return a callback that records each generation, and stops before `size` more evaluations could overspend."""
        evaluator = toolbox.evaluate.func

        def is_spent(population: list[Any], _: tools.Logbook) -> bool:
            self._note(evaluator.episodes, max(individual.fitness.wvalues[0] for individual in population))
            return evaluator.episodes + size * evaluator.most_episodes > self.budget

        return is_spent

    def _note(self, episodes: int, best_fitness: float) -> None:
        self.history.append((episodes, best_fitness))
        if self.progress:
            self.progress(min(1.0, episodes / self.budget))

    def _elect(self, ranked: list[Any]) -> Committee:
        """Return the committee of the best rules, which come first."""
        if self.scoring.objective == "growth":
            return self._committee([*ranked[:COMMITTEE], no_edge(self.scoring)])
        # An average can lack what each member has, such as the exposure that a user's objective asks for.
        committee = self._committee(ranked[:COMMITTEE])
        best_alone = self._committee(ranked[:1])
        is_clearly_worse = self._score(committee) < self._score(best_alone) - 2 * TEMPERATURE
        return best_alone if is_clearly_worse else committee

    def _committee(self, rules: list[Any]) -> Committee:
        # Shares that followed the bets' growth would drift away from any other objective.
        reweights = self.sarsa is not None and self.scoring.objective == "growth"
        members = [(getattr(rule, "strategy", rule), share) for rule, share in shares_by_fitness(rules)]
        return Committee(self.scoring.setup, members, reweights).after(self.scoring.simulators)

    def _score(self, committee: Committee) -> float:
        return self.scoring.score_positions([committee.decide(each).positions for each in self.scoring.simulators])
