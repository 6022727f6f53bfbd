"""Evolving neural networks: their problem, operators and evaluation."""
