import pydoc

import pytest

from deap_gnp import trading
from deap_gnp.trading.simulation.account import Terms


@pytest.mark.parametrize("function", [trading.Trader, trading.Market, trading.compare])
def test_help_describes_every_option(function):
    text = pydoc.render_doc(function)
    assert [name for name in trading.MarketOptions.__annotations__ if f" {name}: " not in text] == []


def test_every_term_is_an_option():
    assert set(Terms._fields) <= set(trading.MarketOptions.__annotations__)


def test_a_misspelt_keyword_is_named_with_the_likely_one(prices):
    with pytest.raises(TypeError, match=r"Trader.* 'max_evals'. Did you mean 'max_evaluations'"):
        trading.Trader(max_evals=100)
    with pytest.raises(TypeError, match=r"Market.* 'costs'. Did you mean 'cost'"):
        trading.Market(prices, costs=0.01)
    with pytest.raises(TypeError, match=r"'xyz'. It takes .*slippage"):
        trading.compare(prices, xyz=1)
