from dataclasses import replace

import numpy as np
import pytest

from deap_gnp import datasets, trading
from deap_gnp.trading import Trader
from deap_gnp.trading.analysis.comparison import design_text, paired_p_value

QUICK = {"seed": 0, "max_evaluations": 60, "n_jobs": 1}


def test_compare_has_a_row_for_each_method(prices):
    table = trading.compare(prices, folds=1, n_seeds=2, **QUICK)
    assert table.index.tolist() == ["GNP", "GNP-Sarsa", "GA", "GP", "buy and hold", "random timing"]
    assert table.columns.tolist() == ["return", "spread", "p_value", "seconds"]
    tests = [Trader("ga", seed=seed, max_evaluations=60).fit(prices[:525]).backtest(prices) for seed in (0, 1)]
    returns = [test.stats["return"] for test in tests]
    assert table.loc["GA", ["return", "spread"]].tolist() == pytest.approx([np.mean(returns), np.std(returns)])
    assert (table["p_value"] == 1).all()  # seeds on one span are one pair
    assert "no p can fall below" in design_text(table, 1)


def test_each_fold_is_traded_by_a_rule_from_the_bars_before_it(prices):
    table = trading.compare(prices, test_from=prices.index[500], folds=2, preset="paper", sarsa=None, **QUICK)
    trader = Trader("gp", preset="paper", **QUICK)
    held = [trader.fit(prices[:start]).backtest(prices[: start + 100]).positions for start in (500, 600)]
    whole = trading.Backtest(prices[500:], np.concatenate(held), trader.terms, 252)
    assert table.loc["GP", "return"] == pytest.approx(whole.stats["return"])
    middle, end = whole.buy_and_hold.iloc[[99, -1]]
    spread = np.std([middle / trader.terms.cash, end / middle]) * np.sqrt(2)
    assert table.loc["buy and hold", "spread"] == pytest.approx(spread)


@pytest.mark.parametrize(("n_instruments", "folds"), [(1, 6), (2, 3)])
def test_by_default_there_are_six_pairs(prices, monkeypatch, n_instruments, folds):
    trained_on, fitted = [], Trader(**QUICK).fit(prices[:100]).committee

    def fit(trader, bars):
        trained_on.append(len(bars))
        trader._model = replace(fitted, setup=replace(fitted.setup, last_trained=bars.index[-1]))

    monkeypatch.setattr(Trader, "fit", fit)
    table = trading.compare([prices[:240], datasets.load_prices("IBM")[:240]][:n_instruments], **QUICK)
    assert table.attrs["folds"] == folds
    assert trained_on == list(range(180, 240, 60 // folds)) * 4 * n_instruments


def test_seeds_are_averaged_and_do_not_count_as_evidence():
    nothing = np.zeros((2, 50, 3))
    ahead = nothing + np.arange(1, 7).reshape(2, 1, 3)
    assert paired_p_value(ahead, nothing) == pytest.approx(2 / 2**6)
    assert paired_p_value(ahead[:1, :, :1], nothing[:1, :, :1]) == 1
    assert paired_p_value(ahead, ahead) == 1


def test_more_folds_than_bars_are_refused(prices):
    with pytest.raises(ValueError, match="folds must be"):
        trading.compare(prices, folds=500)
