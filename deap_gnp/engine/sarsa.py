"""The paper's learning rule."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from deap_gnp.engine.genes import Record
from deap_gnp.engine.learning_rule import LearningRule, epsilon_greedy, is_learning_rule
from deap_gnp.support import checks


class SarsaRule(NamedTuple):
    """Sarsa as the interpreter runs it."""

    alpha: float  # the step size
    gamma: float  # the discount
    epsilon: float  # the chance of exploring

    def choose(self, state: Record, best: int, n_subnodes: int) -> int:
        """Mostly take the best sub-node, and sometimes any."""
        return epsilon_greedy(state, best, n_subnodes, self.epsilon)

    def update(self, state: Record, gene: Record, next_q: float, best_q: float) -> None:
        """Move Q towards the reward plus the discounted value of the sub-node that was really chosen next."""
        gene.q += self.alpha * (state.reward + self.gamma * next_q - gene.q)


@dataclass(frozen=True)
class Sarsa:
    """How networks learn which sub-node of each node to use.

    Args:
        alpha: The step size.
        gamma: The discount from one node to the next.
        epsilon: The chance of a random sub-node while learning.
        scoring: "greedy" scores the frozen policy, learns for an episode, scores again, and keeps the new Q-values
            only if the first weighted objective improved. "online" is the paper's: the exploring episode is the score.

    Raises:
        ValueError: If `alpha`, `gamma` or `epsilon` is not from 0 to 1, or `scoring` is unknown.

    Example:
        >>> import deap_gnp as gnp
        >>> gnp.Sarsa(epsilon=0.2)
        Sarsa(alpha=0.1, gamma=0.3, epsilon=0.2, scoring='greedy')
    """

    alpha: float = 0.1
    gamma: float = 0.3
    epsilon: float = 0.1
    scoring: str = "greedy"

    def __post_init__(self) -> None:
        for name in SarsaRule._fields:
            checks.number(name, getattr(self, name), 0, 1)
        checks.choice("scoring", self.scoring, ("greedy", "online"))


Learning: TypeAlias = Sarsa | LearningRule | None  # what `sarsa=` takes


def rule_of(sarsa: Learning) -> LearningRule | None:
    """Return the rule that the interpreter runs for a `sarsa=` argument."""
    if isinstance(sarsa, Sarsa):
        return SarsaRule(float(sarsa.alpha), float(sarsa.gamma), float(sarsa.epsilon))
    if sarsa is not None and not is_learning_rule(sarsa):
        raise ValueError(f"sarsa must be a gnp.Sarsa, another learning rule or None, not {sarsa!r}")
    return sarsa


def scoring_of(sarsa: Learning) -> str | None:
    """Return how a network that learns in this way is scored: "greedy", "online", or None if it does not learn."""
    if sarsa is None:
        return None
    return checks.choice("scoring", getattr(sarsa, "scoring", "greedy"), ("greedy", "online"))


def chooses_subnodes(sarsa: Learning) -> bool:
    """Whether this learning explores between sub-nodes. A rule that observes its feedback has no need to."""
    return sarsa is not None and not hasattr(sarsa, "observe")
