import random

import pytest
from deap import base, creator, tools
from hypothesis import settings

import deap_gnp as gnp
from deap_gnp import cli, datasets, trading
from deap_gnp.trading.simulation.simulator import Simulator

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded_creator():
    random.seed(0)
    creator.create("FitnessMax", base.Fitness, weights=(1.0,))
    creator.create("Individual", gnp.Network, fitness=creator.FitnessMax)


@pytest.fixture(scope="session")
def prices():
    return datasets.load_prices("MSFT").iloc[:700]


@pytest.fixture(scope="session")
def market(prices):
    return trading.Market(prices.iloc[:400])


@pytest.fixture(scope="session")
def first_release(market):
    """The market's bars with the judgments and actions of release 0.1.0."""
    return Simulator(market.setup.restyled(market.span), market.span)


@pytest.fixture
def make_toolbox(market):
    def make(environment=market, cls=None, **options):
        toolbox = base.Toolbox()
        gnp.register(toolbox, cls or creator.Individual, environment, **options)
        toolbox.register("select", tools.selTournament, tournsize=2)
        return toolbox

    return make


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `deap-gnp` with these arguments, and return its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["deap-gnp", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run
