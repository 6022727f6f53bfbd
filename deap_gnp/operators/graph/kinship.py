"""Which networks are the same, and which are much alike: what `eaNiches` needs to keep a search wide."""

import math
from collections.abc import Sequence

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, Records
from deap_gnp.engine.jit import helper, kernel
from deap_gnp.network import Network, in_batches, settled_stack_of, stack_of
from deap_gnp.operators.graph.breeding import canonical_forms
from deap_gnp.operators.mutation import is_used

_PERIOD_BAND = 4  # periods within about this factor of each other count as alike
_PRIME = 1_000_003


def identity(network: Network) -> bytes:
    """Return a value that two networks share only if they are the same graph.

    Args:
        network: Any network.

    Returns:
        The bytes of its canonical form.
    """
    return identities([network])[0]


def identities(networks: Sequence[Network]) -> list[bytes]:
    """Return the `identity` of each network."""
    forms = []
    for batch in in_batches(networks):
        forms += canonical_forms(settled_stack_of(batch), batch[0].vocabulary.table).pack()
    return forms


def niche(network: Network) -> int:
    """Return a number that networks share if they ask the same families of question over similar periods.

    Args:
        network: One that has been evaluated. Only the nodes that its episode visited count.

    Returns:
        A hash of those families and periods, of the number of actions with a parameter such as a duration, and of the
        family of the actions that learn.
    """
    return niches([network])[0]


def niches(networks: Sequence[Network]) -> list[int]:
    """Return the `niche` of each network."""
    numbers = []
    for batch in in_batches(networks):
        found = np.zeros(len(batch), np.int64)
        _find_niches(*stack_of(batch).rows, batch[0].vocabulary.table, found)
        numbers += found.tolist()
    return numbers


@kernel
def _find_niches(nodes: Records, bounds: np.ndarray, functions: Records, found: np.ndarray) -> None:
    for number in range(len(found)):
        found[number] = _niche(nodes[bounds[number] : bounds[number + 1]], functions)


@helper
def _niche(genes: Records, functions: Records) -> int:
    total = 0
    way_of_learning = 0
    for node in range(1, len(genes)):
        if not is_used(genes, node):
            continue
        gene = genes[node, 0]
        function = functions[gene.kind, gene.function]
        if gene.kind == JUDGMENT:
            band = int(math.log(max(function.period, 1.0)) / math.log(_PERIOD_BAND) + 1e-9)
            trait = (int(function.family) + 1) * 16 + band
            total += trait**4 * 7919 % _PRIME  # scattered, so that a sum tells its terms
        else:
            total += gene.parameter > function.low
            way_of_learning = max(way_of_learning, int(function.family) * int(function.learns))
    return total + way_of_learning * _PRIME**2
