import json

import numpy as np
import pytest

from deap_gnp.forecast.ensemble.intervals import Calibration, interval_columns


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_pooled_errors_with_heavy_tails_are_covered_at_every_step(level):
    held_out, later = np.random.default_rng(0).standard_t(3, (2, 4000, 6)) * np.arange(1, 7)
    held_out[::2, 3:] = np.nan
    covered = np.abs(later) <= Calibration.fit(held_out).half_widths(level, 6)
    np.testing.assert_allclose(covered.mean(axis=0), level, atol=0.03)


def test_few_errors_give_intervals_that_still_hold():
    samples = np.random.default_rng(0).normal(size=(600, 6, 1))
    covered = [abs(errors[0, 0]) <= Calibration.fit(errors[1:]).half_widths(0.9, 1)[0] for errors in samples]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)


def test_unmeasured_steps_grow_as_a_random_walk_and_saving_changes_nothing():
    calibration = Calibration.fit(np.array([[1.0, np.nan], [-2.0, np.nan]]))
    widths = calibration.half_widths(0.9, 4)
    np.testing.assert_allclose(widths / widths[0], np.sqrt([1, 2, 3, 4]))
    saved = json.loads(json.dumps(vars(calibration), default=np.ndarray.tolist))
    assert Calibration.from_json(saved).half_widths(0.9, 4).tolist() == widths.tolist()


def test_no_error_gives_no_width():
    assert Calibration.fit(np.zeros((9, 2))).half_widths(0.9, 3).tolist() == [0, 0, 0]


def test_levels_name_their_columns():
    def bounds(level):
        return -level, level

    assert interval_columns(0.9, bounds) == {"lower": -0.9, "upper": 0.9}
    expected = [("lo-97.5", -0.975), ("lo-80", -0.8), ("hi-80", 0.8), ("hi-97.5", 0.975)]
    for levels in [97.5, 80], (0.8, 0.975):
        assert list(interval_columns(levels, bounds).items()) == expected
    for level in 90, [], [100], "0.9":
        with pytest.raises(ValueError, match="level"):
            interval_columns(level, bounds)
