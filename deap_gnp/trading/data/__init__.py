"""Reading prices, and checking them against what must be true of them."""
