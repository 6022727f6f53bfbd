"""A rule against holding: how far their Sharpe ratios, and the difference between them, can be trusted.

The intervals come from the delta method with a Newey-West variance, so they allow for fat tails, for spells of wild
and of calm bars, and for the two records' moving together.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from deap_gnp.trading.simulation.measures import Measures
from deap_gnp.trading.simulation.significance import LEVEL

_LEAST_BARS = 30  # for an interval to mean anything
_LEAST_RISK = 1e-12  # any less is rounding


class Estimate(NamedTuple):
    """A figure with its 95% interval. The ends are None if there are too few bars to tell."""

    value: float
    low: float | None
    high: float | None

    def text(self, form: str) -> str:
        """Return the figure in this format, and its interval in brackets."""
        if self.low is None or self.high is None:
            return format(self.value, form)
        return f"{self.value:{form}} ({1 - LEVEL:.0%} interval {self.low:{form}} to {self.high:{form}})"


class Contrast(NamedTuple):
    """How a rule compares with buy-and-hold. It prints as sentences.

    Attributes:
        rule_return: The rule's return over all the bars.
        holding_return: That of buy-and-hold.
        sharpe: The rule's Sharpe ratio, as `value`, `low` and `high`.
        holding_sharpe: That of buy-and-hold.
        difference: The rule's less that of buy-and-hold.
        holding: What the sentences call buy-and-hold.
    """

    rule_return: float
    holding_return: float
    sharpe: Estimate
    holding_sharpe: Estimate
    difference: Estimate
    holding: str

    @classmethod
    def of(cls, measures: Measures, holding: str = "buy-and-hold") -> Self:
        """Return the contrast between the two rows of a ledger: the rule's, and then buy-and-hold's."""
        sharpe, holding_sharpe = measures["sharpe"].tolist()
        of_rule, of_holding = (_influence(row) * np.sqrt(measures.yearly_bars) for row in measures.excess_returns)
        rule_return, holding_return = measures["return"].tolist()
        difference = _estimate(sharpe - holding_sharpe, of_rule - of_holding)
        estimates = _estimate(sharpe, of_rule), _estimate(holding_sharpe, of_holding), difference
        return cls(rule_return, holding_return, *estimates, holding)

    def to_json(self) -> dict[str, object]:
        """Return the figures by name, as `--json` prints them."""
        return {name: each._asdict() if isinstance(each, Estimate) else each for name, each in self._asdict().items()}

    def __str__(self) -> str:
        if np.allclose([self.rule_return, self.sharpe.value], [self.holding_return, self.holding_sharpe.value]):
            figures = f"a return of {self.rule_return:+z.1%}, and a Sharpe ratio of {self.sharpe.text('z.2f')}"
            return f"The rule matched {self.holding}, with {figures}."
        word = "better" if self.rule_return > self.holding_return else "worse"
        return (
            f"The rule did {word} than {self.holding}: {self.rule_return:+z.1%} against {self.holding_return:+z.1%}. "
            f"Its Sharpe ratio is {self.sharpe.text('z.2f')} against {self.holding_sharpe.value:z.2f}. "
            f"The difference, {self.difference.text('+z.2f')}, {self._judgment()}."
        )

    def _judgment(self) -> str:
        _, low, high = self.difference
        if low is None or high is None:
            return "rests on too few bars to judge"
        return "may well be luck" if low <= 0 <= high else "is more than luck usually makes"


def _influence(returns: np.ndarray) -> np.ndarray:
    """Return each bar's pull on the Sharpe ratio, whose error is about the mean of these."""
    risk = returns.std()
    if risk <= _LEAST_RISK:
        return np.zeros(len(returns))
    scores = (returns - returns.mean()) / risk
    return scores - returns.mean() / risk * (scores**2 - 1) / 2


def _estimate(value: float, influence: np.ndarray) -> Estimate:
    n_bars = len(influence)
    if n_bars < _LEAST_BARS:
        return Estimate(value, None, None)
    width = 1 + int(4 * (n_bars / 100) ** (2 / 9))  # Newey and West's rule for the number of lags
    # The sums over a sliding window give Bartlett's weights to the autocovariances.
    variance = np.sum(np.convolve(influence, np.ones(width)) ** 2) / (width * (n_bars - width))
    margin = float(stdtrit(n_bars / width, 1 - LEVEL / 2) * np.sqrt(variance / n_bars))
    return Estimate(value, value - margin, value + margin)
