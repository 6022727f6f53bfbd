"""Rules that give positions by the paper's importance index (IMX), and follow their majority."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.simulation.imx_world import Action, PaperWorld, RuleState, TimedWorld, first_state
from deap_gnp.trading.simulation.positions import latch
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.span import Span


class Judgment(NamedTuple):
    """Find the section that an indicator is in, add its IMX to the mean, and follow that section's link."""

    indicator: str
    links: list[int]
    cuts: tuple[float, ...] = ()  # between sections, as quantiles; none where the indicator has sections of its own
    bars_ago: int = 0


class Order(NamedTuple):
    """Buy or sell, and begin the next bar at the node `then`."""

    function: Action
    parameter: float  # the threshold for the mean IMX, or a number of bars
    then: int


class ImxRule(NamedTuple):
    """A network of numbered judgments and orders. On each bar it judges until it comes to an order."""

    share: float  # of the vote
    nodes: dict[int, Judgment | Order]
    max_nodes: int  # that it visits on one bar
    memories: list[RuleState]  # when training ended, for each instrument that it was trained on

    def walk(self, memory: RuleState, world: PaperWorld | TimedWorld, names: list[str]) -> list[int]:
        """Return the rule's position at each bar. `names` are those of the world's indicators."""
        state = SimpleNamespace(**first_state(world.terms, {"node": 1} | memory), reward=0.0, score=0.0)
        positions = []
        for bar in range(len(world.opens)):
            state.step = bar
            for _ in range(self.max_nodes):
                node = self.nodes[state.node]
                if isinstance(node, Order):
                    if world.act(state, node):
                        world.follow_up(state)
                    state.node = node.then
                    break
                gene = SimpleNamespace(function=names.index(node.indicator), cuts=node.cuts, parameter=node.bars_ago)
                state.node = node.links[world.judge(state, gene)]
            positions.append(state.output)
        return positions


class MajorityCommittee(NamedTuple):
    """Rules that stay put while no position has a majority of the vote."""

    rules: list[ImxRule]
    held: list[int]  # when training ended, for each instrument

    def wanted_positions(self, setup: Setup, span: Span) -> np.ndarray:
        """Return the position that the vote asks for at each bar's open."""
        lead = 0 if span.resumes is None else MAX_LAG
        cells = setup.features.table(span.bars, span.first - lead)
        opens = span.bars["open"].to_numpy()[span.first :]
        world: PaperWorld | TimedWorld
        if setup.paper:
            world = PaperWorld(cells[lead:], True, opens, setup.terms, setup.exit_position)
        else:
            world = TimedWorld.of(cells, lead, opens, setup.terms, setup.exit_position)
        names = [each.name for each in setup.features.indicators]
        memories = [{} if span.resumes is None else rule.memories[span.resumes] for rule in self.rules]
        votes = np.array([rule.walk(memory, world, names) for rule, memory in zip(self.rules, memories, strict=True)])
        shares = np.array([rule.share for rule in self.rules])
        for_buying = shares @ (votes == 1) > 0.5
        for_selling = shares @ (votes == setup.exit_position) > 0.5
        held = 0 if span.resumes is None else self.held[span.resumes]
        return latch(for_buying, for_selling, setup.exit_position, held)
