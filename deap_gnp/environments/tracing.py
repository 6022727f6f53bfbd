"""The path that a walk takes."""

from typing import NamedTuple

from deap_gnp.engine.genes import Record
from deap_gnp.engine.world import World
from deap_gnp.nodes import Vocabulary


class Visit(NamedTuple):
    step: int
    node: int
    subnode: int
    function: str
    outcome: int | None  # None for an action


class Tracing:
    """A world that notes each visit in `path`, and otherwise is the world that it wraps."""

    def __init__(self, world: World, vocabulary: Vocabulary, n_subnodes: int) -> None:
        self.world, self.vocabulary, self.n_subnodes = world, vocabulary, n_subnodes
        self.path: list[Visit] = []

    def advance(self, state: Record) -> int:
        return self.world.advance(state)

    def judge(self, state: Record, gene: Record) -> int:
        outcome = int(self.world.judge(state, gene))
        name = self.vocabulary.judgments[gene.function].name
        self.path.append(Visit(state.step, gene.index // self.n_subnodes, gene.index % self.n_subnodes, name, outcome))
        return outcome

    def act(self, state: Record, gene: Record) -> None:
        self.world.act(state, gene)
        name = self.vocabulary.actions[gene.function].name
        self.path.append(Visit(state.step, gene.index // self.n_subnodes, gene.index % self.n_subnodes, name, None))
