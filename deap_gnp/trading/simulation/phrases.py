"""What a trader calls each indicator and its values, as in "the close is at least 2.4% below its level 3 bars ago".

Rules measure distances and bets in volatilities. Here those are percentages, at the last volatility of training.
"""

import math

import numpy as np

from deap_gnp.nodes import Function, Wording
from deap_gnp.trading.indicators.families import volatility
from deap_gnp.trading.indicators.features import threshold
from deap_gnp.trading.indicators.standard import Indicator, in_unit
from deap_gnp.trading.simulation.bets import BETS
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.stages import Band, Reading

# The indicators that measure how far one price is from another, with those two prices.
_DISTANCES = {
    "move": ("the close", "its level {bars} earlier"),
    "distance from average": ("the close", "its {n}-bar average"),
    "trend of averages": ("the {third}-bar average", "the {n}-bar average"),
    "gap": ("the open", "the close before"),
}
_SUBJECTS = {
    "RSI": "the {n}-bar RSI",
    "place in range": "the close's place in the {n}-bar range",
    "place among closes": "the close's place in the range of the last {n} closes",
    "rising volume": "the share of {n}-bar volume on rising bars",
    "volatility": "the {n}-bar volatility",
    "volume": "the {n}-bar volume",
    "weekday": "the day",
    "days from turn of month": "the number of days from a month's end",
    "hour": "the bar's time",
}
_TIMES = ("weekday", "hour")
_NO_DISTANCE = 1e-5  # in volatilities: what rounding leaves of the middle cut
_PRIORS = {bet.name: bet.prior for bet in BETS}


def bars_text(count: int) -> str:
    """Return "1 bar", "2 bars" and so on."""
    return "1 bar" if count == 1 else f"{count} bars"


class Phrases(Wording):
    """The words for one setup's betting rules. As a `Wording`, it labels a drawing in the same terms."""

    def __init__(self, setup: Setup) -> None:
        self.features = setup.features
        self.volatility = float(volatility(setup.instruments[-1].last_bars)[-1])
        self._by_name = {indicator.name: indicator for indicator in setup.features.indicators}

    def holds(self, reading: Reading, band: Band) -> str:
        """Say that an indicator lies in a band."""
        indicator = self.features.indicators[reading.indicator]
        subject, *reference = _named(indicator)
        place = f"{self._distance(indicator, band)} {reference[0]}" if reference else self._level(indicator, band)
        return f"{bars_text(reading.lag)} ago {subject} was {place}" if reading.lag else f"{subject} is {place}"

    def bet(self, function: Function, q: float) -> float:
        """Return what an action expects of a bar, in volatilities."""
        return _PRIORS[function.name] + (q if function.learns else 0.0)

    def expectation(self, function: Function, q: float) -> str:
        """Say what an action expects, and whether it has learnt that."""
        move = _percent(self.bet(function, q) * self.volatility, sign="+")
        return f"has learnt to expect {move} a bar" if function.learns else f"a fixed bet of {move} a bar"

    def title(self, function: Function, parameter: float) -> str:
        """Return what a node asks about, or how long an action lasts."""
        bars = bars_text(int(parameter))
        if len(function.outcomes) > 1:
            subject = " against ".join(_named(self._by_name[function.name]))
            return f"{subject}, {bars} ago" if parameter >= 1 else subject
        action = "bet" if function.learns else function.name
        return f"{action} for {bars}" if parameter >= 1 else action

    def learnt(self, function: Function, q: float) -> str:
        """Return the side that an action has learnt to take, and what it expects."""
        bet = self.bet(function, q)
        return f": {'buy' if bet > 0 else 'sell'}, expecting {_percent(bet * self.volatility, sign='+')}"

    def cut(self, function: Function, cut: float) -> str:
        """Return the indicator's value at this level."""
        indicator = self._by_name[function.name]
        quantiles = self.features.quantiles[function.name]
        value = float(np.clip(threshold(quantiles, cut), quantiles.values[0], quantiles.values[-1]))
        if _kind(indicator) in _DISTANCES:
            return _percent(self._change(indicator, value), sign="+")
        return _value_text(indicator, value)

    def _change(self, indicator: Indicator, value: float) -> float:
        """Undo the scaling of a distance, which is in volatilities over the indicator's period."""
        is_none = abs(value) < _NO_DISTANCE
        return 0.0 if is_none else math.expm1(value * self.volatility * math.sqrt(indicator.period))

    def _distance(self, indicator: Indicator, band: Band) -> str:
        low, high = (self._change(indicator, bound) for bound in band)
        if math.isfinite(band.low) and math.isfinite(band.high):
            return f"between {_offset(low)} and {_offset(high)}"
        if math.isfinite(band.low):
            if low < 0:
                return f"above, or less than {_offset(low)},"
            return f"more than {_offset(low)}" if low else "above"
        if high > 0:
            return f"below, or at most {_offset(high)},"
        return f"at least {_offset(high)}" if high else "at or below"

    def _level(self, indicator: Indicator, band: Band) -> str:
        above, up_to = ("after", "no later than") if _kind(indicator) in _TIMES else ("above", "at most")
        bounds = zip((above, up_to), band, strict=True)
        return " but ".join(f"{word} {_value_text(indicator, bound)}" for word, bound in bounds if math.isfinite(bound))


def _kind(indicator: Indicator) -> str | None:
    """A user's indicator may have taken the name of a built-in one."""
    return None if indicator.is_own else indicator.family or indicator.name


def _named(indicator: Indicator) -> list[str]:
    """Return what the indicator measures and, if it is a distance, from what."""
    kind = _kind(indicator)
    if kind is None:
        return [indicator.name]
    n = indicator.period
    templates = _DISTANCES.get(kind) or [_SUBJECTS[kind]]
    return [template.format(n=n, third=max(2, n // 3), bars=bars_text(n)) for template in templates]


def _value_text(indicator: Indicator, value: float) -> str:
    return f"{100 * value:.0f}" if _kind(indicator) == "RSI" else in_unit(value, indicator.unit)


def _offset(change: float) -> str:
    return f"{_percent(abs(change))} {'below' if change < 0 else 'above'}"


def _percent(share: float, sign: str = "") -> str:
    """Give two significant digits, since a bar of a minute moves a thousandth as much as one of a month."""
    digits = np.format_float_positional(100 * share, precision=2, fractional=False, trim="-", sign=bool(sign and share))
    return f"{digits}%"
