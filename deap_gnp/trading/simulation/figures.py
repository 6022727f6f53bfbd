"""How the figures in a backtest's `stats` are labelled and shown."""

from collections.abc import Mapping

import pandas as pd

# Each figure's label and format. The first group follows from the equity alone, so any kind of account has it.
EQUITY_FIGURES = {
    "return": ("Return", "+.1%"),
    "yearly_return": ("Yearly return", "+.1%"),
    "profit": ("Profit", "+,.0f"),
    "sharpe": ("Sharpe ratio", ".2f"),
    "sortino": ("Sortino ratio", ".2f"),
    "drawdown": ("Worst drawdown", ".1%"),
}
FIGURES = EQUITY_FIGURES | {
    "exposure": ("Time in the market", ".0%"),
    "trades": ("Trades", ",.0f"),
    "win_rate": ("Winning trades", ".0%"),
}


def figures_text(
    stats: pd.Series, figures: Mapping[str, tuple[str, str]] = FIGURES, holding: str = "Buy and hold"
) -> pd.DataFrame:
    """Return the figures as text, with a column for the rule and one, named `holding`, for what it is compared with."""
    rows = {
        label: [format(stats[key], form) for key in (name, f"buy_and_hold_{name}")]
        for name, (label, form) in figures.items()
    }
    return pd.DataFrame(rows, ["Rule", holding]).T
