import numpy as np
import pandas as pd
import pytest

from deap_gnp.trading.simulation.account import Terms
from deap_gnp.trading.universe.book import keep_book
from deap_gnp.trading.universe.holding import Mandate
from deap_gnp.trading.universe.panel import LONGEST_HALT, Panel

FREE = Terms(cash=1000.0, cost=0.0)
FIRST = 60
NAN = np.nan


def book_of(prices, positions, terms=FREE, short=False):
    """Trade instruments that stood at 100 through the warm-up, and whose later opens and closes are `prices`."""
    columns = pd.DataFrame(np.vstack([np.full((FIRST, len(prices[0])), 100.0), prices]))
    columns.index = pd.date_range("2020", periods=len(columns))
    tables = {str(name): pd.DataFrame({"open": each, "close": each}).dropna() for name, each in columns.items()}
    return keep_book(Panel(tables), FIRST, np.array(positions), terms, short)


def test_a_swap_pays_for_both_trades_and_leaves_the_other_holdings_alone():
    book = book_of([[100, 100, 100], [110, 100, 50]], [[1, 1, 0], [0, 1, 1]], FREE._replace(cost=0.01))
    bought = 500 / 101
    assert book.shares[0] == pytest.approx([bought, bought, 0])
    assert book.shares[1] == pytest.approx([0, bought, bought * 110 * 0.99 / 50.5])
    assert book.equity[1] == pytest.approx(bought * 100 + bought * 110 * 0.99 / 1.01)


def test_a_holding_is_resized_only_once_it_has_drifted_far():
    book = book_of([[100, 100], [120, 100], [200, 100]], [[1, 1]] * 3)
    assert book.shares.tolist() == [[5, 5], [5, 5], [3.75, 7.5]]


def test_a_halted_holding_cannot_be_sold_until_it_trades_again():
    book = book_of([[100, 100], [NAN, 100], [50, 100]], [[1, 0], [0, 1], [0, 1]])
    assert book.shares.tolist() == [[10, 0], [10, 0], [0, 5]]


def test_a_share_that_was_given_up_and_comes_back_lower_is_a_loss():
    prices = [[100, 100]] + [[NAN, 100]] * (LONGEST_HALT + 1) + [[40, 100]]
    book = book_of(prices, [[1, 1]] * (LONGEST_HALT + 1) + [[0, 1]] * 2)
    assert book.shares[-2].tolist() == [0, 10]
    assert book.equity[-2:].tolist() == [1000, 700]
    assert book.weights[-1].tolist() == [0, 1]


def test_long_against_short_pays_for_borrowing_and_can_be_ruined():
    book = book_of([[100, 100], [100, 100]], [[1, -1]] * 2, FREE._replace(borrow_rate=0.36525), short=True)
    assert book.equity.tolist() == pytest.approx([1000, 999.5])
    ruined = book_of([[100, 100], [100, 400], [100, 100]], [[1, -1]] * 3, short=True)
    assert ruined.equity.tolist() == [1000, -500, -500]
    assert not ruined.shares[1:].any()


def test_lots_are_whole():
    assert book_of([[30, 70]], [[1, 1]], FREE._replace(lot=5.0)).shares.tolist() == [[15, 5]]


def test_a_holding_is_replaced_only_if_that_repays_the_costs():
    mandate = Mandate(1, False, Terms(cost=0.01))
    leads = np.array([[0.01, 0.0], [0.0, 0.9 * mandate.hurdle], [NAN, 1.0], [0.0, 1.1 * mandate.hurdle]])
    assert mandate.positions(leads, np.ones((4, 2), bool)).tolist() == [[1, 0], [1, 0], [1, 0], [0, 1]]


def test_the_sides_can_change_places_with_no_instrument_to_spare():
    positions = Mandate(1, True, FREE).positions(np.array([[1.0, 0.0], [0.0, 1.0]]), np.ones((2, 2), bool))
    assert positions.tolist() == [[1, -1], [-1, 1]]
