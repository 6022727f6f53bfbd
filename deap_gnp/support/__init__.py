"""Plumbing that knows nothing of networks, prices or forecasts."""
