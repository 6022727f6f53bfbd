"""What the command reports: a forecast, the rolling-origin test behind it, and a test of the search itself."""

import copy
import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from deap_gnp.forecast.ensemble.blend import BLEND
from deap_gnp.forecast.ensemble.intervals import Level, check_levels
from deap_gnp.forecast.fitting import MAX_STEPS
from deap_gnp.forecast.forecaster import Forecaster
from deap_gnp.forecast.networks.search import Progress
from deap_gnp.forecast.series.gaps import TooFewRows, regularise
from deap_gnp.forecast.series.known import Names, as_names, find_columns, known_ahead, known_values
from deap_gnp.forecast.series.reading import Data, as_table
from deap_gnp.support import checks, tables

_HELD_OUT_PARTS = 5  # the last fifth of the rows tests the search
_NEGLIGIBLE_SHARE = 0.01


class Study:
    """A forecaster's test and its forecast.

    Attributes:
        test: `Forecaster.backtest` of the last fifth of the rows, by a whole search that never saw them; or None.
        future: The forecast from all rows, with its intervals.
        comparison: `Forecaster.compare` over the forecast's steps; None if the model forecasts alone.
    """

    def __init__(
        self,
        forecaster: Forecaster,
        table: pd.DataFrame,
        target: Hashable,
        steps: int,
        progress: Progress,
        known: Names | None = None,
        future: Data | None = None,
        level: Level = 0.9,
    ) -> None:
        checks.whole("steps", steps, 1, MAX_STEPS)
        notes: list[str] = []
        known = as_names(known)
        table = as_table(table, notes, [target, *known])
        target, known = find_columns(table, target, known)
        tables.report(target, notes)
        # The calendar is learnt once, from all the rows, so that the held-out ones keep to it too.
        self.table, calendar = regularise(table, target, forecaster.absent, [])
        # A mistake in the future's values or the levels is found before the search, which takes a while.
        later = table[known].loc[table.index > self.table.index[-1]]
        known_ahead(future, later, known_values(self.table, known), calendar, steps, forecaster.absent)
        check_levels(level)

        self.level = level
        self.forecaster = forecaster.fit(table, target, known=known, progress=lambda done: progress(done / 2))
        self.future = forecaster.forecast(steps, level, future=future)
        self.comparison = forecaster.compare(steps) if forecaster.single.blend else None

        n_held = max(1, len(self.table) // _HELD_OUT_PARTS)
        self.test: pd.DataFrame | None = None
        self._earlier = copy.copy(forecaster)
        self._earlier.checkpoint = forecaster.checkpoint and Path(forecaster.checkpoint, "held-out")
        with _without_notes():  # the first fit has said all there is to say of these rows
            try:
                earlier_rows = self.table.iloc[:-n_held]
                self._earlier.fit(earlier_rows, target, known=known, progress=lambda done: progress((1 + done) / 2))
            except TooFewRows:
                return
            test = self._earlier.backtest(self.table, n_held)
        self.test = test if len(test) else None

    def errors(self) -> pd.DataFrame:
        """Return the evolved, naive and linear forecasts' errors on the held-out rows."""
        test = pd.DataFrame(self.test)
        forecasts = test.drop(columns="actual").rename(columns={"forecast": "evolved"})
        residuals = forecasts.sub(test["actual"], axis=0)
        return pd.DataFrame({"RMSE": (residuals**2).mean() ** 0.5, "MAE": residuals.abs().mean()})

    def test_title(self) -> str:
        """Return a line that says what `errors` measures, or why there is no test."""
        if self.test is None:
            return "There are too few rows to hold any out for a test."
        return (
            f"Errors {self._earlier.horizon_} ahead on the last {len(self.test):,} rows, "
            "of a whole search that never saw them:"
        )

    def comparison_title(self) -> str:
        """Return a line that says what `comparison` measures."""
        blend = self.forecaster.single.blend
        if blend is None:
            return ""
        actual = blend.test(len(self.future)).actual
        reach = int(pd.notna(actual).any(axis=0).nonzero()[0][-1]) + 1
        title = f"Errors up to {reach:,} ahead, from {len(actual)} earlier rows in turn, and the weights that they gave"
        if 0 < self.forecaster.trust_ < 1:
            title += f". The row of the networks is itself {1 - self.forecaster.trust_:.0%} smoothing"
        return f"{title}:"

    def comparison_table(self) -> pd.DataFrame:
        """Return `comparison` as text."""
        comparison = pd.DataFrame(self.comparison)
        errors = comparison[["MAE", "RMSE"]].map("{:,.5g}".format)
        return errors.assign(weight=comparison["weight"].map("{:.0%}".format))

    def networks_share(self) -> float:
        """Return the networks' mean weight in the forecast."""
        blend = self.forecaster.single.blend
        return blend.networks_share(len(self.future)) if blend else self.forecaster.trust_

    def verdict(self) -> str:
        """Return a sentence or two on whether the networks were used, and how the forecast compares."""
        share = self.networks_share()
        if share == 0:
            use = "The networks were not used: they did no better than simpler forecasts."
        elif share < _NEGLIGIBLE_SHARE:
            use = "The networks were hardly used: over these steps, simpler forecasts did better."
        else:
            use = f"The networks make {share:.0%} of this forecast."
        if self.comparison is None:
            return use
        errors = self.comparison["MAE"]
        naive = errors.filter(like="naive").idxmin()
        test = f"Tried from earlier rows, the forecast's mean error was {errors[BLEND]:.4g}"
        return f"{use} {test}, against {errors[naive]:.4g} for {naive}."

    def interval_title(self) -> str:
        """Return what the intervals are called."""
        return f"a {100 * self.level:g}% interval" if isinstance(self.level, float) else "intervals"

    def summary(self) -> str:
        """Return a few lines on what was found, and on what evolved."""
        fitted = self.forecaster
        lags: dict[Hashable, list[str]] = {}
        for column, lag in fitted.inputs_:
            lags.setdefault(column, []).append(str(lag))
        lines = {
            "Target": f"{fitted.target_}, {len(self.table):,} rows",
            "Seasons": ", ".join(f"{period:,.5g} rows" for period in fitted.seasons_),
            "Effects": "; ".join(f"{name} {effect:+,.4g}" for name, effect in fitted.effects_.items()),
            "Window": str(fitted.window_),
            "Horizon": str(fitted.horizon_),
            "Inputs": "; ".join(f"{column} at lag {', '.join(its)}" for column, its in lags.items()),
            "Network": f"{fitted.model.genes.n_hidden} hidden nodes",
        }
        return "\n".join(f"{name + ':':9}{text}" for name, text in lines.items() if text)

    def to_json(self) -> dict[str, object]:
        """Return what the command prints with --json."""
        names = ("target", "window", "horizon", "inputs", "trust", "seasons", "effects")
        return {
            **{name: getattr(self.forecaster, f"{name}_") for name in names},
            "networks_share": self.networks_share(),
            "rolling_origins": None if self.comparison is None else self.comparison.to_dict("index"),
            "held_out": None if self.test is None else self.errors().to_dict("index"),
            "forecast": self.future.rename_axis("time").reset_index().to_dict("records"),
        }


@contextmanager
def _without_notes() -> Iterator[None]:
    """Hold back what `tables.report` says about the data."""

    def reject(_: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("deap_gnp")
    logger.addFilter(reject)
    try:
        yield
    finally:
        logger.removeFilter(reject)
