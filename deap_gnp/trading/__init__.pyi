from .backtest import Backtest as Backtest
from .market import Market as Market
from .prices import read_prices as read_prices
from .trader import Trader as Trader
