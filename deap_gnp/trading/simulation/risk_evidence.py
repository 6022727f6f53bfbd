"""What stops, sizing and rates add to the evidence for a rule's bets, or take from it.

The betting world pays each bet the market's move. Here each bet is paid the return of the rule's own account instead.
That is done twice, under the plain terms and under the full ones, and the betting world's score is corrected by the
difference. So it stays on the scale of evidence, and becomes the plain score as the stops widen and the rates fall.
"""

import numpy as np

from deap_gnp.engine.jit import kernel
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.betting_world import MAX_MOVE
from deap_gnp.trading.simulation.ledger import Ledger, Quotes, ledger


def corrected(growth: np.ndarray, plain: np.ndarray, with_terms: np.ndarray) -> np.ndarray:
    """Return the betting world's growth, with the plain account's part of it replaced by that under the full terms.

    The rest is credit for bets that no position stood behind, such as on a fall without shorting. It is kept only as
    far as the account's gains survive the terms, so that it cannot pay for a rule that loses under them.
    """
    untraded = growth - plain
    surviving = np.divide(with_terms, plain, out=np.ones_like(plain), where=plain > 0).clip(0, 1)
    return with_terms + np.minimum(untraded, surviving * untraded)


def account_growth(
    bets: np.ndarray, positions: np.ndarray, quotes: Quotes, terms: Terms, volatility: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """Return each rule's growth as a bettor who stakes on the rule's own account.

    Args:
        bets: Rules x bars.
        positions: The same, already sized.
        quotes: The bars.
        terms: Those of the account.
        volatility: Of the price, at each bar.
        units: The usual size of the account's return at each bar while it holds a position.
    """
    # A bet runs from one open to the next, so that is where the account is valued.
    by_opens = quotes._replace(closes=np.append(quotes.opens[1:], quotes.closes[-1]))
    book = ledger(positions, by_opens, terms)
    cash_returns = terms.interest_rate * quotes.years
    return _growth(bets, book, terms.cash, cash_returns, quotes.opens * volatility, units)


@kernel
def _growth(
    bets: np.ndarray, book: Ledger, cash: float, cash_returns: np.ndarray, share_risks: np.ndarray, units: np.ndarray
) -> np.ndarray:
    growth = np.zeros(len(bets))
    for rule in range(len(bets)):
        equity = cash
        for bar in range(bets.shape[1]):
            if equity <= 0:
                break
            stake = abs(bets[rule, bar])
            move = (book.equity[rule, bar] / equity - 1 - cash_returns[bar]) / units[bar]
            risk = stake * book.shares[rule, bar] * share_risks[bar] / (equity * units[bar])
            growth[rule] += stake * min(max(move, -MAX_MOVE), MAX_MOVE) - risk * risk / 2
            equity = book.equity[rule, bar]
    return growth
