import pytest

from deap_gnp import datasets, trading
from deap_gnp.trading.universe.panel import Panel


@pytest.fixture(scope="session")
def shares():
    """Twelve shares, of which one lists late, one is halted, and one is delisted."""
    tables = datasets.planted_universe(12, 520, reversal=0.9)
    tables["S000"] = tables["S000"].iloc[330:]
    tables["S001"] = tables["S001"].drop(tables["S001"].index[400:404])
    tables["S002"] = tables["S002"].iloc[:430]
    return trading.read_universe(tables)


@pytest.fixture(scope="session")
def panel(shares):
    return Panel(shares)


@pytest.fixture(scope="session")
def trader(panel):
    return trading.Trader(top=3, max_evaluations=400, seed=0, n_jobs=1).fit(panel.between(0, 300))


@pytest.fixture(scope="session")
def record(trader, panel):
    return trader.backtest(panel)
