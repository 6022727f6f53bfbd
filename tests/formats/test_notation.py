import pytest

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt

ANT = SantaFeAnt()


def test_nodes_are_numbered_in_the_order_given():
    named = gnp.build(ANT.nodeset, {"look": ("food ahead", "turn", "look"), "turn": ("left", "look")})
    assert named == gnp.build(ANT.nodeset, {1: ("food ahead", 2, 1), 2: ("left", 1)})


def test_a_node_that_does_not_fit_is_named():
    with pytest.raises(ValueError, match="node 1: 'food ahead' needs 2 next nodes"):
        gnp.build(ANT.nodeset, {1: ("food ahead", 1)})


def test_json_keeps_what_was_learnt_and_needs_its_own_functions(market):
    learnt = gnp.genRandom(market.nodeset)
    learnt.genes = gnp.Evaluator(market, gnp.Sarsa(scoring="online"))(learnt).genes
    assert gnp.from_json(gnp.to_json(learnt), market.nodeset) == learnt
    with pytest.raises(ValueError, match="the function must be one of"):
        gnp.from_json(gnp.to_json(learnt), ANT.nodeset)
