"""The GNP search: cover the smallest networks, extend the best by a question at a time, then let them evolve freely."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools

from deap_gnp import export
from deap_gnp.algorithms import eaClimb, eaElitist, evaluate_invalid
from deap_gnp.network import Individual, Network
from deap_gnp.operators.growth import mutInsert
from deap_gnp.operators.mutation import mutUsed
from deap_gnp.seeds import stream
from deap_gnp.toolbox import register
from deap_gnp.trading.search import shapes
from deap_gnp.trading.search.pricing import Priced
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.signals import MAX_LAG

_BATCH_BARS = 40_000_000  # networks x bars between two chances to stop
_KEPT = 200  # plans from each attempt


class _Plan(NamedTuple):
    """A shape with its slots filled."""

    fitness: float
    shape: str
    events: np.ndarray
    mirrored: bool
    duration: float


class Stages:
    """One run's toolbox, and the stages that spend its budget."""

    def __init__(self, task: Task) -> None:
        self.task, self.toolbox, self.events = task, base.Toolbox(), shapes.all_events(task.setup)
        register(self.toolbox, Individual, Priced(task), **task.options)
        self.evaluator = self.toolbox.evaluate.func

    def note(self, individuals: list[Any], _: Any = None) -> bool:
        return self.task.note(individuals, self.evaluator.episodes - self.task.spent)

    def follow_the_paper(self) -> Network:
        self.toolbox.register("select", tools.selTournament, tournsize=2)
        population = self.toolbox.population(min(300, self.task.budget))

        def stop(*generation: Any) -> bool:
            return self.note(*generation) or self.task.left < len(population) - 1

        eaElitist(population, self.toolbox, 0.4, 0.6, self.task.budget, verbose=False, callback=stop)
        return tools.selBest(population, 1)[0]

    def attempt(self, shape: str, events: np.ndarray, mirrored: Any, durations: Any, most: int) -> list[_Plan]:
        """Evaluate a network for each row of events, or a sample of `most`. Return the best few, best first."""
        rows = stream.sample(range(len(events)), min(len(events), max(0, most)))
        mirrored, durations = (np.broadcast_to(x, len(events))[rows] for x in (mirrored, durations))
        events, fitness = events[rows], []
        vocabulary = self.task.setup.nodeset.vocabulary
        size = int(np.clip(_BATCH_BARS // sum(len(market.opens) for market in self.task.markets), 32, 512))
        for first in range(0, len(rows), size):
            part = slice(first, first + size)
            genes = shapes.fill(self.task.setup, shape, events[part], mirrored[part], durations[part])
            networks = [Individual.from_genes(each, vocabulary) for each in genes]
            evaluate_invalid(networks, self.toolbox)
            self.note(networks)
            fitness += [network.fitness.wvalues[0] for network in networks]
        best = np.argsort(fitness, kind="stable")[::-1][:_KEPT]
        return [_Plan(fitness[i], shape, events[i], mirrored[i], durations[i]) for i in best]

    def cover(self, allowance: int) -> list[_Plan]:
        """Try every rule about one indicator."""
        events, rare = self.events, self.events[self.events["rare"]]
        central = events[(abs(events["cut"] - 0.5) < 0.25) | np.isinf(events["cut"])]
        lagged = _with_lags(central, range(1, MAX_LAG + 1))
        low, high = events[:, None], events
        opposed = (low["function"] == high["function"]) & (low["yes"] == 1) & (high["yes"] != 1)
        pairs = events[np.argwhere(opposed & (low["cut"] <= high["cut"]))]
        timed = _with_lags(rare, (0, 2, 4))
        timers = np.array(list(product(range(len(timed)), (0, 1), shapes.DURATIONS)))
        trials = [
            ("threshold", events[:, None], False, 0),
            ("latch", pairs.repeat(2, axis=0), np.tile([False, True], len(pairs)), 0),
            ("threshold", lagged[:, None], False, 0),
            ("timer", timed[timers[:, :1]], timers[:, 1], timers[:, 2]),
        ]
        share = allowance / sum(len(trial[1]) for trial in trials)
        return [plan for trial in trials for plan in self.attempt(*trial, int(share * len(trial[1])))]

    def extend(self, plans: list[_Plan], until: int) -> None:
        """Put what the best plans ask into larger shapes, and improve one slot at a time."""
        leaders: dict[tuple[Any, ...], _Plan] = {}
        for plan in sorted(plans, key=lambda plan: -plan.fitness):
            leaders.setdefault((plan.shape, plan.events[0]["function"], bool(plan.mirrored)), plan)
        for plan in leaders.values():
            a, b = plan.events[0], plan.events[-1]
            if plan.shape == "latch":
                starts = [("latch", [a, b], 0), ("latch", [a, b], 1), ("armed", [a, a, b], 1), ("armed", [a, a, b], 0)]
            elif plan.shape == "timer":
                starts = [("latch", [a, a], 1), ("armed timer", [a, a], 0), ("armed timer", [a, a], 1)]
            else:
                starts = [("both", [a, a], 1), ("latch", [a, a], 1), ("latch", [a, a], 0)]
            self._refine(plan, until)
            for shape, events, slot in starts:
                current = plan._replace(fitness=-np.inf, shape=shape, events=np.array(events))
                for turn in range(slot, slot + len(events)):
                    options = np.tile(current.events, (len(self.events), 1))
                    options[:, turn % len(events)] = self.events
                    current = self._better(current, options, current.duration, until)
                    if current.fitness < plan.fitness - 4 * self.task.nat:
                        break
                else:
                    self._refine(current, until)
            if self.task.spent >= until:
                return

    def _refine(self, plan: _Plan, until: int) -> None:
        """Try the plan with every delay, and every duration if it has a timer."""
        durations = range(1, 25) if "timer" in plan.shape else [0]
        options = _with_lags(plan.events[None], range(MAX_LAG + 1))
        self._better(plan, options.repeat(len(durations), axis=0), np.tile(durations, len(options)), until)

    def _better(self, plan: _Plan, events: np.ndarray, durations: Any, until: int) -> _Plan:
        tried = self.attempt(plan.shape, events, plan.mirrored, durations, until - self.task.spent)
        return max([plan, *tried[:1]], key=lambda each: each.fitness)

    def climb(self, n_climbs: int = 4) -> None:
        """Evolve the best networks that ask different things, by changes to used genes and by growth."""
        starts: dict[frozenset[str], Network] = {}
        for network in self.task.ranked():
            starts.setdefault(frozenset(export.questions(network)), network)
            if len(starts) == n_climbs:
                break
        chosen = list(starts.values())
        dearest = 3 if self.evaluator.sarsa else 1
        self.toolbox.register("mutate", _mutate)
        for done, network in enumerate(chosen):
            if (budget := self.task.left // (len(chosen) - done) // dearest) > 0:
                start = Individual.from_genes(network.genes.repeat(1 + (dearest > 1), axis=1), network.vocabulary)
                eaClimb(
                    self.toolbox,
                    budget,
                    verbose=False,
                    population=[start],
                    brood=32,
                    patience=budget,
                    slack=0,
                    callback=self.note,
                )


def _with_lags(events: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    lagged = events.repeat(len(lags), axis=0)
    lagged["lag"].T[...] = np.tile(lags, len(events))
    return lagged


def _mutate(network: Network) -> tuple[Network]:
    return mutInsert(network, max_nodes=12) if stream.random() < 0.3 else mutUsed(network, again=0.3)
