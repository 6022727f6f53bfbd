"""What a judgment sees: indicators, and how their values are read."""
