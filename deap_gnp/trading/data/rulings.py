"""Stopping at a bar that the file does not settle, and the user's word on it: the option `jumps`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

REAL = "real"
ADJUST = "adjust"
DROP = "drop"
EVERY_DATE = "all"
_MAX_DATES_SHOWN = 5


@dataclass(frozen=True)
class Ruling:
    """What the user says of the bars at one time, or on one day."""

    start: pd.Timestamp
    end: pd.Timestamp
    word: str
    ratio: float | None = None  # new shares for each old one, if a split was spelt out

    def covers(self, dates: pd.Index) -> np.ndarray:
        """Return which of the dates the ruling is about."""
        return np.asarray((dates >= self.start) & (dates <= self.end))


def parse_rulings(jumps: Mapping[str, str] | None) -> list[Ruling]:
    """Return the rulings in a mapping such as {"2021-09-06": "real"}."""
    if not isinstance(jumps, Mapping | None):
        raise ValueError(f"jumps must be a dict such as {{'2021-09-06': 'real'}}, not {jumps!r}")
    return [_parse(str(date), str(word).strip().lower()) for date, word in (jumps or {}).items()]


def _parse(date: str, word: str) -> Ruling:
    if date == EVERY_DATE:
        if word != REAL:
            raise ValueError(f"all jumps can only be declared real: give {word!r} with a date")
        return Ruling(pd.Timestamp.min.ceil("D"), pd.Timestamp.max.floor("D"), word)
    start = pd.to_datetime(date, format="ISO8601", errors="coerce")
    if pd.isna(start) or start.tz or len(date) < len("20210906"):
        raise ValueError(f"{date!r} is not the date of a jump: write it as 2021-09-06 or 2021-09-06 14:00")
    end = start if ":" in date else start + pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)
    if word in (REAL, ADJUST, DROP):
        return Ruling(start, end, word)
    new, _, old = word.partition(":")
    shares = pd.to_numeric([new, old], errors="coerce")
    if not all(0 < count < math.inf for count in shares):
        raise ValueError(f"the jump of {date} must be real, adjust, drop, or a split such as 3:2, not {word!r}")
    return Ruling(start, end, ADJUST, float(shares[0] / shares[1]))


def ruled(dates: pd.Index, rulings: list[Ruling], word: str) -> np.ndarray:
    """Return which of the dates the user has said this word of."""
    covered = np.zeros(len(dates), bool)
    for ruling in rulings:
        if ruling.word == word:
            covered |= ruling.covers(dates)
    return covered


def date_text(date: pd.Timestamp) -> str:
    """Return a date, with its time unless that is midnight."""
    return str(date).removesuffix(" 00:00:00")


def refuse(bad: pd.Series, fault: str) -> None:
    """Stop at the first date that is marked as bad, if any is."""
    if bad.any():
        raise ValueError(f"{date_text(bad.idxmax())}: {fault}")


def ask_for_ruling(bad: pd.Series, fault: str, word: str = DROP, *, may_be_real: bool = False) -> None:
    """Stop at the first date that is marked as bad, if any is, and name the option that settles it."""
    if not bad.any():
        return
    first, *later = map(date_text, bad.index[bad][:_MAX_DATES_SHOWN])
    effect = "leave the bar out" if word == DROP else "rescale the earlier prices"
    argument = f'"{first}={word}"' if " " in first else f"{first}={word}"
    message = f"{first}: {fault}. To {effect}, pass jumps={{'{first}': '{word}'}} (in the command, --jump {argument})"
    if may_be_real:
        message += f"; if the market did move so, say {REAL} in place of {word}"
    if later:
        message += f". Of {bad.sum()} such bars, the next are at {', '.join(later)}"
    raise ValueError(message)
