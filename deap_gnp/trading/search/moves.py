"""Which plans to try: the simplest first, then those near a good one, or grown from it."""

import numpy as np

from deap_gnp.nodes import Vocabulary
from deap_gnp.trading.indicators.features import MAX_LAG
from deap_gnp.trading.search.notches import IS_ROUND, REACH, ROUND
from deap_gnp.trading.search.shapes import (
    ALWAYS,
    ARMED,
    ARMED_TIMER,
    BOTH,
    EVENT,
    LATCH,
    N_SLOTS,
    NEVER,
    THRESHOLD,
    TIMER,
    make,
    negated,
    opposite,
)

_TAILS = 0.08, 0.18, 0.3  # the shares of bars on which a rare event happens
_LAGS, _DURATIONS = np.arange(MAX_LAG + 1), np.array([*range(2, 16), *range(16, 31, 2)])
_NUDGES = np.array([-ROUND, -2, -1, 1, 2, ROUND])


class Moves:
    """The events of a market, by the parts that they can play, and the plans that are made of them."""

    def __init__(self, levels: np.ndarray, vocabulary: Vocabulary) -> None:
        self.levels, patterns, rare = levels, [], []
        functions, columns = np.nonzero(np.isfinite(levels) & IS_ROUND)
        for number, judgment in enumerate(vocabulary.judgments):
            if not judgment.cuts:
                patterns += [(number, pattern, 0) for pattern in range(len(judgment.outcomes))]
            elif len(own := columns[functions == number]):
                for side in 0, 1:
                    nearest = own[abs(abs(levels[number, own] - side) - np.c_[list(_TAILS)]).argmin(axis=1)]
                    rare += [(number, side, column - REACH) for column in np.unique(nearest)]
        self.patterns = np.array(patterns, EVENT)
        self.rare = np.array(rare + patterns, EVENT)
        self.round = np.array(
            [(f, s, c - REACH) for f, c in zip(functions, columns, strict=True) for s in (0, 1)], EVENT
        )
        self.neutral = self.round[self.round["notch"] == 0]
        self.not_common = np.concatenate([self.rare, self.neutral])
        self.not_rare = np.concatenate([negated(np.array(rare, EVENT)), self.neutral])

    def simplest(self) -> list[np.ndarray]:
        """Return the plans to begin with, in groups, the simplest first."""
        side, notch, function = (self.round[field] for field in ("side", "notch", "function"))
        outer = self.round[np.where(side, notch > 0, notch < 0)]
        first, second = np.nonzero(
            (function[:, None] == function) & (side[:, None] != side) & ((notch[:, None] > notch) == side[:, None])
        )
        return [
            np.concatenate([make(ALWAYS, mirrored=(0, 1)), make(NEVER)]),
            np.concatenate([make(THRESHOLD, self.round), make(THRESHOLD, self.patterns, mirrored=(0, 1))]),
            make(LATCH, outer, opposite(outer)),
            make(THRESHOLD, self.neutral, lag=_LAGS),
            make(TIMER, self.rare, mirrored=(0, 1), lag=(0, 2, 4, 6), duration=(3, 6, 10, 16)),
            make(LATCH, outer, opposite(outer), lag=(2, 4, 7)),
            make(THRESHOLD, self.rare, mirrored=0, lag=_LAGS),
            make(LATCH, self.round[first], self.round[second]),
            make(ARMED_TIMER, self.rare[:, None], self.neutral, duration=(5, 10)),
        ]

    def near(self, plan: np.void) -> list[np.ndarray]:
        """Return the plan with one number changed a little."""
        shape, events = plan["shape"], plan["events"]
        changes = [_varied(plan, "lag", _LAGS)] if N_SLOTS[shape] else []
        if plan["duration"]:
            changes.append(_varied(plan, "duration", _DURATIONS[abs(_DURATIONS - plan["duration"]) <= 4]))
        for slot in range(N_SLOTS[shape]):
            options = events[slot : slot + 1].repeat(len(_NUDGES))
            options["notch"] += _NUDGES
            changes += _replaced(plan, slot, options)
        return changes

    def far(self, plan: np.void) -> list[np.ndarray]:
        """Return the plan with another event in one slot, and larger shapes that hold its events."""
        shape, (a, b, _) = plan["shape"], plan["events"]
        pool = self.not_rare if shape == BOTH else self.not_common
        changes = [each for slot in range(N_SLOTS[shape]) for each in _replaced(plan, slot, pool)]
        same = {"mirrored": plan["mirrored"], "lag": plan["lag"]}
        if shape == THRESHOLD:
            changes += [make(BOTH, a, self.not_rare, **same), make(BOTH, negated(a), self.not_rare, mirrored=1)]
            changes += [make(LATCH, a, pool, **same), make(LATCH, pool, negated(a), **same)]
        elif shape == TIMER:
            changes += [make(LATCH, a, pool, **same)]
            changes += [make(ARMED_TIMER, *pair, duration=plan["duration"], **same) for pair in ((a, pool), (pool, a))]
        elif shape == LATCH:
            changes += [make(ARMED, a, pool, b, **same), make(ARMED, pool, a, b, **same)]
            changes += [make(ARMED, b, pool, a, mirrored=1 - plan["mirrored"])]
        elif shape == ARMED_TIMER:
            changes += [make(ARMED, a, b, np.append(pool, opposite(a)), **same)]
        return changes

    def exist(self, plans: np.ndarray) -> np.ndarray:
        """Return whether each plan's notches all have a cut."""
        events = plans["events"][:, : N_SLOTS[plans["shape"][0]]]
        cuts = self.levels[events["function"], REACH + events["notch"].clip(-REACH, REACH)]
        sides_fit = np.isinf(cuts) | (events["side"] < 2)
        return (~np.isnan(cuts) & sides_fit & (abs(events["notch"]) <= REACH) & (events["side"] >= 0)).all(axis=1)


def _varied(plan: np.void, field: str, values: np.ndarray) -> np.ndarray:
    plans = np.repeat(plan, len(values))
    plans[field] = values
    return plans


def _replaced(plan: np.void, slot: int, options: np.ndarray) -> list[np.ndarray]:
    """Return the plan with each option in the slot; and, if a later slot holds its opposite, with both changed."""
    plans = np.repeat(plan, len(options))
    plans["events"][:, slot] = options
    last = N_SLOTS[plan["shape"]] - 1
    if slot == last or plan["events"][last] != opposite(plan["events"][slot]):
        return [plans]
    paired = plans.copy()
    paired["events"][:, last] = opposite(options)
    return [plans, paired]
