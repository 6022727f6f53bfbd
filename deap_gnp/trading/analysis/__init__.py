"""Judging rules: sterner tests, comparisons and the report."""
