"""Our stops and sizing beside backtesting.py's, on the same signals.

python -m benchmarks.risk

The signals are those of a moving-average cross on the bundled prices. backtesting.py does its own filling, and sizes
each order from its own equity. It is told the next open, since it has no orders that are relative to their fill.
"""

import math
import warnings

import numpy as np
import pandas as pd
from backtesting import Backtest, Strategy

from deap_gnp import datasets, trading

CASES = {
    "stop loss": {"stop_loss": 0.03},
    "take profit": {"take_profit": 0.04},
    "trailing stop": {"trailing_stop": 0.05},
    "all three": {"stop_loss": 0.02, "take_profit": 0.03, "trailing_stop": 0.025, "cooldown": 2},
    "sizing": {"target_volatility": 0.15},
    "sizing with leverage": {"target_volatility": 0.4, "max_leverage": 2},
}
LEAD = 2  # backtesting.py's first order fills on its third bar
ROUNDING = 1e-4  # of a bar's return: once two accounts differ, so does their rounding to whole shares


class Follow(Strategy):
    wanted = None
    opens = None
    terms = None

    def init(self):
        self.side = 0  # of the position that only a stop could have closed
        self.barred = []

    def next(self):  # called at a close, for the next open
        bar = len(self.data) - LEAD
        if bar >= len(self.wanted):
            return
        wanted = self.wanted[bar]
        if self.side and not self.position:
            self.barred = [self.side] * self.terms.cooldown
        if self.barred and self.barred.pop() * wanted > 0:
            wanted = 0
        else:
            self.barred = []
        self.side = int(np.sign(wanted))

        if self.position.size * wanted <= 0:
            self.reverse(wanted, self.opens[bar])
        elif self.terms.target_volatility:
            self.rebalance(wanted, self.opens[bar])
        elif self.terms.trailing_stop:
            self.trail()

    def equity_at(self, price):
        return self.equity + self.position.size * (price - self.data.Close[-1])

    def reverse(self, wanted, price):
        cash = self.equity_at(price) - abs(self.position.size) * price * self.terms.cost
        self.position.close()
        if not wanted:
            return
        size = math.floor(abs(wanted) * cash / (price * (1 + abs(wanted) * self.terms.cost)))
        order = self.buy(size=size) if wanted > 0 else self.sell(size=size)
        nearest = min(filter(None, [self.terms.stop_loss, self.terms.trailing_stop]), default=0)
        # Set afterwards, since `buy` would check the levels against the last close and not against the fill.
        order._replace(
            sl_price=price * (1 - self.side * nearest) if nearest else None,
            tp_price=price * (1 + self.side * self.terms.take_profit) if self.terms.take_profit else None,
        )

    def rebalance(self, wanted, price):
        held = abs(self.position.size)
        size = held
        for _ in range(10):  # the size depends on the fee, and the fee on the size
            size = abs(wanted) * (self.equity_at(price) / price - abs(size - held) * self.terms.cost)
        change = self.side * (math.floor(size) - held)
        if change:
            (self.buy if change > 0 else self.sell)(size=abs(change))

    def trail(self):
        (trade,) = self.trades
        if trade.is_long:
            trade.sl = max(trade.sl, self.data.High[-1] * (1 - self.terms.trailing_stop))
        else:
            trade.sl = min(trade.sl, self.data.Low[-1] * (1 + self.terms.trailing_stop))


def beside_backtesting(prices, options):
    market = trading.Market(prices, lot=1, cash=1e6, short=True, **options)
    closes = prices["close"]
    sides = np.sign(closes.rolling(10).mean() - closes.rolling(40).mean()).shift()
    ours = market.record(sides[market.bars.index].to_numpy())

    bars = prices.iloc[-len(ours.bars) - LEAD :].rename(columns=str.title)
    peer = Backtest(bars, Follow, cash=ours.terms.cash, commission=ours.terms.cost, margin=0.1)
    theirs = peer.run(wanted=ours.wanted.to_numpy(), opens=ours.bars["open"].to_numpy(), terms=ours.terms)
    their_equity = theirs["_equity_curve"]["Equity"][LEAD:]
    gaps = (their_equity.pct_change() - ours.equity.pct_change()).abs()
    reasons = dict(ours.trades[["exit_date", "exit_reason"]].to_numpy())

    stopped = ours.trades[~ours.trades["exit_reason"].isin(["rule", "still open"])]
    at_open = stopped["exit_price"].to_numpy() == prices.loc[stopped["exit_date"], "open"].to_numpy()
    return {
        "trades": len(ours.trades),
        "stopped": len(stopped),
        "at a gap": at_open.sum(),
        "largest difference": f"{(their_equity / ours.equity - 1).abs().max():.1g}",
        "bars that differ": [f"{date:%Y-%m-%d}, {reasons.get(date)}" for date in gaps.index[gaps > ROUNDING]],
    }


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Some trades remain open")
    rows = {
        (case, name): beside_backtesting(datasets.load_prices(name), options)
        for case, options in CASES.items()
        for name in ("IBM", "MSFT")
    }
    print(pd.DataFrame(rows).T.to_string())
