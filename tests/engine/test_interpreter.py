from typing import NamedTuple

import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.engine.sarsa import SarsaRule
from tests import naive


@pytest.mark.parametrize("rates", [None, SarsaRule(0.1, 0.3, 0.1), SarsaRule(0.5, 0.9, 1.0)])
@pytest.mark.parametrize("n_subnodes", [1, 2, 3])
def test_walk_agrees_with_the_reference(prices, rates, n_subnodes):
    market = trading.Market(prices.iloc[:250], preset="paper", cost=0.002, slippage=0.001)
    networks = [gnp.genRandom(market.nodeset, 3 + i % 18, 2 + i % 9, n_subnodes) for i in range(70)]
    for network in networks:
        network.genes["q"][1:] = np.random.default_rng(network.seed).normal(0, 100, (len(network), n_subnodes))
    seeds = np.array([network.seed for network in networks])
    fast = market.run([network.genes for network in networks], seeds, rates, 2, len(market.opens))

    for i, network in enumerate(networks):
        first, nodes = naive.as_lists(network)
        broker, stream = naive.Broker(*market.setup.terms[:4]), naive.uniform_stream(network.seed)
        positions = naive.episode(first, nodes, market.cells.tolist(), market.opens, broker, rates, stream)
        assert fast.outputs[i].tolist() == positions
        assert fast.states["score"][i] == pytest.approx(sum(broker.profits))
        np.testing.assert_allclose(fast.genes[i]["q"][1:], [[s["q"] for s in node] for node in nodes[1:]], atol=1e-5)
    assert np.count_nonzero(fast.states["score"]) > 30


class Payer(NamedTuple):
    """Each action pays its parameter times the step's entry in `pay`."""

    pay: np.ndarray

    def advance(self, state):
        return gnp.DONE if state.step == len(self.pay) else gnp.CONTINUE

    def judge(self, state, gene):
        return state.step % 2 if self.pay[state.step] < 100 else 2

    def act(self, state, gene):
        state.reward += gene.parameter * self.pay[state.step]
        state.score += gene.parameter * self.pay[state.step]


def payer(*pay):
    """Return the environment, and a network that judges, then acts with a parameter of 1 or 2."""
    nodeset = gnp.NodeSet()
    nodeset.add_judgment("odd")
    nodeset.add_action("earn", parameter=(0, 2))
    network = gnp.genRandom(nodeset, 1, 1, 2)
    network.genes["links"][0, 0, 0] = 1
    network.genes["parameter"][2] = 1, 2
    return gnp.CompiledEnvironment(nodeset, Payer(np.array(pay, float))), network


def test_sarsa_episode_worked_by_hand():
    # With alpha and gamma 1/2, and J and P the chosen sub-nodes of the two nodes:
    # step 0: J0, P0 earns -8.
    # step 1: choosing J0 sets P0 = (-8 + 0) / 2 = -4. So P1 is chosen, J0 stays 0, and P1 earns 2 * 6.
    # step 2: choosing J0 sets P1 = 12 / 2 = 6; choosing P1 sets J0 = (6 / 2) / 2 = 1.5; P1 earns 2 * 1.
    # the end: P1 = 6 + (2 + 0 - 6) / 2 = 4.
    environment, network = payer(-8, 6, 1)
    score = gnp.Evaluator(environment, gnp.Sarsa(0.5, 0.5, 0.0, "online"))(network)
    assert score == (6.0,)
    assert score.genes["q"].tolist() == [[0, 0], [1.5, 0], [-4, 4]]
    assert not network.genes["q"].any()


def test_greedy_scoring_keeps_q_values_only_if_they_score_better():
    sarsa = gnp.Sarsa(0.5, 0.5, 0.0)
    environment, network = payer(-8, 6, 6)  # learning moves to the double stake, which pays
    evaluate = gnp.Evaluator(environment, sarsa)
    score = evaluate(network)
    assert (score, evaluate.episodes, score.genes["q"][2].argmax()) == ((8.0,), 3, 1)

    environment, network = payer(-8, 1, 1)  # the same move, which now doubles a loss
    score = gnp.Evaluator(environment, sarsa)(network)
    assert score == (-6.0,)
    assert not score.genes["q"].any()


def test_an_outcome_out_of_range_names_the_judgment():
    environment, network = payer(1, 100)
    with pytest.raises(ValueError, match="'odd' returned 2, not an outcome from 0 to 1"):
        gnp.Evaluator(environment)(network)


@pytest.mark.parametrize(
    ("field", "place", "value", "message"),
    [
        ("links", (0, 0, 0), 0, "node 0 links"),
        ("links", (3, 1, 0), 31, "node 3 links"),
        ("links", (25, 0, 0), 0, "node 25 links"),
        ("function", (4, 0), 999, "node 4 names a function"),
        ("function", (30, 1), 99, "node 30 names a function"),
        ("kind", (5, 1), 1, "node 5 is of the wrong kind"),
        ("kind", 6, 2, "node 6 is of the wrong kind"),
    ],
)
def test_a_broken_network_never_reaches_the_walk(market, field, place, value, message):
    network = gnp.genRandom(market.nodeset)
    network.genes[field][place] = value
    with pytest.raises(ValueError, match=message):
        gnp.Evaluator(market)(network)


def test_a_zero_delay_is_refused():
    with pytest.raises(ValueError, match="delay"):
        gnp.NodeSet().add_judgment("endless", delay=0)
