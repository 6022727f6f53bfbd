"""A model as one Python file."""

from collections.abc import Mapping

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.export import translation
from deap_gnp.trading.export.bundle import DIVIDER, Bundle
from deap_gnp.trading.export.literals import Writer
from deap_gnp.trading.export.program.running import held_positions, own_functions
from deap_gnp.trading.export.refusals import refuse_unknown
from deap_gnp.trading.export.templates import render
from deap_gnp.trading.indicators.custom import Source
from deap_gnp.trading.simulation.committee import Committee

_TEMPLATE_NAMES = {"positions", "committee", "training", "functions", "prices", "start", "indicators"}


def to_python(committee: Committee, settings: Mapping[str, object], sources: Mapping[str, Source]) -> str:
    """Return the source of a program whose `positions(prices)` are those of the model's backtest.

    Args:
        committee: The model.
        settings: The trader's options.
        sources: The user's own indicators.

    Raises:
        ValueError: If the model has something that the program cannot carry.
    """
    refuse_unknown("Python", committee, settings)
    translate = translation.betting_committee if committee.setup.bets else translation.majority_committee
    setup = translation.plain_setup(committee)

    bundle = Bundle(reserved=_TEMPLATE_NAMES)
    bundle.library("pandas", name="pd")
    bundle.use_attribute("wanted_positions")
    writer = Writer(bundle, {name: source for name, source in sources.items() if callable(source)})
    parts = {
        "committee": writer.returned(translate(committee)),
        "training": writer.returned(setup),
        "held_positions": bundle.include(held_positions),
        "own_functions": bundle.include(own_functions) if writer.used_functions else None,
    }
    imports, definitions = bundle.source()
    return render(
        "program.py.jinja",
        divider=DIVIDER,
        imports=imports,
        definitions=definitions,
        function_names=repr(writer.used_functions),
        last_trained=date_text(setup.last_trained),
        terms=setup.terms,
        **parts,
    )
