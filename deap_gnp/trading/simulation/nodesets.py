"""The judgments and actions that trading networks are made of."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from deap_gnp.nodes import NodeSet
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.simulation.bets import add_actions
from deap_gnp.trading.simulation.imx_world import PAPER_ACTIONS, PARAMETERS, Action

MAX_QUESTIONS = 7  # that a network can ask on one bar and still act
_N_SECTIONS = 3  # low, middle and high


def betting_nodeset(indicators: Sequence[Indicator]) -> NodeSet:
    """Return the default: a judgment asks whether an indicator was above a cut some bars ago, and an action bets."""
    nodeset = NodeSet(time_limit=MAX_QUESTIONS + 1)
    for each in indicators:
        nodeset.add_judgment(
            each.name,
            2,
            cuts=(0, 1),
            parameter=range(MAX_LAG + 1),
            family=each.family,
            period=each.period,
            weight=each.weight,
        )
    add_actions(nodeset)
    return nodeset


def imx_nodeset(indicators: Sequence[Indicator], paper: bool) -> NodeSet:
    """Return the paper's node set, or that of release 0.1.0, which adds evolved cuts, delays and more actions."""
    nodeset = NodeSet()
    # A judgment's parameter is how many bars back it looks. Half the range means none.
    add = partial(nodeset.add_judgment, parameter=None if paper else (-MAX_LAG, MAX_LAG + 0.99))
    for indicator in indicators:
        if indicator.patterns:
            add(indicator.name, [label for label, _ in indicator.patterns])
        elif paper and indicator.sections:
            cuts = [f"{cut:g}" for cut in indicator.sections.edges[1:-1]]
            between = [f"{low} to {high}" for low, high in pairwise(cuts)]
            add(indicator.name, [f"up to {cuts[0]}", *between, f"above {cuts[-1]}"])
        else:
            add(indicator.name, _N_SECTIONS, cuts=(0, 1))
    for action in PAPER_ACTIONS if paper else Action:
        nodeset.add_action(action.label, parameter=PARAMETERS.get(action))
    return nodeset
