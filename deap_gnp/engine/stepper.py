"""The Python driver: one episode, a step at a time."""

from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Record
from deap_gnp.engine.interpreter import (
    Rules,
    begin_episode,
    begin_step,
    choose,
    restart,
    visit_action,
    visit_judgment,
    walk_fields,
)
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.world import World, follow_up


def as_objects(records: np.ndarray) -> list[Record]:
    """Return a structured array's records as plain objects, whose attributes are fifty times quicker to reach."""
    names = records.dtype.names or ()
    objects = [SimpleNamespace() for _ in range(len(records))]
    for name in names:
        for record, value in zip(objects, records[name].tolist(), strict=True):
            record.__dict__[name] = value
    return objects


@cache
def _blank_state(n_agents: int) -> np.ndarray:
    return np.zeros(1, walk_fields(n_agents))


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
        self.state: Record = as_objects(_blank_state(n_agents))[0]
        self.state.__dict__.update(state, _rng=seed)
        begin_episode(self.state, self.genes, rules)

    def step(self) -> bool:
        """Take the next agent's step. Return False if the world was done instead, or if a judgment failed."""
        state = self.state
        begin_step(self.world, state, self.genes, self.rules, self.learning)
        while state._time > 0:
            choose(state, self.genes, self.rules, self.learning)
            if self.genes[state._last].kind == JUDGMENT:
                visit_judgment(self.world, state, self.genes, self.rules)
            elif visit_action(self.world, state, self.genes, self.rules):
                follow_up(self.world, state)
        return not state._finished

    def restart(self) -> None:
        """Settle the last reward, and return every agent to the first node."""
        restart(self.state, self.genes, self.rules, self.learning)

    def result(self) -> np.ndarray:
        """Return the genes as they now are."""
        genes = np.frombuffer(bytearray(self._original.tobytes()), self._original.dtype).reshape(self._original.shape)
        for field in ("q", "experience", "taken") if self.learning is not None else ("taken",):
            genes.reshape(-1)[field] = [getattr(gene, field) for gene in self.genes]
        return genes
