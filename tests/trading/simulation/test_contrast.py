import numpy as np
import pytest

from deap_gnp.trading.simulation.contrast import Contrast
from deap_gnp.trading.simulation.ledger import Ledger
from deap_gnp.trading.simulation.measures import Measures


def contrast(returns):
    equity = np.cumprod(1 + np.asarray(returns), axis=1)
    return Contrast.of(Measures(Ledger(equity, equity, equity), 1.0, 252))


def sharpe(returns):
    return returns.mean() / returns.std() * np.sqrt(252)


def market_and_rule(rng, shape):
    """Fat tails and spells of wild bars; a rule that is in for ten bars at a time, and in for 60% of them."""
    n_runs, n_bars = shape
    wildness = np.exp(0.4 * rng.normal(size=(n_runs, n_bars // 50))).repeat(50, axis=1)
    holding = 0.0005 + 0.007 * wildness * rng.standard_t(5, shape)
    return holding, holding * (rng.random((n_runs, n_bars // 10)) < 0.6).repeat(10, axis=1)


def test_the_intervals_cover_the_truth_nineteen_times_in_twenty():
    holding, rule = market_and_rule(np.random.default_rng(0), (1_000, 500))
    found = [contrast(pair) for pair in zip(rule, holding, strict=True)]
    for name, truth in ("sharpe", sharpe(rule)), ("difference", sharpe(rule) - sharpe(holding)):
        estimates = [getattr(each, name) for each in found]
        assert np.mean([each.low < truth < each.high for each in estimates]) == pytest.approx(0.95, abs=0.02)


def test_the_sentences_say_who_did_better_and_how_surely():
    holding = np.random.default_rng(0).normal(0, 0.01, 500)
    assert str(contrast([holding, holding])).startswith("The rule matched buy-and-hold")
    assert "more than luck" in str(better := contrast([holding.clip(min=0), holding]))
    assert str(better).startswith("The rule did better")
    assert "too few bars" in str(contrast([holding[:20].clip(max=0), holding[:20]]))
    in_cash = contrast([0 * holding, holding])
    assert in_cash.sharpe == (0, 0, 0)
    assert in_cash.difference.low == pytest.approx(-in_cash.holding_sharpe.high)
