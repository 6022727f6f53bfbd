"""Made-up markets whose hidden rule is drawn at random, so that no search can be built around the answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from deap_gnp.datasets.planted import Planted, planted_bars
from deap_gnp.support import checks

_LEAD = 250  # bars of plain noise before the first, for the indicators to read
_PERIODS = (3, 60)  # drawn evenly in their logs
_DELAYED_SHARE = 0.2  # of the conditions
_LONGEST_DELAY = 6
_DURATIONS = (3, 15)
_SPELL_BETWEEN_REVERSALS = (500, 1_100)
_TRIAL_BARS = 2_000  # of noise, on which a condition's level is set
# A rule is drawn again unless it is long on such a share of the bars, and changes sides on such a share.
_EXPOSURE = (0.25, 0.75)
_TURNOVER = (0.01, 0.3)


def _rsi(prices: np.ndarray, _: np.ndarray, n: int) -> float:
    moves = np.diff(prices[-4 * n :])
    moves = moves * (1 - 1 / n) ** np.arange(len(moves))[::-1]
    return moves.clip(0).sum() / np.abs(moves).sum()


# Each reads the log prices and the volumes so far, over a period. The number is how often it is drawn.
_INDICATORS: dict[Callable[[np.ndarray, np.ndarray, int], float], float] = {
    lambda prices, _, n: prices[-1] - prices[-1 - n]: 0.2,
    lambda prices, _, n: prices[-1] - prices[-n:].mean(): 0.17,
    _rsi: 0.17,
    lambda prices, _, n: (prices[-1] - prices[-1 - n :].min()) / np.ptp(prices[-1 - n :]): 0.15,
    lambda prices, volumes, n: volumes[-n:] @ (np.diff(prices[-1 - n :]) > 0) / volumes[-n:].sum(): 0.13,
    lambda prices, _, n: prices[-max(2, n // 3) :].mean() - prices[-2 - n :].mean(): 0.08,
    lambda prices, _, n: np.square(np.diff(prices[-1 - n :])).sum(): 0.05,
    lambda _, volumes, n: volumes[-n:].mean(): 0.05,
}


class _Condition(NamedTuple):
    indicator: Callable[[np.ndarray, np.ndarray, int], float]
    period: int
    delay: int
    sign: int
    level: float = 0.0

    def value(self, prices: np.ndarray, volumes: np.ndarray, bar: int) -> float:
        """The indicator as it is known before this bar, turned so that the condition asks for a high value."""
        end = bar - self.delay
        return self.sign * self.indicator(prices[:end], volumes[:end], self.period)


class Form(NamedTuple):
    """A way to join conditions.

    Attributes:
        shares: For each condition, the range of the share of bars on which it holds.
        step: From the conditions' answers, the memory and the duration, returns the new memory.
        rises: Whether the market is expected to rise, given that memory.
    """

    shares: Sequence[tuple[float, float]]
    step: Callable[[Sequence[bool], int, int], int]
    rises: Callable[[int], bool] = lambda memory: memory > 0


_EVEN = (0.35, 0.65)
_RARE = (0.05, 0.3)
FORMS = {
    "one": Form([(0.3, 0.7)], lambda yes, *_: yes[0]),
    "both": Form([(0.5, 0.8)] * 2, lambda yes, *_: all(yes)),
    "all three": Form([(0.65, 0.85)] * 3, lambda yes, *_: all(yes)),
    "both or a third": Form([(0.4, 0.7), (0.4, 0.7), (0.15, 0.35)], lambda yes, *_: (yes[0] and yes[1]) or yes[2]),
    "majority": Form([_EVEN] * 3, lambda yes, *_: sum(yes) >= 2),
    "if else": Form([_EVEN] * 3, lambda yes, *_: yes[1] if yes[0] else yes[2]),
    "latch": Form([_RARE] * 2, lambda yes, memory, _: yes[0] or (memory and not yes[1])),
    "band": Form([_RARE] * 2, lambda yes, memory, _: yes[0] or (memory and not yes[1])),
    "timer": Form([(0.05, 0.2)], lambda yes, memory, duration: duration if yes[0] else memory - 1),
    "sequence": Form(
        [(0.1, 0.3), (0.25, 0.5), (0.08, 0.25)],
        lambda yes, memory, _: (memory + yes[memory]) % 3,
        rises=lambda memory: memory == 2,
    ),
    "latch on both": Form(
        [(0.25, 0.5), (0.25, 0.5), (0.05, 0.25)], lambda yes, memory, _: (yes[0] and yes[1]) or (memory and not yes[2])
    ),
    "timer on both": Form([(0.2, 0.45)] * 2, lambda yes, memory, duration: duration if all(yes) else memory - 1),
}


def random_market(
    n_bars: int = 9_000,
    seed: int = 0,
    *,
    form: str | None = None,
    reverses: bool = False,
    volatility: float = 0.012,
    edge: float = 1 / 6,
) -> Planted:
    """Return a market that follows a hidden rule of one to three conditions, all drawn at random.

    A condition asks whether an indicator, over some period and perhaps some bars ago, is beyond some level.

    Args:
        n_bars: How many bars to make.
        seed: One seed gives one rule and one market.
        form: How the conditions are joined, and what the rule remembers: one of `FORMS`; by default any.
        reverses: The rule turns into its opposite every 500 to 1,100 bars.
        volatility: The standard deviation of a bar's log return.
        edge: The expected log return in volatilities: plus this when the rule says so, and otherwise minus this.

    Returns:
        The prices, the best position and each bar's expected return.

    Raises:
        ValueError: If an argument is out of range.

    Example:
        >>> from deap_gnp import datasets
        >>> prices, best_position, _ = datasets.random_market(600, seed=1, form="latch")
        >>> len(prices), sorted(set(best_position))
        (600, [0, 1])
    """
    checks.whole("n_bars", n_bars, 500, 80_000)
    checks.number("volatility", volatility, 1e-6, 0.2)
    checks.number("edge", edge, 0, 1)
    rng = np.random.default_rng(checks.whole("seed", seed, 0))
    form = list(FORMS)[rng.integers(len(FORMS))] if form is None else checks.choice("form", form, FORMS)
    while True:
        conditions = _draw_conditions(form, rng)
        is_opposite = _draw_reversals(n_bars, reverses, rng)
        volumes = np.exp(0.3 * rng.normal(size=_LEAD + n_bars))
        prices, says_rise = _simulate(FORMS[form], conditions, is_opposite, volumes, edge, rng)
        turnover = np.mean(says_rise[1:] != says_rise[:-1])
        if _EXPOSURE[0] < says_rise.mean() < _EXPOSURE[1] and _TURNOVER[0] < turnover < _TURNOVER[1]:
            closes = 100 * np.exp(volatility * (prices[_LEAD - 1 :] - prices[_LEAD - 1]))
            return planted_bars(
                closes, (1e6 * volumes[_LEAD:]).round(), says_rise != is_opposite, volatility, edge, rng
            )


def _draw_conditions(form: str, rng: np.random.Generator) -> list[_Condition]:
    trial_prices = rng.normal(size=_LEAD + _TRIAL_BARS).cumsum()
    trial_volumes = np.exp(0.3 * rng.normal(size=len(trial_prices)))
    conditions: list[_Condition] = []
    for shares in FORMS[form].shares:
        condition = _Condition(
            indicator=list(_INDICATORS)[rng.choice(len(_INDICATORS), p=list(_INDICATORS.values()))],
            period=int(np.exp(rng.uniform(*np.log(_PERIODS)))),
            delay=int(rng.integers(1, _LONGEST_DELAY + 1)) if rng.random() < _DELAYED_SHARE else 0,
            sign=int(rng.choice([-1, 1])),
        )
        if form == "band" and conditions:  # it leaves at the other end of the indicator that it enters on
            condition = conditions[0]._replace(sign=-conditions[0].sign)
        values = [condition.value(trial_prices, trial_volumes, bar) for bar in range(_LEAD, len(trial_prices), 2)]
        conditions.append(condition._replace(level=float(np.quantile(values, 1 - rng.uniform(*shares)))))
    return conditions


def _draw_reversals(n_bars: int, reverses: bool, rng: np.random.Generator) -> np.ndarray:
    """Return for each bar whether the market does the opposite of what the rule says."""
    is_opposite = np.full(n_bars, rng.random() < 0.5)
    bar = 0
    while reverses and bar < n_bars:
        bar += int(rng.integers(*_SPELL_BETWEEN_REVERSALS))
        is_opposite[bar:] ^= True
    return is_opposite


def _simulate(
    form: Form,
    conditions: list[_Condition],
    is_opposite: np.ndarray,
    volumes: np.ndarray,
    edge: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log prices in volatilities, lead included, and what the rule said before each later bar."""
    duration = int(rng.integers(_DURATIONS[0], _DURATIONS[1] + 1))
    noise = rng.normal(size=len(volumes))
    prices = noise.cumsum()
    says_rise = np.zeros(len(is_opposite), bool)
    memory = 0
    for number, bar in enumerate(range(_LEAD, len(prices))):
        answers = [bool(each.value(prices, volumes, bar) > each.level) for each in conditions]
        memory = int(form.step(answers, memory, duration))
        says_rise[number] = form.rises(memory)
        prices[bar] = prices[bar - 1] + noise[bar] + (edge if says_rise[number] != is_opposite[number] else -edge)
    return prices, says_rise
