"""The trader's interface: fit a rule, test it, and ask it what to do next."""

import copy
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from deap_gnp.environments.base import Objective
from deap_gnp.evolution.evaluation import Sarsa
from deap_gnp.support import checks, storage
from deap_gnp.support.seeds import seeded
from deap_gnp.trading.data.prices import Instruments, as_list, as_prices
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.live import Signal, next_signal
from deap_gnp.trading.resuming import checkpoint_of
from deap_gnp.trading.search import ga, gnp, gp
from deap_gnp.trading.search.task import Method, Task, vote
from deap_gnp.trading.simulation.backtest import Backtest
from deap_gnp.trading.simulation.market import Market
from deap_gnp.trading.simulation.setup import Setup, terms_of
from deap_gnp.trading.simulation.span import Date, span_to_test
from deap_gnp.trading.simulation.world import RuleState

METHODS: dict[str, Method] = {"gnp": gnp, "ga": ga, "gp": gp}
_OBJECTIVES = {"profit": "log_return", "sharpe": "sharpe", "sortino": "sortino"}
_PRESET: Any = "as the preset has it"  # tells a `sarsa` that was left out from one that is None
_EVALUATIONS = 100_000
_PAPER_EVALUATIONS = 300 + 299 * 299  # 300 generations of 300, in which the elite is not evaluated again


class CommitteeState(NamedTuple):
    """What a committee remembers between two bars."""

    position: int  # which it keeps while there is no majority
    members: list[RuleState]


class Decision(NamedTuple):
    """A committee's walk through a market."""

    positions: np.ndarray  # the majority's, at each bar
    votes: np.ndarray  # members x bars
    state: CommitteeState  # after the last bar


class Trader:
    """Evolves a committee of small trading rules; under the paper's preset, one network.

    Args:
        method: "gnp", or a baseline: "ga" or "gp".
        preset, cost, cash, slippage, lot, short, indicators: As for `Market`.
        objective: "profit", "sharpe", "sortino", or a function of a `Backtest` to maximise.
        sarsa: How networks learn. The paper's preset learns online; otherwise they do not, unless this is given.
        max_evaluations: The episodes to simulate: by default 100,000, or the paper's 300 generations.
        seed: One seed gives one result.
        n_jobs: How many cores to use; by default all.
        checkpoint: A folder in which `fit` keeps its progress, and from which it resumes.

    Attributes:
        members_: Each rule, with its share of the vote.
        history_: The best fitness so far, by the episodes spent, for each generation.
        states_: Where the committee stood when training ended, for each instrument.

    Raises:
        ValueError: If a setting is unknown or out of range.
    """

    members_: list[tuple[Any, float]]
    history_: pd.Series
    states_: list[CommitteeState]

    def __init__(
        self,
        method: str = "gnp",
        *,
        preset: str | None = None,
        cost: float | None = None,
        cash: float | None = None,
        slippage: float | None = None,
        lot: float | None = None,
        short: bool = False,
        indicators: custom.Sources = None,
        objective: Objective | None = None,
        sarsa: Sarsa | None = _PRESET,
        max_evaluations: int | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        checkpoint: storage.File | None = None,
    ) -> None:
        self.method = checks.choice("method", method, METHODS)
        self.preset = preset
        self.terms = terms_of(preset, cost=cost, cash=cash, slippage=slippage, lot=lot)
        self.short = short
        self.indicators = custom.by_name(indicators)
        self.objective = (
            objective if callable(objective) else checks.choice("objective", objective, (None, *_OBJECTIVES))
        )
        usual_sarsa = Sarsa(scoring="online") if preset else None
        self.sarsa = usual_sarsa if sarsa is _PRESET else sarsa
        if max_evaluations is None:
            self.max_evaluations = _PAPER_EVALUATIONS if preset else _EVALUATIONS
        else:
            self.max_evaluations = checks.whole("max_evaluations", max_evaluations, 20)
        self.seed = seed
        self.n_jobs = n_jobs
        self.checkpoint = checkpoint
        left_out = {"sarsa": sarsa is _PRESET, "max_evaluations": max_evaluations is None}
        self._defaults = {name: getattr(self, name) for name in left_out if left_out[name]}
        self._setup: Setup | None = None

    def fit(
        self,
        prices: Instruments,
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
        # The baselines read indicators by their training levels, so of the preset they take only the terms.
        preset = self.preset if self.method == "gnp" else None
        options: dict[str, Any] = {"short": self.short, "indicators": self.indicators, **self.terms._asdict()}
        setup, spans = Setup.fit(prices, start, preset=preset, **options)
        objective = self.objective or ("closed_profit" if preset else "profit")
        markets = [Market.under(setup, span) for span in spans]
        measure = _OBJECTIVES.get(objective, objective) if isinstance(objective, str) else objective
        with checkpoint_of(self, as_list(prices), start, markets) as checkpoint:
            if checkpoint.result:
                done = self.load(checkpoint.result, self.indicators)
                return self._adopt(done.setup, done.members_, list(done.history_.items()), done.states_)
            task = Task(markets, measure, self.max_evaluations, self.sarsa, self.n_jobs, progress, checkpoint)
            with seeded(self.seed):
                members = METHODS[self.method].search(task)
            self._adopt(setup, members, task.history, states=[])
            self.states_ = [self.decide(market).state for market in markets]
            checkpoint.finish(self.save)
        return self

    def variant(self, name: str, **settings: Any) -> Self:
        """Return a copy for one of several runs, with these attributes changed and a checkpoint of its own."""
        twin = copy.copy(self)
        vars(twin).update(settings, checkpoint=self.checkpoint and Path(self.checkpoint, name))
        twin._defaults = {key: value for key, value in self._defaults.items() if key not in settings}
        return twin

    def chosen_settings(self) -> dict[str, object]:
        """Return the plain settings, without those of the search that were left to their defaults."""
        settings = self._settings() | {"sarsa": self.sarsa}
        return {name: value for name, value in settings.items() if (name, value) not in self._defaults.items()}

    def backtest(self, prices: pd.DataFrame, start: Date | None = None) -> Backtest:
        """Trade with a new account, which buys at its first open if the rules are already long.

        On later bars of an instrument that they were trained on, the rules carry on from where training ended. On any
        others they begin afresh.

        Args:
            prices: Any instrument's. Bars before `start` are history for the indicators.
            start: Where the account opens; by default the first bar after training.

        Returns:
            The record, beside that of buy-and-hold.

        Raises:
            ValueError: If there is no bar to test, or an indicator in use has a blank or too little history.
        """
        used = set(self.importance().index)
        span = span_to_test(self.setup, self.setup.clean(prices), start, used)
        market = Market.under(self.setup, span, used)
        return market.record(self.decide(market).positions, used)

    def signal(self, prices: pd.DataFrame, *, other_instrument: bool = False, closed: bool = False) -> Signal:
        """Say what to hold from the next open, by walking all the bars since training as `backtest` does.

        Args:
            prices: From before the end of training up to the present.
            other_instrument: Accept prices of an instrument that the model was not trained on.
            closed: The last bar has closed, although its time, such as today, has not fully passed.

        Returns:
            The position, the order that gets there, and why.

        Raises:
            ValueError: If the prices are another instrument's, have another size of bar, or lack bars or values that
                the rules need.
        """
        return next_signal(self, prices, other_instrument, closed)

    @property
    def columns(self) -> list[str]:
        """The names among its indicators, which may be those of extra columns."""
        return custom.column_names(self.indicators)

    def clean(self, prices: pd.DataFrame) -> pd.DataFrame:
        """Return the prices in their clean form, with the extra columns that its indicators name."""
        return as_prices(prices, self.columns)

    def state_before(self, market: Market) -> CommitteeState:
        """Return what the committee remembers before a market's first bar."""
        if market.span.resumes is None:
            return CommitteeState(0, [{} for _ in self.members_])
        return self.states_[market.span.resumes]

    def decide(self, market: Market) -> Decision:
        """Walk each member through a market, and take the vote at each bar."""
        rules, shares = zip(*self.members_, strict=True)
        before = self.state_before(market)
        walk = METHODS[self.method].walk
        walks = [walk(rule, market, state) for rule, state in zip(rules, before.members, strict=True)]
        votes = np.array([positions for positions, _ in walks])
        positions = vote(votes, shares, self.setup.exit_position, before.position)
        return Decision(positions, votes, CommitteeState(int(positions[-1]), [state for _, state in walks]))

    def conditions(self) -> dict[str, object]:
        """Return the settings that any result should be read with: the broker's terms, shorting and the seed."""
        return self.terms._asdict() | {"short": self.short, "seed": self.seed}

    def conditions_text(self) -> str:
        """Return `conditions` as a sentence."""
        shorting = "shorting allowed" if self.short else "no shorting"
        seed = "no fixed seed" if self.seed is None else f"seed {self.seed}"
        return f"{self.terms}; {shorting}; {seed}."

    def importance(self) -> pd.Series:
        """Return, for each indicator in use, the share of the vote that consults it."""
        setup = self.setup
        shares = Counter[str]()
        for rule, share in self.members_:
            shares.update(dict.fromkeys(sorted(METHODS[self.method].indicators(rule, setup)), share))
        return pd.Series(dict(shares.most_common()), dtype=float)

    def rules(self, most: int | None = None) -> str:
        """Return the indicators that matter and the rules in words: all, or the `most` with the largest shares."""
        used = ", ".join(f"{name} {share:.0%}" for name, share in self.importance().items())
        texts = [METHODS[self.method].describe(rule, self.setup) for rule, _ in self.members_[:most]]
        if len(self.members_) == 1:
            return texts[0] if used else f"No indicator earned its place in the rule.\n{texts[0]}"
        parts = [f"Rule {i + 1}, with {self.members_[i][1]:.0%} of the vote:\n{text}" for i, text in enumerate(texts)]
        title = f"{len(self.members_)} rules vote on the position.\nThey consult: {used or 'nothing'}"
        return "\n\n".join([title, *parts])

    def save(self, path: storage.File) -> None:
        """Write the model as JSON. Of an indicator that is a function, only the name is saved."""
        content = {
            "setup": self.setup.to_json(),
            "settings": self._settings(),
            "sarsa": self.sarsa,
            "indicators": {name: None if callable(source) else source for name, source in self.indicators.items()},
            "members": [(METHODS[self.method].to_data(rule), share) for rule, share in self.members_],
            "history": list(self.history_.items()),
            "states": [state._asdict() for state in self.states_],
        }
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
        missing = [name for name, source in saved["indicators"].items() if source is None and name not in given]
        if missing:
            raise ValueError(f"the model uses your functions {missing}: pass them to Trader.load as indicators=")
        sources = {name: source or given[name] for name, source in saved["indicators"].items()}
        trader = cls(**saved["settings"], indicators=sources, sarsa=saved["sarsa"] and Sarsa(**saved["sarsa"]))
        setup = Setup.from_json(saved["setup"], sources)
        members = [(METHODS[trader.method].from_data(rule, setup), share) for rule, share in saved["members"]]
        states = [CommitteeState(**state) for state in saved["states"]]
        return trader._adopt(setup, members, saved["history"], states)

    @property
    def setup(self) -> Setup:
        """What training settled besides the rules."""
        if self._setup is None:
            raise ValueError("the trader is not fitted yet: call fit first")
        return self._setup

    def _settings(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("method", "preset", "short", "max_evaluations", "seed")}
        return plain | self.terms._asdict() | {"objective": None if callable(self.objective) else self.objective}

    def _adopt(
        self,
        setup: Setup,
        members: list[tuple[Any, float]],
        history: list[tuple[int, float]],
        states: list[CommitteeState],
    ) -> Self:
        self._setup = setup
        self.members_ = sorted(members, key=lambda member: -member[1])
        self.states_ = states
        self.history_ = pd.Series(dict(history), name="fitness").rename_axis("episodes")
        return self
