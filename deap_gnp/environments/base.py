"""What evaluation needs from a problem."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deap_gnp.engine.interpreter import Rates
from deap_gnp.environments.tracing import Visit
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet

Objective = str | Callable[..., Any]
MAX_AGENTS = 1_000


class Environment:
    """A problem: its node set, and a way to play episodes. Playing never changes it.

    Attributes:
        objectives: What is measured unless the user asks for something else.
        is_bundled: Whether this package chose its node set.
    """

    nodeset: NodeSet
    objectives: tuple[Objective, ...] = ("score",)
    is_bundled = False

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        rates: Rates | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        """Play one episode with each network's genes, which all have as many sub-nodes; a frozen one without `rates`.

        Returns:
            Each network's genes after its episode; and for each objective, a value or a row of values per network.
        """
        raise NotImplementedError

    def trace(self, network: Network) -> list[Visit]:
        """Return the nodes that the frozen network visits in an episode."""
        raise NotImplementedError


def check_vocabulary(networks: Sequence[Network], nodeset: NodeSet) -> None:
    vocabulary = nodeset.vocabulary
    for network in networks:
        if not isinstance(network, Network):
            raise ValueError(f"expected a network, not {type(network).__name__}")
        if network.vocabulary is not vocabulary and not network.vocabulary.walks_like(vocabulary):
            raise ValueError("the network was made for another node set")
