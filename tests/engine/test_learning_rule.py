"""A learning rule of a user's own."""

from typing import NamedTuple

import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import trading
from deap_gnp.trading import Trader
from tests import naive

PAY = np.random.default_rng(0).normal(size=60)


class QLearning(NamedTuple):
    alpha: float = 0.3
    gamma: float = 0.8
    epsilon: float = 0.4

    @property
    def scoring(self):
        return "online"

    def choose(self, state, best, n_subnodes):
        return gnp.epsilon_greedy(state, best, n_subnodes, self.epsilon)

    def update(self, state, gene, next_q, best_q):
        gene.q += self.alpha * (state.reward + self.gamma * best_q - gene.q)


class Wild(NamedTuple):
    subnode: int

    def choose(self, state, best, n_subnodes):
        return self.subnode

    def update(self, state, gene, next_q, best_q):
        pass


class Stakes(NamedTuple):
    pay: np.ndarray

    def advance(self, state):
        return gnp.DONE if state.step == len(self.pay) else gnp.CONTINUE

    def judge(self, state, gene):
        return int(self.pay[state.step] > 0)

    def act(self, state, gene):
        state.reward += gene.parameter * self.pay[state.step]
        state.score += gene.parameter * self.pay[state.step]


def episode(agent):
    score = 0.0
    for pay in PAY:
        reward = (agent(pay) or 0) * pay
        agent.reward(reward)
        score += reward
    return score


NODESET = gnp.NodeSet()
NODESET.add_judgment(lambda pay: pay > 0, name="pays")
NODESET.add_action(lambda pay, stake: stake, parameter=(-1, 1), name="stake")
ENVIRONMENTS = {"compiled": gnp.CompiledEnvironment(NODESET, Stakes(PAY)), "python": gnp.Simulation(NODESET, episode)}


def q_learning(network, alpha, gamma, epsilon):
    """Return the score and the Q-values, slowly."""
    current, nodes = naive.as_lists(network)
    chances = naive.uniform_stream(network.seed)
    previous, reward, score = None, 0.0, 0.0
    for pay in PAY:
        for _ in range(NODESET.time_limit):
            subnodes, chance = nodes[current], next(chances)
            best = max(subnodes, key=lambda subnode: subnode["q"])
            chosen = subnodes[int(chance / epsilon * len(subnodes))] if chance < epsilon else best
            if previous:
                previous["q"] += alpha * (reward + gamma * best["q"] - previous["q"])
            previous, reward = chosen, 0.0
            current = chosen["links"][int(chosen["judges"] and pay > 0)]
            if not chosen["judges"]:
                reward = chosen["threshold"] * pay
                score += reward
                break
    previous["q"] += alpha * (reward - previous["q"])
    return score, [[subnode["q"] for subnode in node] for node in nodes[1:]]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_q_learning_agrees_with_the_reference(name):
    networks = [gnp.genRandom(NODESET, 3, 3, 2) for _ in range(20)]
    scores = gnp.Evaluator(ENVIRONMENTS[name], QLearning()).batch(networks)
    for network, score in zip(networks, scores, strict=True):
        expected, q_values = q_learning(network, *QLearning())
        assert score[0] == pytest.approx(expected)
        np.testing.assert_allclose(score.genes["q"][1:], q_values, atol=1e-9)
    by_sarsa = gnp.Evaluator(ENVIRONMENTS[name], gnp.Sarsa(*QLearning(), "online")).batch(networks)
    assert scores != by_sarsa


@pytest.mark.parametrize("name", ENVIRONMENTS)
@pytest.mark.parametrize("subnode", [-1, 2])
def test_a_choice_that_does_not_exist_is_refused(name, subnode):
    with pytest.raises(ValueError, match="sub-node that does not exist"):
        gnp.Evaluator(ENVIRONMENTS[name], Wild(subnode))(gnp.genRandom(NODESET, 2, 2, 2))


def test_a_trader_trains_with_it_and_loads_without_it(prices, tmp_path):
    trader = Trader(sarsa=QLearning(), seed=0, max_evaluations=100).fit(prices[:200])
    assert any(network.genes["q"].any() for network, _ in trader.members_)
    trader.save(tmp_path / "model.json")
    assert Trader.load(tmp_path / "model.json").backtest(prices).equity.equals(trader.backtest(prices).equity)


def test_full_feedback_is_refused_where_nothing_bets(prices):
    with pytest.raises(ValueError, match="FullFeedback"):
        Trader(preset="paper", sarsa=trading.FullFeedback(), max_evaluations=20).fit(prices)
    for environment in ENVIRONMENTS.values():
        with pytest.raises(ValueError, match="FullFeedback"):
            gnp.Evaluator(environment, trading.FullFeedback())(gnp.genRandom(NODESET))
