"""The Python driver: one episode, a step at a time."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.interpreter import (
    BETWEEN,
    Rules,
    begin_episode,
    begin_step,
    choose,
    phase,
    restart,
    visit,
    walk_fields,
)
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.world import World


def as_objects(records: np.ndarray) -> list[Record]:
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
        state: Mapping[str, object],
        genes: np.ndarray,
        rules: Rules,
        learning: LearningRule | None,
        seed: int,
        n_agents: int,
    ) -> None:
        self.world = world
        self.rules = rules
        self.learning = learning
        self._original = genes
        self.genes = as_objects(genes.reshape(-1))
        for index, gene in enumerate(self.genes):
            gene.taken = 0
            gene.index = index  # tells a trace which sub-node this is
        self.state: Record = as_objects(np.zeros(1, walk_fields(n_agents)))[0]
        self.state.__dict__.update(state, _rng=seed)
        begin_episode(self.state, self.genes, rules)

    def step(self) -> bool:
        """Take the next agent's step. Return False if the world was done instead, or if a judgment failed."""
        begin_step(self.world, self.state, self.genes, self.rules, self.learning)
        while (kind := phase(self.state, self.genes)) != BETWEEN:
            choose(self.state, self.genes, self.rules, self.learning)
            visit(kind, self.world, self.state, self.genes, self.rules)
        return not self.state._finished

    def restart(self) -> None:
        """Settle the last reward, and return every agent to the first node."""
        restart(self.state, self.genes, self.rules, self.learning)

    def result(self) -> np.ndarray:
        """Return the genes as they now are."""
        genes = self._original.copy()
        for field in "q", "experience", "taken":
            genes.reshape(-1)[field] = [getattr(gene, field) for gene in self.genes]
        return genes
