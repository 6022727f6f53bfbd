"""The compiled walk of many episodes, which go through each time step together.

Which kind of node comes next is what a processor cannot predict in a single walk. So episodes are sorted into queues,
without a branch: each is written past the end of a queue, which grows only if the episode belongs there. Each loop then
does one small job for episodes that do not wait for each other.
"""

import numpy as np

from deap_gnp.engine.genes import Record, Records
from deap_gnp.engine.interpreter import Rules, begin_episode, begin_step, choose, visit_action, visit_judgment
from deap_gnp.engine.jit import Index, helper, unsigned
from deap_gnp.engine.learning_rule import LearningRule
from deap_gnp.engine.world import World, follow_up

MAX_LANES = 80  # episodes under way at once on a thread: more would not fit the processor's fastest cache

# The numbers of the episodes that have time left in this step, that are at each kind of node, and that must follow up.
QUEUES = np.dtype([(name, "u4", (MAX_LANES + 1,)) for name in ("walking", "judging", "acting", "following")])


def walk(
    world: World,
    states: Records,
    genes: Records,
    rules: Rules,
    learning: LearningRule | None,
    outputs: np.ndarray,
    first: int,
    stop: int,
    scratch: Records,
    n_steps: int,
) -> int:
    """Play the episodes from `first` to `stop`, in equal blocks. `scratch` is one element of `QUEUES`.

    It pauses after about `n_steps` in all, and returns the episode to go on from: `stop` if all have ended.
    """
    queues = scratch[0]
    while first < stop:
        n_blocks = (stop - first - 1) // MAX_LANES + 1
        end = first + (stop - first) // n_blocks
        block = range(unsigned(first), unsigned(end))
        for episode in block:
            if states[episode].step < 0:  # and so is not going on after a pause
                begin_episode(states[episode], genes, rules)
        while True:
            if n_steps <= 0:
                return first
            n_steps -= end - first
            if outputs.shape[1]:
                for episode in block:
                    state = states[episode]
                    if not state._finished and unsigned(state.step) < unsigned(outputs.shape[1]):
                        outputs[episode, unsigned(state.step)] = state.output

            n_walking = unsigned(0)
            for episode in block:
                state = states[episode]
                if not state._finished and begin_step(world, state, genes, rules, learning):
                    queues.walking[n_walking] = episode
                    n_walking += unsigned(1)
            if not n_walking:
                break
            while n_walking:
                n_acting = _walk_to_actions(world, states, genes, rules, learning, queues, n_walking)
                n_walking = _take_actions(world, states, genes, rules, queues, n_acting)
        first = end
    return stop


@helper
def _walk_to_actions(
    world: World,
    states: Records,
    genes: Records,
    rules: Rules,
    learning: LearningRule | None,
    queues: Record,
    n_walking: Index,
) -> Index:
    """Ask questions until each walking episode has chosen an action or run out of time. Return how many have chosen."""
    n_acting = unsigned(0)
    while n_walking:
        n_judging = unsigned(0)
        for place in range(n_walking):
            episode = queues.walking[place]
            state = states[episode]
            is_action = unsigned(genes[state._node].kind)  # JUDGMENT is 0, and PROCESSING is 1
            choose(state, genes, rules, learning)
            queues.judging[n_judging] = episode
            queues.acting[n_acting] = episode
            n_judging += unsigned(1) - is_action
            n_acting += is_action

        n_walking = unsigned(0)
        for place in range(n_judging):
            episode = queues.judging[place]
            state = states[episode]
            visit_judgment(world, state, genes, rules)
            has_time = state._time > 0
            queues.walking[n_walking] = episode
            n_walking += unsigned(has_time)
    return n_acting


@helper
def _take_actions(
    world: World, states: Records, genes: Records, rules: Rules, queues: Record, n_acting: Index
) -> Index:
    """Take the chosen actions. Return how many episodes have time left, and are walking again."""
    n_walking = unsigned(0)
    n_following = unsigned(0)
    for place in range(n_acting):
        episode = queues.acting[place]
        state = states[episode]
        must_follow_up = visit_action(world, state, genes, rules)
        if state._time > 0:  # rare: an action usually ends the step
            queues.walking[n_walking] = episode
            n_walking += unsigned(1)
        queues.following[n_following] = episode
        n_following += unsigned(must_follow_up)
    for place in range(n_following):
        follow_up(world, states[queues.following[place]])
    return n_walking
