"""Between a rule and its account: which side its bets repay, what the filter allows, and how large a position is."""

from functools import cached_property

import numpy as np

from deap_gnp.trading.simulation.betting_world import volatility_before
from deap_gnp.trading.simulation.ledger import Quotes
from deap_gnp.trading.simulation.positions import Spells, positions_for
from deap_gnp.trading.simulation.risk_evidence import account_growth, corrected
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.sizing import sizes
from deap_gnp.trading.simulation.span import Span


class Dealer:
    """Applies a setup's terms to one span of bars, in training and in a test alike.

    Args:
        setup: What training settled.
        span: The bars.
        allowed: Whether the user's filter lets a position be held from each bar's open.
    """

    def __init__(self, setup: Setup, span: Span, allowed: np.ndarray) -> None:
        self.setup = setup
        self.terms = setup.terms
        self.span = span
        self.allowed = allowed

    def follow(self, bets: np.ndarray, before: Spells) -> tuple[np.ndarray, Spells]:
        """Return each bar's side, where a bet repays the costs and the rates; and what to carry on from."""
        return positions_for(bets, self._costs, self.setup.exit_position, before, self._carry)

    def sides(self, bets: np.ndarray) -> np.ndarray:
        """Return the sides for rows of bets, each of which begins afresh."""
        return self._sides(bets, self._carry)

    def positions(self, sides: np.ndarray) -> np.ndarray:
        """Apply the filter and the sizing. Sides of the wrong length are left for `Backtest` to refuse."""
        if sides.shape[-1:] != self.allowed.shape:
            return sides
        sides = self._filtered(sides)
        return sides * self._sizes if self.terms.target_volatility else sides

    def growth(self, plain_growth: np.ndarray, bets: np.ndarray, quotes: Quotes) -> np.ndarray:
        """Correct the growth of each row of bets for stops, sizing and rates. See `risk_evidence`."""
        if self.terms.is_plain:
            return plain_growth
        volatility = self._volatility
        units = volatility
        if self.terms.target_volatility:  # one usual risk, so a size that the leverage holds down counts for less
            units = np.full_like(volatility, np.mean(self._sizes * volatility))
        sides = self.sides(bets)
        with_terms = account_growth(bets, self.positions(sides), quotes, self.terms, volatility, units)

        plain_sides = self._sides(bets, np.zeros_like(self._carry)) if self._carry.any() else sides
        plain = account_growth(bets, self._filtered(plain_sides), quotes, self.terms.plain(), volatility, volatility)
        return corrected(plain_growth, plain, with_terms)

    def _sides(self, bets: np.ndarray, carry: np.ndarray) -> np.ndarray:
        return np.array([positions_for(row, self._costs, self.setup.exit_position, Spells(), carry)[0] for row in bets])

    def _filtered(self, sides: np.ndarray) -> np.ndarray:
        return sides * self.allowed if self.setup.filter else sides

    @cached_property
    def _sizes(self) -> np.ndarray:
        return sizes(self.span.bars["close"], self.span.first, self.terms, self.setup.yearly_bars)

    @cached_property
    def _volatility(self) -> np.ndarray:
        return volatility_before(self.span.bars)[self.span.first :]

    @cached_property
    def _costs(self) -> np.ndarray:
        """What one trade costs at each bar, in volatilities."""
        return (self.terms.cost + self.terms.slippage) / self._volatility

    @cached_property
    def _carry(self) -> np.ndarray:
        """What being long, and being short, costs at each bar, in volatilities."""
        rates = [self.terms.interest_rate, self.terms.borrow_rate]
        if not any(rates):
            return np.zeros((2, len(self.allowed)))
        return np.outer(rates, 1 / (self.setup.yearly_bars * self._volatility))
