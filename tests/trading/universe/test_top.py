import pickle

import numpy as np
import pandas as pd
import pytest

from deap_gnp import datasets, trading
from deap_gnp.trading.universe import scoring
from deap_gnp.trading.universe.panel import LONGEST_HALT, Panel


def quick(**options):
    return trading.Trader(**{"top": 3, "max_evaluations": 100, "seed": 0, "n_jobs": 1} | options)


def test_a_planted_edge_is_found_and_held_in_equal_parts(trader, record):
    assert record.p_value < 0.05
    assert "There is evidence of an edge" in record.verdict
    assert record.stats["lead_before_costs"] > record.stats["lead"] > 0
    assert record.weights.sum(axis=1).between(0.6, 1 + 1e-9).all()  # a halt can leave one part in cash
    assert record.positions.sum(axis=1).mode().tolist() == [3]
    assert trader.history_.index[-1] <= 400
    assert "Favour" in trader.rules(most=1)


def test_equity_follows_from_the_orders(record, panel):
    orders = record.orders
    values = orders["shares"] * orders["price"]
    cash = 100_000 - values.sum() - 0.001 * values.abs().sum()
    held = orders.groupby("instrument")["shares"].sum()
    closes = pd.Series(panel.last_closes[-1], panel.names)
    assert record.equity.iloc[-1] == pytest.approx(cash + (held * closes).sum())
    assert record.stats["costs"] == pytest.approx(0.001 * values.abs().sum())


@pytest.mark.parametrize("n_dates", [320, 402, 431])  # before a listing, in a halt, and just after a delisting
def test_nothing_depends_on_the_future(trader, record, panel, n_dates):
    early = trader.backtest(panel.between(0, n_dates))
    whole = record.weights.loc[early.dates]
    assert early.weights.reindex(columns=whole.columns, fill_value=0).to_numpy() == pytest.approx(whole.to_numpy())
    assert early.buy_and_hold.to_numpy() == pytest.approx(record.buy_and_hold[early.dates].to_numpy())


def test_new_and_delisted_shares_are_not_held(record, panel):
    assert not record.weights.loc[: panel.dates[389], "S000"].any()
    assert not record.weights.loc[panel.dates[430 + LONGEST_HALT] :, "S002"].any()


def test_a_long_table_and_a_saved_model_give_the_same(trader, record, shares, tmp_path):
    trader.save(tmp_path / "model.json")
    loaded = trading.Trader.load(tmp_path / "model.json")
    table = pd.concat(dict(reversed(shares.items())), names=["ticker"]).reset_index()
    assert loaded.backtest(table).equity.equals(record.equity)
    assert loaded.rules() == trader.rules()


def test_a_trader_from_another_process_gives_the_same(trader, record, panel):
    assert pickle.loads(pickle.dumps(trader)).backtest(panel).equity.equals(record.equity)


def test_training_dates_get_no_verdict(trader, panel):
    test = trader.backtest(panel.between(0, 320), "2001")
    assert test.p_value is None
    assert "No verdict" in repr(test)


def test_long_against_short_with_an_indicator_of_ones_own(panel):
    trader = quick(short=True, indicators="rsi(3)", only_own=True).fit(panel.between(0, 300))
    test = trader.backtest(panel.between(0, 380))
    assert trader.importance().index.tolist() == ["rsi(3)"]
    assert (test.positions == 1).sum(axis=1).eq(3).all()
    assert (test.positions == -1).sum(axis=1).eq(3).all()
    assert test.weights.abs().sum(axis=1).between(0.8, 1.2).all()
    assert test.lead.iloc[1:].to_numpy() == pytest.approx(test.equity.pct_change().iloc[1:].to_numpy())


def test_walking_forward_begins_as_one_fit_does(panel):
    panel = panel.between(0, 380)
    walked = trading.walk_forward(quick(), panel, folds=2, test_from=panel.dates[300])
    first = quick().fit(panel.between(0, 300)).backtest(panel.between(0, 340))
    assert len(walked.equity) == 80
    assert walked.equity.iloc[:40].to_numpy() == pytest.approx(first.equity.to_numpy())


def test_a_stopped_run_resumes_to_the_same_rule(trader, panel, tmp_path, monkeypatch):
    def stop(done):
        if done > 0.8:
            raise KeyboardInterrupt

    training = panel.between(0, 300)
    with pytest.raises(KeyboardInterrupt):
        quick(max_evaluations=400, checkpoint=tmp_path).fit(training, progress=stop)
    walked = []
    walk = scoring.walk
    monkeypatch.setattr(scoring, "walk", lambda *given: walked.append(len(given[2])) or walk(*given))
    assert quick(max_evaluations=400, checkpoint=tmp_path).fit(training).rules() == trader.rules()
    assert 0 < sum(walked) < 100
    with pytest.raises(ValueError, match=r"other settings \(top\)"):
        quick(top=4, max_evaluations=400, checkpoint=tmp_path).fit(training)


@pytest.mark.parametrize(
    "options",
    [{"stop_loss": 0.1}, {"method": "ga"}, {"preset": "paper"}, {"objective": "sharpe"}, {"sarsa": None}, {"top": 0}],
)
def test_what_cannot_go_with_top_is_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        quick(**options)


def test_too_little_is_refused(trader, panel, shares):
    weekly = Panel({name: bars.iloc[::5] for name, bars in shares.items()})
    for attempt, message in [
        (lambda: quick(top=12).fit(panel), "takes 13 instruments"),
        (lambda: quick().fit(panel.between(0, 100)), "too few bars"),
        (lambda: quick(lot=1000).fit(panel), "a usual lot costs"),
        (lambda: trader.backtest(panel.between(0, 300)), "no bars after training"),
        (lambda: trader.backtest(weekly), "apart"),
        (lambda: trader.export("python"), "cannot go with top"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()


def test_prices_that_never_move_give_no_edge():
    flat = Panel({name: bars * 0 + 100 for name, bars in datasets.planted_universe(4, 220).items()})
    test = quick(top=2, max_evaluations=20).fit(flat.between(0, 200)).backtest(flat)
    assert np.isfinite(test.stats).all()
    assert "No evidence" in test.verdict
