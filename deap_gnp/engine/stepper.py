"""The Python driver: one episode, a step at a time."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from deap_gnp.engine.interpreter import BETWEEN, FINISHED, Rates, Rules, begin_step, new_walkers, restart_team, visit
from deap_gnp.engine.world import World


def as_objects(records: np.ndarray) -> list[Any]:
    """Return a structured array's records as plain objects, whose attributes are fifty times quicker to reach."""
    names = records.dtype.names or ()
    return [
        SimpleNamespace(**dict(zip(names, row, strict=True)))
        for row in zip(*(records[name].tolist() for name in names), strict=True)
    ]


class Walk:
    """Walks a copy of a network's genes. `rules.functions` must have been through `as_objects`."""

    def __init__(
        self, world: World, state: Any, genes: np.ndarray, rules: Rules, rates: Rates | None, seed: int
    ) -> None:
        self.world, self.state, self.rules, self.rates = world, state, rules, rates
        self._original, self.genes = genes, as_objects(genes.reshape(-1))
        for index, gene in enumerate(self.genes):
            gene.taken, gene.index = 0, index
        self.walkers = as_objects(new_walkers(np.zeros(1, int), np.array([seed]), rules.n_agents))
        self.walker = self.walkers[-1]  # the last to have moved
        self.restart()

    def step(self) -> bool:
        """Take the next agent's step. Return False if the world was done instead, or if `walker.failed`."""
        world, state, genes, rules, rates = self.world, self.state, self.genes, self.rules, self.rates
        phase = begin_step(world, state, self.walker, self.walkers, genes, rules, rates)
        walker = self.walker = self.walkers[self.walker.teammate]
        while phase < BETWEEN:
            phase = visit(phase, world, state, walker, genes, rules, rates)
        return phase != FINISHED

    def restart(self) -> None:
        restart_team(self.walker, self.walkers, self.genes, self.rules, self.rates)

    def result(self) -> np.ndarray:
        """Return the genes as they now are."""
        genes = self._original.copy()
        for field in "q", "taken":
            genes.reshape(-1)[field] = [getattr(gene, field) for gene in self.genes]
        return genes
