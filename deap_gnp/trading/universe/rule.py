"""A fitted rule for a universe: networks whose bets add up to what each instrument is expected to lead the rest by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from deap_gnp.formats import notation
from deap_gnp.formats.outline import questions
from deap_gnp.network import Network
from deap_gnp.nodes import NodeSet
from deap_gnp.support.storage import Json
from deap_gnp.trading.indicators import custom
from deap_gnp.trading.indicators.standard import Indicator
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.panel import Panel, less_mean
from deap_gnp.trading.universe.ranks import BUILT_IN, Ranks
from deap_gnp.trading.universe.sample import settled_leads
from deap_gnp.trading.universe.trust import trust
from deap_gnp.trading.universe.wording import sentences
from deap_gnp.trading.universe.world import ranking_nodeset, walk

_INDICATORS_SHOWN = 6
_SAME_BAR_SIZE = 1.5  # the factor within which two usual gaps are of one size of bar
_NETWORKS_AT_ONCE = 16  # whose outputs are in memory


class Part(NamedTuple):
    """A network, and the weight of its bets in the sum."""

    network: Network
    weight: float


def summed_bets(parts: Sequence[Part], nodeset: NodeSet, levels: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the networks' bets in each cell."""
    total = np.zeros(len(levels))
    for first in range(0, len(parts), _NETWORKS_AT_ONCE):
        batch = parts[first : first + _NETWORKS_AT_ONCE]
        episodes = walk(nodeset, levels, [part.network.genes for part in batch])
        for (network, weight), actions in zip(batch, episodes.outputs, strict=True):
            total += (weight * network.genes["q"][:, 0])[actions]
    return total


@dataclass(frozen=True)
class UniverseRule:
    """Networks, with all that they need in order to pick among any instruments.

    Attributes:
        mandate: How many to hold, and on what terms.
        indicators: Those that the networks may ask about.
        parts: The networks, the weightiest first.
        first_trained: The first date whose prices were learnt from.
        last_trained: The last.
        usual_gap: The time from one training date to the next.
    """

    mandate: Mandate
    indicators: Sequence[Indicator]
    parts: Sequence[Part]
    first_trained: pd.Timestamp
    last_trained: pd.Timestamp
    usual_gap: pd.Timedelta

    @cached_property
    def nodeset(self) -> NodeSet:
        """The judgments and the action that the networks are made of."""
        return ranking_nodeset(self.indicators)

    @property
    def members(self) -> list[tuple[Network, float]]:
        """Each network with its share of the whole weight."""
        total = sum(part.weight for part in self.parts)
        return [(network, weight / total) for network, weight in self.parts]

    @property
    def ready_made(self) -> list[str]:
        """The names of the ready-made columns that the networks read."""
        used = self.importance().index
        return [each.name for each in self.indicators if each.is_ready_made and each.name in used]

    def expected_leads(self, panel: Panel, first: int) -> pd.DataFrame:
        """Return the return by which each instrument is expected to lead, at each close from date number `first`.

        An instrument that is not ranked on a date has a blank there.
        """
        ranks = Ranks(panel)
        cells = panel.is_ranked.copy()
        first_untrained = int(panel.dates.searchsorted(self.last_trained, "right"))
        cells[: min(first, first_untrained)] = False
        levels = ranks.levels(self.indicators, cells, set(self.importance().index))
        bets = np.full(cells.shape, np.nan)
        bets[cells] = summed_bets(self.parts, self.nodeset, levels)
        factors = trust(less_mean(bets[first_untrained:]), settled_leads(ranks, first_untrained))
        bets[first_untrained:] *= factors[:, None]
        leads = bets * ranks.volatilities
        return pd.DataFrame(leads[first:], panel.dates[first:], panel.names)

    def check_bar_size(self, panel: Panel) -> None:
        """Refuse bars of another size than in training, on which the periods would mean something else."""
        if not 1 / _SAME_BAR_SIZE < panel.usual_gap / self.usual_gap < _SAME_BAR_SIZE:
            raise ValueError(
                f"the rule was trained on bars {self.usual_gap} apart, and these are {panel.usual_gap} apart"
            )

    def importance(self) -> pd.Series:
        """Return, for each indicator in use, the share of the weight that consults it."""
        shares = Counter[str]()
        for network, share in self.members:
            shares.update(dict.fromkeys(sorted(questions(network)), share))
        return pd.Series(dict(shares.most_common()), dtype=float)

    def describe(self, most: int | None = None) -> str:
        """Return the indicators that matter and the networks in words: all, or the `most` with the largest weights."""
        used = ", ".join(f"{name} {share:.0%}" for name, share in self.importance().head(_INDICATORS_SHOWN).items())
        texts = [f"The bets of {len(self.parts)} networks are added up.\nThey consult most: {used or 'nothing'}"]
        for number, (network, share) in enumerate(self.members[:most], 1):
            lines = "\n".join(f"  {sentence}" for sentence in sentences(network))
            texts.append(f"Network {number}, with {share:.0%} of the weight:\n{lines}")
        return "\n\n".join(texts)

    def to_json(self) -> Json:
        """Return all but the mandate, which is among a trader's settings."""
        return {
            "indicators": [(each.name, each.columns, each.warm_up) for each in self.indicators],
            "parts": [(notation.to_data(network), weight) for network, weight in self.parts],
            "trained": [self.first_trained.isoformat(), self.last_trained.isoformat()],
            "usual_gap": str(self.usual_gap),
        }

    @classmethod
    def from_json(cls, saved: Json, mandate: Mandate, sources: Mapping[str, custom.Source]) -> Self:
        """Rebuild a saved rule, given the sources of the user's own indicators."""
        built_in = {each.name: each for each in BUILT_IN if each.name not in sources}
        indicators = [
            built_in.get(name) or replace(custom.make(name, sources[name], columns), warm_up=warm_up)
            for name, columns, warm_up in saved["indicators"]
        ]
        nodeset = ranking_nodeset(indicators)
        parts = [Part(notation.from_data(data, nodeset), weight) for data, weight in saved["parts"]]
        first_trained, last_trained = map(pd.Timestamp, saved["trained"])
        return cls(mandate, indicators, parts, first_trained, last_trained, pd.Timedelta(saved["usual_gap"]))
