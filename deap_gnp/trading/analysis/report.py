"""The reports of `trade` and `compare`."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from deap_gnp.formats.graphs import can_draw, to_svg
from deap_gnp.network import Network
from deap_gnp.support import page
from deap_gnp.support.page import BLUE, GREEN, GREY, MAX_POINTS, RED, Link, Section, line
from deap_gnp.trading.analysis import breakdown
from deap_gnp.trading.analysis.comparison import LEGEND, comparison_text, design_text
from deap_gnp.trading.analysis.portfolio import Portfolio
from deap_gnp.trading.analysis.study import RULES_KEPT, SUMMARY_NOTE, Result, Study, how_to_read
from deap_gnp.trading.search.strategy import Strategy
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.committee import Committee, share_text
from deap_gnp.trading.simulation.phrases import Phrases
from deap_gnp.trading.simulation.significance import LEVEL, ready_made_caveats
from deap_gnp.trading.simulation.stages import as_trained
from deap_gnp.trading.trader import Trader

_INDICATORS_SHOWN = 10
_LEAST_SHARE = 0.005  # any less would show as 0%
_TRADES_SHOWN = 1_000
_LOW_CHART = 220  # pixels
_WIDE_RANGE = 4.0  # equity that spans more than this factor is drawn on a logarithmic scale


def write_study(path: Path, study: Study, verdict: str) -> None:
    """Write the page of `deap-gnp trade`. That of several instruments leads to a page in each one's folder."""
    title = f"A trading rule for {', '.join(study.results)}"
    conclusion = f"{verdict}\n{study.against_holding}"
    if study.portfolio is None:
        (result,) = study.results.values()
        page.write(path, title, conclusion, _instrument_sections(result, result.trader.committee, study))
        return
    heading = f"{'One trading rule' if study.one_rule else 'Trading rules'} for {len(study.results):,} instruments"
    page.write(path, title, conclusion, _summary_sections(study, study.portfolio, path.name), heading)
    page.write_script(path.parent)
    parent = Link("All instruments", f"../{path.name}")
    for number, (name, result) in enumerate(study.results.items()):
        committee = result.trader.committee.on(number if study.one_rule else 0)
        conclusion = f"{_verdict_among(study.portfolio, name, result.test)}\n{result.test.against_holding}"
        sections = _instrument_sections(result, committee, study)
        page.write(path.parent / name / path.name, f"A trading rule for {name}", conclusion, sections, parent=parent)


def _verdict_among(portfolio: Portfolio, name: str, test: Backtest) -> str:
    """What an instrument alone would be told is too kind, once several have been tried."""
    if not portfolio.p_values:
        return test.verdict
    p_value = portfolio.p_values[name]
    finding = "There is evidence of an edge in timing" if p_value < LEVEL else "No evidence of an edge"
    reason = f"allowing for having tried {len(portfolio.p_values):,} instruments, the p-value is {p_value:.3f}"
    return " ".join([f"{finding}: {reason}.", *test.ruin_notes, *ready_made_caveats(test.ready_made)])


def _summary_sections(study: Study, portfolio: Portfolio, page_name: str) -> Iterator[Section]:
    links = pd.Index([Link(name, f"{name}/{page_name}") for name in study.results], tupleize_cols=False)
    note = f"Each name leads to that instrument's own report. {SUMMARY_NOTE}"
    yield Section("Each instrument, in the test", study.summary().set_axis(links), note)
    curves = [line(portfolio.buy_and_hold, "buy and hold", GREY), line(portfolio.equity, "rules", BLUE)]
    note = "The cash is split equally at the start, and never rebalanced."
    yield Section("Equal-weight portfolio, in the test", go.Figure(curves).update_yaxes(tickformat=",.0f"), note)
    yield Section("Its figures", portfolio.table(), study.model.conditions_text())
    yield _years(portfolio, study.model.terms.cash)
    if study.one_rule:
        trader = next(iter(study.results.values())).trader
        yield from _rule_sections(trader, trader.committee)


def _instrument_sections(result: Result, committee: Committee, study: Study) -> Iterator[Section]:
    trader, train, test, fold_starts = result
    note = "Only the shaded test counts: the rule was chosen to look good before it. Each span has a new account."
    yield Section("Equity against buy and hold", _equity_chart(train, test), note)
    note = f"Training: {train.span}. Test: {test.span}{study.note or '.'} {study.model.conditions_text()}"
    test_first = result.table().iloc[:, [2, 3, 0, 1]]  # a phone may show no more than those
    yield Section("Figures", test_first, note)
    yield from _rule_sections(trader, committee)
    yield _years(test, test.terms.cash)
    if len(fold_starts) > 1:
        note = "Each fold was traded by a new rule, which saw only the bars before it."
        yield Section("Each fold of the test", breakdown.parts_text(breakdown.by_fold(test, fold_starts)), note)
    drawdown = go.Figure(line(-test.drawdown, "drawdown", RED, fill="tozeroy"))
    yield Section("Drawdown in the test", drawdown.update_layout(yaxis_tickformat=".0%", height=_LOW_CHART))
    yield from _trade_sections(test)
    fitness = go.Figure(line(trader.history_.reset_index(drop=True), "best", BLUE))
    note = "Fitness is the score on the training bars that the search raises. It says nothing of the test."
    yield Section("Best fitness by generation", fitness.update_layout(height=_LOW_CHART), note)


def _equity_chart(train: Backtest, test: Backtest) -> go.Figure:
    chart = go.Figure()
    for part in train, test:
        chart.add_trace(line(part.buy_and_hold, "buy and hold", GREY, showlegend=part is test))
        chart.add_trace(line(part.equity, "rule", BLUE, showlegend=part is test))
    chart.add_vrect(test.bars.index[0], test.bars.index[-1], fillcolor=BLUE, opacity=0.08, line_width=0)
    chart.add_annotation(x=test.bars.index[0], y=1, yref="paper", text="test", showarrow=False, xanchor="left")
    values = pd.concat([train.equity, train.buy_and_hold, test.equity, test.buy_and_hold])
    if 0 < _WIDE_RANGE * values.min() < values.max():
        chart.update_yaxes(type="log", dtick="D2")
    return chart.update_yaxes(tickformat=",.0f")


def _years(record: Backtest | Portfolio, cash: float) -> Section:
    table = breakdown.by_year(record.equity, record.buy_and_hold, cash)
    note = "The first and the last may be parts of a year. The lead is the rule's return less that of buy and hold."
    return Section("Each year of the test", breakdown.parts_text(table).drop(columns=["From", "To"]), note)


def _rule_sections(trader: Trader, committee: Committee) -> Iterator[Section]:
    yield Section("The leading rules", committee.describe(most=RULES_KEPT), " ".join(how_to_read(trader)))
    yield from _drawing(committee)
    importance = trader.importance().head(_INDICATORS_SHOWN)
    importance = importance[importance >= _LEAST_SHARE]
    if len(importance):
        note = "In brackets is the period, in bars. A rule may use several, so the shares need not add up."
        yield Section("The indicators used most", importance.map(share_text).to_frame("Share of the vote"), note)


def _drawing(committee: Committee) -> Iterator[Section]:
    """Draw the leading rule that asks a question, if there is one."""
    setup = committee.setup
    for number, (rule, _) in enumerate(committee.members):
        network = rule.network(setup.nodeset.vocabulary) if isinstance(rule, Strategy) else rule
        if isinstance(network, Network) and committee.voters[number].indicators(setup) and can_draw(network):
            if setup.bets:
                svg = to_svg(as_trained(network, committee.learnt[number]), Phrases(setup))
            else:
                svg = to_svg(network, setup.nodeset.wording)
            note = "Round nodes ask, and square nodes act. The next bar carries on from there; dashed links lead back."
            yield Section(f"Rule {number + 1} as a network", page.Drawing(svg), note)
            return


def _trade_sections(test: Backtest) -> Iterator[Section]:
    prices = go.Figure(line(test.bars["close"], "close", GREY))
    trades = test.trades.tail(MAX_POINTS)
    for side, colour, symbol in ("entry", GREEN, "triangle-up"), ("exit", RED, "triangle-down"):
        marker = {"color": colour, "symbol": symbol, "size": 8}
        prices.add_scatter(
            x=trades[f"{side}_date"], y=trades[f"{side}_price"], mode="markers", marker=marker, name=side
        )
    note = f"The last {MAX_POINTS:,} trades." if len(test.trades) > MAX_POINTS else ""
    yield Section("Prices and trades in the test", prices, note)
    if test.trades.empty:
        return
    note = (
        "The profit factor is what the winning trades made, over what the losing ones lost. Costs are fees, slippage "
        "and borrowing. The cost at which the profit vanishes is the fee for the same orders, on top of any slippage."
    )
    yield Section("What the trades were like", breakdown.trading_text(test), note)
    note = f"The last {_TRADES_SHOWN:,}; trades.csv has them all." if len(test.trades) > _TRADES_SHOWN else ""
    yield Section("Each trade", breakdown.trades_text(test.trades.tail(_TRADES_SHOWN)), note)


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
