"""The accounting, written once: networks trade through it as they walk, and so does any list of positions."""

from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper
from deap_gnp.support import checks

Numbers: TypeAlias = Any  # a number in compiled code, and a number or an array in Python

# The shares' limits are low enough to catch a percentage that is typed as a plain number, such as 10 for 10%.
_LIMITS = {
    "cash": (0.01, 1e15),
    "cost": (0, 0.5),
    "slippage": (0, 0.5),
    "lot": (0, 1e9),
    "stop_loss": (0.0001, 0.99),
    "take_profit": (0.0001, 1.5),
    "trailing_stop": (0.0001, 0.99),
    "cooldown": (1, 1_000_000),
    "target_volatility": (0.001, 2),
    "max_leverage": (0.01, 5),
    "borrow_rate": (0, 0.9),
    "interest_rate": (-0.1, 0.9),
}
_AMOUNTS = ("cash", "lot", "cooldown", "max_leverage")  # the other terms are shares, such as 0.08 for 8%
_BROKERS_TERMS = ("cash", "cost", "slippage", "lot")  # those that plain holding has too


class Terms(NamedTuple):
    """What the broker offers, and how the trader limits risk. `MarketOptions` describes each; 0 stands for none."""

    cash: float = 100_000.0
    cost: float = 0.001
    slippage: float = 0.0
    lot: float = 0.0
    stop_loss: float = 0.0
    take_profit: float = 0.0
    trailing_stop: float = 0.0
    cooldown: int = 10
    target_volatility: float = 0.0
    max_leverage: float = 1.0
    borrow_rate: float = 0.0
    interest_rate: float = 0.0

    def with_given(self, **given: object) -> Self:
        """Return these terms with those that are not None checked and put in."""
        changes: dict[str, Numbers] = {name: _checked(name, each) for name, each in given.items() if each is not None}
        terms = self._replace(**changes)
        if "cooldown" in changes and not terms.has_stops:
            raise ValueError("cooldown is the wait after a stop: give stop_loss, take_profit or trailing_stop too")
        if "max_leverage" in changes and not terms.target_volatility:
            raise ValueError("max_leverage limits the sizing to a volatility: give target_volatility too")
        return terms

    def as_options(self) -> dict[str, float]:
        """Return the keywords that give these terms. Stops, sizing and rates are left out unless they are set."""
        plain = self.plain()._asdict()
        return {name: value for name, value in self._asdict().items() if name in _BROKERS_TERMS or value != plain[name]}

    def plain(self) -> "Terms":
        """Return these terms without stops, sizing and rates."""
        return Terms(self.cash, self.cost, self.slippage, self.lot)

    @property
    def is_plain(self) -> bool:
        """Whether there are no stops, sizing or rates."""
        return self == self.plain()

    @property
    def has_stops(self) -> bool:
        """Whether anything but the rule can close a position."""
        return bool(self.stop_loss or self.take_profit or self.trailing_stop)

    def __str__(self) -> str:
        lots = f"lots of {self.lot:g}" if self.lot else "fractional shares"
        costs = f"Costs {_percent(self.cost)} a side, slippage {_percent(self.slippage)}"
        parts = [f"{costs}, cash {self.cash:,.0f}, {lots}"]
        if self.has_stops:
            stops = {"stop loss": self.stop_loss, "take profit": self.take_profit, "trailing stop": self.trailing_stop}
            named = ", ".join(f"{name} {_percent(share)}" for name, share in stops.items() if share)
            parts.append(f"{named}, with a cooldown of {self.cooldown} {'bar' if self.cooldown == 1 else 'bars'}")
        if self.target_volatility:
            target = _percent(self.target_volatility)
            parts.append(f"sized to a volatility of {target} a year, with leverage up to {self.max_leverage:g}")
        if self.borrow_rate:
            parts.append(f"borrowing costs {_percent(self.borrow_rate)} a year")
        if self.interest_rate:
            parts.append(f"cash earns {_percent(self.interest_rate)} a year")
        return "; ".join(parts)


def _checked(name: str, value: object) -> float:
    if name == "cooldown":
        return checks.whole(name, value, *map(int, _LIMITS[name]))
    low, high = _LIMITS[name]
    if name not in _AMOUNTS and isinstance(value, int | float) and value / 100 <= high < value:
        raise ValueError(f"{name} is a share, from {low:g} to {high:g}: for {value:g}%, give {value / 100:g}")
    return checks.number(name, value, low, high)


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


PAPER_TERMS = Terms(cash=5_000_000.0, cost=0.0, lot=1.0)

_MAINTENANCE_MARGIN = 0.1  # of a position's value; any less, and a small bounce would count as a vast return

ACCOUNT_FIELDS = [
    ("cash", "f8"),
    ("shares", "f8"),  # negative when short
    ("position", "i8"),  # the side: 1, 0 or -1
    ("stake", "f8"),  # the cash before the entry, and any interest since: what a trade's profit is counted from
    ("costs", "f8"),  # paid so far: fees, slippage and borrowing
]


@helper
def trade(account: Record, position: float, price: float, terms: Terms) -> float:
    """Hold `position` times the equity, where 1 is all in and -1 all short. Return the profit of what that closed."""
    side = int(position > 0) - int(position < 0)
    weight = abs(position)
    profit = 0.0
    if account.position != 0:
        if side == account.position:
            size = _rebalanced_size(account, weight, price, terms)
            if size > 0:
                fill(account, side * size - account.shares, price, terms)
                return 0.0
            side = 0  # the equity no longer pays for one lot
        fill(account, -account.shares, price, terms)
        account.position = 0
        profit = account.cash - account.stake
    if side != 0:
        size = whole_lots(weight * account.cash / (fill_price(price, side, terms) * (1 + weight * terms.cost)), terms)
        if size > 0:
            account.stake = account.cash
            account.position = side
            fill(account, side * size, price, terms)
    return profit


@helper
def fill(account: Record, shares: float, price: float, terms: Terms) -> None:
    """Buy so many shares, or sell them if the number is negative."""
    value = shares * fill_price(price, np.sign(shares), terms)
    fee = abs(value) * terms.cost
    account.cash -= value + fee
    account.shares += shares
    account.costs += fee + abs(shares) * price * terms.slippage


@helper
def _rebalanced_size(account: Record, weight: float, price: float, terms: Terms) -> float:
    """Return the number of shares that are `weight` times the equity, once the change to them is paid for."""
    held = abs(account.shares)
    shortfall = weight * (account.cash + account.shares * price) / price - held
    direction = np.sign(shortfall)
    friction = terms.slippage + terms.cost * fill_price(1.0, direction * account.position, terms)
    gain_per_share = 1 + direction * weight * friction  # each share traded also takes its costs from the equity
    return whole_lots(held + shortfall / gain_per_share, terms) if gain_per_share > 0 else 0.0


@helper
def whole_lots(shares: float, terms: Terms) -> float:
    """Round a number of shares down to what can be traded."""
    return np.floor(shares / terms.lot) * terms.lot if terms.lot else shares


@helper
def fill_price(price: Numbers, side: Numbers, terms: Terms) -> Numbers:
    """Return what a share costs a buyer (side 1) or brings a seller (side -1), before costs."""
    return price * (1 + side * terms.slippage)


@helper
def accrue(account: Record, price: float, years: float, terms: Terms) -> float:
    """Pay for what was borrowed over so many years, and return the interest that the account's own cash earned."""
    borrowed_shares = max(-account.shares, 0.0) * price
    own_cash = max(account.cash - borrowed_shares, 0.0)  # the broker keeps a short sale's proceeds as collateral
    loan = max(-account.cash, 0.0) if account.position > 0 else 0.0
    charge = years * (borrowed_shares * terms.borrow_rate + loan * (terms.interest_rate + terms.borrow_rate))
    interest = years * own_cash * terms.interest_rate
    account.cash += interest - charge
    account.stake += interest
    account.costs += charge
    return interest


@helper
def is_ruined(shares: Numbers, equity: Numbers, close: Numbers) -> Numbers:
    """Whether a short sale or a loan has left so little that a broker would close the account."""
    return equity < abs(shares) * close * _MAINTENANCE_MARGIN
