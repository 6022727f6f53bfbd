"""`deap-gnp trade`."""

from pathlib import Path
from typing import Annotated

import typer

from deap_gnp.cli.console import AsJson, Preset, Seed, progress_bar, say, say_json, say_table


def trade(
    file: Annotated[Path | None, typer.Argument(help="Prices; by default a sample, MSFT 2000-2013.")] = None,
    test_from: Annotated[str | None, typer.Option(help="The test's first date; by default its last quarter.")] = None,
    seed: Seed = 0,
    preset: Preset = None,
    cost: Annotated[float | None, typer.Option(help="Of traded value, each side; by default 0.001.")] = None,
    as_json: AsJson = False,
) -> None:
    """Evolve a trading rule on earlier bars and test it on later ones."""
    import pandas as pd

    from deap_gnp import datasets, trading
    from deap_gnp.trading.prices import locate

    prices = trading.read_prices(file) if file else datasets.load_prices()
    split = len(prices) * 3 // 4 if test_from is None else locate(prices, test_from)
    with progress_bar("Evolving") as progress:
        trader = trading.Trader(preset=preset, cost=cost, seed=seed).fit(prices.iloc[:split], progress=progress)
    tests = {"train": trader.backtest(prices.iloc[:split], prices.index[0]), "test": trader.backtest(prices)}
    if as_json:
        say_json({**{name: test.stats.to_dict() for name, test in tests.items()}, "rules": trader.rules()})
        return
    say(f"Training: {tests['train'].span}\nTest:     {tests['test'].span}")
    say_table(pd.concat([test.table().add_prefix(f"{name.title()}\n") for name, test in tests.items()], axis=1))
    say(f"The rule:\n{trader.rules()}")
