"""Networks as text, as graphs and as data."""

from deap_gnp.formats.graphs import can_draw, to_svg
from deap_gnp.formats.text import to_text

__all__ = ["can_draw", "to_svg", "to_text"]  # what a `Network` needs to show itself
