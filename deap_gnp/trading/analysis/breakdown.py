"""A backtest taken apart: by year, by fold and by trade, and how much cost its profit could bear."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import bisect

from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.simulation.backtest import Backtest

MAX_COST = 0.5  # the most that a broker's terms allow
_COST_PRECISION = 1e-6


def by_year(equity: pd.Series, buy_and_hold: pd.Series, cash: float) -> pd.DataFrame:
    """Return the figures of each calendar year. The first and the last may be parts of one."""
    return _by_part(equity, buy_and_hold, cash, equity.index.year.to_numpy())


def by_fold(test: Backtest, starts: Sequence[pd.Timestamp]) -> pd.DataFrame:
    """Return the figures of each fold, numbered from 1, given the date of each one's first bar."""
    numbers = pd.DatetimeIndex(starts).searchsorted(test.bars.index, "right")
    return _by_part(test.equity, test.buy_and_hold, test.terms.cash, numbers)


def _by_part(equity: pd.Series, buy_and_hold: pd.Series, cash: float, parts: np.ndarray) -> pd.DataFrame:
    """Each part begins with what the one before left, so their returns compound to that of the whole."""
    curves = pd.DataFrame({"return": equity, "buy_and_hold_return": buy_and_hold})
    ends = curves.groupby(parts).last()
    starts = ends.shift(fill_value=cash)
    table = (ends / starts - 1).where(starts > 0, 0.0)  # a ruined account trades no more
    peaks = np.maximum(equity.groupby(parts).cummax(), starts["return"].loc[parts].to_numpy())
    drawdowns = (1 - equity / peaks).where(peaks > 0, 0.0).clip(upper=1)
    dates = equity.index.to_series().groupby(parts)
    return table.assign(drawdown=drawdowns.groupby(parts).max(), first=dates.first(), last=dates.last())


def parts_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the figures of years or of folds as text."""
    lead = table["return"] - table["buy_and_hold_return"]
    columns = {
        "Rule": table["return"].map("{:+z.1%}".format),
        "Buy and hold": table["buy_and_hold_return"].map("{:+z.1%}".format),
        "Lead": lead.map("{:+z.1%}".format),
        "Worst drawdown": table["drawdown"].map("{:z.1%}".format),
        "From": table["first"].map(date_text),
        "To": table["last"].map(date_text),
    }
    return pd.DataFrame(columns)


def break_even_cost(test: Backtest) -> float | None:
    """Return the cost a side at which the same orders would earn nothing besides interest.

    It is None if they earn nothing even without that cost, and `MAX_COST` if they still do at that.
    """

    def pays(cost: float) -> int:
        again = Backtest(test.bars, test.wanted.to_numpy(), test.terms._replace(cost=cost), test.yearly_bars)
        return 1 if again.trades["profit"].sum() > 0 else -1

    if pays(0.0) < 0:
        return None
    return MAX_COST if pays(MAX_COST) > 0 else float(bisect(pays, 0.0, MAX_COST, xtol=_COST_PRECISION))


def trading_figures(test: Backtest) -> dict[str, float | None]:
    """Return what the trades were like. A figure that the trades do not define is None."""
    trades = test.trades
    wins = trades[trades["profit"] > 0]
    losses = trades[trades["profit"] < 0]
    return {
        "profit_factor": wins["profit"].sum() / -losses["profit"].sum() if len(losses) else None,
        "average_win": wins["return"].mean() if len(wins) else None,
        "average_loss": losses["return"].mean() if len(losses) else None,
        "holding_bars": test.stats["exposure"] * len(test.bars) / len(trades) if len(trades) else None,
        "costs": test.costs,
        "break_even_cost": break_even_cost(test),
    }


def trading_text(test: Backtest) -> pd.DataFrame:
    """Return `trading_figures` as text."""
    figures = trading_figures(test)

    def text(name: str, form: str, otherwise: str) -> str:
        return otherwise if figures[name] is None else form.format(figures[name])

    bears_any = figures["break_even_cost"] == MAX_COST
    rows = {
        "Profit factor": text("profit_factor", "{:.2f}", "no losing trade"),
        "Average winning trade": text("average_win", "{:+.2%}", "none"),
        "Average losing trade": text("average_loss", "{:+.2%}", "none"),
        "Average holding time": text("holding_bars", "{:,.1f} bars", "no trade"),
        "Costs paid": text("costs", "{:,.0f}", ""),
        "Cost at which the profit vanishes": text(
            "break_even_cost", "over {:.0%} a side" if bears_any else "{:.3%} a side", "no profit at any cost"
        ),
    }
    return pd.Series(rows).to_frame("Test")


def trades_text(trades: pd.DataFrame) -> pd.DataFrame:
    """Return some of a backtest's `trades` as text, numbered from 1."""
    columns = {
        "Entry": trades["entry_date"].map(date_text),
        "Exit": trades["exit_date"].map(lambda date: "" if pd.isna(date) else date_text(date)),
        "Return": trades["return"].map("{:+z.2%}".format),
        "Profit": trades["profit"].map("{:+z,.0f}".format),
        "Side": np.where(trades["position"] > 0, "long", "short"),
        "Entry price": trades["entry_price"].map(_price_text),
        "Exit price": trades["exit_price"].map(_price_text),
        "Ended by": trades["exit_reason"],
    }
    return pd.DataFrame(columns).set_axis(trades.index + 1)


def _price_text(price: float) -> str:
    """Cents are enough for most shares, but not for currencies."""
    return f"{price:,.2f}" if price >= 10 else f"{price:#.6g}"
