"""From the shares of equity that a model wants to the orders that a broker takes."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from deap_gnp.support import checks
from deap_gnp.trading.simulation.account import Terms, fill_price, whole_lots

Holdings: TypeAlias = Mapping[str, float]  # the shares held of each instrument, negative when short

_MOST = 1e15  # shares, or cash
_DECIMALS = 9  # of a share; any more are rounding errors
_DIGITS = 3  # without lots, a holding is in whole shares, or in fractions where it would have fewer digits than this
_NEGLIGIBLE = 0.01  # a holding that is within this share of its target is not worth an order


class Order(NamedTuple):
    """What to trade of one instrument at the next open.

    Attributes:
        instrument: Its name.
        shares: How many to buy, or to sell if negative.
        held: How many are held before the order, negative when short.
        price: The last close, by which the order was sized.
    """

    instrument: str
    shares: float
    held: float
    price: float

    @property
    def target(self) -> float:
        """How many shares are held after the order."""
        return round(self.held + self.shares, _DECIMALS)

    @property
    def action(self) -> str:
        """The order in a broker's words: "buy", "sell", "sell short", "cover", two of those, or "hold"."""
        return action(self.held, self.target)

    def __str__(self) -> str:
        if not self.shares:
            return f"{self.instrument}: no order; keep {_holding_text(self.held)}."
        order = f"{self.action} {_count(abs(self.shares))} shares at about {self.price:,.6g}"
        return f"{self.instrument}: {order}, to hold {_holding_text(self.target)}."


def action(held: float, target: float) -> str:
    """Return the words for going from one holding to another."""
    if held * target < 0:
        return "sell and sell short" if held > 0 else "cover and buy"
    if target == held:
        return "hold"
    if min(held, target) < 0:
        return "cover" if target > held else "sell short"
    return "buy" if target > held else "sell"


def equity_of(holdings: Holdings, cash: float | None, closes: Mapping[str, float]) -> float:
    """Return an account's value at these closes.

    Raises:
        ValueError: If the cash is not given, a number is not one, a holding has no price, or nothing is left.
    """
    if cash is None:
        raise ValueError(
            "orders in shares need the account's cash, even if it is 0: pass cash= (in the command, --cash)"
        )
    if not isinstance(holdings, Mapping):
        raise ValueError(f"holdings must be a dict from instruments to shares, not {type(holdings).__name__}")
    held = {name: checks.number(f"the holding of {name}", shares, -_MOST, _MOST) for name, shares in holdings.items()}
    unpriced = [name for name, shares in held.items() if shares and name not in closes]
    if unpriced:
        raise ValueError(
            f"there are no prices for the holdings {unpriced}: give their prices too, or leave them out. "
            f"The prices are of {list(closes)}"
        )
    equity = checks.number("cash", cash, -_MOST, _MOST)
    equity += sum(shares * closes[name] for name, shares in held.items() if shares)
    if equity <= 0:
        raise ValueError(f"the cash and the holdings are worth {equity:,.2f}, which leaves nothing to trade with")
    return equity


def orders_for(
    weights: Mapping[str, float], closes: Mapping[str, float], holdings: Holdings, equity: float, terms: Terms
) -> dict[str, Order]:
    """Return an order for each instrument in `weights`, which brings it to that share of the equity.

    Room is left for the costs of closing what is held and of opening what is wanted. Holdings are whole lots.
    """
    unwanted = [name for name, weight in weights.items() if weight * holdings.get(name, 0) <= 0]
    closed_value = sum(abs(holdings.get(name, 0)) * closes[name] for name in unwanted)
    equity = max(0.0, equity - closed_value * (terms.cost + terms.slippage))

    orders = {}
    for name, weight in weights.items():
        held = float(holdings.get(name, 0))
        side = math.copysign(1, weight)
        share_price = fill_price(closes[name], side, terms) * (1 + terms.cost)
        target = tradable(weight * equity / share_price, terms)
        if abs(target - held) <= _NEGLIGIBLE * abs(target):
            target = held
        change = round(target - held, _DECIMALS) if target else -held
        orders[name] = Order(name, change + 0.0, held, float(closes[name]))  # adding 0 turns -0.0 into 0.0
    return orders


def tradable(shares: float, terms: Terms) -> float:
    """Round a holding towards zero: to whole lots, or else to a number that is easy to type."""
    if not shares:
        return 0.0
    lot = terms.lot or min(1.0, 10.0 ** (math.floor(math.log10(abs(shares))) + 1 - _DIGITS))
    return math.copysign(whole_lots(abs(shares), terms._replace(lot=lot)), shares)


def _holding_text(shares: float) -> str:
    if shares < 0:
        return f"{_count(-shares)} short"
    return _count(shares) if shares else "none"


def _count(shares: float) -> str:
    return f"{shares:,.{_DECIMALS}f}".rstrip("0").rstrip(".")
