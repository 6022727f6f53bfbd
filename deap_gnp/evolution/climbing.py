"""Hill climbing with restarts, for any kind of individual."""

import statistics
from collections.abc import Sequence
from typing import cast

from deap import base, tools

from deap_gnp.evolution.loops import Callback, Log, mutant_of
from deap_gnp.evolution.racing import PATIENCE_SCALE, climb_by_racing
from deap_gnp.evolution.referee import Referee, height
from deap_gnp.learning import IndividualT
from deap_gnp.network import Network
from deap_gnp.support import checks
from deap_gnp.support.seeds import stream

N_STARTS = 8  # a climb starts from the best of so many random individuals
# A long climb seldom improves, so little is lost by larger broods, which are evaluated faster.
_EVALUATIONS_PER_MUTANT = 100  # a brood gains a mutant each time the climb has spent so many
_MAX_BROOD = 64

# The defaults of `eaClimb`.
_BROOD = 4
_PATIENCE = 300
_SLACK = 0.05


def eaClimb(
    toolbox: base.Toolbox,
    max_evaluations: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    population: Sequence[IndividualT] = (),
    brood: int = _BROOD,
    patience: int = _PATIENCE,
    slack: float = _SLACK,
    callback: Callback | None = None,
) -> tuple[list[IndividualT], tools.Logbook]:
    """Maximise the first weighted objective by hill climbing with restarts.

    One parent has a brood of mutants, and the best replaces it unless that is much worse. Broods grow as a climb
    gets longer. A climb ends when it has not improved for `patience` evaluations, which lengthens from about 5,000
    evaluations on: so a short search tries many starts, and a long one goes deep.

    Where networks' episodes prove to be random, a mutant must keep up with its parent over several episodes, and noise
    takes the place of `slack`. The end of the budget goes on a final between the climbs, and on scoring the winner
    over fresh episodes. The winner is then the last record's only network, and all that is left in the hall of fame.

    Args:
        toolbox: With `population`, `mutate` and `evaluate`, for any kind of individual.
        max_evaluations: The budget of all climbs together.
        stats: What to record of each brood.
        halloffame: Updated with each.
        verbose: Whether to print each record.
        population: Where the first climb starts; by default from random individuals, as later climbs do.
        brood: The fewest mutants at a time.
        patience: The fewest evaluations without improvement that end a climb.
        slack: The loss that is accepted about one time in three, as a share of what the climb has gained. It fades as
            the climb gets longer than `patience`.
        callback: Called with the brood and the logbook after each brood. A true result stops the search.

    Returns:
        The best of each climb, best first; and the logbook, with a record for each brood.

    Raises:
        ValueError: If `max_evaluations` is below 1.
    """
    checks.whole("max_evaluations", max_evaluations, 1)
    log = Log(Referee(toolbox, max_evaluations), stats, halloffame, verbose, callback)
    return run_climbs(log, population, brood, patience, slack), log.book


def run_climbs(
    log: Log, population: Sequence[IndividualT], brood: int = _BROOD, patience: int = _PATIENCE, slack: float = _SLACK
) -> list[IndividualT]:
    """Spend the referee's budget as `eaClimb` describes, and return the best of each climb, best first."""
    referee = log.referee
    peaks: list[IndividualT] = []
    while _may_go_on(log):
        if population and not peaks:
            starts = list(population)
        else:
            starts = list(log.toolbox.population(n=min(N_STARTS, referee.budget - log.evaluations)))
        peaks.append(_climb(starts, log, brood, patience, slack))
    peaks.sort(key=height, reverse=True)
    if referee.is_random:
        return cast(list[IndividualT], climb_by_racing(cast(list[Network], peaks), log, brood, patience))
    return peaks


def _may_go_on(log: Log) -> bool:
    """Whether to go on climbing by single scores."""
    return log.evaluations < log.referee.budget and not log.stopped and not log.referee.is_random


def _climb(starts: list[IndividualT], log: Log, brood: int, patience: int, slack: float) -> IndividualT:
    """Climb from the best of `starts` until patience or the budget runs out, and return the best individual met."""
    referee = log.referee
    began_at = improved_at = referee.evaluations - referee.checks
    log.evaluate(starts)
    now = referee.evaluations - referee.checks  # checks for luck leave the climb's course as it would be without them
    parent = peak = max(starts, key=height)
    start_height = statistics.median(map(height, starts))
    while _may_go_on(log) and now - improved_at < max(patience, now**2 / PATIENCE_SCALE):
        grown_brood = min(_MAX_BROOD, (now - began_at) // _EVALUATIONS_PER_MUTANT)
        size = int(min(max(brood, grown_brood), referee.budget - log.evaluations))
        mutants = [mutant_of(parent, log.toolbox) for _ in range(size)]
        log.evaluate(mutants)
        now += size
        best = max(mutants, key=height)

        # As in simulated annealing, a loss is accepted with the probability exp(-loss / temperature).
        cooling = min(1, patience / (now - began_at))
        temperature = slack * (height(peak) - start_height) * cooling
        if height(best) >= height(parent) - temperature * stream.expovariate(1):
            parent = best
        if height(best) > height(peak):
            peak = best
            improved_at = now
    return peak
