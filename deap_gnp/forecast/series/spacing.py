"""Learning from a series' dates how its rows are spaced. Durations and readings are those of `grids.clock`."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from deap_gnp.forecast.series.grids import DAY, HOUR, MINUTE, SECOND, WEEK, WEEKDAYS, clock, days_in, month_numbers

_ROUND_STEPS = (
    *(count * WEEK for count in (2, 1)),
    DAY,
    *(count * HOUR for count in (12, 8, 6, 4, 3, 2, 1)),
    *(count * unit for unit in (MINUTE, SECOND) for count in (30, 20, 15, 10, 5, 2, 1)),
)
_JITTER = 0.2  # the share of a step by which a row may be early or late, as a weekly close is before a holiday
_MIN_ON_STEP = 0.9  # the share of the distances between rows that must be whole steps
_RARE = 0.15  # a weekday or hour with this share of the usual rows, or less, has only exceptional openings
_FALSE_CLOSURE = 0.01  # the accepted chance that gaps at random are taken for a closed weekday or hour
_WEEKEND = [5, 6]
_SHORTEST_MONTH = 28


def step_in_months(dates: pd.DatetimeIndex) -> int:
    """Return the months between rows, or 0 if the rows do not go by months."""
    months = np.diff(month_numbers(dates))
    days = np.diff(clock(dates) // DAY)
    if months.min() == 0 or np.median(days) < _SHORTEST_MONTH:
        return 0
    has_fixed_step = not (days % days.min()).any() and dates.day.nunique() > 2  # such as every four weeks
    return 0 if has_fixed_step else int(np.gcd.reduce(months))


def day_of_month(dates: pd.DatetimeIndex) -> int | str:
    """Return the day, as `grids.days_in` takes it, on which most of these monthly dates fall."""
    weekday = WEEKDAYS[_mode(dates.day_of_week.to_numpy())]
    week = min(4, _mode((dates.day.to_numpy() + 6) // 7))  # not every month has a fifth
    rules: list[int | str] = [
        "ME",
        _mode(dates.day.to_numpy()),
        "BME",
        "BMS",
        f"WOM-{week}{weekday}",
        f"LWOM-{weekday}",
    ]
    months = month_numbers(dates)
    return max(rules, key=lambda rule: np.sum(days_in(months, rule).day == dates.day))


def usual_step(dates: pd.DatetimeIndex) -> int:
    """Return the longest step of which nearly all distances between rows are multiples."""
    gaps = np.diff(dates.as_unit("us").asi8)
    if gaps.min() == 0:
        raise ValueError("some rows are less than a microsecond apart: pass the values without their times")
    days = np.diff(clock(dates) // DAY)
    if days.min() > 0:
        gaps = days * DAY  # with one row to a day, the time of day says nothing of the step
    commonest = _mode(gaps)
    candidates = [commonest] if np.mean(gaps == commonest) > 0.5 else []
    longest = (1 + _JITTER) * np.median(gaps)
    candidates += [step for step in _ROUND_STEPS if step <= longest]
    for step in candidates:
        multiples = gaps / step
        jitter = np.abs(multiples - np.maximum(1, multiples.round()))
        if np.mean(jitter <= _JITTER) >= _MIN_ON_STEP:
            return step
    return int(np.gcd.reduce(gaps))


def snap(readings: np.ndarray, step: int) -> np.ndarray:
    """Move each reading to the nearest whole step from where the readings usually fall."""
    phases = readings % step
    phase = _mode(phases)
    if np.mean(phases == phase) < 0.5:
        # Phases lie on a circle, so take the one that is nearest to their mean direction.
        turns = np.angle(np.exp(2j * np.pi * phases / step).mean()) / (2 * np.pi)
        distances = np.abs((phases / step - turns + 0.5) % 1 - 0.5)
        phase = int(phases[distances.argmin()])
    return (readings - phase + step // 2) // step * step + phase


def open_times(readings: np.ndarray, step: int, keep_rare: bool) -> list[int] | None:
    """Return the times of the week at which rows exist, or None if no weekday or hour is closed.

    Whole weekdays are judged first, then hours of the day, and then each weekday's own hours. A few days thus show
    the opening hours, and a few weeks show a short Saturday.
    """
    if DAY % step or step < SECOND:
        return None
    rare = 0.0 if keep_rare else _RARE
    # Three tables of weekdays x times of day: the time, its rows, and how often the series' span includes it.
    week = np.arange(readings[0] % step, WEEK, step).reshape(7, -1)
    counts = np.bincount(readings % WEEK // step, minlength=week.size).reshape(week.shape)
    chances = (readings[-1] - week) // WEEK - (readings[0] - 1 - week) // WEEK

    days = np.unique(readings // DAY)
    day_counts = np.bincount(days % 7, minlength=7)
    day_chances = np.bincount(np.arange(days[0], days[-1] + 1) % 7, minlength=7)
    open_days = ~_closed(day_counts, day_chances, rare)
    if day_chances[_WEEKEND].all() and not day_counts[_WEEKEND].any():
        open_days[_WEEKEND] = False  # so usual that one weekend is evidence enough

    open_hours = ~_closed(counts[open_days].sum(axis=0), chances[open_days].sum(axis=0), rare)
    is_open = np.outer(open_days, open_hours)
    candidates = is_open.copy()
    is_open[candidates] = ~_closed(counts[candidates], chances[candidates], rare)
    return None if is_open.all() else week[is_open].tolist()


def _closed(counts: np.ndarray, chances: np.ndarray, rare: float) -> np.ndarray:
    """Return which times have had so few rows, in so many chances, that gaps at random cannot explain it."""
    shares = counts / np.maximum(chances, 1)
    seldom = shares <= rare * np.median(shares[counts > 0])
    attendance = (counts[~seldom].sum() + 1) / (chances[~seldom].sum() + 2)  # Laplace's rule of succession
    by_chance = bdtr(np.minimum(counts, chances), chances, min(attendance, 1.0))
    no_other_gap = (counts[~seldom] >= chances[~seldom]).all()
    return seldom & (chances >= 2) & (no_other_gap | (by_chance < _FALSE_CLOSURE / len(counts)))


def _mode(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])
