"""The path that a walk takes."""

from typing import NamedTuple

from deap_gnp.engine.genes import Record
from deap_gnp.engine.world import World, act, follow_up
from deap_gnp.nodes import Vocabulary


class Visit(NamedTuple):
    """One visit to a node: when it was, which sub-node ran, and what came of it."""

    step: int
    node: int
    subnode: int
    function: str
    outcome: int | None  # None for an action


class Tracing:
    """A world that notes each visit in `path`, and otherwise is the world that it wraps."""

    def __init__(self, world: World, vocabulary: Vocabulary, n_subnodes: int) -> None:
        self.world = world
        self.vocabulary = vocabulary
        self.n_subnodes = n_subnodes
        self.path: list[Visit] = []

    def advance(self, state: Record) -> int:
        """Begin a time step."""
        return self.world.advance(state)

    def judge(self, state: Record, gene: Record) -> int:
        """Ask the world, and note its answer."""
        outcome = int(self.world.judge(state, gene))
        name = self.vocabulary.judgments[gene.function].name
        self._note(state, gene, name, outcome)
        return outcome

    def act(self, state: Record, gene: Record) -> None:
        """Act in the world, and note it."""
        if act(self.world, state, gene):
            follow_up(self.world, state)
        name = self.vocabulary.actions[gene.function].name
        self._note(state, gene, name, None)

    def _note(self, state: Record, gene: Record, name: str, outcome: int | None) -> None:
        node, subnode = divmod(gene.index, self.n_subnodes)
        self.path.append(Visit(state.step, node, subnode, name, outcome))
