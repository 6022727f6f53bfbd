"""Options that several commands take together. Each group is declared once, as the parameters of a function."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import typer

from deap_gnp.cli.console import CheckpointFolder, Seed

Keywords: TypeAlias = dict[str, Any]  # arguments for a function of the library
Command: TypeAlias = Callable[..., None]


def with_groups(**groups: Callable[..., Keywords]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command with a group's options. It receives what the group returns."""
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        parameters: list[inspect.Parameter] = []
        for name, parameter in inspect.signature(command).parameters.items():
            parameters += options[name].values() if name in groups else [parameter]

        @functools.wraps(command)
        def run(**arguments: object) -> None:
            for name, group in groups.items():
                given = {option: arguments.pop(option) for option in options[name]}
                arguments[name] = group(**given)
            command(**arguments)

        # Typer finds a command's options in its signature and its annotations.
        signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _share(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)  # dividing would round 0.7% away from 0.007
    except ValueError:
        raise typer.BadParameter(f"write a share as in 0.08 or 8%, not {text!r}") from None


def _share_option(meaning: str) -> object:
    return typer.Option(help=meaning, parser=_share, metavar="SHARE")


def broker_options(
    cost: Annotated[
        float | None, _share_option("The share of traded value paid on each side; by default 0.001.")
    ] = None,
    slippage: Annotated[float | None, _share_option("The share of the price lost on each fill.")] = None,
    cash: Annotated[float | None, typer.Option(help="The first cash; by default 100,000.")] = None,
    lot: Annotated[float | None, typer.Option(help="Trade in multiples of so many shares.")] = None,
    short: Annotated[bool, typer.Option("--short", help="Allow short positions, besides long and cash.")] = False,
    stop_loss: Annotated[
        float | None, _share_option("Close at a loss of this share of the entry price, such as 0.05 or 5%.")
    ] = None,
    take_profit: Annotated[
        float | None, _share_option("Close at a gain of this share of the entry price, such as 0.1 or 10%.")
    ] = None,
    trailing_stop: Annotated[
        float | None, _share_option("Close this share away from the best price since the entry.")
    ] = None,
    cooldown: Annotated[
        int | None, typer.Option(help="Bars to stay out after a stop or a profit taken; by default 10.")
    ] = None,
    target_volatility: Annotated[
        float | None, _share_option("Size positions to this yearly volatility, such as 0.15.")
    ] = None,
    max_leverage: Annotated[
        float | None, typer.Option(help="The largest such position, times the equity; by default 1.")
    ] = None,
    borrow_rate: Annotated[float | None, _share_option("The yearly fee on shares sold short, and on loans.")] = None,
    interest_rate: Annotated[float | None, _share_option("What cash earns in a year, such as 0.03.")] = None,
) -> Keywords:
    """Return the broker's terms and the limits on risk, as `Trader` takes them."""
    return dict(locals())  # the parameters, whose names are `Trader`'s own


def search_options(
    seed: Seed = 0,
    max_evaluations: Annotated[
        int | None, typer.Option(help="Episodes to simulate in a search; by default 60,000, or 6,000 with --top.")
    ] = None,
    checkpoint: CheckpointFolder = None,
) -> Keywords:
    """Return a search's settings as `Trader` takes them."""
    return {"seed": seed, "max_evaluations": max_evaluations, "checkpoint": checkpoint}
