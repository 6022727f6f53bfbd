"""The Python driver: one episode, a step at a time."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from deap_gnp.engine.interpreter import (
    BETWEEN,
    Rates,
    Rules,
    begin_episode,
    begin_step,
    choose,
    phase,
    restart,
    visit,
    walk_fields,
)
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
        self,
        world: World,
        state: dict[str, Any],
        genes: np.ndarray,
        rules: Rules,
        rates: Rates | None,
        seed: int,
        n_agents: int,
    ) -> None:
        self.world, self.rules, self.rates = world, rules, rates
        self._original, self.genes = genes, as_objects(genes.reshape(-1))
        for index, gene in enumerate(self.genes):
            gene.taken, gene.index = 0, index
        (self.state,) = as_objects(np.zeros(1, walk_fields(n_agents)))
        vars(self.state).update(state, _rng=seed)
        begin_episode(self.state, self.genes, rules)

    def step(self) -> bool:
        """Take the next agent's step. Return False if the world was done instead, or if a judgment failed."""
        world, state, genes, rules, rates = self.world, self.state, self.genes, self.rules, self.rates
        begin_step(world, state, genes, rules, rates)
        while (kind := phase(state, genes)) != BETWEEN:
            choose(state, genes, rules, rates)
            visit(kind, world, state, genes, rules)
        return not state._finished

    def restart(self) -> None:
        restart(self.state, self.genes, self.rules, self.rates)

    def result(self) -> np.ndarray:
        """Return the genes as they now are."""
        genes = self._original.copy()
        for field in "q", "taken":
            genes.reshape(-1)[field] = [getattr(gene, field) for gene in self.genes]
        return genes
