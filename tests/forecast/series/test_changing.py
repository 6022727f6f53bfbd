import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast.series.calendar import Calendar
from deap_gnp.forecast.series.changing import fit_seasons
from deap_gnp.forecast.series.cycles import Cycles
from deap_gnp.forecast.series.seasons import Seasons

ROWS = np.arange(252)
NOISE = np.random.default_rng(0).normal(0, 0.5, 240)


def error_of_next_cycle(seasons, pattern):
    return np.abs(seasons.restore(np.zeros(12), ROWS[240:]) - pattern[240:]).mean()


def test_a_peak_that_moves_is_followed():
    pattern = 10 * np.sin(2 * np.pi * ROWS / 12 + ROWS / 150)
    values = pattern[:240] + NOISE
    followed = error_of_next_cycle(fit_seasons(values, [12], None), pattern)
    assert followed < error_of_next_cycle(Seasons.fit(values, 12), pattern) / 4


def test_a_fixed_pattern_stays_fixed():
    assert fit_seasons(10 * np.sin(2 * np.pi * ROWS[:240] / 12) + NOISE, [12], None).changes is None


@pytest.mark.parametrize(
    ("freq", "n_rows", "season", "nested", "waves"),
    [
        ("30min", 2000, None, [48, 336], []),
        ("30min", 700, None, [48], []),
        ("h", 20_000, None, [24, 168], [8765.82]),
        ("B", 600, None, [5], [260.8875]),
        ("D", 700, None, [7], []),
        ("D", 800, 7, [7], []),
        ("D", 800, (365, 7), [7], [365.2425]),
        ("D", 800, (7, 29.5), [7], [29.5]),
        ("MS", 100, None, [12], []),
    ],
)
def test_seasons_follow_from_the_dates_and_the_length(freq, n_rows, season, nested, waves):
    cycles = Cycles.of(Calendar.of(pd.date_range("2020", periods=n_rows, freq=freq)), n_rows, season)
    assert (cycles.nested, cycles.waves) == (nested, pytest.approx(waves))
