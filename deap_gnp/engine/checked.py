"""What users' worlds are given in place of the unchecked functions that the bundled ones use."""

import math

from deap_gnp.engine import world
from deap_gnp.engine.genes import Record
from deap_gnp.engine.jit import helper


class NotANumber(ValueError):
    """A judgment asked for the section of NaN, which lies on neither side of a cut."""


@helper
def section(gene: Record, value: float) -> int:
    """Return the outcome of a judgment that was declared with `cuts=`.

    Args:
        gene: The sub-node, with its evolved cuts.
        value: What the judgment measured.

    Returns:
        The number of cuts below `value`.

    Raises:
        ValueError: If `value` is NaN.
    """
    if math.isnan(value):
        raise NotANumber("a judgment with cuts= gave NaN, not a number")
    return world.section(gene, value)
