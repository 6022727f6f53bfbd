import copy
import pickle

import pytest

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.environments import SantaFeAnt
from tests.helpers import python

ANT = SantaFeAnt()


def test_rules_name_each_node_that_can_be_reached():
    network = gnp.build(ANT.nodeset, {1: ("food ahead", 2, 3), 2: ("left", 1), 3: ("forward", 1), 4: ("right", 1)})
    assert str(network) == " 1. food ahead? no -> 2; yes -> 3\n 2. left -> 1\n 3. forward -> 1"


@pytest.mark.parametrize("is_former", [False, True])
def test_a_cut_is_printed_in_its_indicators_unit(market, first_release, is_former):
    median = (first_release if is_former else market).setup.features.quantiles["RSI(13)"].value(0.5)
    question = {"function": "RSI(13)", "cuts": [0.5], "parameter": 2, "next": [2, 3]}
    if is_former:
        question |= {"cuts": [0.5, 0.5], "parameter": 2.5, "next": [2, 2, 3]}
    network = gnp.build(market.nodeset, {1: question, 2: ("buy", 1), 3: ("sell", 1)})
    assert f"RSI(13) 2 bars ago? up to {median:.0%} -> 2" in str(network)
    assert f"above {median:.0%}" in gnp.to_dot(network)
    assert f"above {median:.0%}" in gnp.to_svg(network)


def test_networks_keep_their_own_markets_units_however_they_are_made(market, prices, make_toolbox):
    other = trading.Market(prices.iloc[300:])
    toolbox = make_toolbox()
    parents = toolbox.population(2)
    networks = [
        *parents,
        *toolbox.mate(*map(toolbox.clone, parents)),
        *toolbox.mutate(copy.deepcopy(parents[0])),
        *toolbox.mutate(pickle.loads(pickle.dumps(parents[0]))),
        gnp.from_json(gnp.to_json(parents[0]), market.nodeset),
        gnp.evolve(market, max_evaluations=50, seed=0).best,
    ]
    assert [str(network) for network in networks] == [
        gnp.to_text(network, market.nodeset.wording) for network in networks
    ]
    stranger = gnp.genRandom(other.nodeset)
    assert stranger.vocabulary is parents[0].vocabulary
    assert (
        str(stranger) == gnp.to_text(stranger, other.nodeset.wording) != gnp.to_text(stranger, market.nodeset.wording)
    )


def test_a_small_pickle_prints_in_units_in_a_process_without_the_market(market, tmp_path):
    network = gnp.genRandom(market.nodeset)
    saved = pickle.dumps(network)
    without_wording = pickle.dumps(gnp.Network.from_genes(network.genes, network.vocabulary))
    assert len(saved) - len(without_wording) < 1_000
    (tmp_path / "network").write_bytes(saved)
    code = f"""
import pickle, sys
network = pickle.load(open({str(tmp_path / "network")!r}, "rb"))
assert "pandas" not in sys.modules
print(pickle.loads(pickle.dumps(network)))
network.genes["cuts"] /= 2
assert "(raw gene)" in str(network)
"""
    assert python(code).strip() == gnp.to_text(network, market.nodeset.wording).strip()


def test_the_node_table_counts_visits_to_the_chosen_subnodes():
    turn = [{"function": "left", "next": 1, "q": 0.5}, {"function": "right", "next": 1, "q": 2.0}]
    network = gnp.build(ANT.nodeset, {1: ("food ahead", 2, 2), 2: turn, 3: ("forward", 1)})
    table = ANT.node_table(network)
    steps = len(ANT.trace(network)) // 2
    assert table["visits"].tolist() == [steps, 0, 0, steps, 0, 0]
    assert table.loc[2, 1].tolist() == ["action", "right", 2.0, True, steps]


def test_the_node_table_refuses_a_foreign_network(market):
    with pytest.raises(ValueError, match="another node set"):
        market.node_table(gnp.genRandom(ANT.nodeset))
