"""A best-first search of the small networks. With much noise the simplest rule that fits wins, so they come first."""

from heapq import heappop, heappush

import numpy as np

from deap_gnp.network import Individual
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import stream
from deap_gnp.trading.search import pricing, shapes
from deap_gnp.trading.search.markets import Markets
from deap_gnp.trading.search.moves import Moves
from deap_gnp.trading.search.notches import notch_levels
from deap_gnp.trading.search.task import Task

_BATCH_BARS = 20_000_000  # networks x bars between two chances to stop
_NEAR, _FAR = 24, 2  # plans whose neighbours are tried in each round


class Planner:
    """Tries each plan at most once, and gives the task those that are fit enough to vote.

    A plan is known by its bytes, which can be hashed and ordered.

    Attributes:
        nats: The price of each network that the task was given, by its fitness.
    """

    def __init__(self, task: Task) -> None:
        self.task, self.vocabulary = task, task.setup.nodeset.vocabulary
        self.levels = notch_levels(task.setup.features)
        self.moves, self.cut_nats = Moves(self.levels, self.vocabulary), pricing.cut_nats(self.levels)
        self.nats: dict[float, float] = {}
        self._tried: set[bytes] = set()
        self._to_nudge: list[tuple[float, bytes]] = []
        self._to_widen: list[tuple[float, bytes]] = []

    def run(self, until: int) -> None:
        """Try the simplest plans, then again and again the neighbours of the best, until so many episodes are spent."""
        for group in self.moves.simplest():
            self._attempt([group], until * 2 // 3)
        widened: set[tuple[int, ...]] = set()
        while self._to_nudge and self.task.spent < until:
            groups, wanted = [], len(widened) + _FAR
            while self._to_widen and len(widened) < wanted:
                plan = _best(self._to_widen)
                kind = plan["shape"], plan["mirrored"], *plan["events"]["function"], *plan["events"]["side"]
                if kind not in widened:  # a plan that differs only in its numbers would lead to the same places
                    widened.add(kind)
                    groups += self.moves.far(plan)
            for _ in range(min(_NEAR, len(self._to_nudge))):
                groups += self.moves.near(_best(self._to_nudge))
            self._attempt(groups, until)

    def _attempt(self, groups: list[np.ndarray], until: int) -> None:
        """Evaluate the plans that are new, or a sample of them if the episodes run out."""
        everything = _plans([group.tobytes() for group in groups])
        size = int(np.clip(_BATCH_BARS // sum(len(market.opens) for market in self.task.markets), 32, 4096))
        for shape in np.unique(everything["shape"]):
            plans = everything[everything["shape"] == shape]
            keys = plans[self.moves.exist(plans)].view(f"V{plans.itemsize}").tolist()
            new = [key for key in dict.fromkeys(keys) if key not in self._tried]
            if len(new) > (room := max(0, until - self.task.spent)):
                new = stream.sample(new, room)
            self._tried.update(new)
            for first in range(0, len(new), size):
                self._evaluate(new[first : first + size])

    def _evaluate(self, keys: list[bytes]) -> None:
        task, plans = self.task, _plans(keys)
        genes, nats = shapes.build(plans, self.levels, self.vocabulary), pricing.plan_nats(plans, self.cut_nats)
        seeds, n_threads = np.zeros(len(plans), int), count_jobs(task.n_jobs)
        genes, (fitness,) = Markets(task, lambda _: nats).play(genes, seeds, None, ["score"], n_threads)
        networks = []
        for index in task.contenders(fitness):
            for heap in self._to_nudge, self._to_widen:
                heappush(heap, (-fitness[index], keys[index]))
            networks.append(Individual.from_genes(genes[index], self.vocabulary, wording=task.setup.nodeset.wording))
            networks[-1].fitness.values = (fitness[index],)
            self.nats.setdefault(fitness[index], nats[index])
        task.note(networks, len(plans))


def _plans(keys: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(keys), shapes.PLAN)


def _best(heap: list[tuple[float, bytes]]) -> np.void:
    return _plans([heappop(heap)[1]])[0]
