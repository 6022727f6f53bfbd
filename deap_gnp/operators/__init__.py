"""Generators, crossovers and mutations for networks, with DEAP's spelling and contracts."""
