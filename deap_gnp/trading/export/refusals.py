"""What an exporter knows of a model. Anything else is refused, so that a new option is never left out unnoticed."""

from collections.abc import Mapping

from deap_gnp.trading.export.literals import changed_fields
from deap_gnp.trading.simulation.committee import Committee

_SEARCH_SETTINGS = {"method", "preset", "objective", "max_evaluations", "seed", "only_own"}  # the rules embody these
# Name an option or a field here only once each language either carries it or refuses it.
_OPTIONS = {
    *("cash", "cost", "slippage", "lot", "short", "borrow_rate", "interest_rate", "filter"),
    *("stop_loss", "take_profit", "trailing_stop", "cooldown", "target_volatility", "max_leverage"),
}
_STRUCTURE = {
    "Committee": {"setup", "members", "reweights", "states"},
    "CommitteeState": {"spells", "members"},
    "Features": {"indicators", "quantiles", "warm_up"},
    "Setup": {
        *("features", "terms", "paper", "bets", "exit_position"),
        *("first_trained", "last_trained", "usual_gap", "longest_gap", "yearly_bars", "instruments", "filter"),
    },
}


def refuse_unknown(language: str, committee: Committee, settings: Mapping[str, object]) -> None:
    """Stop at any option or field that is in use, and that the exporter does not carry.

    Args:
        language: Its name, for the message.
        committee: The model.
        settings: The trader's options.

    Raises:
        ValueError: The message names what cannot be exported.
    """
    setup = committee.setup
    options = [name for name, value in settings.items() if value and name not in setup.terms._fields]
    unknown = {*options, *changed_fields(setup.terms)} - _OPTIONS - _SEARCH_SETTINGS
    for record in committee, *committee.states, setup, setup.features:
        unknown |= changed_fields(record).keys() - _STRUCTURE.get(type(record).__name__, set())
    if unknown:
        raise ValueError(f"a model with {', '.join(sorted(unknown))} cannot be exported to {language}")
