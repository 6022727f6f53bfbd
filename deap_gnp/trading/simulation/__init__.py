"""Trading itself: the account, the market that networks walk in, and the backtest."""
