"""The report of `trade --top`."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import pandas as pd
import plotly.graph_objects as go

from deap_gnp.support import page
from deap_gnp.support.page import BLUE, GREY, RED, Section, line
from deap_gnp.trading.analysis.study import RULES_KEPT
from deap_gnp.trading.analysis.universe_study import UniverseStudy
from deap_gnp.trading.data.prices import date_text
from deap_gnp.trading.trader import Trader
from deap_gnp.trading.universe.backtest import SURVIVORS, UniverseBacktest
from deap_gnp.trading.universe.rule import UniverseRule
from deap_gnp.trading.universe.wording import HOW_TO_READ, sentences

_INDICATORS_SHOWN = 10
_LOW_CHART = 220  # pixels


def write_universe_study(path: Path, study: UniverseStudy) -> None:
    """Write the page."""
    title = f"One rule for {study.test.weights.shape[1]:,} instruments"
    page.write(path, title, f"{study.test.verdict}\n{study.test.against_holding}", _sections(study))


def _sections(study: UniverseStudy) -> Iterator[Section]:
    test = study.test
    trader = study.trader
    equity = go.Figure([line(test.buy_and_hold, "equal weights", GREY), line(test.equity, "rule", BLUE)])
    note = f"{test.span}{study.note}. {study.model.conditions_text()} {SURVIVORS}"
    yield Section("Equity in the test", equity, note)

    before = line(test.lead_before_costs.cumsum(), "before costs", GREY)
    leads = go.Figure([before, line(test.lead.cumsum(), "after costs", BLUE)])
    yield Section("The lead, added up", leads.update_yaxes(tickformat="+.0%"), test.lead_definition)
    note = "Turnover is how many times a year the whole account is replaced."
    yield Section("Figures of the test", test.table(), note)
    yield Section("Each year of the test", _years(test), "The first and the last may be parts of a year.")
    drawdown = go.Figure(line(-test.drawdown, "drawdown", RED, fill="tozeroy"))
    yield Section("Drawdown in the test", drawdown.update_layout(yaxis_tickformat=".0%", height=_LOW_CHART))

    importance = trader.importance().head(_INDICATORS_SHOWN).map("{:.0%}".format).to_frame("Share of the weight")
    yield Section("The indicators used most", importance, "A network may use several, so the shares need not add up.")
    yield Section("The leading networks", _networks(trader), HOW_TO_READ)
    last = test.weights.iloc[-1]
    holdings = last[last != 0].sort_values(ascending=False).map("{:+.1%}".format).to_frame("Share of equity")
    yield Section(f"Holdings on {date_text(test.dates[-1])}", holdings)
    note = f"{study.train.span}. The rule was chosen to look good here, so only the test counts."
    yield Section("Figures of training", study.train.table(), note)


def _networks(trader: Trader) -> pd.DataFrame:
    """Return a table, and not the console's text, so that the lines wrap on a phone."""
    members = cast(UniverseRule, trader.model).members[:RULES_KEPT]
    texts = [". ".join(sentences(network)) + "." for network, _ in members]
    return pd.DataFrame({"Weight": [f"{share:.0%}" for _, share in members]}, texts)


def _years(test: UniverseBacktest) -> pd.DataFrame:
    curves = pd.DataFrame({"Rule": test.equity, "Equal weights": test.buy_and_hold})
    ends = curves.groupby(test.dates.year).last()
    starts = ends.shift(fill_value=test.mandate.terms.cash)
    returns = (ends / starts.where(starts > 0) - 1).fillna(0)  # a ruined account has no return
    returns["Lead"] = test.lead.groupby(test.dates.year).sum()
    return returns.apply(lambda column: column.map("{:+.1%}".format))
