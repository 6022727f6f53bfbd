"""The rule that every search must beat."""

from deap_gnp.environments.base import Environment
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.formats.notation import build
from deap_gnp.network import Individual

# Most markets have no edge, and the best of thousands of rules looks good by luck alone. On real shares, a smaller head
# start lets such rules trade and lose to holding; a larger one begins to hide edges that are there.
_HEAD_START = 8.0


def no_edge(market: Environment) -> Individual:
    """Make a committee's sceptic: the rule that there is no edge, and that the market only drifts up.

    Args:
        market: A `trading.Market`, without the paper's preset.

    Returns:
        A network that always buys. Its fitness is its evidence in this market plus a head start, so in a committee it
        has most of the vote unless the other rules' evidence is strong.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> print(trading.no_edge(trading.Market(datasets.load_prices())))
         1. buy, barely sure -> 1
    """
    network = Individual(build(market.nodeset, {1: ("buy, barely sure", 1)}))
    (evidence,) = Evaluator(market, sarsa=None)(network)
    network.fitness.values = (evidence + _HEAD_START,)
    return network
