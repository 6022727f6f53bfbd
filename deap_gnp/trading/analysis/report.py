"""The reports of `trade` and `compare`."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from deap_gnp.formats.graphs import to_svg
from deap_gnp.formats.outline import questions
from deap_gnp.network import Network
from deap_gnp.support import page
from deap_gnp.support.page import BLUE, GREEN, GREY, MAX_POINTS, RED, Section, line
from deap_gnp.trading.analysis.comparison import LEGEND, comparison_text, design_text
from deap_gnp.trading.analysis.study import RULES_KEPT, Result, Study, how_to_read

_INDICATORS_SHOWN = 10


def write_study(path: Path, study: Study, verdict: str) -> None:
    """Write the page of `deap-gnp trade`."""
    sections = [Section("Settings", study.model.conditions_text())]
    if portfolio := study.portfolio:
        curves = [line(portfolio.buy_and_hold, "buy and hold", GREY), line(portfolio.equity, "rules", BLUE)]
        sections += [
            Section("Equal-weight portfolio, in the test", go.Figure(curves)),
            Section("Its figures", portfolio.table()),
        ]
    for name, result in study.results.items():
        sections += [
            each._replace(title=f"{name}: {each.title}") if portfolio else each
            for each in _sections(result, study.note)
        ]
    page.write(path, f"A trading rule for {', '.join(study.results)}", verdict, sections)


def _sections(result: Result, test_note: str) -> Iterator[Section]:
    trader, train, test = result
    equity = go.Figure()
    for part in train, test:
        equity.add_trace(line(part.buy_and_hold, "buy and hold", GREY, showlegend=part is test))
        equity.add_trace(line(part.equity, "rule", BLUE, showlegend=part is test))
    equity.add_vrect(test.bars.index[0], test.bars.index[-1], fillcolor=BLUE, opacity=0.08, line_width=0)
    equity.add_annotation(x=test.bars.index[0], y=1, yref="paper", text="test", showarrow=False, xanchor="left")
    note = "Only the shaded test counts: the rule was chosen to look good before it. Each span has a new account."
    yield Section("Equity against buy and hold", equity.update_yaxes(type="log", tickformat=",.0f", dtick="D2"), note)
    yield Section("Figures", result.table(), f"Training: {train.span}. Test: {test.span}{test_note or '.'}")

    prices = go.Figure(line(test.bars["close"], "close", GREY))
    trades = test.trades.tail(MAX_POINTS)
    for side, colour, symbol in ("entry", GREEN, "triangle-up"), ("exit", RED, "triangle-down"):
        marker = {"color": colour, "symbol": symbol, "size": 8}
        prices.add_scatter(
            x=trades[f"{side}_date"], y=trades[f"{side}_price"], mode="markers", marker=marker, name=side
        )
    note = f"The last {MAX_POINTS:,} trades." if len(test.trades) > MAX_POINTS else ""
    yield Section("Prices and trades in the test", prices, note)
    drawdown = go.Figure(line(-test.drawdown, "drawdown", RED, fill="tozeroy"))
    yield Section("Drawdown in the test", drawdown.update_layout(yaxis_tickformat=".0%", height=220))
    fitness = go.Figure(line(trader.history_.reset_index(drop=True), "best", BLUE))
    note = "Fitness is the score on the training bars that the search raises. It says nothing of the test."
    yield Section("Best fitness by generation", fitness.update_layout(height=220), note)
    networks = [rule for rule, _ in trader.members_ if isinstance(rule, Network) and questions(rule)]
    if networks:
        drawing = page.Drawing(to_svg(networks[0], trader.setup.nodeset.wording))
        note = "Round nodes ask, square nodes act, and dashed links lead back."
        yield Section("The leading network that asks a question", drawing, note)
    importance = trader.importance().head(_INDICATORS_SHOWN).map("{:.0%}".format).to_frame("Share of the vote")
    yield Section("The indicators used most", importance, "A rule may use several, so the shares need not add up.")
    yield Section("The leading rules", trader.rules(most=RULES_KEPT), " ".join(how_to_read(trader)))


def write_comparison(path: Path, names: list[str], table: pd.DataFrame, conditions: str) -> None:
    """Write the page of `deap-gnp compare`."""
    bars = go.Figure(go.Bar(x=table.index, y=table["return"], error_y={"array": table["spread"]}, marker_color=BLUE))
    verdict = f"The highest mean test return is that of {table['return'].idxmax()}. That may be luck."
    sections = [
        Section("Settings", f"{conditions}\n{design_text(table, len(names))}"),
        Section("Test return", bars.update_yaxes(tickformat=".0%"), "Whiskers show about how far luck moves a return."),
        Section("Figures", comparison_text(table), " ".join(LEGEND)),
    ]
    page.write(path, f"Methods compared on {', '.join(names)}", verdict, sections)
