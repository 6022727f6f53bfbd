"""The options that `Market`, `Trader` and `compare` share, declared once."""

import inspect
from collections.abc import Mapping
from typing import TypedDict, TypeVar

from deap_gnp.support import checks
from deap_gnp.trading.indicators.custom import Sources
from deap_gnp.trading.simulation.account import PAPER_TERMS, Terms

Documented = TypeVar("Documented")


class MarketOptions(TypedDict, total=False):
    """The keywords that say how a market is traded. `Market`, `Trader` and `compare` all take them.

    Attributes:
        preset: "paper" for the paper's sections, terms, reward and fitness. A keyword that is given beats it.
        cost: The share of the traded value paid on each side; by default 0.001.
        cash: What the account begins with; by default 100,000.
        slippage: The share of the price by which each fill is worse than the open; by default 0.
        lot: Shares are traded in multiples of this. By default they are fractional.
        short: A sale goes short, where by default it goes to cash.
        indicators: More judgments: names of extra columns or of `ta` functions, or functions of the bars; or a dict
            that names them.
    """

    preset: str | None
    cost: float | None
    cash: float | None
    slippage: float | None
    lot: float | None
    short: bool
    indicators: Sources


def terms_of(options: Mapping[str, object]) -> Terms:
    """Return the preset's terms, with those that the options give put in."""
    preset = checks.choice("preset", options.get("preset"), (None, "paper"))
    usual = PAPER_TERMS if preset else Terms()
    return usual.with_given(**{name: options.get(name) for name in Terms._fields})


def lists_market_options(documented: Documented) -> Documented:
    """Add the options to the docstring of a class or function that takes them, so that `help` shows them."""
    if documented.__doc__ and MarketOptions.__doc__:  # `python -OO` drops docstrings
        descriptions = inspect.cleandoc(MarketOptions.__doc__).partition("Attributes:")[2]
        documented.__doc__ = f"{inspect.cleandoc(documented.__doc__)}\n\nKeyword Args:{descriptions}"
    return documented
