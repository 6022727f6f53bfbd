"""Hill climbing where episodes are random.

One episode proves little, and many for every mutant would waste the budget. So mutants *race*: all play the same
episodes as their parent, and each drops out as soon as it falls behind.
"""

import math
from collections.abc import Sequence

import numpy as np

from deap_gnp.evolution.loops import Log, mutant_of
from deap_gnp.evolution.referee import Referee, fresh_seeds, height, set_mean
from deap_gnp.network import Network

# The shares of the budget that are kept for choosing between the climbs' results, and for scoring the winner.
_FINAL_SHARE = 0.08
_REPORT_SHARE = 0.03
_REPORT_EPISODES = (20, 1_000)  # the fewest, where a quarter of the budget pays for them, and the most
_MAX_FINALISTS = 32
_FINAL_EPISODES = 8  # the fewest that the final must have for each finalist

# A race is over the parent's latest episodes. A long climb looks for smaller gains, so it needs more of them.
_RACE_EPISODES = (8, 64)
_EVALUATIONS_PER_EPISODE = 200  # a race gains an episode each time the climb has spent so many
_CULL = 3  # one rival in so many may go on to each next round, which doubles the episodes played

_STAGE_BROODS = 16  # progress is judged on the parents' fresh episodes over so many broods
_EVALUATIONS_PER_MUTANT = 3  # about what racing costs, by which patience is lengthened
PATIENCE_SCALE = 100_000  # patience is at least the square of the search's evaluations, divided by this
_STANDARD_ERRORS = 2  # by which a mean must pass the target
_TARGET_EPISODES = (8, 8, 16, 32, 64)  # the rounds of that test


def climb_by_racing(starts: Sequence[Network], log: Log, brood: int, patience: int) -> list[Network]:
    """Spend what is left of the referee's budget on climbs, the first from `starts`, which have been scored.

    Returns:
        The finalists, best first. The first one's fitness is from episodes that had no part in choosing it.
    """
    referee = log.referee
    fewest, most = _REPORT_EPISODES
    n_report = math.ceil(min(max(fewest, _REPORT_SHARE * referee.left), most, referee.left / 4))
    n_final = int(_FINAL_SHARE * referee.left)
    finalists: list[Network] = []
    while not log.stopped:
        climb = _Climb(log, brood, reserve=n_report + n_final)
        climb.run(() if finalists else starts, patience)
        if climb.has_hit_target:
            finalists = climb.milestones[-1:]
            break
        if not climb.milestones:  # the budget could not pay for a start
            break
        finalists += climb.milestones

    ranked = _final(finalists or list(starts), referee, n_final)
    if n_report:
        referee.average(ranked[:1], n_report)
    if log.halloffame is not None:
        log.halloffame.clear()  # of lucky scores
    log.record(ranked[:1])
    return ranked


class _Climb:
    """One line of parents. A parent's fitness is its mean over the episodes of the race.

    Attributes:
        milestones: The parent at the end of each stage, and of the climb.
        has_hit_target: Whether fresh episodes showed that the parent reaches the referee's target.
    """

    def __init__(self, log: Log, brood: int, reserve: int) -> None:
        self.log = log
        self.referee = log.referee
        self.brood = brood
        self.reserve = reserve
        self.milestones: list[Network] = []
        self.has_hit_target = False
        self._began_at = self.referee.evaluations
        self._seeds: list[int] = []  # of the race's episodes, the newest first
        self._scores = np.empty(0)  # the parent's on those, as episodes x objectives

    def run(self, starts: Sequence[Network], patience: int) -> None:
        """Climb until patience or the budget runs out, or the target is hit."""
        toolbox = self.log.toolbox
        size = min(self._race_length(), self._affordable_rivals())
        if size < 1:
            return
        parent = self._begin(list(starts[:size]) or toolbox.population(n=size))
        improved_at = self.referee.evaluations
        best_stage = -math.inf
        stage: list[float] = []
        while not (self.log.stopped or self.has_hit_target):
            size = min(max(self.brood, self._race_length()), self._affordable_rivals() - 1)
            allowed = max(_EVALUATIONS_PER_MUTANT * patience, self.referee.evaluations**2 / PATIENCE_SCALE)
            if size < 1 or self.referee.evaluations - improved_at >= allowed:
                break
            mutants = [mutant_of(parent, toolbox) for _ in range(size)]
            self.referee.score([parent, *mutants])
            stage.append(height(parent))  # free of luck, since this episode has chosen nothing yet
            parent = self._race(parent, mutants)
            self._record(parent, mutants)
            if len(stage) == _STAGE_BROODS:
                self.milestones.append(parent)
                if np.mean(stage) - _standard_error(stage) > best_stage:
                    best_stage = float(np.mean(stage))
                    improved_at = self.referee.evaluations
                stage = []
        self.milestones.append(parent)

    def _begin(self, starts: list[Network]) -> Network:
        self.referee.score(starts)
        parent = max(starts, key=height)
        self._seeds = fresh_seeds(min(self._race_length(), self._spare()))
        self._scores = np.empty((0, len(parent.fitness.wvalues)))
        if self._seeds:
            self._scores = self.referee.replay([parent], self._seeds)[0]
            set_mean(parent, self._scores)
        self._record(parent, [start for start in starts if start is not parent])
        return parent

    def _race(self, parent: Network, rivals: list[Network]) -> Network:
        """Return the rival that keeps up with the parent to the end, or else the parent. All have just been scored."""
        length = self._race_length()
        self._seeds = [parent.seed, *self._seeds][:length]
        self._scores = np.vstack([parent.fitness.wvalues, self._scores])[:length]
        scores = np.array([[rival.fitness.wvalues] for rival in rivals])
        while True:
            n_played = scores.shape[1]
            leads = (scores[:, :, 0] - self._scores[:n_played, 0]).sum(axis=1)
            front = np.argsort(-leads, kind="stable")[: math.ceil(len(rivals) / _CULL)]
            front = front[leads[front] >= 0]  # a tie will do, so that a climb can cross a plateau
            rivals = [rivals[i] for i in front]
            scores = scores[front]
            seeds = self._seeds[n_played : 2 * n_played]
            if not rivals or len(rivals) * len(seeds) > self._spare():
                break
            if not seeds:
                parent = rivals[0]
                self._scores = scores[0]
                break
            scores = np.hstack([scores, self.referee.replay(rivals, seeds)])
        set_mean(parent, self._scores)
        return parent

    def _record(self, parent: Network, others: list[Network]) -> None:
        self.has_hit_target = height(parent) >= self.referee.target and self._passes_target(parent)
        self.log.record([parent, *(other for other in others if other is not parent)])

    def _passes_target(self, network: Network) -> bool:
        heights: list[float] = []
        for n_episodes in _TARGET_EPISODES:
            if n_episodes > self._spare():
                return False
            heights += self.referee.replay([network], fresh_seeds(n_episodes))[0, :, 0].tolist()
            excess = np.array(heights) - self.referee.target
            if excess.mean() < 0:
                return False
        return bool(excess.mean() >= _STANDARD_ERRORS * _standard_error(excess.tolist()))

    def _race_length(self) -> int:
        fewest, most = _RACE_EPISODES
        return min(max(fewest, (self.referee.evaluations - self._began_at) // _EVALUATIONS_PER_EPISODE), most)

    def _spare(self) -> int:
        """Return the episodes that this climb may still play."""
        return max(0, int(self.referee.left) - self.reserve)

    def _affordable_rivals(self) -> int:
        return self._spare() // (self.referee.meter.most_episodes if self.referee.meter else 1)


def _final(networks: list[Network], referee: Referee, n_episodes: int) -> list[Network]:
    """Rank the most promising networks by successive halving: the better half plays on, for twice as long."""
    distinct = {id(network): network for network in networks}.values()
    n_finalists = min(max(1, n_episodes // _FINAL_EPISODES), _MAX_FINALISTS)
    ranked = sorted(distinct, key=height, reverse=True)[:n_finalists]
    n_rounds = math.ceil(math.log2(len(ranked)))
    n_running = len(ranked)
    for _ in range(n_rounds):
        running = ranked[:n_running]
        referee.average(running, n_episodes // (n_rounds * n_running))
        ranked[:n_running] = sorted(running, key=height, reverse=True)
        n_running = math.ceil(n_running / 2)
    return ranked


def _standard_error(values: list[float]) -> float:
    return float(np.std(values, ddof=1)) / math.sqrt(len(values))
