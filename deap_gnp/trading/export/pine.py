"""A model as a TradingView strategy, in Pine Script."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.export import translation
from deap_gnp.trading.export.pine_indicators import condition, expression
from deap_gnp.trading.export.program.betting import BETS_BY_NAME, Learnt, Question, Rule
from deap_gnp.trading.export.refusals import refuse_unknown
from deap_gnp.trading.export.templates import render
from deap_gnp.trading.indicators import families
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.simulation import account, instrument, sizing
from deap_gnp.trading.simulation.bets import FIRST_POLARITY
from deap_gnp.trading.simulation.betting_world import MAX_MOVE
from deap_gnp.trading.simulation.committee import TEMPERATURE, Committee
from deap_gnp.trading.simulation.nodesets import MAX_QUESTIONS
from deap_gnp.trading.simulation.positions import FAINT_BET
from deap_gnp.trading.simulation.setup import Setup

# The script repeats the package's logic in another language, but takes its constants from here.
_CONSTANTS = {
    "faint_bet": FAINT_BET,
    "first_polarity": FIRST_POLARITY,
    "least_volatility": families._LEAST_VOLATILITY,
    "maintenance_margin": account._MAINTENANCE_MARGIN,
    "max_lag": MAX_LAG,
    "max_move": MAX_MOVE,
    "max_questions": MAX_QUESTIONS,
    "size_step": sizing.SIZE_STEP,
    "sizing_bars": sizing.VOLATILITY_BARS,
    "temperature": TEMPERATURE,
    "usual_bars": families._USUAL_BARS,
    "volatility_bars": families._VOLATILITY_BARS,
}
_RETURN_DECIMALS = 6  # enough to recognise an instrument by


def to_pine(committee: Committee, settings: Mapping[str, object]) -> str:
    """Return the source of a strategy that takes the model's positions on the bars after training.

    Args:
        committee: The model.
        settings: The trader's options.

    Raises:
        ValueError: If the model has something that the strategy cannot carry.
    """
    refuse_unknown("Pine", committee, settings)
    setup = committee.setup
    _refuse_other_kinds(setup)
    plain = translation.betting_committee(committee)

    used = committee.importance().index
    indicators = [each for each in setup.features.indicators if each.name in used]
    # A user's name for an indicator is no part of the script.
    names = {
        each.name: f"own_{number}" if each.is_own else _identifier(each.name)
        for number, each in enumerate(indicators, 1)
    }
    codes = {f"{names[each.name]}_value": expression(each) for each in indicators}
    filters = {f"filter_{number}": condition(each) for number, each in enumerate(setup.filter, 1)}
    nodes = [node for rule in plain.rules for node in rule.nodes.values()]
    questions = [node for node in nodes if isinstance(node, Question)]
    readings = {_reading(each, names): (f"{names[each.indicator]}_value", each.bars_ago) for each in questions}
    bets = [node.bet for node in nodes if not isinstance(node, Question)]
    return render(
        "strategy.pine.jinja",
        indicators=codes,
        functions=set(re.findall(r"(\w+)\(", " ".join([*codes.values(), *filters.values()]))),
        filters=filters,
        readings=readings,
        bets={_identifier(name).upper(): BETS_BY_NAME[name] for name in bets},
        rules=[_rule(rule, names) for rule in plain.rules],
        rule_names=[f"rule{number}" for number in range(1, len(plain.rules) + 1)],
        reweights=plain.reweights,
        spells=plain.spells[0],
        **_market(setup),
        **_recognition(setup.instruments[0]),
        **_CONSTANTS,
    )


def _refuse_other_kinds(setup: Setup) -> None:
    if setup.paper:
        raise ValueError("a model with the paper's preset cannot be exported to Pine: export to Python")
    if not setup.bets:
        raise ValueError("a model that release 0.1.0 saved cannot be exported to Pine: fit it again")
    if len(setup.instruments) > 1:
        raise ValueError("a model that was trained on several instruments cannot be exported to Pine: export to Python")


def _market(setup: Setup) -> dict[str, object]:
    """Return what the script needs to know of the dates and the terms."""
    terms = setup.terms
    is_intraday = setup.usual_gap < pd.Timedelta(days=1)
    seconds = setup.usual_gap.total_seconds()
    return {
        "terms": terms,
        "can_short": setup.exit_position == -1,
        "long_rate": terms.interest_rate and terms.interest_rate / setup.yearly_bars,
        "short_rate": terms.borrow_rate and terms.borrow_rate / setup.yearly_bars,
        "yearly_bars": setup.yearly_bars,
        "warm_up": setup.features.warm_up,
        "last_trained": setup.last_trained,
        "last_trained_text": date_text(setup.last_trained),
        "is_intraday": is_intraday,
        "bar_seconds": seconds,
        "bar_text": f"{seconds / 60:g} minute(s)" if is_intraday else f"{setup.usual_gap.days} day(s)",
    }


def _recognition(trained: instrument.Instrument) -> dict[str, object]:
    """Return the last returns of training, the latest first, and how nearly a chart must repeat them."""
    closes = trained.last_bars["close"].to_numpy()[-instrument._COMPARED_BARS :]
    returns = np.diff(np.log(closes))[::-1]
    return {
        "trained_returns": returns.round(_RETURN_DECIMALS).tolist(),
        "return_tolerance": round(instrument.MAX_MISMATCH * np.abs(returns).mean(), _RETURN_DECIMALS),
        "least_matches": math.ceil(instrument._MOST_DAYS * len(returns)),
    }


def _rule(rule: Rule, names: Mapping[str, str]) -> dict[str, object]:
    (memory,) = rule.memories
    nodes = []
    for number, node in rule.nodes.items():
        if isinstance(node, Question):
            nodes.append(f"ask({_reading(node, names)}, {node.above}, {node.yes}, {node.no})")
        else:
            q, experience = memory.learnt.get(number, Learnt())
            nodes.append(f"act({_identifier(node.bet).upper()}, {node.then}, {node.for_bars}, {q}, {experience})")
    fields = [memory.node, memory.bet, memory.ruling or 0, memory.bars_left, memory.pending or 0, memory.polarity]
    return {"share": rule.share, "nodes": nodes, "memory": fields}


def _reading(question: Question, names: Mapping[str, str]) -> str:
    """Return the name of the constant for what a question reads, such as MOVE_5 or MOVE_5_AGO_2."""
    name = names[question.indicator].upper()
    return f"{name}_AGO_{question.bars_ago}" if question.bars_ago else name


def _identifier(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", name.lower()))
