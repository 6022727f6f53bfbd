"""Genes that are not made yet.

Calling compiled code costs more than a mutation does. So an operator only adds a step to a network's *recipe*, and the
recipes of a whole generation are followed together, when it is evaluated. Looking at a network follows its own at once.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from deap_gnp.engine.genes import Layout, Records, Stack

# It makes children from networks that it may change, a packed mate and a seed for each, and the table of functions.
Operator: TypeAlias = Callable[[Stack, Sequence[bytes], np.ndarray, Records], Stack]

# Packed genes; then, for each step, an operator, a packed mate and a seed. A mutation's mate is empty. It is one flat
# tuple, since every further object would cost the garbage collector more than the step costs to carry out.
Recipe: TypeAlias = tuple[Any, ...]
STEP_LENGTH = 3

# glibc gives a generation's memory back to the system, and must fetch it again page by page for the next, unless it
# has once freed a larger block. This one is never touched, and so costs nothing.
np.empty(30_000_000, np.uint8)


def follow(recipes: Sequence[Recipe], layout: Layout, functions: Records) -> Stack:
    """Return the networks that these recipes make. The result for each does not depend on the others."""
    groups = defaultdict(list)
    for number, recipe in enumerate(recipes):
        operators = recipe[1::STEP_LENGTH]
        groups[operators].append(number)
    if len(groups) == 1:
        return _follow_alike(recipes, layout, functions)
    networks = [b""] * len(recipes)
    for numbers in groups.values():
        made = _follow_alike([recipes[number] for number in numbers], layout, functions)
        for number, packed in zip(numbers, made.pack(), strict=True):
            networks[number] = packed
    return Stack.unpack(networks, layout)


def _follow_alike(recipes: Sequence[Recipe], layout: Layout, functions: Records) -> Stack:
    """Follow recipes that have the same operators."""
    length = len(recipes[0])
    items = list(chain.from_iterable(recipes))
    networks = Stack.unpack(items[::length], layout)
    for step in range(1, length, STEP_LENGTH):
        operator = items[step]
        mates = items[step + 1 :: length]
        seeds = np.array(items[step + 2 :: length], np.int64)
        networks = operator(networks, mates, seeds, functions)
    return networks
