"""The user's settings for learning. The update itself is part of the walk, in `interpreter`."""

from dataclasses import dataclass

from deap_gnp.engine.interpreter import Rates
from deap_gnp.support import checks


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
        for name in Rates._fields:
            checks.number(name, getattr(self, name), 0, 1)
        checks.choice("scoring", self.scoring, ("greedy", "online"))

    @property
    def rates(self) -> Rates:
        """The three numbers, in the form that compiled code takes."""
        return Rates(float(self.alpha), float(self.gamma), float(self.epsilon))


DEFAULT_SARSA = Sarsa()
