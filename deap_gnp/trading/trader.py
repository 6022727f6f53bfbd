"""The trader's interface: fit a rule, test it, and ask it what to do next."""

import copy
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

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

METHODS: dict[str, Method] = {"gnp": gnp, "ga": ga, "gp": gp}
_OBJECTIVES = {"profit": "log_return", "sharpe": "sharpe", "sortino": "sortino"}
_PRESET: Any = "as the preset has it"  # tells a `sarsa` that was left out from one that is None


class Trader:
    """Evolves a committee of small trading rules; under the paper's preset, one network.

    Args:
        method: "gnp", or a baseline: "ga" or "gp".
        preset, cost, cash, slippage, lot, short, indicators: As for `Market`.
        objective: "profit", "sharpe", "sortino", or a function of a `Backtest` to maximise.
        sarsa: How networks learn. The paper's preset learns online; otherwise they do not, unless this is given.
        max_evaluations: The episodes to simulate: by default 100,000, or the paper's 300 generations.
        checkpoint: A folder in which `fit` keeps its progress, and from which it resumes.

    Attributes:
        members_: Each rule, with its share of the vote.
        history_: The best fitness so far, by the episodes spent, for each generation.
    """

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
        indicators: Any = None,
        objective: Objective | None = None,
        sarsa: Sarsa | None = _PRESET,
        max_evaluations: int | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        checkpoint: storage.File | None = None,
    ) -> None:
        self.method, self.preset = checks.choice("method", method, METHODS), preset
        self.terms = terms_of(preset, cost=cost, cash=cash, slippage=slippage, lot=lot)
        self.short, self.indicators, self.seed, self.n_jobs = short, custom.by_name(indicators), seed, n_jobs
        self.objective = (
            objective if callable(objective) else checks.choice("objective", objective, (None, *_OBJECTIVES))
        )
        self.sarsa = (Sarsa(scoring="online") if preset else None) if sarsa is _PRESET else sarsa
        usual = 300 + 299 * 299 if preset else 100_000
        self.max_evaluations = (
            usual if max_evaluations is None else checks.whole("max_evaluations", max_evaluations, 20)
        )
        self.checkpoint = checkpoint
        left_out = {"sarsa": sarsa is _PRESET, "max_evaluations": max_evaluations is None}
        self._defaults = {name: getattr(self, name) for name in left_out if left_out[name]}
        self._setup: Setup | None = None

    def fit(
        self,
        prices: Instruments,
        start: Any = None,
        *,
        progress: Callable[[float], object] | None = None,
    ) -> Self:
        """Evolve on one instrument's bars, or one rule across a list or dict of several.

        Args:
            start: The first bar to trade, if later than the warm-up's end.
            progress: Called with the share of the work done.
        """
        # The baselines read indicators by their training levels, so of the preset they take only the terms.
        preset = self.preset if self.method == "gnp" else None
        options: dict[str, Any] = {"short": self.short, "indicators": self.indicators, **self.terms._asdict()}
        setup, tables = Setup.fit(as_list(prices), start, preset=preset, **options)
        objective = self.objective or ("closed_profit" if preset else "profit")
        markets = [Market.under(setup, bars) for bars in tables]
        measure = _OBJECTIVES.get(objective, objective) if isinstance(objective, str) else objective
        with checkpoint_of(self, as_list(prices), start, markets) as checkpoint:
            if checkpoint.result:
                done = self.load(checkpoint.result, self.indicators)
                return self._adopt(done.setup, done.members_, list(done.history_.items()))
            task = Task(markets, measure, self.max_evaluations, self.sarsa, self.n_jobs, progress, checkpoint)
            with seeded(self.seed):
                members = METHODS[self.method].search(task)
            checkpoint.finish(self._adopt(setup, members, task.history).save)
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

    def backtest(self, prices: pd.DataFrame, start: Any = None) -> Backtest:
        """Trade from `start`, by default the first bar after training. Earlier bars only warm up the indicators."""
        market = Market.under(self.setup, self.setup.bars_to_test(prices, start))
        return market.record(self.decide(market)[0])

    def signal(self, prices: pd.DataFrame) -> Signal:
        """Return the position to hold from the next open, replaying from the first bar after training."""
        return next_signal(self, prices)

    @property
    def columns(self) -> list[str]:
        """The names among its indicators, which may be those of extra columns."""
        return [source for source in self.indicators.values() if isinstance(source, str)]

    def clean(self, prices: pd.DataFrame) -> pd.DataFrame:
        return as_prices(prices, self.columns)

    def decide(self, market: Market) -> tuple[np.ndarray, np.ndarray]:
        """Return the committee's position at each bar, and each member's."""
        rules, shares = zip(*self.members_, strict=True)
        positions = METHODS[self.method].positions(rules, market)
        return vote(positions, shares, self.setup.floor), positions

    def importance(self) -> pd.Series:
        """Return, for each indicator in use, the share of the vote that consults it."""
        setup, shares = self.setup, Counter[str]()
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
        }
        storage.save("trader", path, content)

    @classmethod
    def load(cls, path: storage.File, indicators: Any = None) -> Self:
        """Read a saved model. If it was fitted with functions as `indicators`, pass them again."""
        return storage.load("trader", path, lambda saved: cls._from_json(saved, custom.by_name(indicators)))

    @classmethod
    def _from_json(cls, saved: dict[str, Any], given: dict[str, Any]) -> Self:
        sources = {name: source or given.get(name) for name, source in saved["indicators"].items()}
        for name in (name for name, source in sources.items() if source is None):
            raise ValueError(f"the model uses your function {name!r}: pass it to Trader.load as indicators=")
        trader = cls(**saved["settings"], indicators=sources, sarsa=saved["sarsa"] and Sarsa(**saved["sarsa"]))
        setup = Setup.from_json(saved["setup"], sources)
        members = [(METHODS[trader.method].from_data(rule, setup), share) for rule, share in saved["members"]]
        return trader._adopt(setup, members, saved["history"])

    @property
    def setup(self) -> Setup:
        if self._setup is None:
            raise ValueError("the trader is not fitted yet: call fit first")
        return self._setup

    def _settings(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("method", "preset", "short", "max_evaluations", "seed")}
        return plain | self.terms._asdict() | {"objective": None if callable(self.objective) else self.objective}

    def _adopt(self, setup: Setup, members: list[tuple[Any, float]], history: list[tuple[int, float]]) -> Self:
        self._setup, self.members_ = setup, sorted(members, key=lambda member: -member[1])
        self.history_ = pd.Series(dict(history), name="fitness").rename_axis("episodes")
        return self
