"""A committee in the plain form that exported programs run: numbered nodes, with thresholds in place of genes."""

import math
from dataclasses import replace

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.formats.outline import frozen_genes, outline
from deap_gnp.network import Network
from deap_gnp.trading.export.program.betting import Action, BettingCommittee, Learnt, Memory, Question, Rule
from deap_gnp.trading.export.program.majority import ImxRule, Judgment, MajorityCommittee, Order
from deap_gnp.trading.indicators.features import threshold
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.search.strategy import Strategy
from deap_gnp.trading.simulation import imx_world
from deap_gnp.trading.simulation.committee import Committee
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.rules import NetworkVoter, Voter
from deap_gnp.trading.simulation.setup import Setup

# The fields of an indicator that serve only the search and the wording of rules, at their defaults.
_UNADORNED = {name: getattr(Indicator, name) for name in ("neutral", "unit", "family", "period", "weight", "formula")}


def plain_setup(committee: Committee) -> Setup:
    """Return the committee's setup with only the indicators that its rules read."""
    setup = committee.setup
    used = set(committee.importance().index)
    indicators = tuple(replace(each, **_UNADORNED) for each in setup.features.indicators if each.name in used)
    quantiles = {name: each for name, each in setup.features.quantiles.items() if name in used and not setup.bets}
    return replace(setup, features=replace(setup.features, indicators=indicators, quantiles=quantiles))


def betting_committee(committee: Committee) -> BettingCommittee:
    """Return a committee whose rules bet.

    Raises:
        ValueError: If a rule is of a kind that has no plain form.
    """
    rules = [_betting_rule(*member, committee.setup) for member in _members(committee)]
    return BettingCommittee(rules, committee.reweights, [state.spells for state in committee.states])


def majority_committee(committee: Committee) -> MajorityCommittee:
    """Return a committee whose rules give positions.

    Raises:
        ValueError: If a rule is of a kind that has no plain form.
    """
    rules = [_imx_rule(*member) for member in _members(committee)]
    return MajorityCommittee(rules, [state.position for state in committee.states])


def _members(committee: Committee) -> list[tuple[Network, float, list[RuleState]]]:
    """Return each rule's network, its share, and its state at the end of each instrument's training."""
    return [
        (_network_of(voter, committee.setup), share, [state.members[number] for state in committee.states])
        for number, (voter, share) in enumerate(zip(committee.voters, committee.shares.tolist(), strict=True))
    ]


def _network_of(voter: Voter, setup: Setup) -> Network:
    if isinstance(voter, NetworkVoter):
        return voter.network
    if isinstance(voter, Strategy):
        return voter.network(setup.nodeset.vocabulary)
    raise ValueError("a GA or GP model that release 0.1.0 saved cannot be exported: fit it again")


def _numbers(network: Network) -> dict[int, int]:
    """Number the nodes that the network can reach from 1, as its printed rule does."""
    return {old: new for new, old in enumerate(outline(network), 1)}


def _betting_rule(network: Network, share: float, states: list[RuleState], setup: Setup) -> Rule:
    numbers = _numbers(network)
    functions = [network.vocabulary.function(gene) for gene in network.genes[list(numbers)].flat]
    if network.n_subnodes > 1 and any(function.learns for function in functions):
        raise ValueError("a rule that has both sub-nodes and actions that learn cannot be exported")
    genes = frozen_genes(network)
    nodes: dict[int, Question | Action] = {}
    for old, new in numbers.items():
        gene = genes[old]
        name = network.vocabulary.function(gene).name
        bars = max(0, int(gene["parameter"]))
        if gene["kind"] == JUDGMENT:
            no, yes = (numbers[link] for link in gene["links"][:2])
            nodes[new] = _question(name, threshold(setup.features.quantiles[name], gene["cuts"][0]), yes, no, bars)
        else:
            nodes[new] = Action(name, numbers[gene["links"][0]], bars)
    return Rule(share, nodes, [_memory(state, network, numbers) for state in states])


def _question(indicator: str, above: float, yes: int, no: int, bars_ago: int) -> Question:
    if math.isfinite(above):
        return Question(indicator, above, yes, no, bars_ago)
    always = yes if above < 0 else no
    return Question(indicator, 0.0, always, always, bars_ago)


def _memory(state: RuleState, network: Network, numbers: dict[int, int]) -> Memory:
    genes = frozen_genes(network)
    learners = [old for old in numbers if network.vocabulary.function(genes[old]).learns]
    return Memory(
        node=numbers[state["node"]],
        bet=state["output"],
        ruling=numbers.get(state["ruling"] // network.n_subnodes),
        bars_left=max(0, state["expiry"]),
        pending=numbers.get(state["pending"] // network.n_subnodes),
        polarity=state["polarity"],
        learnt={numbers[old]: Learnt(state["q"][old][0], state["experience"][old][0]) for old in learners},
    )


def _imx_rule(network: Network, share: float, states: list[RuleState]) -> ImxRule:
    numbers = _numbers(network)
    genes = frozen_genes(network)
    nodes: dict[int, Judgment | Order] = {}
    for old, new in numbers.items():
        gene = genes[old]
        function = network.vocabulary.function(gene)
        # No value lies between two equal cuts, so that link is never followed, and its node may have no number.
        links = [numbers.get(link, new) for link in gene["links"][: len(function.outcomes)]]
        if gene["kind"] == JUDGMENT:
            cuts = tuple(gene["cuts"][: function.n_cuts].tolist())
            nodes[new] = Judgment(function.name, links, cuts, max(0, int(gene["parameter"])))
        else:
            nodes[new] = Order(imx_world.Action(gene["function"]), float(gene["parameter"]), links[0])
    memories = [state | {"node": numbers[state["node"]]} for state in states]
    return ImxRule(share, nodes, network.vocabulary.time_limit, memories)
