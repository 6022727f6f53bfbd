"""The trader's interface: fit a rule, then test it."""

from collections.abc import Callable
from typing import Any, Self

import pandas as pd
from deap import base, tools

from deap_gnp import checks
from deap_gnp.algorithms import eaElitist
from deap_gnp.evaluation import DEFAULT_SARSA, Sarsa
from deap_gnp.network import Individual
from deap_gnp.seeds import seeded
from deap_gnp.toolbox import register
from deap_gnp.trading.backtest import Backtest
from deap_gnp.trading.market import Market

_PRESET: Any = object()  # tells a `sarsa` that was left out from one that is None


class Trader:
    """Evolves a trading rule. `preset`, `cost`, `cash`, `slippage` and `lot` are those of `Market`."""

    def __init__(
        self,
        *,
        preset: str | None = None,
        sarsa: Sarsa | None = _PRESET,
        max_evaluations: int = 90_000,
        seed: int | None = None,
        n_jobs: int | None = None,
        **terms: float | None,
    ) -> None:
        self.preset, self.terms, self.seed, self.n_jobs = preset, terms, seed, n_jobs
        self.sarsa = (Sarsa(scoring="online") if preset else DEFAULT_SARSA) if sarsa is _PRESET else sarsa
        self.max_evaluations = checks.whole("max_evaluations", max_evaluations, 300)

    def fit(self, prices: pd.DataFrame, start: Any = None, progress: Callable[[float], object] | None = None) -> Self:
        """Evolve a rule on these bars. `progress` is called with the share of the work done."""
        self.market_ = Market(prices, start, preset=self.preset, **self.terms)
        toolbox = base.Toolbox()
        register(toolbox, Individual, self.market_, sarsa=self.sarsa, n_jobs=self.n_jobs)
        toolbox.register("select", tools.selTournament, tournsize=2)

        def is_spent(*_: Any) -> bool:
            done = toolbox.evaluate.func.episodes / self.max_evaluations
            if progress:
                progress(done)
            return done >= 1

        with seeded(self.seed):
            population, _ = eaElitist(toolbox.population(300), toolbox, 0.4, 0.6, 299, verbose=False, callback=is_spent)
        self.network_ = tools.selBest(population, 1)[0]
        return self

    def backtest(self, prices: pd.DataFrame, start: Any = None) -> Backtest:
        """Trade from `start`, by default the first bar after training. Earlier bars only warm up the indicators."""
        return self.market_.backtest(self.network_, prices, start)

    def rules(self) -> str:
        return self.market_.rules(self.network_)
