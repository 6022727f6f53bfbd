"""The evening's question: what to hold from the next open."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.formats.outline import outline
from deap_gnp.network import Network
from deap_gnp.trading import clock
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.committee import Committee, Decision
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator

_ORDERS = {
    (0, 1): "buy",
    (1, 0): "sell",
    (0, -1): "sell short",
    (-1, 0): "cover",
    (1, -1): "sell and sell short",
    (-1, 1): "cover and buy",
}
_HOLDINGS = {1: "long", 0: "in cash", -1: "short"}
_SAME_BAR_SIZE = 1.5  # the factor within which two median gaps are of one size of bar
_LONGEST_HOLIDAY = 11  # in bars


class Signal(NamedTuple):
    """What a model wants from the next open.

    Attributes:
        position: What to hold: 1, 0 or -1.
        order: What gets there from the rule's present position: "buy", "sell", ... or "hold".
        as_of: The last closed bar.
        reason: The vote, and the leading rule's last steps.
        instrument: The name of the instrument, if it is known.
        notes: What to know before acting, such as that the prices are stale.
    """

    position: int
    order: str
    as_of: pd.Timestamp
    reason: str
    instrument: str | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        when = f"{self.instrument}, after" if self.instrument else "After"
        order = "no order" if self.order == "hold" else self.order
        headline = f"{when} {date_text(self.as_of)}: {order}; be {_HOLDINGS[self.position]} from the next open."
        return "\n".join(filter(None, [headline, self.reason, *self.notes]))


def next_signal(committee: Committee, prices: pd.DataFrame, other_instrument: bool, closed: bool) -> Signal:
    """Walk the bars since training, and one more. See `Trader.signal`."""
    setup = committee.setup
    prices = setup.clean(prices)
    name = prices.attrs.get("instrument")
    notes = clock.staleness(prices)
    if not closed:
        prices, open_notes = _closed_bars(setup, prices)
        notes += open_notes

    number = setup.recognise(prices)
    trained_until = setup.last_trained if number is None else setup.instruments[number].last_trained
    _check_dates(setup, prices, trained_until)
    if number is None:
        notes.append(_unknown_instrument(setup, name, other_instrument))
    else:
        name = setup.instruments[number].name or name

    # One more bar stands for the coming one. A decision reads only the bars before it, so any prices will do.
    coming = prices.iloc[[-1]].set_axis(prices.index[-1:] + setup.usual_gap)
    extended = pd.concat([prices, coming.assign(open=coming["close"])])
    first_date = extended.index[extended.index > trained_until][0]
    used = set(committee.importance().index)
    market = Simulator(setup, span_to_test(setup, extended, first_date, used), used)
    before = committee.state_before(market)
    decision = committee.decide(market)
    record = market.record(decision.positions)
    held, wanted = np.append(before.position * market.allowed_before, record.positions)[-2:].tolist()

    reasons, leader = _explain_vote(decision, setup)
    reasons += _last_step(committee.members[leader][0], market, before.members[leader])
    if not market.allowed[-1]:
        reasons.append(f"The filter, {setup.filter_text}, does not hold, so nothing is held whatever the rules say.")
    reasons += record.ruin_notes
    if held == wanted != 0:
        reasons.append(f"The rule is already {_HOLDINGS[held]}. From cash, the order is to {_ORDERS[0, held]}.")
    order = _ORDERS.get((held, wanted), "hold")
    return Signal(wanted, order, prices.index[-1], "\n".join(reasons), name, tuple(notes))


def _explain_vote(decision: Decision, setup: Setup) -> tuple[list[str], int]:
    """Return the last bar's vote in words, and the number of the leading rule among those that carried it."""
    position = decision.positions[-1]
    favoured = position
    if setup.bets:
        favoured = 1 if decision.state.spells.was_rising else setup.exit_position
    support = decision.last_shares * (decision.last_votes == favoured)
    has_vote = len(support) > 1
    reasons = []
    if setup.bets:
        move = "rise" if favoured == 1 else "fall"
        average = f"On average the rules bet on a {move}. Those that do have {support.sum():.0%} of the vote."
        reasons.append(average if has_vote else f"The rule bets on a {move}.")
    elif has_vote:
        reasons.append(f"{support.sum():.0%} of the vote is for being {_HOLDINGS[position]}.")
    if favoured != position:
        reasons.append("That bet is too small, or likely to be too brief, to repay the costs of a trade.")
    return reasons, int(support.argmax())


def _closed_bars(setup: Setup, prices: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    bars, notes = clock.closed_bars(prices)
    if len(bars) == len(prices):
        return bars, notes
    note = f"{notes[0]} If it has, pass closed=True (in the command, --closed)."
    if bars.empty or bars.index[-1] < setup.last_trained <= prices.index[-1]:
        raise ValueError(f"the model was trained up to {date_text(setup.last_trained)}. {note}")
    return bars, [note]


def _check_dates(setup: Setup, prices: pd.DataFrame, trained_until: pd.Timestamp) -> None:
    """Refuse prices that do not reach back into training, are of another size of bar, or have a hole."""
    warm_up = setup.features.warm_up
    first = prices.index.searchsorted(trained_until, "right")
    if first < warm_up or prices.index[-1] < trained_until:
        raise ValueError(
            f"the rule has memory, and needs the {warm_up} bars up to the end of training "
            f"({date_text(trained_until)}) and all since; "
            f"the prices run from {date_text(prices.index[0])} to {date_text(prices.index[-1])}"
        )
    gaps = prices.index[first - warm_up :].to_series().diff()
    if not 1 / _SAME_BAR_SIZE < gaps.median() / setup.usual_gap < _SAME_BAR_SIZE:
        raise ValueError(f"the rule was trained on bars {setup.usual_gap} apart, and these are {gaps.median()} apart")
    if gaps.max() > max(_LONGEST_HOLIDAY * setup.usual_gap, 2 * setup.longest_gap):
        raise ValueError(f"the prices lack the bars of the {gaps.max()} before {date_text(gaps.idxmax())}")


def _unknown_instrument(setup: Setup, name: str | None, is_allowed: bool) -> str:
    """Return a note on prices that the model does not recognise, or refuse them."""
    if not setup.instruments:
        return "This model is from release 0.1.0, which saved neither its instrument nor its position: fit it again."
    trained_on = ", ".join(each.name for each in setup.instruments if each.name) or "another instrument"
    if not is_allowed:
        these = f"these prices ({name})" if name else "these prices"
        raise ValueError(
            f"the model was trained on {trained_on}, and {these} moved differently on the last bars of training. "
            "To use it on another instrument, pass other_instrument=True (in the command, --other-instrument)"
        )
    return f"The model was trained on {trained_on}, not on these prices."


def _last_step(rule: object, market: Simulator, state: RuleState) -> list[str]:
    """Return what a network asked and did on the last bar."""
    if not isinstance(rule, Network):
        return []
    nodes = outline(rule, market.nodeset.wording)
    steps = []
    for visit in market.last_visits(rule, state):
        node = nodes[visit.node]
        target = rule.genes["links"][visit.node, visit.subnode, visit.outcome or 0]
        answers = " or ".join(label for label, to in node.branches if to == target)
        steps.append(f"{node.title}: {answers}" if node.is_judgment else node.title.partition(":")[0])
    return [f"Its leading rule went: {' -> '.join(steps)}."]
