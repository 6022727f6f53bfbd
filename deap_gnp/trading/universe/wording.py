"""A universe's networks in a trader's words."""

from collections.abc import Iterator

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.network import Network
from deap_gnp.nodes import Function, Wording

HOW_TO_READ = (
    "Each network ranks the instruments by some indicators, and bets on how far each will lead the others over the "
    "next bars. A bet is in volatilities, the usual size of the instrument's move over one bar. The bets are added up, "
    "and a holding is replaced only when another instrument's bet is higher by more than the swap would cost. "
    '"move(5)" is the move over 5 bars; "own move" is what is left of it when the moves of similar instruments are '
    'taken out; "volume" and "volatility" are against the instrument\'s usual ones.'
)

_Bands = dict[str, tuple[float, float]]  # for each indicator asked about, the ranks between which an instrument lies


class RankWording(Wording):
    """Gives cuts as percentiles among the instruments, and Q-values as bets."""

    def title(self, function: Function, parameter: float) -> str:
        """Return what a node asks or does."""
        return function.name if function.learns else f"rank of {function.name}"

    def cut(self, function: Function, cut: float) -> str:
        """Return the share of the instruments that rank below the cut."""
        return f"{cut:.0%}"

    def learnt(self, function: Function, q: float) -> str:
        """Return the bet."""
        return f" {q:+.2f}"


def sentences(network: Network) -> list[str]:
    """Return a line for each way through a network to an action, the highest bet first."""
    first_node = int(network.genes["links"][0, 0, 0])
    ways = sorted(_ways(network, first_node, {}, network.vocabulary.time_limit), key=lambda way: -way[0])
    return [f"{'Favour' if bet > 0 else 'Avoid '} ({bet:+.2f}) {_condition(bands)}" for bet, bands in ways]


def _ways(network: Network, node: int, bands: _Bands, time_left: int) -> Iterator[tuple[float, _Bands]]:
    if time_left == 0:
        return
    gene = network.genes[node, 0]
    if gene["kind"] != JUDGMENT:
        yield float(gene["q"]), bands
        return
    name = network.vocabulary.function(gene).name
    low, high = bands.get(name, (0.0, 1.0))
    cut = float(gene["cuts"][0])
    for target, band in zip(gene["links"], [(low, min(high, cut)), (max(low, cut), high)], strict=False):
        if band[0] < band[1]:
            yield from _ways(network, int(target), bands | {name: band}, time_left - 1)


def _condition(bands: _Bands) -> str:
    parts = [f"{name} is {_band(low, high)}" for name, (low, high) in bands.items() if (low, high) != (0, 1)]
    return f"when {' and '.join(parts)}" if parts else "always"


def _band(low: float, high: float) -> str:
    if low == 0:
        return f"in the lowest {high:.0%}"
    if high == 1:
        return f"in the highest {1 - low:.0%}"
    return f"between the lowest {low:.0%} and the highest {1 - high:.0%}"
