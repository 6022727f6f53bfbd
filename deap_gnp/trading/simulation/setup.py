"""What training settles besides the rule, and what a rule therefore needs in order to trade other bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from deap_gnp.formats.export import Wording
from deap_gnp.nodes import Function, NodeSet
from deap_gnp.support import checks
from deap_gnp.support.quantiles import Quantiles
from deap_gnp.trading.data.prices import as_prices, date_text, locate
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.indicators.signals import WARM_UP, Signals
from deap_gnp.trading.indicators.standard import EXTRA, STANDARD
from deap_gnp.trading.simulation.account import PAPER_TERMS, Terms
from deap_gnp.trading.simulation.world import ACTIONS

MIN_TRAINING_BARS = 30


def terms_of(preset: str | None, **given: float | None) -> Terms:
    return (PAPER_TERMS if checks.choice("preset", preset, (None, "paper")) else Terms()).with_given(**given)


@dataclass(frozen=True)
class Setup(Wording):
    """The signals, the broker's terms and the dates of training. It holds no prices."""

    signals: Signals
    terms: Terms
    paper: bool
    floor: int  # the position after a sale: 0, or -1 with shorting
    first_trained: pd.Timestamp
    last_trained: pd.Timestamp
    usual_gap: pd.Timedelta  # between one training bar and the next
    longest_gap: pd.Timedelta

    @classmethod
    def fit(
        cls,
        instruments: Sequence[pd.DataFrame],
        start: Any = None,
        *,
        preset: str | None = None,
        cost: float | None = None,
        cash: float | None = None,
        slippage: float | None = None,
        lot: float | None = None,
        short: bool = False,
        indicators: Any = None,
    ) -> tuple[Self, list[pd.DataFrame]]:
        """Return the setup, and each instrument's training bars behind their warm-up. See `Market` for the options."""
        terms = terms_of(preset, cash=cash, cost=cost, slippage=slippage, lot=lot)
        sources = custom.by_name(indicators)
        tables = [as_prices(prices, [s for s in sources.values() if isinstance(s, str)]) for prices in instruments]
        _bars_from(tables[0], 0, WARM_UP, MIN_TRAINING_BARS)
        own = [custom.make(name, source, tables[0].columns) for name, source in sources.items()]
        warm_up = max([WARM_UP, *(custom.check(each, tables[0], WARM_UP) for each in own if each.needs in tables[0])])
        tables = [_bars_from(t, 0 if start is None else locate(t, start), warm_up, MIN_TRAINING_BARS) for t in tables]
        if (lot_price := terms.lot * max(bars["open"].iloc[warm_up:].min() for bars in tables)) > terms.cash:
            raise ValueError(f"the cash of {terms.cash:,.0f} never buys one lot, which costs {lot_price:,.0f} or more")
        standard = [
            each for each in (STANDARD if preset else STANDARD + EXTRA) if all(each.needs in bars for bars in tables)
        ]
        signals = Signals.fit(standard + own, tables, warm_up, paper=bool(preset))
        span = min(bars.index[warm_up] for bars in tables), max(bars.index[-1] for bars in tables)
        gaps = pd.concat([bars.index.to_series().diff() for bars in tables])
        return cls(signals, terms, bool(preset), -bool(short), *span, gaps.median(), gaps.max()), tables

    def to_json(self) -> dict[str, Any]:
        signals = self.signals
        needs = {indicator.name: indicator.needs for indicator in signals.indicators}
        fields = {"terms": self.terms._asdict(), "paper": self.paper, "floor": self.floor}
        trained = [self.first_trained.isoformat(), self.last_trained.isoformat()]
        indicators = {"indicators": list(needs.items()), "quantiles": signals.quantiles, "warm_up": signals.warm_up}
        return fields | indicators | {"trained": trained, "gaps": [str(self.usual_gap), str(self.longest_gap)]}

    @classmethod
    def from_json(cls, saved: dict[str, Any], sources: dict[str, Any]) -> Self:
        standard = {indicator.name: indicator for indicator in STANDARD + EXTRA}
        indicators = [
            standard.get(name) or custom.make(name, sources[name], [needs]) for name, needs in saved["indicators"]
        ]
        quantiles = {name: Quantiles(**fields) for name, fields in saved["quantiles"].items()}
        signals = Signals(tuple(indicators), quantiles, saved["warm_up"])
        times = *map(pd.Timestamp, saved["trained"]), *map(pd.Timedelta, saved["gaps"])
        return cls(signals, Terms(**saved["terms"]), saved["paper"], saved["floor"], *times)

    @cached_property
    def nodeset(self) -> NodeSet:
        nodeset = NodeSet()
        self.signals.add_judgments(nodeset, lagged=not self.paper)
        for name, parameter in list(ACTIONS.items())[: 2 if self.paper else None]:
            nodeset.add_action(name, parameter=parameter)
        return nodeset

    def clean(self, prices: pd.DataFrame) -> pd.DataFrame:
        return as_prices(prices, [indicator.needs for indicator in self.signals.indicators])

    def bars_to_test(self, prices: pd.DataFrame, start: Any) -> pd.DataFrame:
        """Return the bars from `start`, by default the first after training, behind their warm-up."""
        prices = self.clean(prices)
        if start is None and prices.index[-1] <= self.last_trained:
            raise ValueError(
                f"the prices have no bar after training, which ended on {date_text(self.last_trained)}: "
                "give later prices, or a start date"
            )
        first = prices.index.searchsorted(self.last_trained, "right") if start is None else locate(prices, start)
        return _bars_from(prices, first, self.signals.warm_up, 1)

    def title(self, function: Function, parameter: float) -> str:
        if function.name not in ACTIONS:
            return function.name + (f" {int(parameter)} bars ago" if parameter >= 1 else "")
        if function.name.endswith(" if"):
            return f"{function.name} mean IMX {'>=' if function.name == 'buy if' else '<'} {parameter:+.2f}"
        return function.name + (f" {int(parameter)} bars" if function.parameter else "")

    def cut(self, function: Function, cut: float) -> str:
        return self.signals.value_text(function.name, cut)


def _bars_from(prices: pd.DataFrame, first: int, warm_up: int, at_least: int) -> pd.DataFrame:
    """Return the bars from number `first`, or as soon after as the warm-up allows, behind their warm-up."""
    bars = prices.iloc[max(first - warm_up, 0) :]
    if len(bars) < warm_up + at_least:
        raise ValueError(
            f"too few bars: {len(bars)}, where {warm_up + at_least} are needed "
            f"({warm_up} to warm up the indicators and {at_least} to trade)"
        )
    return bars
