"""A whole generation through stock `eaSimple`, beside the peers. `benchmarks.speed` runs it."""

import random
import statistics
import time
from functools import partial
from operator import attrgetter

import numpy as np
from deap import algorithms, base, creator, gp, tools

import deap_gnp as gnp
from deap_gnp import datasets, trading
from tests import naive

SIZE, BARS = 300, 737
TRADER_BARS = 2_000
MARKET = trading.Market(datasets.load_prices("MSFT").iloc[: 60 + BARS], preset="paper")
creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Network", gnp.Network, fitness=creator.FitnessMax)
creator.create("Tree", gp.PrimitiveTree, fitness=creator.FitnessMax)
creator.create("Genome", list, fitness=creator.FitnessMax)


def ours(n_jobs):
    toolbox = base.Toolbox()
    gnp.register(toolbox, creator.Network, MARKET, sarsa=gnp.Sarsa(scoring="online"), n_jobs=n_jobs)
    return toolbox


def plain_python():
    """The same algorithm on lists: the tests' reference interpreter, and DEAP's default clone."""
    readings, opens = MARKET.cells.tolist(), MARKET.opens.tolist()
    outcomes = [len(function.outcomes) for function in MARKET.nodeset.judgments]

    def individual():
        first, nodes = naive.as_lists(gnp.genRandom(MARKET.nodeset))
        return creator.Genome([first, *nodes[1:]])

    def evaluate(genome):
        broker = naive.Broker(*MARKET.setup.terms[:4])
        naive.episode(genome[0], genome, readings, opens, broker, (0.1, 0.3, 0.1), iter(random.random, None))
        return (sum(broker.profits),)

    def mutate(genome):
        for subnode in (subnode for node in genome[1:] for subnode in node):
            if random.random() < 0.02:
                subnode["function"] = random.randrange(len(outcomes) if subnode["judges"] else 2)
            if random.random() < 0.02:
                subnode["threshold"] = random.uniform(-1, 1)
            old = subnode["links"]
            subnode["links"] = [
                old[i] if i < len(old) and random.random() >= 0.02 else random.randint(1, 30)
                for i in range(outcomes[subnode["function"]] if subnode["judges"] else 1)
            ]
        return (genome,)

    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, individual)
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxUniform, indpb=0.1)
    toolbox.register("mutate", mutate)
    return toolbox


def tree_gp():
    """DEAP's trees as users write them: `gp.compile`, then NumPy over the same bars."""
    columns, moves = np.ascontiguousarray(MARKET.cells["imx"][:-2, :20].T, float), np.diff(np.log(MARKET.opens))
    pset = gp.PrimitiveSet("main", len(columns))
    for function in np.add, np.subtract, np.multiply, np.maximum:
        pset.addPrimitive(function, 2)
    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, lambda: creator.Tree(gp.genHalfAndHalf(pset, 2, 6)))
    toolbox.register("evaluate", lambda tree: ((gp.compile(tree, pset)(*columns) > 0) @ moves,))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    for name in "mate", "mutate":
        toolbox.decorate(name, gp.staticLimit(attrgetter("height"), 6))
    return toolbox


def time_fracnetics(ngen, n_bars=BARS):
    """Return the seconds for its walk and operators. It neither learns nor trades, and no fitness is computed."""
    import fracnetics

    market = trading.Market(datasets.load_prices("MSFT").iloc[: 60 + n_bars])
    levels = (market.cells[:n_bars, :20] / 64 - 1).astype("f4")
    sizes = {"ni": SIZE, "jn": 20, "jnf": 20, "pn": 10, "pnf": 2, "nFeatureValues": [3] * 20}
    population = fracnetics.Population(seed=random.getrandbits(16), fractalJudgment=False, **sizes)
    population.setAllNodeBoundaries([-1] * 20, [1] * 20)
    times = []
    for _ in range(ngen + 1):
        start = time.perf_counter()
        population.callTraversePath(levels, dMax=10)
        population.tournamentSelection(N=2, E=1)
        population.crossover(0.1, "uniform")
        population.callEdgeMutation(0.03, 0.03)
        population.callBoundaryMutationNormal(0.03, 0.2)
        times.append(time.perf_counter() - start)
    return statistics.mean(times[1:])


def time_easimple(toolbox, ngen):
    """Return the seconds for a generation in which every individual is crossed, mutated and evaluated."""
    toolbox.register("select", tools.selTournament, tournsize=2)
    population, _ = algorithms.eaSimple(toolbox.population(n=SIZE), toolbox, 1.0, 1.0, 1, verbose=False)
    start = time.perf_counter()
    algorithms.eaSimple(population, toolbox, 1.0, 1.0, ngen, verbose=False)
    return (time.perf_counter() - start) / ngen


def generation(_):
    contestants = {
        "deap_gnp, one core": lambda: time_easimple(ours(1), 20),
        "deap_gnp, two cores": lambda: time_easimple(ours(2), 20),
        "fracnetics": lambda: time_fracnetics(20),
        "tree GP": lambda: time_easimple(tree_gp(), 10),
        "plain Python": lambda: time_easimple(plain_python(), 3),
    }
    times = {name: [] for name in contestants}
    for seed in range(5):  # in turn, so that a busy spell slows all alike
        for name, measure in contestants.items():
            random.seed(seed)
            times[name].append(measure())
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    one, two = medians["deap_gnp, one core"], medians["deap_gnp, two cores"]
    print(f"{'':22}{'ms':>8}{'/ ours, 1 core':>16}{'/ ours, 2 cores':>17}")
    for name, seconds in medians.items():
        print(f"{name:22}{seconds * 1e3:8.1f}{seconds / one:16.2f}{seconds / two:17.2f}")


def time_trader(n_jobs, seed):
    """Return the seconds that a whole `fit` takes for one network over one bar."""
    prices = datasets.load_prices("MSFT").iloc[: 60 + TRADER_BARS]
    start = time.perf_counter()
    trader = trading.Trader(seed=seed, n_jobs=n_jobs).fit(prices)
    return (time.perf_counter() - start) / (trader.history_.index[-1] * TRADER_BARS)


def trader_bar(_):
    """Compare a default `Trader`, with its indicators, learning and committee, with the peer's generation."""
    turns = [
        (time_trader(1, seed), time_trader(2, seed), time_fracnetics(20, TRADER_BARS) / (SIZE * TRADER_BARS))
        for seed in range(5)
    ]
    one, two, peer = np.median(turns, axis=0) * 1e9
    print(f"nanoseconds for a network's bar: one core {one:.1f}, two cores {two:.1f}, fracnetics {peer:.1f}")
    print(f"fracnetics takes {peer / one:.2f} and {peer / two:.2f} times as long")
