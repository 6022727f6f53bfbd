"""`Trader(top=).fit`: which settings go with a universe, and the run from prices to a rule."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

import numpy as np

from deap_gnp.support import storage
from deap_gnp.support.checkpoint import Checkpoint, hash_array, open_checkpoint
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.simulation.span import Date
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.panel import Panel
from deap_gnp.trading.universe.ranks import offered
from deap_gnp.trading.universe.rule import UniverseRule
from deap_gnp.trading.universe.sample import training_sample
from deap_gnp.trading.universe.scoring import UniverseScoring
from deap_gnp.trading.universe.search import Search

EVALUATIONS = 6_000  # the default budget. An episode here is as long as hundreds in one market
# Raise this with any change to what the search evaluates, or in what order: a log of the old one cannot be replayed.
_SEARCH_VERSION = 2
_MIN_TRAINING_DATES = 100  # fewer are too few blocks to tell how much a score varies
_OPTIONS = ("cost", "slippage", "cash", "lot", "short", "borrow_rate", "indicators", "only_own")


def refuse_other_options(given: Mapping[str, object]) -> None:
    """Refuse by name each setting that is in use and has no meaning for a universe."""
    refused = [name for name, value in given.items() if value not in (None, False) and name not in _OPTIONS]
    if refused:
        raise ValueError(f"top cannot go with {' or '.join(refused)}, which only a rule for one instrument has")


class Training:
    """A panel, ready for a search.

    Args:
        panel: The training prices.
        start: The first date to learn from, if later than the warm-up's end.
        mandate: How many to hold, and on what terms.
        sources: The user's own indicators.
        only_own: Use none of the built-in ones.

    Raises:
        ValueError: If there are too few instruments or bars, the cash is too little, or an indicator is refused.
    """

    def __init__(
        self,
        panel: Panel,
        start: Date | None,
        mandate: Mandate,
        sources: Mapping[str, custom.Source],
        only_own: bool = False,
    ) -> None:
        self.panel = panel
        self.mandate = mandate
        self.sources = sources
        self.first = mandate.first_with_choice(panel, 0 if start is None else panel.locate(start))
        n_dates = len(panel.dates) - self.first
        if n_dates < _MIN_TRAINING_DATES:
            raise ValueError(f"too few bars: {n_dates} after the warm-up, where {_MIN_TRAINING_DATES} are needed")
        _check_lots(panel, mandate)
        self.indicators = offered(panel, sources, only_own)
        self.sample = training_sample(panel, self.indicators, self.first, mandate.cost)

    def checkpoint(
        self, folder: storage.File | None, settings: Mapping[str, object], budget: int
    ) -> AbstractContextManager[Checkpoint]:
        """Open the checkpoint of a run with these settings on these prices."""
        if folder is None:
            return open_checkpoint(None, {}, [], None)
        chosen = dict(settings) | {"indicators": self.sources or None, "start": self.first}
        data = []
        for table in self.panel.tables.values():
            data += [table.index.as_unit("ns").asi8, table[sorted(table.columns)].to_numpy(float)]
        return open_checkpoint(folder, chosen, data, [_SEARCH_VERSION, budget, hash_array(self.sample.levels)])

    def run(
        self, checkpoint: Checkpoint, budget: int, n_jobs: int | None, progress: Callable[[float], object] | None
    ) -> tuple[UniverseRule, list[tuple[int, float]]]:
        """Return the rule, and the episodes spent and the best fitness after each generation."""
        search = Search(UniverseScoring(self.indicators, self.sample, checkpoint), budget, n_jobs, progress)
        parts = sorted(search.run(), key=lambda part: -part.weight)
        dates = self.panel.dates
        rule = UniverseRule(self.mandate, self.indicators, parts, dates[self.first], dates[-1], self.panel.usual_gap)
        return rule, search.history


def _check_lots(panel: Panel, mandate: Mandate) -> None:
    part = mandate.terms.cash / (2 * mandate.top if mandate.short else mandate.top)
    lot_price = mandate.terms.lot * np.nanmedian(panel.closes[-1])
    if lot_price > part:
        raise ValueError(
            f"each holding gets {part:,.0f} of the cash, and a usual lot costs {lot_price:,.0f}: "
            "give more cash, or a smaller top or lot"
        )
