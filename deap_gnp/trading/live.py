"""The evening's question: what to hold from the next open."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd

from deap_gnp.formats.outline import outline
from deap_gnp.network import Network
from deap_gnp.trading import clock
from deap_gnp.trading.data.columns import OHLC
from deap_gnp.trading.data.prices import Instruments, as_list, date_text
from deap_gnp.trading.orders import action
from deap_gnp.trading.signals import Signal, position_text
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.committee import Committee, Decision
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.stops import STOPS

_SAME_BAR_SIZE = 1.5  # the factor within which two median gaps are of one size of bar
_LONGEST_HOLIDAY = 11  # in bars


def named_signals(
    committees: Sequence[Committee], instruments: Instruments, other_instrument: bool, closed: bool
) -> dict[str, Signal]:
    """Return each instrument's signal, from its own committee or from one for all.

    A dict's keys name the instruments. Other tables have the names that the model, or else the table, knows them by.
    """
    tables = as_list(instruments)
    keys = [str(key) for key in instruments] if isinstance(instruments, Mapping) else [None] * len(tables)
    signals: dict[str, Signal] = {}
    for number, (key, prices, committee) in enumerate(zip(keys, tables, cycle(committees)), 1):
        try:
            signal = next_signal(committee, prices, other_instrument, closed)
        except ValueError as error:
            if len(tables) == 1:
                raise
            raise ValueError(f"{key or f'table {number}'}: {error}") from None
        name = key or signal.instrument or "the instrument"
        if name in signals:
            raise ValueError(f"two of the tables are of {name}: name them, as the keys of a dict")
        signals[name] = signal._replace(instrument=key or signal.instrument)
    return signals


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
    close = float(prices["close"].iloc[-1])
    extended = pd.concat([prices, coming.assign(**dict.fromkeys(OHLC, close))])
    first_date = extended.index[extended.index > trained_until][0]
    used = set(committee.importance().index)
    market = Simulator(setup, span_to_test(setup, extended, first_date, used), used)
    before = committee.state_before(market)
    decision = committee.decide(market)
    record = market.record(decision.positions)
    wanted = record.positions.iloc[-1].item()
    held = _held_at_last_close(record, before.position * market.allowed_before)

    reasons, leader = _explain_vote(decision, setup)
    reasons += _last_step(committee.members[leader][0], market, before.members[leader])
    if not market.allowed[-1]:
        reasons.append(f"The filter, {setup.filter_text}, does not hold, so nothing is held whatever the rules say.")
    reasons += record.ruin_notes
    reasons += _explain_stops(record)
    if held == wanted != 0:
        reasons.append(f"The rule is already {position_text(held)}. From cash, the order is to {action(0, held)}.")
    stop, take_profit = (level if level > 0 else None for level in record.stop_levels.iloc[-1].tolist())
    order = action(held, wanted)
    reason = "\n".join(reasons)
    return Signal(wanted, order, prices.index[-1], reason, name, tuple(notes), close, stop, take_profit)


def _held_at_last_close(record: Backtest, side_after_training: int) -> float:
    """Return the position before the coming bar, which is the record's last."""
    if len(record.bars) == 1:
        return side_after_training * (abs(record.positions.iloc[0]) or 1)
    was_stopped = record.bars.index[-2] in _stopped_trades(record)["exit_date"].tolist()
    return 0 if was_stopped else record.positions.iloc[-2]


def _stopped_trades(record: Backtest) -> pd.DataFrame:
    trades = record.trades
    return trades[trades["exit_reason"].isin([kind.label for kind in STOPS])]


def _explain_stops(record: Backtest) -> list[str]:
    """Return what the stops have to do with the position in the coming bar."""
    if not record.terms.has_stops or record.trades.empty:
        return []
    last = record.trades.iloc[-1]
    coming = record.bars.index[-1]
    is_stopped = last.name in _stopped_trades(record).index
    if last["entry_date"] == coming:
        return ["The stops are counted from the last close. Count them from your own entry, once you know its price."]
    if is_stopped and last["exit_date"] == coming:
        return [f"The last close is already past the {last['exit_reason']}, which is likely to fill at the open."]
    if is_stopped and record.positions.iloc[-1] == 0 and record.wanted.iloc[-1] * last["position"] > 0:
        closing = f"The {last['exit_reason']} closed the position on {date_text(last['exit_date'])}"
        return [f"{closing}, at {last['exit_price']:,.6g}, and the cooldown has not ended."]
    return []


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
        reasons.append(f"{support.sum():.0%} of the vote is for being {position_text(position)}.")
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
