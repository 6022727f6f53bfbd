import re

import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading
from deap_gnp.engine.genes import GRID
from deap_gnp.support.seeds import seeded
from deap_gnp.trading.indicators.families import volatility
from deap_gnp.trading.search import strategy
from tests.trading.helpers import grown, quick, tipped

PRICES = datasets.load_prices("MSFT").iloc[:400]
DICE = PRICES.assign(**dict(zip(["red", "blue"], np.random.default_rng(0).integers(6, size=(2, 400)), strict=True)))
SENTENCE = re.compile(
    r"(?:Otherwise |Always )?(?P<side>buy|sell|change nothing)(?: for (?P<bars>\d+) bars?)?(?: when (?P<when>.*?))?"
    r"(?: \(.*\))?(?:, and go on to (?P<stage>stage \w))?\.",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def dice():
    return trading.Market(DICE, indicators=["red", "blue"], only_own=True)


def holds(clause, bar):
    lag, name, bounds = re.fullmatch(r"(?:(\d+) bars? ago )?(\w+) (?:is|was) (.*)", clause).groups()
    value = DICE[name].iloc[max(bar - 1 - int(lag or 0), 59)]
    limits = re.findall(r"(above|at most) (\S+)", bounds)
    return all((value > float(limit)) == (word == "above") for word, limit in limits)


def read_aloud(text):
    """Follow the words as a person would. Return the side at each bar, and 0 before the first signal."""
    stages = {}
    heading = "At first"
    for line in text.partition("\n\n")[0].splitlines():
        if line.endswith(":"):
            heading = line
        elif sentence := SENTENCE.fullmatch(line.strip()):
            stages.setdefault(heading, []).append(sentence)
    heading = next(iter(stages))
    side = until = 0
    sides = []
    for bar in range(60, len(DICE)):
        applying = [
            each
            for each in stages[heading]
            if each["when"]
            and any(all(holds(part, bar) for part in way.split(" and ")) for way in each["when"].split(", or when "))
        ]
        assert len(applying) <= 1
        sentence = applying[0] if applying else stages[heading][-1]
        word = sentence["side"].lower()
        if word != "change nothing" and (sentence["bars"] or bar >= until):
            side = 1 if word == "buy" else -1
            until = bar + int(sentence["bars"] or 0)
        heading = next((each for each in stages if (sentence["stage"] or word) in each), heading)
        sides.append(side)
    return sides


def tangled(market, seed):
    """Return a network with links at random, which has several stages, and walks that run out of time."""
    rng = np.random.default_rng(seed)
    nodes = {}
    for number in range(1, 5):
        question = {"function": str(rng.choice(["red", "blue"])), "parameter": rng.integers(2), "cuts": [rng.random()]}
        nodes[number] = question | {"next": rng.integers(1, 8, 2).tolist()}
    for number, action in enumerate(["buy", "sell", "buy, less sure"], 5):
        nodes[number] = {"function": action, "parameter": rng.choice([0, 0, 1, 3]), "next": int(rng.integers(1, 8))}
    return gnp.build(market.nodeset, nodes)


def test_the_words_trade_as_the_walk_does(dice):
    with seeded(0):
        networks = grown(dice, 24, learning=False) + [tangled(dice, seed) for seed in range(16)]
        rivals = [trading.gp.toolbox(dice).individual() for _ in range(8)]
    texts = [dice.rules(rule) for rule in networks + rivals]
    for rule, text in zip(networks + rivals, texts, strict=True):
        bets, _ = dice.walk(getattr(rule, "network", rule), {})
        assert read_aloud(text) == np.sign(bets).tolist(), text
    for feature in "stage B", "After a signal", "timed", "change nothing", "bars ago", ", or when", " but at most":
        assert any(feature in text for text in texts), feature


def test_an_action_says_what_it_has_learnt(dice):
    network = gnp.build(dice.nodeset, {1: ("learn, often reversing", 1)})
    last_bet = dice.walk(network, {})[0][-1]
    side, percent = re.search(r"Always (\w+) \(has learnt to expect (\S+)% a bar\)", dice.rules(network)).groups()
    assert float(percent) == pytest.approx(100 * last_bet * volatility(DICE)[-1], rel=0.05)
    assert side == ("buy" if last_bet > 0 else "sell")


@pytest.mark.parametrize(
    ("name", "words", "ratio"),
    [
        ("move(3)", "the close is at least (.*)% below its level 3 bars earlier", lambda c: c / c.shift(3)),
        (
            "distance from average(20)",
            "the close is at least (.*)% below its 20-bar",
            lambda c: c / c.rolling(20).mean(),
        ),
        (
            "trend of averages(30)",
            "the 10-bar average is at least (.*)% below the 30-bar average",
            lambda c: c.rolling(10).mean() / c.rolling(30).mean(),
        ),
    ],
)
def test_a_percentage_is_the_cut_at_the_last_volatility(name, words, ratio):
    market = trading.Market(PRICES)
    number = [each.name for each in market.nodeset.judgments].index(name)
    rule = strategy.Strategy(strategy.Test(number, GRID // 4, False, 0), None, strategy.Holding(True, 0, 0))
    percent = float(re.search(f"Buy when {words}", market.rules(rule))[1])
    scaled = np.log(ratio(PRICES["close"])) * volatility(PRICES)[-1] / volatility(PRICES)
    fall = -100 * np.expm1(scaled.shift()[60:])
    is_buying = rule.walk(market, {})[0] > 0
    assert fall[is_buying].min() > 0.95 * percent
    assert fall[~is_buying].max() < 1.05 * percent


def test_every_built_in_indicator_has_words(market):
    for name in {each.family or each.name: each.name for each in market.nodeset.judgments}.values():
        question = {"function": name, "cuts": [0.3], "parameter": 2, "next": [2, 3]}
        text = market.rules(gnp.build(market.nodeset, {1: question, 2: ("buy", 1), 3: ("sell", 1)}))
        assert text.startswith(("Buy when 2 bars ago the ", "Always ")), text


def test_the_words_name_the_instrument_on_which_they_were_learnt():
    tables = {"follows": tipped(np.ones(500))[0], "defies": tipped(-np.ones(500), seed=1)[0]}
    committee = quick(indicators="tip", only_own=True, max_evaluations=300).fit(tables).committee
    assert "what they learnt on defies" in committee.describe(most=1)
    assert "Buy when tip is above" in committee.on(0).describe(most=1)
    assert "Buy when tip is at most" in committee.on(1).describe(most=1)
