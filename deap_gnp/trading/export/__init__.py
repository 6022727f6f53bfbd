"""A fitted trader as source text that runs without this package: a Python program, or a TradingView strategy."""
