"""Fitting one series, whose effects come before the evolution of networks on what those leave; or many series."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deap_gnp.forecast.ensemble.committee import Committee
from deap_gnp.forecast.ensemble.model import Model
from deap_gnp.forecast.ensemble.shortlist import furthest_ahead, shortlist
from deap_gnp.forecast.genome import Genes
from deap_gnp.forecast.many.model import SharedModel
from deap_gnp.forecast.many.reading import Target
from deap_gnp.forecast.many.windows import SharedWindows
from deap_gnp.forecast.networks.search import SEARCH_VERSION, Progress, evolve_finalists
from deap_gnp.forecast.networks.windows import MAX_HORIZON, MAX_WINDOW, Span, Windows, as_range, usual_window
from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.changing import fit_seasons
from deap_gnp.forecast.series.cycles import Cycles, Season, check_season
from deap_gnp.forecast.series.drivers import Drivers, day_numbers, holidays_of
from deap_gnp.forecast.series.gaps import Absent, RegularTable, check_absent, regularise, without_blank_end
from deap_gnp.forecast.series.history import History
from deap_gnp.forecast.series.known import find_columns, known_values, values_ahead
from deap_gnp.forecast.series.reading import Data, as_table, period_frequency
from deap_gnp.forecast.series.view import Scaling, View
from deap_gnp.forecast.single import Single
from deap_gnp.support import storage, tables
from deap_gnp.support.checkpoint import open_checkpoint
from deap_gnp.support.parallel import count_jobs
from deap_gnp.support.seeds import seeded, stream

MAX_STEPS = 2_000


@dataclass(frozen=True)
class Settings:
    """The keywords of `Forecaster`, which says what they mean. A value out of range is a `ValueError`."""

    window: Span | None
    horizon: Span
    season: Season | None
    holidays: str | None
    absent: Absent | None
    preset: str | None
    seed: int | None
    n_jobs: int | None
    checkpoint: storage.File | None

    def __post_init__(self) -> None:
        check_absent(self.absent)
        as_range("window", 1 if self.window is None else self.window, MAX_WINDOW)
        as_range("horizon", self.horizon, MAX_HORIZON)
        if self.season is not None:
            check_season(self.season)
        if self.holidays is not None:
            holidays_of(self.holidays)

    @property
    def min_window(self) -> int:
        """The fewest rows that a forecast may read."""
        return as_range("window", self.window or 1, MAX_WINDOW)[0]

    def of_search(self) -> storage.Json:
        """Return those that steer the search."""
        return {name: getattr(self, name) for name in ("window", "horizon", "season", "holidays", "preset", "seed")}


def fit_single(data: Data, target: Hashable, known: list[Hashable], settings: Settings, progress: Progress) -> Single:
    """Fit one series, with the arguments of `Forecaster.fit`."""
    notes: list[str] = []
    given = as_table(data, notes, [target, *known])
    target, known = find_columns(given, target, known)
    past = without_blank_end(given, target, [] if known else notes)
    table, calendar = regularise(past, target, settings.absent, notes)
    tables.report(target, notes)
    later = given[known].iloc[len(past) :]
    planned = values_ahead(later, calendar, min(len(later), MAX_STEPS), consecutive=settings.absent == "skip")

    history = _fit_history(table, calendar, target, known, settings)
    windows = _windows(RegularTable(table.drop(columns=known), calendar), target, history, settings)
    search: list[object] = [SEARCH_VERSION, windows.season]
    if windows.clock:
        search.append(vars(windows.clock))
    if history and history.effects.terms:
        search.append(history.effects.terms)
    chosen = settings.of_search() | {"target": windows.target, "known": known or None}
    with open_checkpoint(settings.checkpoint, chosen, [table.to_numpy()], search) as checkpoint, seeded(settings.seed):
        finalists = evolve_finalists(windows, settings.n_jobs, checkpoint, progress)
        model = _fit_model(finalists, windows, history, count_jobs(settings.n_jobs))
    if history and not history.cycles.nested:  # the test keeps to whatever season was found in the values
        history = replace(history, cycles=replace(history.cycles, nested=[len(model.scaling.seasons.effects)]))
    return Single(
        model,
        windows.columns,
        calendar,
        labelled=isinstance(data, pd.Series | pd.DataFrame),
        absent=settings.absent,
        min_window=settings.min_window,
        history=history,
        known=known,
        planned=pd.DataFrame(planned, columns=known),
        periods=period_frequency(data),
    )


def fit_many(
    data: Data,
    target: Target,
    id: Hashable,
    time: Hashable,
    known: list[Hashable],
    settings: Settings,
    progress: Progress,
) -> SharedModel:
    """Fit many series, with the arguments of `Forecaster.fit`."""
    for name, value in ("known", known), ("holidays", settings.holidays), ("preset", settings.preset):
        if value:
            raise ValueError(f"{name}= is for one series at a time: leave it out, or fit each series by itself")
    windows = SharedWindows(
        data,
        target,
        id=id,
        time=time,
        window=settings.window,
        horizon=None if settings.horizon == 1 else settings.horizon,  # shared networks learn many steps by default
        season=settings.season,
        absent=settings.absent,
        n_jobs=settings.n_jobs,
    )
    return SharedModel.fit(windows, settings.of_search(), settings.checkpoint, settings.n_jobs, progress)


def _fit_history(
    table: pd.DataFrame, calendar: Calendar, target: Hashable, known: list[Hashable], settings: Settings
) -> History | None:
    """Find the seasons and the effects. The article's method has neither."""
    if settings.preset == "paper":
        if known or settings.holidays:
            raise ValueError("preset='paper' leaves everything to the networks, so it takes no known= or holidays=")
        return None
    if settings.holidays and not calendar.dated:
        raise ValueError("holidays= needs rows with dates, and these have none")
    n_rows = len(table)
    consecutive = settings.absent == "skip"
    cycles = Cycles.of(calendar, n_rows, settings.season, consecutive)
    days = day_numbers(table.index) if calendar.dated else None
    drivers = Drivers(np.arange(n_rows), days, known_values(table, known), calendar, settings.holidays)
    clock = None if consecutive else calendar.local_clock(n_rows, cycles.longest)
    return History.fit(table[target].to_numpy(), drivers, cycles, clock)


def _windows(rows: RegularTable, target: Hashable, history: History | None, settings: Settings) -> Windows:
    """Set the networks' problem: the rows without their effects."""
    window = settings.window
    season = None if settings.season is None else int(check_season(settings.season)[0])
    if history:
        rows.table[target] = history.effects.remove(history.values, history.design)
        season = history.cycles.longest
        window = window or (1, usual_window(len(rows.table), min(history.cycles.nested, default=None)))
    return Windows(
        rows,
        target,
        window=window,
        horizon=settings.horizon,
        season=season,
        absent=settings.absent,
        preset=settings.preset,
    )


def _fit_model(finalists: list[Genes], windows: Windows, history: History | None, n_threads: int) -> Model:
    max_lags = windows.windows[-1]
    if history is None:
        view = windows.view
        committee = Committee.alone(finalists[0], view, windows.n_training_rows)
    else:
        seasons = fit_seasons(windows.values[:, windows.target], history.cycles.nested, history.clock)
        view = View(Scaling.around(seasons, windows.values, windows.target), windows.values)
        members = shortlist(finalists, view, max_lags, n_threads)
        if not view.scaling.trend.wanders:
            members = furthest_ahead(members, windows.horizons[-1])
        committee = Committee.fit(members, view, max_lags, n_threads)
    return Model(windows.values, view.scaling, committee, max_lags, stream.getrandbits(32))
