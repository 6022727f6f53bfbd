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
        short: The rule may be short, as well as long or in cash.
        stop_loss: Close a position that has lost this share of its entry price, such as 0.05.
        take_profit: Close a position that has gained this share of its entry price.
        trailing_stop: Close a position that has given up this share of its best price since the entry.
        cooldown: After any of those three, the bars for which that side is barred, unless the rule leaves it and
            returns; by default 10.
        target_volatility: Size each position so that the account's yearly volatility is near this, such as 0.15. By
            default a position takes all of the equity.
        max_leverage: The most that such a position may be, as a multiple of the equity; by default 1.
        borrow_rate: The yearly fee on shares that are sold short. A loan for leverage pays it on top of the interest.
        interest_rate: What cash earns in a year.
        indicators: More judgments: extra columns, `ta` functions as in "rsi(2)" or "close/sma(50)", or functions of
            the bars; or a dict that names them.
        only_own: Use only those indicators, and none of the built-in ones.
        filter: What must hold for any position, long or short, as in "close > sma(200)".
    """

    preset: str | None
    cost: float | None
    cash: float | None
    slippage: float | None
    lot: float | None
    short: bool
    stop_loss: float | None
    take_profit: float | None
    trailing_stop: float | None
    cooldown: int | None
    target_volatility: float | None
    max_leverage: float | None
    borrow_rate: float | None
    interest_rate: float | None
    indicators: Sources
    only_own: bool
    filter: str | None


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
