"""What evaluation needs from a problem."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.sarsa import Learning, Sarsa
from deap_gnp.environments.tracing import Visit
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet, Vocabulary

if TYPE_CHECKING:
    import pandas as pd

Objective = str | Callable[..., Any]  # the name of a measure, or a function of how an episode ended
MAX_AGENTS = 1_000


class Environment:
    """A problem: its node set, and a way to play episodes. Playing never changes it.

    To make one, use `Simulation` for plain Python or `CompiledEnvironment` for speed.

    Attributes:
        nodeset: The judgments and actions of its networks.
        objectives: What is measured unless the user asks for something else.
        sarsa: How its networks learn unless the user asks for something else.
        grows_networks: Whether `register` grows them from the smallest, with the graph operators.
        is_bundled: Whether this package chose its node set.
        is_deterministic: Whether it is known that a frozen network always scores the same. If not, loops find out.
    """

    nodeset: NodeSet
    objectives: tuple[Objective, ...] = ("score",)
    sarsa: Learning = Sarsa()
    grows_networks = False
    is_bundled = False
    is_deterministic = False

    def for_vocabulary(self, vocabulary: Vocabulary) -> "Environment":
        """Find where a saved network can be played.

        Args:
            vocabulary: The network's.

        Returns:
            This environment; or, for a network of its node set's `former` one, the same problem as that poses it.
        """
        return self

    def play(
        self,
        networks: Sequence[np.ndarray],
        seeds: np.ndarray,
        learning: LearningRule | None,
        objectives: Sequence[Objective],
        n_threads: int = 1,
    ) -> tuple[Sequence[np.ndarray], list[np.ndarray]]:
        """Play one episode with each network.

        Args:
            networks: The genes of each. All have as many sub-nodes. They are not changed, unless they come as a
                `Stack`, which is the evaluator's own copy.
            seeds: One for each network, to drive its exploration and whatever else is random.
            learning: The learning rule, or None for a frozen walk, which neither explores nor learns.
            objectives: What to measure.
            n_threads: How many threads may be used.

        Returns:
            Each network's genes after its episode; and for each objective, a value or a row of values per network.

        Raises:
            ValueError: If a network is invalid, an objective is unknown, or a judgment gives an outcome with no link.
        """
        raise NotImplementedError

    def trace(self, network: Network) -> list[Visit]:
        """Follow a network through an episode, without learning.

        Args:
            network: A network of this node set.

        Returns:
            Each visit to a node, in order: its `step`, `node`, `subnode`, `function` and `outcome`.

        Raises:
            ValueError: If the network is invalid, or of another node set.
        """
        raise NotImplementedError

    def node_table(self, network: Network) -> "pd.DataFrame":
        """Tell what each node has learnt, and how often the frozen network visits it in an episode.

        Args:
            network: A network for this environment's node set.

        Returns:
            A row for each sub-node, indexed by `node` and `subnode`. The columns are its `kind` ("judgment" or
            "action"), its `function` in words, its `q` value, whether it is the one `chosen` when the network is
            frozen, and its `visits`.

        Raises:
            ValueError: If the network was made for another node set.

        Example:
            >>> import deap_gnp as gnp
            >>> ant = gnp.environments.SantaFeAnt()
            >>> table = ant.node_table(gnp.build(ant.nodeset, {1: ("left", 1), 2: ("right", 1)}))
            >>> table["function"][table["visits"] == 0].tolist()
            ['right']
        """
        import pandas as pd  # slow to load

        visits = Counter((visit.node, visit.subnode) for visit in self.trace(network))
        rows = []
        for node, subnodes in enumerate(network.genes[1:], 1):
            for subnode, gene in enumerate(subnodes):
                row = {
                    "node": node,
                    "subnode": subnode,
                    "kind": "judgment" if gene["kind"] == JUDGMENT else "action",
                    "function": self.nodeset.wording.title(network.vocabulary.function(gene), gene["parameter"]),
                    "q": gene["q"],
                    "chosen": subnode == subnodes["q"].argmax(),
                    "visits": visits[node, subnode],
                }
                rows.append(row)
        return pd.DataFrame(rows).set_index(["node", "subnode"])


def check_vocabulary(networks: Sequence[Network], nodeset: NodeSet) -> None:
    """Raise a `ValueError` unless these are networks that the node set can run."""
    vocabulary = nodeset.vocabulary
    for network in networks:
        if not isinstance(network, Network):
            raise ValueError(f"expected a network, not {type(network).__name__}")
        if network.vocabulary is not vocabulary and not network.vocabulary.walks_like(vocabulary):
            raise ValueError("the network was made for another node set")
