"""A fitted trader as JSON, and back. `support.storage` writes the file, and brings older formats up to date."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from deap_gnp.engine.sarsa import Learning, Sarsa
from deap_gnp.formats import notation
from deap_gnp.support.storage import Json
from deap_gnp.trading.indicators.custom import Source
from deap_gnp.trading.search import first_release
from deap_gnp.trading.search.strategy import Strategy
from deap_gnp.trading.simulation.bets import FullFeedback
from deap_gnp.trading.simulation.committee import Committee, CommitteeState
from deap_gnp.trading.simulation.positions import Spells
from deap_gnp.trading.simulation.rules import Rule, as_voter
from deap_gnp.trading.simulation.setup import Setup


def to_json(
    committee: Committee,
    settings: Mapping[str, object],
    sarsa: Learning,
    sources: Mapping[str, Source],
    history: pd.Series,
) -> Json:
    """Return the content of a model file. Of a user's indicator that is a function, it holds only the name."""
    return settings_to_json(settings, sarsa, sources, history) | {
        "setup": committee.setup.to_json(used=set(committee.importance().index)),
        "members": [(as_voter(rule).to_data(), share) for rule, share in committee.members],
        "states": [state._asdict() for state in committee.states],
        "reweights": committee.reweights,
    }


def settings_to_json(
    settings: Mapping[str, object], sarsa: Learning, sources: Mapping[str, Source], history: pd.Series
) -> Json:
    """Return what every model file holds besides its rules."""
    return {
        "settings": settings,
        "sarsa": _learning_to_json(sarsa),
        "indicators": {name: None if callable(source) else source for name, source in sources.items()},
        "history": list(history.items()),
    }


def sources_from_json(saved: Json, given: Mapping[str, Source]) -> dict[str, Source]:
    """Return the user's own indicators: names from the file, and functions from those `given`.

    Raises:
        ValueError: If the model uses a function that is not given.
    """
    missing = [name for name, source in saved["indicators"].items() if source is None and name not in given]
    if missing:
        raise ValueError(f"the model uses your functions {missing}: pass them to Trader.load as indicators=")
    return {name: source or given[name] for name, source in saved["indicators"].items()}


def committee_from_json(saved: Json, method: str, sources: Mapping[str, Source]) -> Committee:
    """Return the committee as it stood when training ended."""
    setup = Setup.from_json(saved["setup"], sources)
    members = [(_rule_from_data(method, rule, setup), share) for rule, share in saved["members"]]
    states = [CommitteeState(Spells(*state["spells"]), state["members"]) for state in saved["states"]]
    return Committee(setup, members, saved["reweights"], states)


def _rule_from_data(method: str, data: Any, setup: Setup) -> Rule:
    if isinstance(data, dict):  # the rivals' committees hold a network too
        return notation.from_data(data, setup.nodeset)
    if setup.bets:
        return Strategy.from_data(data)
    return first_release.Genome(data) if method == "ga" else first_release.Tree.from_data(data)


def _learning_to_json(sarsa: Learning) -> Json | None:
    """A user's own rule is code, which is not saved. It runs in training only, so the model trades without it."""
    if isinstance(sarsa, FullFeedback):
        return sarsa._asdict()
    return vars(sarsa) if isinstance(sarsa, Sarsa) else None


def learning_from_json(saved: Json | None) -> Learning:
    """Return the built-in learning rule that these constants belong to, if any."""
    if saved is None:
        return None
    return Sarsa(**saved) if "alpha" in saved else FullFeedback(**saved)
