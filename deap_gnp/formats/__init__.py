"""Networks as text, as graphs and as data."""
