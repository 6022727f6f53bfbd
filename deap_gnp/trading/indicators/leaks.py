"""Tests that an indicator does not see the future."""

from itertools import product

import numpy as np
import pandas as pd

from deap_gnp.trading.indicators.standard import Indicator

_N_CUTS = 8  # of each kind: evenly spread, and at the highest values, the lowest and the largest jumps
_LATER_BARS = 200  # that a cut takes away
_HORIZONS = (1, 2, 3, 5, 10, 20)  # bars ahead
_MAX_CORRELATION = 0.6  # with a later return; real edges are below 0.2
_STANDARD_ERRORS = 5  # by which a correlation must also stand out from chance
_MAX_EXPLAINED = 0.9  # the share that later returns may explain of what earlier ones do not
_MAX_REACH = 30  # bars on each side in that regression
_BARS_A_TERM = 6  # fewer would let the regression fit noise
_RIDGE = 1e-14  # keeps it solvable where prices are flat
_LEAST_CHANCE = 1e-7  # of a flag never being wrong by luck; small, since some hundred such tests are made
_TURN_DELAYS = (0, 1, 2)  # a flag may come so many bars after the turn that it marks
_MAX_WINDOW = 101  # the widest centred window that a flag is compared with
_SAME_FLAG = 0.9  # of the bars on which either of two flags is raised, the share on which both are
_MOSTLY_RAISED = 0.7
_LEAST_LABELS = 5  # fewer flags could fall on the largest moves by luck


def refuse_leaks(indicator: Indicator, bars: pd.DataFrame) -> None:
    """Check an indicator on the training bars.

    Raises:
        ValueError: If later bars change its values, or it foretells prices as nothing honest does.
    """
    dated = bars
    bars = bars.reset_index(drop=True)
    values = pd.Series(indicator.values(dated)).replace([np.inf, -np.inf], np.nan)
    values.iloc[: indicator.warm_up - 1] = np.nan
    if values.isna().all():
        return
    # A ready-made column passes the first test however it was made, so the others look at the values alone.
    fault = (
        _changes_with_later_bars(indicator, values, dated)
        or _foretells_returns(values, bars["close"])
        or _is_made_of_later_returns(values, bars["close"])
        or _labels_later_moves(values, bars)
        or _marks_turns(values, bars)
        or _matches_a_centred_window(values, bars)
    )
    if fault:
        raise ValueError(
            f"the indicator {indicator.name!r} sees the future: {fault}. Move each value to the bar when it was known"
        )


def _changes_with_later_bars(indicator: Indicator, values: pd.Series, bars: pd.DataFrame) -> str | None:
    # A flag for a rare event shows its leak only where it is raised, so cut at the jumps and extremes too.
    known = values.dropna()
    cuts = [
        known.nlargest(_N_CUTS),
        known.nsmallest(_N_CUTS),
        known.diff().abs().nlargest(_N_CUTS),
        known.iloc[:: len(known) // _N_CUTS + 1],
    ]
    for last in pd.concat(cuts).index.unique():
        first = max(0, last - 2 * (indicator.history or indicator.warm_up))
        cut = indicator.values(bars.iloc[first : last + 1])
        uncut = indicator.values(bars.iloc[first : last + _LATER_BARS])
        used = slice(indicator.warm_up - 1, len(cut))  # KST, for one, fills its first bars from all the others
        if not np.allclose(cut[used], uncut[used], rtol=1e-9, atol=1e-12, equal_nan=True):
            return "later bars change its earlier values"
    return None


def _foretells_returns(values: pd.Series, close: pd.Series) -> str | None:
    clues = pd.DataFrame({"value": values, "change": values.diff(), "to price": values / close}).rank()
    for ahead in _HORIZONS:
        chance_level = _STANDARD_ERRORS * np.sqrt(ahead / values.count())
        if chance_level >= 1:
            break
        with np.errstate(all="ignore"):
            correlation = clues.corrwith((close.shift(-ahead) / close).rank()).abs().max()
        if correlation > max(_MAX_CORRELATION, chance_level):
            return f"it knows the price {ahead} bars on"
    return None


def _is_made_of_later_returns(values: pd.Series, close: pd.Series) -> str | None:
    """Find centred averages and the like: earlier returns explain a part of them, and later ones all the rest."""
    reach = min(_MAX_REACH, values.count() // (2 * _BARS_A_TERM + 2))
    returns = np.log(close).diff()
    around = np.column_stack([np.ones(len(close)), *(returns.shift(-ahead) for ahead in range(-reach, reach + 1))])
    for clue in values.to_numpy(), (values / close).to_numpy():
        rows = np.isfinite(around).all(axis=1) & np.isfinite(clue)
        by_earlier = _unexplained(clue[rows], around[rows, : reach + 2])
        by_all = _unexplained(clue[rows], around[rows])
        is_rounding = by_earlier <= 1e-12 * np.sum(clue[rows] ** 2)
        if not is_rounding and by_all < (1 - _MAX_EXPLAINED) * by_earlier:
            return "it is computed from later prices, as a centred average is"
    return None


def _unexplained(target: np.ndarray, terms: np.ndarray) -> float:
    # By the normal equations: LAPACK's least squares starts threads, and stalls when other runs have the cores.
    products = np.einsum("ij,ik->jk", terms, terms) + _RIDGE * np.eye(terms.shape[1])
    weights = np.linalg.solve(products, np.einsum("ij,i->j", terms, target))
    return float(np.sum((target - np.einsum("ij,j->i", terms, weights)) ** 2))


def _flags(values: pd.Series) -> list[np.ndarray]:
    """Return the ways in which the values single out some bars."""
    low, middle, high = values.quantile([0.05, 0.5, 0.95])
    return [flag.to_numpy() for flag in (values <= low, values < middle, values > middle, values >= high)]


def _labels_later_moves(values: pd.Series, bars: pd.DataFrame) -> str | None:
    """Find labels such as "falls 5% within a week", which are raised before the largest moves and before no others."""
    flags = _flags(values)
    has_value = values.notna().to_numpy()
    close = bars["close"].to_numpy()
    for ahead in range(1, max(_HORIZONS) + 1):
        highest = [bars[column].rolling(ahead).max() for column in ("high", "close")]
        lowest = [bars[column].rolling(ahead).min() for column in ("low", "close")]
        for later in bars["close"], *highest, *lowest:
            moves = later.shift(-ahead).to_numpy() / close
            known = has_value & ~np.isnan(moves)
            if any(_lie_apart(moves[known & flag], moves[known & ~flag]) for flag in flags):
                return f"it labels the largest moves of the next {ahead} bars"
    return None


def _lie_apart(first: np.ndarray, second: np.ndarray) -> bool:
    if min(len(first), len(second)) < _LEAST_LABELS:
        return False
    return bool(first.min() > second.max() or first.max() < second.min())


def _marks_turns(values: pd.Series, bars: pd.DataFrame) -> str | None:
    """Find flags, such as a centred five-bar low, that the price always falls into and then never once falls below."""
    flags = _flags(values)
    sides = [("low", 1, "lower"), ("close", 1, "lower"), ("high", -1, "higher"), ("close", -1, "higher")]
    for (column, sign, word), delay in product(sides, _TURN_DELAYS):
        # Relative to the close, and upside down for highs, so that every turn is a low.
        price = sign * np.log(bars[column])
        close = sign * np.log(bars["close"].to_numpy())
        latest_low = price.shift(delay).to_numpy() - close
        rose_into_it = (price.diff().shift(delay) > 0).to_numpy()
        at_lows = [flag for flag in flags if not rose_into_it[flag].any()]
        for flag, ahead in product(at_lows, _HORIZONS):
            coming_low = price.rolling(ahead).min().shift(-ahead).to_numpy() - close
            if _never_breaks(flag, latest_low, coming_low, ahead):
                return f"it marks turns that a {word} {column} never follows, as a centred window does"
    return None


def _never_breaks(flag: np.ndarray, latest_low: np.ndarray, coming_low: np.ndarray, ahead: int) -> bool:
    """Whether the low holds at every flagged bar, and luck cannot explain that."""
    if (coming_low < latest_low)[flag].any():
        return False
    held = np.flatnonzero(flag & (coming_low > latest_low))
    separate = held[np.diff(held, prepend=-ahead) >= ahead]  # overlapping spans are not more evidence
    # A low that is far below the close holds easily, so each bar has a chance of its own.
    all_lows = np.sort(coming_low[~np.isnan(coming_low)])
    chances = 1 - np.searchsorted(all_lows, latest_low[separate]) / max(len(all_lows), 1)
    return bool(np.log(chances).sum() < np.log(_LEAST_CHANCE))


def _matches_a_centred_window(values: pd.Series, bars: pd.DataFrame) -> str | None:
    """Compute the usual centred flags and compare. That finds those too rare or too weak for the other tests."""
    if values.nunique() > 3:  # a flag is up, down or neither
        return None
    flags = _flags(values)
    close = bars["close"]
    for width in range(3, _MAX_WINDOW + 1):
        closes = close.rolling(width, center=True)
        average = closes.mean()
        known = (average.notna() & values.notna()).to_numpy()
        centred = {
            "low": bars["low"] == bars["low"].rolling(width, center=True).min(),
            "high": bars["high"] == bars["high"].rolling(width, center=True).max(),
            "lowest close": close == closes.min(),
            "highest close": close == closes.max(),
            "average": close > average,
        }
        for name, template in centred.items():
            if any(_is_same_flag(flag[known], template.to_numpy()[known]) for flag in flags):
                return f"it follows the {name} of a centred window of about {width} bars"
    return None


def _is_same_flag(first: np.ndarray, second: np.ndarray) -> bool:
    both = np.count_nonzero(first & second)
    either = np.count_nonzero(first | second)
    # In a steady trend or on flat prices, a flag that is nearly always raised would match by that alone.
    return bool(both >= _LEAST_LABELS and _SAME_FLAG * either <= both <= _MOSTLY_RAISED * len(first))
