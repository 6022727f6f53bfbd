"""The trader's interface: fit a rule, test it, and ask it what to do next."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, Unpack, cast, overload

import pandas as pd

from deap_gnp.engine.sarsa import Learning, Sarsa
from deap_gnp.environments.base import Objective
from deap_gnp.support import checks, storage
from deap_gnp.support.garbage import old_objects_set_aside
from deap_gnp.support.seeds import seeded
from deap_gnp.trading import model_file
from deap_gnp.trading.data.prices import Instruments, as_list, as_prices
from deap_gnp.trading.export.pine import to_pine
from deap_gnp.trading.export.python import to_python
from deap_gnp.trading.indicators import custom, filters
from deap_gnp.trading.live import named_signals
from deap_gnp.trading.orders import Holdings
from deap_gnp.trading.resuming import Run, checkpoint_of
from deap_gnp.trading.search.scoring import Scoring
from deap_gnp.trading.search.task import Task
from deap_gnp.trading.signals import Signal, with_orders
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.bets import FullFeedback
from deap_gnp.trading.simulation.committee import Committee, Member
from deap_gnp.trading.simulation.holdout import span_to_test
from deap_gnp.trading.simulation.options import MarketOptions, lists_market_options, terms_of
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.simulator import Simulator
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.universe import fitting
from deap_gnp.trading.universe.backtest import UniverseBacktest, backtest_universe
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.live import UniverseSignal, universe_signal
from deap_gnp.trading.universe.panel import Panel, Universe, as_panel
from deap_gnp.trading.universe.rule import UniverseRule

METHODS = ("gnp", "ga", "gp")
_OBJECTIVES = ("profit", "sharpe", "sortino")
_PRESET: Any = "as the preset has it"  # tells a `sarsa` that was left out from one that is None
_EVALUATIONS = 60_000
_LEAST_EVALUATIONS = 20
_PAPER_EVALUATIONS = 300 * 300  # generations of networks, each of which trades, the elite too


@lists_market_options
class Trader:
    """Evolves a committee of small trading rules that learn as they trade; under the paper's preset, one network.

    Args:
        method: "gnp", or a baseline: "ga" or "gp".
        top: Pick so many among the instruments of a universe, with one rule for all. With `short`, as many of the worst
            are sold short. `fit`, `backtest` and `signal` then take a dict of tables, or one with a ticker column.
        objective: "profit", "sharpe", "sortino", or a function of a `Backtest` to maximise.
        sarsa: How the rules learn. By default it is `FullFeedback()`, in training and afterwards; the paper's preset
            has `Sarsa(scoring="online")`. None is the same search without learning.
        max_evaluations: The episodes to simulate: by default 60,000; 6,000 with `top`; or the paper's 300 generations.
        seed: One seed gives one result.
        n_jobs: How many cores to use; by default all.
        checkpoint: A folder in which `fit` keeps its progress, and from which it resumes.
        **options: The preset, the broker's terms, shorting and indicators, as `MarketOptions` lists them.

    Attributes:
        history_: The best fitness of each generation, by the episodes spent. It can fall only if networks explore.

    Raises:
        ValueError: If a setting is unknown or out of range.
        TypeError: If a keyword is unknown.

    Example:
        >>> from deap_gnp import datasets, trading
        >>> prices = datasets.load_prices()
        >>> trader = trading.Trader(max_evaluations=200, seed=0).fit(prices.loc[:"2009"])
        >>> trader.backtest(prices).span
        '2010-01-04 to 2013-03-01, 795 bars'
    """

    history_: pd.Series

    def __init__(
        self,
        method: str = "gnp",
        *,
        top: int | None = None,
        objective: Objective | None = None,
        sarsa: Learning = _PRESET,
        max_evaluations: int | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        checkpoint: storage.File | None = None,
        **options: Unpack[MarketOptions],
    ) -> None:
        checks.keywords(Trader, options, MarketOptions.__annotations__)
        self.method = checks.choice("method", method, METHODS)
        self.preset = options.get("preset")
        self.terms = terms_of(options)
        self.short = options.get("short", False)
        self.indicators = custom.by_name(options.get("indicators"))
        self.only_own = bool(options.get("only_own"))
        self.filter = filters.checked(options.get("filter"))
        if not callable(objective):
            checks.choice("objective", objective, (None, *_OBJECTIVES))
        self.objective = objective
        usual_sarsa = Sarsa(scoring="online") if self.preset else FullFeedback()
        self.sarsa = usual_sarsa if sarsa is _PRESET else sarsa
        self.top = None if top is None else checks.whole("top", top, 1)
        if self.top:
            changed = {"method": method != "gnp", "sarsa": not isinstance(self.sarsa, FullFeedback)}
            fitting.refuse_other_options({**options, "objective": objective not in (None, "profit"), **changed})
        if max_evaluations is None and self.top:
            self.max_evaluations = fitting.EVALUATIONS
        elif max_evaluations is None:
            self.max_evaluations = _PAPER_EVALUATIONS if self.preset else _EVALUATIONS
        else:
            self.max_evaluations = checks.whole("max_evaluations", max_evaluations, _LEAST_EVALUATIONS)
        self.seed = seed
        self.n_jobs = n_jobs
        self.checkpoint = checkpoint
        left_out = {"sarsa": sarsa is _PRESET, "max_evaluations": max_evaluations is None}
        self._defaults = {name: getattr(self, name) for name in left_out if left_out[name]}
        self._model: Committee | UniverseRule | None = None

    def fit(
        self,
        prices: Instruments | Panel,
        start: Date | None = None,
        *,
        progress: Callable[[float], object] | None = None,
    ) -> Self:
        """Evolve on one instrument's bars, or one rule across a list or dict of several.

        Args:
            prices: The training bars.
            start: The first bar to trade, if later than the warm-up's end.
            progress: Called with the share of the work done.

        Returns:
            The trader itself.

        Raises:
            ValueError: As for `Market`, or if the checkpoint is another run's.
        """
        if self.top:
            return self._fit_universe(as_panel(prices, self.columns), start, progress)
        prices = cast(Instruments, prices)
        # The baselines read indicators by their training levels, so of the preset they take only the terms.
        preset = self.preset if self.method == "gnp" else None
        options = cast(MarketOptions, self.terms.as_options())
        options.update({"preset": preset, "short": self.short, "indicators": self.indicators})
        options.update({"only_own": self.only_own, "filter": self.filter})
        setup, spans = Setup.fit(prices, start, options)
        markets = [Simulator(setup, span) for span in spans]
        run = Run(
            self.chosen_settings(), self.preset, self.objective, self.indicators, self.sarsa, self.max_evaluations
        )
        with checkpoint_of(self.checkpoint, run, as_list(prices), start, markets) as checkpoint:
            if checkpoint.result:
                done = self.load(checkpoint.result, self.indicators)
                return self._adopt(done.committee, list(done.history_.items()))
            scoring = Scoring(markets, self._measure(setup), checkpoint)
            task = Task(scoring, self.max_evaluations, self.sarsa, self.n_jobs, progress)
            with seeded(self.seed), old_objects_set_aside():
                self._adopt(task.run(self.method), task.history)
            checkpoint.finish(self.save)
        return self

    def _fit_universe(self, panel: Panel, start: Date | None, progress: Callable[[float], object] | None) -> Self:
        training = fitting.Training(panel, start, self._mandate, self.indicators, self.only_own)
        with training.checkpoint(self.checkpoint, self.chosen_settings(), self.max_evaluations) as checkpoint:
            if checkpoint.result:
                done = self.load(checkpoint.result, self.indicators)
                return self._adopt(done.model, list(done.history_.items()))
            with seeded(self.seed), old_objects_set_aside():
                self._adopt(*training.run(checkpoint, self.max_evaluations, self.n_jobs, progress))
            checkpoint.finish(self.save)
        return self

    def variant(self, name: str, **settings: object) -> Self:
        """Copy the trader for one of several runs.

        Args:
            name: The subfolder of the checkpoint in which the copy keeps its progress.
            **settings: Attributes to change, such as `seed`.

        Returns:
            The copy.
        """
        twin = copy.copy(self)
        vars(twin).update(settings, checkpoint=self.checkpoint and Path(self.checkpoint, name))
        twin._defaults = {key: value for key, value in self._defaults.items() if key not in settings}
        return twin

    def chosen_settings(self) -> dict[str, object]:
        """Return the plain settings, without those of the search that were left to their defaults."""
        settings = self._settings() | {"sarsa": self.sarsa}
        return {name: value for name, value in settings.items() if (name, value) not in self._defaults.items()}

    @overload
    def backtest(self, prices: Mapping[str, pd.DataFrame] | Panel, start: Date | None = None) -> UniverseBacktest: ...
    @overload
    def backtest(self, prices: pd.DataFrame, start: Date | None = None) -> Backtest: ...
    def backtest(self, prices: Universe, start: Date | None = None) -> Backtest | UniverseBacktest:
        """Trade with a new account, which buys at its first open if the rules are already long.

        On later bars of an instrument that they were trained on, the rules carry on from where training ended. On any
        others they begin afresh.

        Args:
            prices: Any instrument's; with `top`, any universe's. Bars before `start` are history for the indicators.
            start: Where the account opens; by default the first bar after training.

        Returns:
            The record, beside that of buy-and-hold; with `top`, a `UniverseBacktest`.

        Raises:
            ValueError: If there is no bar to test, or an indicator in use has a blank or too little history.
        """
        if isinstance(self.model, UniverseRule):
            return backtest_universe(self.model, as_panel(prices, self.columns), start)
        used = set(self.importance().index)
        span = span_to_test(self.setup, self.setup.clean(prices), start, used)
        market = Simulator(self.setup, span, used)
        return market.record(self.committee.decide(market).positions, used)

    def signal(
        self,
        prices: Instruments | Panel,
        *,
        holdings: Holdings | None = None,
        cash: float | None = None,
        other_instrument: bool = False,
        closed: bool = False,
    ) -> Signal | dict[str, Signal] | UniverseSignal:
        """Say what to hold from the next open, by walking all the bars since training as `backtest` does.

        Args:
            prices: From before the end of training up to the present: one table, or a dict of several by name.
            holdings: The shares that you hold of each instrument, by name; negative when short.
            cash: Your cash. With it, each signal has an order in shares, for an equal part of your equity.
            other_instrument: Accept prices of an instrument that the model was not trained on.
            closed: The last bar has closed, although its time, such as today, has not fully passed.

        Returns:
            The position, the order that gets there, its stops, and why; for several instruments, a dict of those.
            With `top` it is a `UniverseSignal`, which says what to hold of them all.

        Raises:
            ValueError: If the prices are another instrument's, have another size of bar, or lack bars or values that
                the rules need; or if a holding has no prices, or comes without `cash`.
        """
        if isinstance(self.model, UniverseRule):
            return universe_signal(self.model, as_panel(prices, self.columns), holdings, cash, closed)
        signals = named_signals([self.committee], cast(Instruments, prices), other_instrument, closed)
        signals = with_orders(signals, holdings, cash, self.terms)
        return next(iter(signals.values())) if isinstance(prices, pd.DataFrame) else signals

    @property
    def columns(self) -> list[str]:
        """The names in its indicators and its filter, which may be those of extra columns."""
        return custom.column_names(self.indicators, self.filter)

    def clean(self, prices: pd.DataFrame) -> pd.DataFrame:
        """Check prices as `fit` does.

        Args:
            prices: A table of bars.

        Returns:
            The prices in their clean form, with the extra columns that the indicators name.

        Raises:
            ValueError: If the prices are unsound.
        """
        return as_prices(prices, self.columns)

    @property
    def model(self) -> Committee | UniverseRule:
        """The fitted rules, with all that they need in order to trade."""
        if self._model is None:
            raise ValueError("the trader is not fitted yet: call fit first")
        return self._model

    @property
    def committee(self) -> Committee:
        """The `model` of a trader without `top`."""
        if isinstance(self.model, UniverseRule):
            raise ValueError("exporting and single-instrument tools cannot go with top, which trades a whole universe")
        return self.model

    @property
    def members_(self) -> list[Member]:
        """Each rule with its share of the vote when training ended, the largest share first."""
        return list(self.model.members)

    def conditions(self) -> dict[str, object]:
        """Return the settings that any result should be read with: the broker's terms, shorting and the seed."""
        filtered = {"filter": self.filter} if self.filter else {}
        top = {"top": self.top} if self.top else {}
        return {**self.terms.as_options(), "short": self.short, "seed": self.seed, **filtered, **top}

    def conditions_text(self) -> str:
        """Return `conditions` as a sentence."""
        shorting = "shorting allowed" if self.short else "no shorting"
        if self.top:
            shorting = f"holds {self._mandate}"
        seed = "no fixed seed" if self.seed is None else f"seed {self.seed}"
        filtered = f" A position is held only while {self.filter}." if self.filter else ""
        return f"{self.terms}; {shorting}; {seed}.{filtered}"

    def importance(self) -> pd.Series:
        """Say which indicators the rules consult.

        Returns:
            For each indicator in use, the share of the vote that consults it, the largest first.

        Raises:
            ValueError: If the trader is not fitted.
        """
        return self.model.importance()

    def rules(self, most: int | None = None) -> str:
        """Put the rules into a trader's words: when each buys and sells, and what it has learnt.

        Args:
            most: Show only so many, those with the largest shares of the vote.

        Returns:
            The indicators that matter, and then each rule.

        Raises:
            ValueError: If the trader is not fitted.
        """
        return self.model.describe(most)

    def export(self, language: str = "python") -> str:
        """Write the model as source text that runs without this package.

        Args:
            language: "python" for a program whose `positions(prices)` are those of `backtest`, and which needs only
                pandas, NumPy and `ta`; or "pine" for a TradingView strategy.

        Returns:
            The source.

        Raises:
            ValueError: If the trader is not fitted, or has an option that the language cannot carry, which is named.
        """
        if checks.choice("language", language, ("python", "pine")) == "pine":
            return to_pine(self.committee, self._settings())
        return to_python(self.committee, self._settings(), self.indicators)

    def save(self, path: storage.File) -> None:
        """Write the model as JSON. Of an indicator that is a function, only the name is saved.

        Args:
            path: The file, which is replaced in one step.

        Raises:
            ValueError: If the trader is not fitted, or the folder does not exist.
        """
        model = self.model
        common = self._settings(), self.sarsa, self.indicators, self.history_
        if isinstance(model, UniverseRule):
            content = model_file.settings_to_json(*common) | {"universe": model.to_json()}
        else:
            content = model_file.to_json(model, *common)
        storage.save("trader", path, content)

    @classmethod
    def load(cls, path: storage.File, indicators: custom.Sources = None) -> Self:
        """Read a saved model.

        Args:
            path: A file from `save`, of this release or an earlier one.
            indicators: The functions among the indicators that it was fitted with, since no code is saved.

        Returns:
            The fitted trader.

        Raises:
            ValueError: If the file is damaged or is no model, or a function is missing.
        """
        return storage.load("trader", path, lambda saved: cls._from_json(saved, custom.by_name(indicators)))

    @classmethod
    def _from_json(cls, saved: storage.Json, given: dict[str, custom.Source]) -> Self:
        sources = model_file.sources_from_json(saved, given)
        trader = cls(**saved["settings"], indicators=sources, sarsa=model_file.learning_from_json(saved["sarsa"]))
        if trader.top:
            return trader._adopt(UniverseRule.from_json(saved["universe"], trader._mandate, sources), saved["history"])
        return trader._adopt(model_file.committee_from_json(saved, trader.method, sources), saved["history"])

    @property
    def setup(self) -> Setup:
        """What training settled besides the rules."""
        return self.committee.setup

    @property
    def _mandate(self) -> Mandate:
        return Mandate(self.top or 1, self.short, self.terms)

    def _measure(self, setup: Setup) -> Objective:
        """Return what the search maximises."""
        if self.objective not in (None, "profit"):
            return self.objective
        if setup.bets:
            return "growth"
        return "log_return" if self.objective else "closed_profit"

    def _settings(self) -> dict[str, object]:
        plain = {name: getattr(self, name) for name in ("method", "preset", "short", "max_evaluations", "seed")}
        plain |= {name: getattr(self, name) for name in ("only_own", "filter", "top") if getattr(self, name)}
        return plain | self.terms.as_options() | {"objective": None if callable(self.objective) else self.objective}

    def _adopt(self, model: Committee | UniverseRule, history: list[tuple[int, float]]) -> Self:
        self._model = model
        self.history_ = pd.Series(dict(history), name="fitness").rename_axis("episodes")
        return self
