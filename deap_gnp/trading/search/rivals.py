"""What the GA and GP share: their individuals' base, random tests, and the rest of a toolbox.

Their draws take their chances from the graph operators, so that no method has the better guesses.
"""

from collections.abc import Sequence
from copy import copy
from typing import Self

from deap import base

from deap_gnp.engine.genes import GRID
from deap_gnp.environments.base import Environment
from deap_gnp.evolution.evaluation import Evaluator
from deap_gnp.evolution.toolbox import register_batches
from deap_gnp.learning import BatchEvaluator, Maximise
from deap_gnp.network import Network
from deap_gnp.nodes import Function, NodeSet
from deap_gnp.operators.graph import draws, edits, kinship, tuning, variation
from deap_gnp.operators.selection import selTournament
from deap_gnp.support.seeds import stream
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.search.strategy import BUYS, Holding, Strategy, Test
from deap_gnp.trading.simulation.bets import MAX_DURATION
from deap_gnp.trading.simulation.market import Market

_NUDGES = {"cut": 2.0, "period": 2.5, "delay": 0.75, "side": 0.25}  # the weight of each gene that a nudge may change
_TOURNAMENT = 3


class Rival:
    """The base of an individual that stands for a `Strategy`. It prints as that rule, in the indicators' own units."""

    def __init__(self, nodeset: NodeSet) -> None:
        self.fitness = Maximise()
        self.vocabulary = nodeset.vocabulary
        self.wording = nodeset.wording

    @property
    def strategy(self) -> Strategy:
        """The rule that its genes stand for."""
        raise NotImplementedError

    @property
    def network(self) -> Network:
        """The network that is scored and traded in its place."""
        return self.strategy.network(self.vocabulary)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = copy(self)  # genes are never changed in place
        twin.fitness = Maximise()
        twin.fitness.wvalues = self.fitness.wvalues
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rival) and self.strategy == other.strategy

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        return self.strategy.words(self.vocabulary, self.wording)


def random_test(judgments: Sequence[Function], own: Sequence[Test] = ()) -> Test:
    """Return any test; or sometimes one of a rule's `own` at another cut, as an exit often is of its entry."""
    if own and stream.random() < edits.REUSED_QUESTION:
        return variation_of(stream.choice(own))
    delay = stream.randint(1, MAX_LAG) if stream.random() < draws.JUDGMENT_PARAMETER else 0
    return Test(_random_indicator(judgments), _random_cut(), stream.random() < 0.5, delay)


def variation_of(test: Test) -> Test:
    """Return a test of the other side of the same indicator, at the mirrored cut or at any."""
    return test._replace(cut=GRID - test.cut if stream.random() < 0.5 else _random_cut(), above=not test.above)


def band_of(test: Test) -> tuple[Test, Test]:
    """Return a test of the same indicator at any cut, and its mirror image: an entry and an exit."""
    entry = test._replace(cut=_random_cut())
    return entry, entry._replace(cut=GRID - entry.cut, above=not entry.above)


def nudged(tests: Sequence[Test], judgments: Sequence[Function]) -> dict[Test, Test]:
    """Change one test a little, and mostly those of the same indicator with it. Return the new for each old."""
    chosen = stream.choice(tests)
    is_alone = stream.random() < tuning.ALONE
    twins = [chosen] if is_alone else [test for test in tests if test.indicator == chosen.indicator]
    steps = stream.choice((-1, 1)) * (1 + int(stream.expovariate(1 / draws.MEAN_EXTRA_STEPS)))
    strides = stream.randint(1, 2) * steps
    (gene,) = stream.choices(list(_NUDGES), list(_NUDGES.values()))
    if gene == "cut":
        cut = _random_cut() if stream.random() < tuning.JUMP else min(max(chosen.cut + strides, 1), GRID - 1)
        cuts = {GRID - chosen.cut: GRID - cut, chosen.cut: cut}
        return {test: test._replace(cut=cuts.get(test.cut, test.cut)) for test in twins}
    if gene == "period":
        indicator = _neighbour(chosen.indicator, strides, judgments)
        return {test: test._replace(indicator=indicator) for test in twins}
    if gene == "delay":
        delay = _moved(chosen.delay, steps, MAX_LAG)
        return {test: test._replace(delay=delay) for test in twins}
    return {chosen: chosen._replace(above=not chosen.above)}


def random_holding() -> Holding:
    """Return any way of holding a position."""
    duration = stream.randint(1, MAX_DURATION) if stream.random() < draws.ACTION_PARAMETER else 0
    return Holding(
        stream.random() < 0.5, stream.randrange(len(BUYS)), duration, always=stream.random() < variation.ONE_ACTION
    )


def changed_holding(holding: Holding) -> Holding:
    """Return the holding with another duration, sureness or side."""
    if holding.always:
        return random_holding()
    (gene,) = stream.choices(("duration", "doubt", "buys"), (3, 2, 1))
    if gene == "duration":
        return holding._replace(duration=_moved(holding.duration, stream.choice((-3, -2, -1, 1, 2, 3)), MAX_DURATION))
    if gene == "doubt":
        return holding._replace(doubt=stream.randrange(len(BUYS)))
    return holding._replace(buys=not holding.buys)


def _random_indicator(judgments: Sequence[Function]) -> int:
    while True:
        number = stream.randrange(len(judgments))
        if stream.random() < judgments[number].weight:
            return number


def _random_cut() -> int:
    return GRID // 2 if stream.random() < draws.MIDDLE_CUT else stream.randint(2, GRID - 2)


def _moved(bars: int, steps: int, most: int) -> int:
    """Give a delay or a duration where there was none; and otherwise move it, or sometimes take it away."""
    if bars == 0:
        return stream.randint(1, most)
    return 0 if stream.random() < 0.25 else min(max(bars + steps, 0), most)


def _neighbour(indicator: int, steps: int, judgments: Sequence[Function]) -> int:
    """Return the same family's indicator at another period, or another family's at about the same."""
    old = judgments[indicator]
    number = indicator + steps
    if stream.random() < 0.75 and 0 <= number < len(judgments) and judgments[number].family == old.family:
        return number
    while True:
        number = _random_indicator(judgments)
        if old.period / 2 <= judgments[number].period <= old.period * 2:
            return number


class _RivalEvaluator(BatchEvaluator):
    """Scores each individual's network with the evaluator that scores GNP's."""

    most_episodes = 1

    def __init__(self, environment: Environment, n_jobs: int | None) -> None:
        self.evaluator = Evaluator(environment, sarsa=None, n_jobs=n_jobs)

    @property
    def episodes(self) -> int:
        return self.evaluator.episodes

    def batch(self, individuals: Sequence[Rival]) -> list[tuple[float, ...]]:
        if not all(isinstance(individual, Rival) for individual in individuals):
            raise ValueError(
                "this toolbox evolves only its own individuals. Those of release 0.1.0 can be traded with "
                "market.backtest, but not evolved further"
            )
        networks = [individual.network for individual in individuals]
        scores = self.evaluator.batch(networks)
        for network, score in zip(networks, scores, strict=True):
            network.genes = score.genes  # which tell `niche` the nodes that were visited
        return [tuple(score) for score in scores]


def environment_of(market: Environment) -> Environment:
    """Return where rivals are scored: under the paper's preset, the same bars with the default indicators."""
    return market.betting if isinstance(market, Market) else market


def complete(toolbox: base.Toolbox, environment: Environment, n_jobs: int | None) -> base.Toolbox:
    """Add the rest to a toolbox that has its `individual`, `mate` and `mutate`."""
    toolbox.register("evaluate", _RivalEvaluator(environment, n_jobs))
    toolbox.register("select", selTournament, tournsize=_TOURNAMENT)
    toolbox.register("identity", _identity)
    toolbox.register("niche", _niche)
    register_batches(toolbox)
    return toolbox


def _identity(individual: Rival) -> bytes:
    return kinship.identity(individual.network)


def _niche(individual: Rival) -> int:
    return kinship.niche(individual.network)
