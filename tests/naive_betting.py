"""A slow, obvious version of the betting walk. Of the package it takes only the table of bets and a few constants."""

import math

from deap_gnp.trading.simulation.bets import BETS, FIRST_POLARITY
from deap_gnp.trading.simulation.betting_world import _TRADED_SHARE, MAX_MOVE
from deap_gnp.trading.simulation.nodesets import MAX_QUESTIONS
from tests.naive import as_lists


def moves_and_costs(bars, first, cost, window):
    """Return each traded bar's return from open to open, and the cost of a trade, in the volatility known before it."""
    closes = bars["close"].tolist()
    opens = [*bars["open"], closes[-1]]
    returns = [0.0] + [math.log(closes[t] / closes[t - 1]) for t in range(1, len(closes))]
    moves, costs = [], []
    for t in range(first, len(closes)):
        recent = returns[max(0, t - window) : t]
        volatility = math.sqrt(sum(each**2 for each in recent) / len(recent))
        moves.append(max(-MAX_MOVE, min(MAX_MOVE, math.log(opens[t + 1] / opens[t]) / volatility)))
        costs.append(cost / volatility)
    return moves, costs


class Bettor:
    """`levels[day][indicator]` is the level, from 0 to 1, that was known when the day opened."""

    def __init__(self, network, learns=True):
        self.current, self.nodes = as_lists(network)
        self.learns = learns
        self.polarity = FIRST_POLARITY
        self.learnt, self.experience = {}, {}

    def kind(self, node):
        return BETS[self.nodes[node][0]["function"]]

    def sign(self, node):
        return self.polarity if self.kind(node).hazard else 1

    def bet(self, node):
        return self.kind(node).prior + self.sign(node) * self.learnt.get(node, 0)

    def learn(self, node, move):
        kind, sign, surprise = self.kind(node), self.sign(node), move - self.bet(node)
        if kind.hazard:
            polarity = self.polarity + (1 - self.polarity**2) * self.learnt.get(node, 0) * surprise
            self.polarity = max(-FIRST_POLARITY, min(FIRST_POLARITY, polarity)) * (1 - 2 * kind.hazard)
        self.experience[node] = self.experience.get(node, 0) + sign**2
        self.learnt[node] = self.learnt.get(node, 0) + sign * surprise / (kind.caution + self.experience[node])

    def next_action(self, levels, day):
        for _ in range(MAX_QUESTIONS + 1):
            node = self.current
            (gene,) = self.nodes[node]
            if not gene["judges"]:
                self.current = gene["links"][0]
                return node
            level = levels[max(0, day - int(gene["threshold"]))][gene["function"]]
            self.current = gene["links"][level > gene["cuts"][0]]
        return None

    def play(self, levels, moves, costs):
        """Return each day's bet, and the score."""
        bets, authors, score = [], [], 0.0
        bet, author, free_from = 0.0, None, 0
        for day, move in enumerate(moves):
            if self.learns and day >= 2 and authors[day - 2]:
                self.learn(authors[day - 2], moves[day - 2])
            action = self.next_action(levels, day)
            duration = int(self.nodes[action][0]["threshold"]) if action else 0
            if action and (duration or day >= free_from):
                if bet * self.bet(action) < 0:
                    score -= _TRADED_SHARE * costs[day] * abs(self.bet(action))
                bet, author, free_from = self.bet(action), action, day + duration
            score += bet * move - bet**2 / 2
            bets.append(bet)
            authors.append(author)
        return bets, score
