"""What the interpreter asks of a learning rule, and how it calls one from Python and from compiled code."""

from typing import Protocol

from numba.extending import overload, register_jitable

from deap_gnp.engine.genes import Record, Records
from deap_gnp.engine.jit import CHECKED, INLINED, Compiler, Kernel, either, helper, is_bundled, unsigned
from deap_gnp.engine.rng import SEED_BITS, draw

_FRACTION_BITS = 56  # of a fixed-point number below `MAX_SUBNODES`


class LearningRule(Protocol):
    """How a walk chooses between a node's sub-nodes, and what it learns from the rewards.

    Write one as a `NamedTuple` of its constants with these two methods, and pass it wherever `sarsa=` is taken. It is
    compiled into the walk as the built-in rules are. Two things are optional:

    - `scoring`, an attribute that means what it does for `Sarsa`. It is "greedy" unless the rule says otherwise.
    - `observe(self, state, genes)`, which is called at the start of each time step, for a rule whose feedback does
      not come node by node. By default, `register` then gives each node only one sub-node.

    Example:
        >>> from typing import NamedTuple
        >>> import deap_gnp as gnp
        >>> class QLearning(NamedTuple):
        ...     alpha: float = 0.1
        ...     gamma: float = 0.3
        ...     def choose(self, state, best, n_subnodes):
        ...         return gnp.epsilon_greedy(state, best, n_subnodes, 0.1)
        ...     def update(self, state, gene, next_q, best_q):
        ...         gene.q += self.alpha * (state.reward + self.gamma * best_q - gene.q)
        >>> evaluate = gnp.Evaluator(gnp.environments.SantaFeAnt(), sarsa=QLearning())
    """

    def choose(self, state: Record, best: int, n_subnodes: int) -> int:
        """Choose a sub-node of the current node.

        Args:
            state: The episode's state.
            best: The number of the sub-node with the highest Q-value, with ties to the first.
            n_subnodes: How many there are.

        Returns:
            The number of the one to run, from 0.
        """

    def update(self, state: Record, gene: Record, next_q: float, best_q: float) -> None:
        """Revise the sub-node that was chosen before the current one.

        Args:
            state: The episode's state. `state.reward` is what has been earned since that choice.
            gene: That sub-node. Change its `q`.
            next_q: The Q-value of the sub-node just chosen, or 0 at the end of an episode.
            best_q: The highest Q-value in the same node, or 0 at the end of an episode.
        """


@helper
def epsilon_greedy(state: Record, best: int, n_subnodes: int, epsilon: float) -> int:
    """Choose the best sub-node or, with probability `epsilon`, any at random. It is for a learning rule's `choose`.

    Args:
        state: The episode's state, which holds its random generator.
        best: The number of the best sub-node.
        n_subnodes: How many there are.
        epsilon: The chance of exploring.

    Returns:
        The number of a sub-node.
    """
    state._rng, _ = draw(state._rng)
    # Each sub-node has an equal stretch of the generator's states below epsilon's share of them. Whole numbers find
    # the stretch in half the time that floating point takes.
    n_exploring = int(epsilon * 2**SEED_BITS)
    scale = int(n_subnodes * 2.0**_FRACTION_BITS / (n_exploring + 1))
    return either(state._rng < n_exploring, unsigned(state._rng * scale) >> _FRACTION_BITS, best)


def is_learning_rule(value: object) -> bool:
    """Whether the value can be compiled as a learning rule."""
    return hasattr(value, "_fields") and hasattr(value, "choose") and hasattr(value, "update")


def choose(rule: LearningRule, state: Record, best: int, n_subnodes: int) -> int:
    """Call the rule's `choose`."""
    return _checked_choice(rule.choose(state, best, n_subnodes), n_subnodes)


def update(rule: LearningRule, state: Record, gene: Record, next_q: float, best_q: float) -> None:
    """Call the rule's `update`."""
    rule.update(state, gene, next_q, best_q)


def observe(rule: LearningRule, state: Record, genes: Records) -> None:
    """Call the rule's `observe`, if it has one."""
    if hasattr(rule, "observe"):
        rule.observe(state, genes)


def methods_of(cls: type) -> list[object]:
    """Return all the code that a walk with a rule of this class is compiled from."""
    own = [getattr(cls, function.__name__, None) for function in (choose, update, observe)]
    return [*own, _compile_choose, _compile_update, _compile_observe]


@helper
def _checked_choice(choice: int, n_subnodes: int) -> int:
    if not 0 <= choice < n_subnodes:
        raise ValueError("a learning rule chose a sub-node that does not exist")
    return choice


# As with a world, a call is resolved from the rule's type, and only a user's own code is checked.
@overload(choose, strict=False, jit_options=INLINED)
def _compile_choose(rule: Compiler, *_: Compiler) -> Kernel:
    method = rule.instance_class.choose
    if is_bundled(rule.instance_class):
        return method
    register_jitable(**CHECKED)(method)
    return lambda rule, state, best, n_subnodes: _checked_choice(method(rule, state, best, n_subnodes), n_subnodes)


@overload(update, strict=False, jit_options=INLINED)
def _compile_update(rule: Compiler, *_: Compiler) -> Kernel:
    return rule.instance_class.update


@overload(observe, strict=False, jit_options=INLINED)
def _compile_observe(rule: Compiler, *_: Compiler) -> Kernel:
    return getattr(rule.instance_class, "observe", lambda rule, state, genes: None)
