"""What the command reports: an honest test on held-out rows, and then a forecast from all of them."""

import copy
import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from deap_gnp.forecast.forecaster import MAX_STEPS, Forecaster
from deap_gnp.forecast.networks.search import Progress
from deap_gnp.forecast.series.gaps import TooFewRows, regularise
from deap_gnp.forecast.series.reading import as_table, find_target
from deap_gnp.support import checks, tables

_HELD_OUT_PARTS = 5  # the last fifth of the rows tests the search


class Study:
    """A forecaster's test and its forecast.

    Attributes:
        test: `Forecaster.backtest` of the last fifth of the rows, by a whole search that never saw them; or None.
        future: The forecast from all rows, with its lower and upper bounds.
    """

    def __init__(
        self,
        forecaster: Forecaster,
        table: pd.DataFrame,
        target: Hashable,
        steps: int,
        progress: Progress,
    ) -> None:
        checks.whole("steps", steps, 1, MAX_STEPS)
        notes: list[str] = []
        table = as_table(table, notes, [target])
        target = find_target(table, target)
        # The calendar is learnt once, from all the rows, so that the held-out ones keep to it too.
        self.table = regularise(table, target, forecaster.absent, notes).table
        tables.report(target, notes)
        n_held = max(1, len(self.table) // _HELD_OUT_PARTS)
        self.forecaster = forecaster.fit(self.table, target, progress=lambda done: progress(done / 2))
        self.future = pd.DataFrame({"forecast": forecaster.forecast(steps), **forecaster.interval(steps)._asdict()})
        self.test: pd.DataFrame | None = None
        self._earlier = copy.copy(forecaster)
        self._earlier.checkpoint = forecaster.checkpoint and Path(forecaster.checkpoint, "held-out")
        with _without_notes():  # the first fit has said all there is to say of these rows
            try:
                self._earlier.fit(self.table.iloc[:-n_held], target, progress=lambda done: progress((1 + done) / 2))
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
            f"Errors {self._earlier.horizon_} ahead on the last {len(self.test)} rows, of a search that never saw them:"
        )

    def summary(self) -> str:
        """Return a few lines on what evolved."""
        fitted = self.forecaster
        lags: dict[Hashable, list[str]] = {}
        for column, lag in fitted.inputs_:
            lags.setdefault(column, []).append(str(lag))
        inputs = "; ".join(f"{column} at lag {', '.join(its)}" for column, its in lags.items())
        weight = f"{fitted.trust_:.0%} of the forecast" if fitted.trust_ else "no better than a simple model, so unused"
        return (
            f"Target:  {fitted.target_}, {len(self.table):,} rows\nWindow:  {fitted.window_}\n"
            f"Horizon: {fitted.horizon_}\nInputs:  {inputs}\n"
            f"Network: {fitted.model.genes.n_hidden} hidden nodes; {weight}"
        )

    def to_json(self) -> dict[str, object]:
        """Return what the command prints with --json."""
        names = ("target", "window", "horizon", "inputs", "trust")
        return {
            **{name: getattr(self.forecaster, f"{name}_") for name in names},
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
