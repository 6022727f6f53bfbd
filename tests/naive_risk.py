"""An account with stops, sizing and rates, written slowly and with none of the package's code."""


def bisect(excess, low, high):
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if excess(middle) < 0 else (low, middle)
    return low


class Account:
    def __init__(self, terms):
        self.terms = terms
        self.cash = terms.cash
        self.shares = self.costs = 0.0
        self.barred = []
        self.exits = []

    @property
    def side(self):
        return int(self.shares > 0) - int(self.shares < 0)

    def friction(self, shares, price):
        slipped = price * (1 + self.terms.slippage * (1 if shares > 0 else -1))
        return abs(shares) * (abs(slipped - price) + slipped * self.terms.cost)

    def buy(self, shares, price):
        self.costs += self.friction(shares, price)
        self.cash -= shares * price + self.friction(shares, price)
        self.shares += shares

    def close(self, price, bar, reason):
        self.exits.append((bar, price * (1 - self.side * self.terms.slippage), reason))
        self.buy(-self.shares, price)

    def enter(self, wanted, price):
        fill = price * (1 + self.terms.slippage * (1 if wanted > 0 else -1))
        self.buy(wanted * self.cash / (fill + abs(wanted) * fill * self.terms.cost), price)
        self.since_entry = [fill]

    def rebalance(self, wanted, price):
        equity = self.cash + self.shares * price

        def excess(shares):
            return shares * price - wanted * (equity - self.friction(shares - self.shares, price))

        self.buy(bisect(excess, -1e6, 1e6) - self.shares, price)

    def pay_rates(self, price, days):
        terms = self.terms
        if self.shares < 0:
            fee = -self.shares * price * terms.borrow_rate
            interest = max(0, self.cash + self.shares * price) * terms.interest_rate
        else:
            fee = max(0, -self.cash) * (terms.borrow_rate + terms.interest_rate)
            interest = max(0, self.cash) * terms.interest_rate
        self.cash += (interest - fee) * days / 365.25
        self.costs += fee * days / 365.25

    def stop_on(self, path):
        """Return the price and the name of the first stop that these prices reach, the first being the open."""
        side, terms = self.side, self.terms
        entry = self.since_entry[0]
        best = max(self.since_entry, key=lambda price: side * price)
        losses = [(entry * (1 - side * terms.stop_loss), "stop loss")] if terms.stop_loss else []
        losses += [(best * (1 - side * terms.trailing_stop), "trailing stop")] if terms.trailing_stop else []
        losses.sort(key=lambda stop: -side * stop[0])
        profit = entry * (1 + side * terms.take_profit)
        for step, price in enumerate(path):
            reached = [stop for stop in losses if side * (price - stop[0]) <= 0]
            if terms.take_profit and side * (price - profit) >= 0:
                reached.append((profit, "take profit"))
            if reached:
                return (reached[0][0] if step else price), reached[0][1]
        return None


def run(wanted_positions, bars, terms):
    """Return the account, and each bar's position and equity. The account must not be ruined."""
    account = Account(terms)
    positions, equity = [], []
    for number, (wanted, bar) in enumerate(zip(wanted_positions, bars.itertuples(), strict=True)):
        if number:
            account.pay_rates(bars["close"].iloc[number - 1], (bar.Index - bars.index[number - 1]).days)
        if account.barred and account.barred.pop() * wanted > 0:
            wanted = 0
        else:
            account.barred = []
        if account.side and account.side * wanted <= 0:
            account.close(bar.open, number, "rule")
        if wanted and not account.side:
            account.enter(wanted, bar.open)
        elif wanted and terms.target_volatility and not account.stop_on([bar.open]):
            account.rebalance(wanted, bar.open)
        if account.side:
            worst, best = (bar.low, bar.high)[:: account.side]
            stop = account.stop_on([bar.open, worst, best])
            account.since_entry.append(best)
            if stop:
                account.barred = [account.side] * terms.cooldown
                account.close(stop[0], number, stop[1])
        positions.append(wanted)
        equity.append(account.cash + account.shares * bar.close)
    return account, positions, equity
