"""What makes a checkpoint a trader's own: the user's settings and prices, whatever the defaults have since become."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_gnp.engine.sarsa import Learning, Sarsa
from deap_gnp.environments.base import Objective
from deap_gnp.support import storage
from deap_gnp.support.checkpoint import Checkpoint, Manifest, hash_array, open_checkpoint
from deap_gnp.trading.data.prices import as_prices, locate
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.span import Date, Span

# Raise this with any change to what a search evaluates, or in what order: a log of the old one cannot be replayed.
SEARCH_VERSION = 6

# What release 0.1.0 used where the user gave nothing, by preset.
_FIRST_RELEASE_DEFAULTS: dict[str | None, dict[str, object]] = {
    None: {"max_evaluations": 100_000, "sarsa": None},
    "paper": {"max_evaluations": 89_701, "sarsa": {"alpha": 0.1, "gamma": 0.3, "epsilon": 0.1, "scoring": "online"}},
}
_FIRST_RELEASE_SETUP = ("terms", "paper", "floor", "indicators", "quantiles", "warm_up", "trained", "gaps")


class Run(NamedTuple):
    """The settings of a fit, as a checkpoint tells them apart."""

    chosen: Mapping[str, object]  # the plain settings, without those of the search that were left to their defaults
    preset: str | None
    objective: Objective | None
    indicators: dict[str, custom.Source]
    sarsa: Learning
    max_evaluations: int


def checkpoint_of(
    folder: storage.File | None,
    run: Run,
    prices: Sequence[pd.DataFrame],
    start: Date | None,
    markets: Sequence[Simulator],
) -> AbstractContextManager[Checkpoint]:
    """Open the checkpoint of a fit to these prices, which are traded from `start` as these markets."""
    if folder is None:
        return open_checkpoint(None, {}, [], None)
    columns = custom.column_names(run.indicators, markets[0].setup.filter_text)
    tables = [as_prices(table, columns) for table in prices]
    first_rows = [0 if start is None else locate(table, start) for table in tables]
    functions = {"objective": run.objective, "indicators": run.indicators or None}
    settings = dict(run.chosen) | functions | {"start": first_rows if any(first_rows) else None}
    if "sarsa" in run.chosen:
        settings["sarsa"] = vars(run.sarsa) if isinstance(run.sarsa, Sarsa) else run.sarsa or "no learning"
    data = [array for table in tables for array in _arrays(table)]
    search = [SEARCH_VERSION, run.max_evaluations, run.sarsa, [hash_array(market.cells) for market in markets]]
    is_own = partial(_owns_first_release_result, run, tables, first_rows)
    return open_checkpoint(folder, settings, data, search, is_own)


def _arrays(table: pd.DataFrame) -> list[np.ndarray]:
    return [table.index.as_unit("ns").asi8, table[sorted(table.columns)].to_numpy(float)]


def _owns_first_release_result(
    run: Run,
    tables: Sequence[pd.DataFrame],
    first_rows: Sequence[int],
    manifest: Manifest,
    result: Path,
) -> bool:
    """Hash this run as release 0.1.0 did, taking from its result the setup that only that release can derive."""
    saved = storage.load("trader", result, dict)
    sources = {name: None if callable(source) else source for name, source in run.indicators.items()}
    objective = getattr(run.objective, "__qualname__", run.objective)
    if sources != saved["indicators"] or "<lambda>" in str(objective):  # it knew a function by its name alone
        return False

    usual_objective = "closed_profit" if saved["setup"]["paper"] else "profit"
    settings = _FIRST_RELEASE_DEFAULTS[run.preset] | dict(run.chosen)
    hashed_setup = {key: saved["setup"][key] for key in _FIRST_RELEASE_SETUP}  # loading adds later formats' keys
    settings |= {"objective": objective or usual_objective, "setup": hashed_setup}
    # An option that it did not have changes the hash, unless that option is off.
    known = {*saved["settings"], "sarsa"}
    settings = {name: value for name, value in settings.items() if name in known or value}
    if storage.digest(settings) != manifest["settings"]:
        return False

    warm_up = saved["setup"]["warm_up"]
    training = [table.iloc[max(0, first - warm_up) :] for table, first in zip(tables, first_rows, strict=True)]
    if min(map(len, training)) <= warm_up:
        return False
    dates = [min(bars.index[warm_up] for bars in training), max(bars.index[-1] for bars in training)]
    if [date.isoformat() for date in dates] != saved["setup"]["trained"]:
        return False

    # It hashed three arrays for each instrument: the indicators' values, the opens and the closes.
    for offset, column in (1, "open"), (2, "close"):
        if [hash_array(bars[column].to_numpy()[warm_up:]) for bars in training] != manifest["data"][offset::3]:
            return False
    if not sources:
        return True
    setup = Setup.from_json(saved["setup"], run.indicators)
    return [hash_array(Simulator(setup, Span(bars, warm_up)).cells) for bars in training] == manifest["data"][::3]
