"""Slow, obvious versions of the walk and the accounting. They share no code with the package."""

import math


def as_lists(network):
    """Return the first node, and for each node a list of sub-nodes as dicts."""
    nodes = [None]
    for row in network.genes[1:]:
        nodes.append([])
        for gene in row:
            function = network.vocabulary.function(gene)
            subnode = {
                "judges": gene["kind"] == 0,
                "function": int(gene["function"]),
                "threshold": float(gene["parameter"]),
                "cuts": [cut for cut in gene["cuts"].tolist() if math.isfinite(cut)],
                "links": gene["links"][: len(function.outcomes)].tolist(),
                "q": float(gene["q"]),
            }
            nodes[-1].append(subnode)
    return int(network.genes[0, 0]["links"][0]), nodes


def uniform_stream(seed):
    while True:
        seed = (1664525 * seed + 1013904223) % 4294967296
        yield seed / 4294967296


def episode(first, nodes, readings, opens, broker, sarsa=None, stream=None):
    """Trade every day, changing the Q-values in `nodes`, and return the positions.

    `readings[day][function]` is (level, imx, section, counts). `sarsa` is (alpha, gamma, epsilon).
    """
    current, previous, reward = first, None, 0.0
    collected, positions, expiry, afterwards = [], [], math.inf, False
    for day, price in enumerate(opens):
        spent = 0
        while spent < 5:
            subnodes = nodes[current]
            chosen = max(subnodes, key=lambda subnode: subnode["q"])
            if sarsa:
                alpha, gamma, epsilon = sarsa
                chance = next(stream)
                if chance < epsilon:
                    chosen = subnodes[int(chance / epsilon * len(subnodes))]
                if previous:
                    previous["q"] += alpha * (reward + gamma * chosen["q"] - previous["q"])
            previous, reward = chosen, 0.0

            if chosen["judges"]:
                level, imx, section, counts = readings[max(0, day - max(0, int(chosen["threshold"])))][
                    chosen["function"]
                ]
                if counts:
                    collected.append(imx)
                current = chosen["links"][section + sum(level > cut for cut in chosen["cuts"])]
                spent += 1
            else:
                action, wanted = chosen["function"], afterwards if day >= expiry else broker.shares > 0
                mean = sum(collected) / len(collected) if collected else math.nan
                if action in (2, 4) or (action == 0 and mean >= chosen["threshold"]):
                    wanted, expiry = True, math.inf
                elif action in (3, 5) or (action == 1 and mean < chosen["threshold"]):
                    wanted, expiry = False, math.inf
                if action in (4, 5):
                    expiry, afterwards = day + int(chosen["threshold"]), not wanted
                if wanted and not broker.shares:
                    broker.enter(1, price)
                elif broker.shares and not wanted:
                    reward = broker.leave(price)
                collected = []
                current = chosen["links"][0]
                spent += 5
        positions.append(int(broker.shares > 0))
    if sarsa:
        previous["q"] += sarsa[0] * (reward - previous["q"])
    return positions


class Broker:
    def __init__(self, cash, cost=0.0, slippage=0.0, lot=0.0):
        self.cash, self.cost, self.slippage, self.lot = cash, cost, slippage, lot
        self.shares, self.profits = 0.0, []

    def enter(self, side, price):
        price += side * price * self.slippage
        count = max(self.cash, 0) / (price + price * self.cost)
        if self.lot:
            count = count // self.lot * self.lot
        self.cash_before = self.cash
        self.shares = side * count
        self.cash -= self.shares * price + count * price * self.cost

    def leave(self, price):
        price -= math.copysign(price * self.slippage, self.shares)
        self.cash += self.shares * price - abs(self.shares) * price * self.cost
        self.shares = 0.0
        self.profits.append(self.cash - self.cash_before)
        return self.profits[-1]


def equity_curve(positions, opens, closes, broker):
    curve, solvent = [], True
    for wanted, opening, closing in zip(positions, opens, closes, strict=True):
        wanted *= solvent
        if broker.shares and wanted * broker.shares <= 0:
            broker.leave(opening)
        if wanted and not broker.shares:
            broker.enter(wanted, opening)
        curve.append(broker.cash + broker.shares * closing)
        if broker.shares < 0 and curve[-1] / abs(broker.shares * closing) < 0.1:
            solvent = False
    return curve
