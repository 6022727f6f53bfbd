"""What training settles besides the rule, and what a rule therefore needs in order to trade other bars."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deap_gnp.nodes import NodeSet
from deap_gnp.support.quantiles import Quantiles
from deap_gnp.support.storage import Json
from deap_gnp.trading.data.prices import Instruments, as_list, as_prices
from deap_gnp.trading.indicators import custom, filters
from deap_gnp.trading.indicators.families import DEFAULT_INDICATORS
from deap_gnp.trading.indicators.features import Features
from deap_gnp.trading.indicators.filters import Comparison
from deap_gnp.trading.indicators.formulas import Column
from deap_gnp.trading.indicators.standard import EXTRA, STANDARD, Indicator
from deap_gnp.trading.indicators.vetting import vetted, vetted_comparison
from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.simulation.instrument import MAX_MISMATCH, Instrument
from deap_gnp.trading.simulation.measures import bars_per_year
from deap_gnp.trading.simulation.nodesets import betting_nodeset, imx_nodeset
from deap_gnp.trading.simulation.options import MarketOptions, terms_of
from deap_gnp.trading.simulation.span import Date, Span, training_span
from deap_gnp.trading.simulation.wording import TradingWording

# How many of an instrument's last training bars a model keeps. The slowest built-in indicator forgets all but a
# hundred-thousandth of what came before the first number. A user's function may remember far longer.
_KEPT_BARS = 500
_KEPT_BARS_FOR_FUNCTIONS = 2_500


@dataclass(frozen=True)
class Setup:
    """How indicators are read, the broker's terms, and the dates and instruments of training."""

    features: Features
    terms: Terms
    paper: bool
    bets: bool  # whether actions are bets. If not, they are the paper's, or those of release 0.1.0
    exit_position: int  # the position after a sale: 0, or -1 with shorting
    first_trained: pd.Timestamp
    last_trained: pd.Timestamp
    usual_gap: pd.Timedelta  # between one training bar and the next
    longest_gap: pd.Timedelta
    instruments: tuple[Instrument, ...]  # none in a model from a file of format 1
    yearly_bars: float = 0.0  # in training. Sizes and rates go by it, since a test's own would rest on its later dates
    filter: tuple[Comparison, ...] = ()  # all must hold for any position

    @classmethod
    def fit(cls, prices: Instruments, start: Date | None, options: MarketOptions) -> tuple[Self, list[Span]]:
        """Return the setup, and each instrument's training bars. See `Market` for the arguments and errors."""
        terms = terms_of(options)
        paper = options.get("preset") == "paper"
        sources = custom.by_name(options.get("indicators"))
        filter_text = filters.checked(options.get("filter"))
        if options.get("only_own") and not sources:
            raise ValueError("only_own needs indicators of your own (in the command, --indicator)")
        tables = [as_prices(table, custom.column_names(sources, filter_text)) for table in as_list(prices)]
        training_span(tables[0], start, own=[])  # too few bars are refused before any indicator trips over them
        own = [vetted(custom.make(name, source, tables[0]), source, tables[0]) for name, source in sources.items()]
        comparisons = [vetted_comparison(each, tables[0]) for each in filters.parse(filter_text, tables[0])]
        supplied = own + [each.margin for each in comparisons]
        spans = [training_span(table, start, supplied) for table in tables]
        if comparisons and not any(filters.allowed(comparisons, *span[:2])[span.first :].any() for span in spans):
            raise ValueError(f"the filter {filter_text!r} holds on no training bar, so no rule could trade")

        lot_price = terms.lot * max(span.bars["open"].iloc[span.first :].min() for span in spans)
        if lot_price > terms.cash:
            raise ValueError(f"the cash of {terms.cash:,.0f} never buys one lot, which costs {lot_price:,.0f} or more")

        built_in = STANDARD if paper else DEFAULT_INDICATORS
        indicators = own if options.get("only_own") else _offered(built_in, own, tables)
        features, levels = Features.fit(indicators, [(span.bars, span.first) for span in spans], paper)
        if not paper:
            spans = [span._replace(levels=known) for span, known in zip(spans, levels, strict=True)]
        gaps = pd.concat([table.index.to_series().diff() for table in tables])
        keys = [str(key) for key in prices] if isinstance(prices, Mapping) else [None] * len(tables)
        setup = cls(
            features=features,
            terms=terms,
            paper=paper,
            bets=not paper,
            exit_position=-1 if options.get("short") else 0,
            first_trained=min(span.bars.index[span.first] for span in spans),
            last_trained=max(table.index[-1] for table in tables),
            usual_gap=gaps.median(),
            longest_gap=gaps.max(),
            yearly_bars=max(bars_per_year(table.index) for table in tables),
            instruments=tuple(_instrument(key, table, supplied) for key, table in zip(keys, tables, strict=True)),
            filter=tuple(comparisons),
        )
        return setup, spans

    def restyled(self, training: Span) -> Self:
        """Return the setup of the same bars for rules of the other style: those that bet, or those of release 0.1.0."""
        built_in = STANDARD + EXTRA if self.bets else DEFAULT_INDICATORS
        is_only_own = len(self._own) == len(self.features.indicators)
        indicators = self._own if is_only_own else _offered(built_in, self._own, [training.bars])
        features, _ = Features.fit(indicators, [(training.bars, training.first)], paper=False)
        return replace(self, features=features, paper=False, bets=not self.bets)

    @property
    def _own(self) -> list[Indicator]:
        return [each for each in self.features.indicators if each.is_own]

    @property
    def filter_text(self) -> str | None:
        """The filter as the user wrote it, if there is one."""
        return " and ".join(each.margin.name for each in self.filter) or None

    def read(self, used: Container[str]) -> list[Indicator]:
        """Return the indicators that positions rest on: those that the rules use, and the filter's."""
        return [each for each in self.features.indicators if each.name in used] + [each.margin for each in self.filter]

    def to_json(self, used: Container[str]) -> Json:
        """Return the setup as a model file holds it. Of the many default indicators, only the `used` can be read."""
        quantiles = {name: each for name, each in self.features.quantiles.items() if name in used or not self.bets}
        return {
            "terms": self.terms.as_options(),
            "paper": self.paper,
            "bets": self.bets,
            "floor": self.exit_position,
            "indicators": list({each.name: each.needs for each in self.features.indicators}.items()),
            "quantiles": quantiles,
            "warm_up": self.features.warm_up,
            "trained": [self.first_trained.isoformat(), self.last_trained.isoformat()],
            "gaps": [str(self.usual_gap), str(self.longest_gap)],
            "yearly_bars": self.yearly_bars,
            "bars_needed": {each.name: _bars_needed(each) for each in self._own},
            "columns": sorted({column for each in [*self._own, *self.read(used=())] for column in each.columns}),
            "filter": [(each.margin.name, _bars_needed(each.margin)) for each in self.filter],
            "instruments": [instrument.to_json() for instrument in self.instruments],
        }

    @classmethod
    def from_json(cls, saved: Json, sources: Mapping[str, custom.Source]) -> Self:
        """Rebuild a saved setup, given the sources of the user's own indicators."""
        offered = DEFAULT_INDICATORS if saved["bets"] else STANDARD + EXTRA
        built_in = {indicator.name: indicator for indicator in offered if indicator.name not in sources}
        columns = saved.get("columns", [])
        indicators = [
            built_in.get(name)
            or replace(custom.make(name, sources[name], [needs, *columns]), **saved["bars_needed"].get(name, {}))
            for name, needs in saved["indicators"]
        ]
        comparisons = [
            each._replace(margin=replace(each.margin, **needed))
            for text, needed in saved.get("filter", [])
            for each in filters.parse(text, columns)
        ]
        quantiles = {name: Quantiles(**fields) for name, fields in saved["quantiles"].items()}
        return cls(
            features=Features(tuple(indicators), quantiles, saved["warm_up"]),
            terms=Terms(**saved["terms"]),
            paper=saved["paper"],
            bets=saved["bets"],
            exit_position=saved["floor"],
            first_trained=pd.Timestamp(saved["trained"][0]),
            last_trained=pd.Timestamp(saved["trained"][1]),
            usual_gap=pd.Timedelta(saved["gaps"][0]),
            longest_gap=pd.Timedelta(saved["gaps"][1]),
            yearly_bars=saved.get("yearly_bars", 0.0),  # a file without it has no sizing or rates
            instruments=tuple(Instrument.from_json(each) for each in saved["instruments"]),
            filter=tuple(comparisons),
        )

    @cached_property
    def nodeset(self) -> NodeSet:
        """The judgments and actions that networks are made of."""
        indicators = self.features.indicators
        nodeset = betting_nodeset(indicators) if self.bets else imx_nodeset(indicators, self.paper)
        nodeset.wording = TradingWording(self.features)
        return nodeset

    def clean(self, prices: pd.DataFrame) -> pd.DataFrame:
        """Return the prices in their clean form, with the columns that the indicators need."""
        needing = {each.columns: each for each in [*self.features.indicators, *self.read(used=())]}
        prices = as_prices(prices, list(dict.fromkeys(column for columns in needing for column in columns)))
        for indicator in needing.values():
            indicator.require_columns(prices)
        return prices

    def recognise(self, prices: pd.DataFrame) -> int | None:
        """Return the number of the training instrument that these clean prices are of, or None."""
        mismatches = [instrument.mismatch(prices) for instrument in self.instruments]
        if min(mismatches, default=np.inf) > MAX_MISMATCH:
            return None
        return int(np.argmin(mismatches))


def _offered(built_in: Sequence[Indicator], own: list[Indicator], tables: Sequence[pd.DataFrame]) -> list[Indicator]:
    """Return the built-in indicators that the prices have the columns for, and the user's, whose names come first."""
    taken = {each.name for each in own}
    possible = [each for each in built_in if all(each.needs in table for table in tables)]
    return [each for each in possible if each.name not in taken] + own


def _bars_needed(indicator: Indicator) -> Json:
    return {"warm_up": indicator.warm_up, "history": indicator.history}


def _instrument(key: str | None, prices: pd.DataFrame, own: list[Indicator]) -> Instrument:
    has_functions = not all(isinstance(each.formula, Column) for each in own)
    last_bars = prices.tail(_KEPT_BARS_FOR_FUNCTIONS if has_functions else _KEPT_BARS).copy()
    return Instrument(prices.attrs.get("instrument") or key, prices.index[0], last_bars)
