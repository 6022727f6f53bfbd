import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp import datasets, trading
from tests import naive
from tests.trading.helpers import grown


@pytest.fixture
def networks(market, first_release):
    return [*grown(market, 6), *(gnp.genRandom(each.nodeset) for each in (market, first_release) for _ in range(3))]


def outputs(market, networks):
    learning = market.sarsa if market.setup.bets else None
    return market.run([network.genes for network in networks], None, learning, n_outputs=len(market.opens)).outputs


def test_the_first_releases_evolved_cuts_agree_with_the_reference(market, first_release):
    for network in [gnp.genRandom(first_release.nodeset) for _ in range(12)]:
        broker = naive.Broker(*market.setup.terms[:4])
        expected = naive.episode(*naive.as_lists(network), first_release.cells.tolist(), market.opens, broker)
        assert market.backtest(network).positions.tolist() == expected


def test_later_bars_change_no_earlier_position(market, prices, networks):
    changed = prices.copy()
    changed.iloc[551:] *= np.random.default_rng(0).uniform(0.5, 2, (149, 1))
    changed.iloc[550, 1:] *= [2, 0.5, 1.5, 9]  # all of a bar but its open comes after the trade
    for network in networks:
        whole = market.backtest(network, prices).positions[:151]
        assert market.backtest(network, prices.iloc[:551]).positions.equals(whole)
        assert market.backtest(network, changed).positions[:151].equals(whole)


def test_the_test_begins_after_training_whatever_came_before_its_warm_up(market, prices, networks):
    for network in networks:
        test = market.backtest(network, prices)
        assert test.positions.index[0] == prices.index[400]
        assert market.backtest(network, prices.iloc[340:]).equity.equals(test.equity)


@pytest.mark.parametrize("preset", [None, "paper"])
def test_another_currency_gives_the_same_trades(prices, preset):
    dollars, yen = (trading.Market(prices * factor, preset=preset, lot=0) for factor in (1, 1000.7))
    networks = [gnp.genRandom(dollars.nodeset) for _ in range(100)] if preset else grown(dollars, 100)
    assert (outputs(dollars, networks) == outputs(yen, networks)).all()
    assert preset or (dollars.cells == yen.cells).all()


def test_integer_prices_and_no_volume(prices):
    whole = (prices * 100).astype("uint64").drop(columns="volume")
    assert trading.Market(whole).cells.tobytes() == trading.Market(whole.astype(float)).cells.tobytes()
    names = [each.name for each in trading.Market(whole).nodeset.judgments]
    assert names == [each.name for each in trading.Market(prices).nodeset.judgments if "volume" not in each.name]


def test_the_walks_own_account_matches_the_ledger(market, first_release):
    networks = [gnp.genRandom(first_release.nodeset) for _ in range(12)]
    names = ["return", "log_return", "closed_profit"]
    quick = gnp.Evaluator(market, None, names).batch(networks)
    thorough = gnp.Evaluator(market, None, [*names, lambda test: test.stats["return"]]).batch(networks)
    np.testing.assert_allclose(np.array(quick)[:, [0, 1, 2, 0]], thorough, atol=1e-8)


def test_another_instrument_and_start(market, networks):
    test = market.backtest(networks[0], datasets.load_prices("IBM"), start="2012")
    assert str(test.equity.index[0].date()) == "2012-01-03"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.iloc[:89], "too few bars: 89"),
        (lambda p: p.drop(columns="close"), "no close column"),
        (lambda p: p.assign(close=p["close"].mask(p.index == "2001-02-01", -1)), "2001-02-01: the close is not a pos"),
        (lambda p: p.assign(open=p["open"].mask(p.index == "2001-02-01", np.inf)), "2001-02-01: the open is not a pos"),
        (lambda p: p.reset_index(drop=True), "date"),
        (lambda p: p.to_numpy(), "DataFrame"),
    ],
)
def test_bad_prices_are_refused_with_the_cause(prices, spoil, message):
    with pytest.raises(ValueError, match=message):
        trading.Market(spoil(prices))


def test_impossible_backtests_are_refused_with_the_cause(market, prices, networks):
    with pytest.raises(ValueError, match="no bar after training"):
        market.backtest(networks[0], prices.iloc[:400])
    with pytest.raises(ValueError, match="no bars from 2030"):
        market.backtest(networks[0], prices, "2030")
    with pytest.raises(ValueError, match="not a date"):
        market.backtest(networks[0], prices, "soon")
    with pytest.raises(ValueError, match="no volume column"):
        market.backtest(networks[0], prices.drop(columns="volume"))
    with pytest.raises(ValueError, match="another node set"):
        trading.Market(prices, preset="paper").backtest(networks[0])
    with pytest.raises(ValueError, match="cannot vote together"):
        market.backtest(networks)
    with pytest.raises(ValueError, match="the list is empty"):
        market.backtest([])
    with pytest.raises(ValueError, match="not float"):
        market.backtest([0.5, 0.5])
