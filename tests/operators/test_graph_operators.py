import copy
from itertools import pairwise

import numpy as np
import pytest
from deap import creator

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt
from deap_gnp.operators.graph.kinship import identity, niche
from tests.operators.test_operators import NODESET, assert_well_formed

ANT = SantaFeAnt().nodeset


@pytest.fixture(params=["mixed", "ant", "market", "first release"])
def nodeset(request, market, first_release):
    return {"mixed": NODESET, "ant": ANT, "market": market.nodeset, "first release": first_release.nodeset}[
        request.param
    ]


def targets(network, node):
    return [target for target in network.genes["links"][node].ravel().tolist() if target]


def is_judgment(network, node):
    return network.genes["kind"][node, 0] == 0


def assert_canonical(network):
    order = [0]
    for node in order:
        order += [target for target in dict.fromkeys(targets(network, node)) if target not in order]
    assert order == list(range(len(network) + 1))
    for node in order[1:]:
        assert (
            not is_judgment(network, node)
            or len(set(targets(network, node)) - {node}) != 1
            or node in targets(network, node)
        )
    assert identity(network) == network.genes.tobytes()


def always_acts(network, node=None, path=()):
    if node is None:
        return all(always_acts(network, node) for node in range(1, len(network) + 1))
    if not is_judgment(network, node):
        return True
    return node not in path and all(always_acts(network, each, (*path, node)) for each in set(targets(network, node)))


def questions(network):
    genes = network.genes[network.genes["kind"] == 0]
    return {(gene["function"], gene["parameter"], *gene["cuts"]) for gene in genes}


def lineage(nodeset, n_subnodes, length, **options):
    network = gnp.genSmall(nodeset, n_subnodes)
    return [copy.deepcopy(gnp.mutGraph(network, **options)[0]) for _ in range(length)]


@pytest.mark.parametrize("n_subnodes", [1, 3])
def test_the_first_networks_ask_one_question_at_most(nodeset, n_subnodes):
    for _ in range(50):
        network = gnp.genSmall(nodeset, n_subnodes)
        assert_well_formed(network)
        assert_canonical(network)
        assert (len(network), len(questions(network))) in [(1, 0), (3, 1)]


@pytest.mark.parametrize("n_subnodes", [1, 3])
def test_a_line_of_mutants_is_sound_bounded_and_hardly_ever_stands_still(nodeset, n_subnodes):
    line = lineage(nodeset, n_subnodes, 120, max_nodes=8)
    for child in line:
        assert_well_formed(child)
        assert_canonical(child)
        assert always_acts(child)
        assert len(child) <= 8
    assert sum(child == parent for parent, child in pairwise(line)) <= 3  # it gives up after some edits that fail


@pytest.mark.parametrize("edit", gnp.Edit, ids=lambda edit: edit.name)
def test_each_edit_alone_is_sound_on_grown_and_on_tangled_networks(nodeset, edit):
    tangled = [gnp.genRandom(nodeset, 20, 10, 2) for _ in range(3)] + [
        gnp.genRandom(nodeset, 3, 2, 3) for _ in range(9)
    ]
    for parent in lineage(nodeset, 1, 12) + lineage(nodeset, 2, 12) + tangled:
        (child,) = gnp.mutGraph(copy.deepcopy(parent), {edit: 1}, again=0, max_nodes=15)
        assert_well_formed(child)
        assert_canonical(child)
        assert len(child) <= max(15, len(parent))


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        (gnp.Edit.CUT, "cuts"),
        (gnp.Edit.PERIOD, "function"),
        (gnp.Edit.PARAMETER, "parameter"),
        (gnp.Edit.ACTION, "function"),
    ],
)
def test_a_tuning_edit_changes_its_own_gene_and_no_other(market, edit, field):
    parents = [network for network in lineage(market.nodeset, 1, 40) if questions(network)]
    for parent in parents:
        (child,) = gnp.mutGraph(copy.deepcopy(parent), {edit: 1}, again=0)
        assert [name for name in child.genes.dtype.names if (child.genes[name] != parent.genes[name]).any()] == [field]


@pytest.mark.parametrize(("edit", "sign"), [(gnp.Edit.INSERT, 1), (gnp.Edit.MEMORY, 1), (gnp.Edit.REMOVE, -1)])
def test_edits_that_grow_and_shrink(market, edit, sign):
    ask = {"function": "gap", "cuts": [0.5], "next": [2, 3]}
    parent = gnp.build(market.nodeset, {1: ask, 2: ("buy", 1), 3: ("sell", 1)})
    for _ in range(20):
        assert np.sign(len(gnp.mutGraph(copy.deepcopy(parent), {edit: 1}, again=0)[0]) - 3) == sign


@pytest.mark.parametrize("learning", [False, True])
def test_evolution_neither_gives_nor_takes_the_power_to_learn(market, learning):
    network = gnp.genSmall(market.nodeset, learning=learning)
    for _ in range(200):
        actions = gnp.mutGraph(network)[0].genes[network.genes["kind"] == 1]
        assert {network.vocabulary.function(gene).learns for gene in actions} == {learning}


@pytest.mark.parametrize("n_subnodes", [1, 2])
def test_crossover_gives_a_copy_of_the_fitter_a_question_of_the_other(nodeset, n_subnodes):
    tangled = [gnp.genRandom(nodeset, 20, 10, n_subnodes) for _ in range(4)]
    mothers, fathers = (lineage(nodeset, n_subnodes, 25, max_nodes=8) + tangled[i::2] for i in (0, 1))
    n_changed = 0
    for number, parents in enumerate(zip(mothers, fathers, strict=True)):
        fitter, child = map(creator.Individual, parents)
        fitter.fitness.values, child.fitness.values = (1,), (0,)
        pair = (fitter, child) if number % 2 else (child, fitter)
        assert [id(each) for each in gnp.cxQuestion(*pair, max_nodes=12)] == [id(each) for each in pair]
        assert fitter == parents[0]
        assert_well_formed(child)
        assert_canonical(child)
        assert len(child) <= max(12, len(fitter))
        assert questions(child) <= questions(parents[0]) | questions(parents[1])
        n_changed += identity(child) != identity(fitter)
    assert n_changed >= sum(bool(questions(father)) for father in fathers) - 2


def test_identity_ignores_numbering_dead_nodes_and_what_was_learnt(market):
    ask = {"function": "RSI(5)", "cuts": [0.25], "next": ["a", "b"]}
    idle = {"function": "gap", "cuts": [0.5], "next": ["ask", "ask"]}
    plain = {"ask": ask, "a": ("learn", "ask"), "b": ("learn", "ask")}
    cluttered = {"idle": idle, "dead": ("buy", "a"), "b": {"function": "learn", "next": "idle", "q": 0.3}}
    same, other_cut, other_family = (
        gnp.build(market.nodeset, nodes)
        for nodes in (
            cluttered | {"ask": ask, "a": plain["a"]},
            plain | {"ask": ask | {"cuts": [0.5]}},
            plain | {"ask": ask | {"function": "move(5)"}},
        )
    )
    network = gnp.build(market.nodeset, plain)
    assert identity(same) == identity(network) != identity(other_cut)
    for each in network, other_cut, other_family:
        each.genes = gnp.Evaluator(market)(each).genes  # only visited nodes count
    assert niche(other_cut) == niche(network) != niche(other_family)


def test_mistakes_are_named():
    network = gnp.genSmall(ANT)
    with pytest.raises(ValueError, match="weight above 0"):
        gnp.mutGraph(network, {gnp.Edit.CUT: 0})
    with pytest.raises(ValueError, match="no action that learns"):
        gnp.genSmall(ANT, learning=True)
    with pytest.raises(ValueError, match="share a node set"):
        gnp.cxQuestion(network, gnp.genSmall(NODESET))
    network.genes["links"][1, 0, 0] = 99
    with pytest.raises(ValueError, match="invalid network"):
        gnp.mutGraph(network)
