"""What must be true of a file's dates: they run one way, at a plausible spacing."""

import numpy as np
import pandas as pd

# Misplaced rows and appended downloads break the order a few times. Daily dates with day, month or year mixed up
# break it at least once a month, which is once in 31 rows.
_FEW_BREAKS = 3
_FEW_BREAKS_SHARE = 0.02
_MIN_STRETCH = 4  # rows, on average: a download holds a week at least
# A misplaced row has neighbours in time. A date with none within this many usual steps and days was mistyped.
_LONELY_STEPS = 10
_LONELY_DAYS = 7


def check_order(dates: pd.DatetimeIndex, notes: list[str], written: pd.Series | None = None) -> None:
    """Check that the rows run oldest first or newest first, but for a few misplaced rows or appended stretches.

    Args:
        dates: The dates in the file's own order. Missing and repeated ones are passed over.
        notes: A list to which a remark is added if some rows are out of order. Sorting them is left to the caller.
        written: The dates as the file has them. If they were sorted as text, that explains any order.

    Raises:
        ValueError: If the order is scrambled, or a date out of order lies far from all others.
    """
    dates = dates.dropna()
    breaks = find_breaks(dates)
    if not len(breaks):
        return
    place = f"{_text(dates[breaks[0] + 1])} follows {_text(dates[breaks[0]])}"
    are_many = len(breaks) > max(_FEW_BREAKS, _FEW_BREAKS_SHARE * len(dates))
    if are_many and not _are_whole_stretches(dates, breaks) and not _is_sorted_as_text(written):
        raise ValueError(
            f"{place}, and the dates break their order {len(breaks)} times, so they may be misread. If day and month "
            "are swapped, pass dayfirst= (--dayfirst or --monthfirst); if the dates are right, sort the rows by date"
        )
    mistyped = _lonely(dates).intersection(dates[breaks].append(dates[breaks + 1]))
    if len(mistyped):
        raise ValueError(f"{_text(mistyped[0])} is out of order and far from every other date: correct it in the file")
    notes.append(f"sorted the rows, which were out of order ({place})")


def find_breaks(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the rows after which the dates, of which none is missing, begin to run against their usual direction."""
    steps = np.sign(np.diff(dates.asi8))
    moves = np.flatnonzero(steps)
    usual_direction = 1 if steps.sum() >= 0 else -1
    against = steps[moves] != usual_direction
    begins = np.diff(against.astype(int), prepend=0) == 1
    return moves[begins]


def gaps_in_days(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the time from each different date to the next one in time."""
    return np.diff(dates.dropna().unique().sort_values().values) / np.timedelta64(1, "D")


def _are_whole_stretches(dates: pd.DatetimeIndex, breaks: np.ndarray) -> bool:
    """Downloads that were joined in any order do not interleave. Stretches of misread dates do."""
    if len(dates) < _MIN_STRETCH * len(breaks):
        return False
    starts = np.r_[0, breaks + 1]
    earliest = np.minimum.reduceat(dates.asi8, starts)
    latest = np.maximum.reduceat(dates.asi8, starts)
    in_time = np.argsort(earliest)
    return bool((latest[in_time][:-1] <= earliest[in_time][1:]).all())


def _is_sorted_as_text(written: pd.Series | None) -> bool:
    """A spreadsheet sorts 01/31/2024 before 02/01/2023. With two-digit years, that is a sign of misreading."""
    if written is None:
        return False
    text = written.dropna().astype(str)
    is_sorted = text.is_monotonic_increasing or text.is_monotonic_decreasing
    return is_sorted and bool(text.str.contains(r"\D\d{4}\b").all())


def _lonely(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    gaps = gaps_in_days(dates)
    to_nearest = np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf])
    return dates.unique().sort_values()[to_nearest > max(_LONELY_STEPS * np.median(gaps), _LONELY_DAYS)]


def _text(date: pd.Timestamp) -> str:
    return str(date).removesuffix(" 00:00:00")
