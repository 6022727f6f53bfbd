"""The Santa Fe ant as plain Python functions, for networks and for DEAP's trees. `benchmarks.speed` runs it."""

import random
import statistics
import time
from functools import partial
from operator import attrgetter

from deap import algorithms, base, creator, gp, tools

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt
from deap_gnp.learning import Maximise
from deap_gnp.network import Individual

SIDE = 32
MOVES = 600
POPULATION = 300
GENERATIONS = 40  # with the rates and the tournaments of DEAP's own example
FOOD = frozenset(zip(*(axis.tolist() for axis in SantaFeAnt().world.pellets.nonzero()), strict=True))
HEADINGS = ((0, 1), (1, 0), (0, -1), (-1, 0))
creator.create("AntTree", gp.PrimitiveTree, fitness=Maximise)


class Ant:
    def reset(self):
        self.food = set(FOOD)
        self.cell = (0, 0)
        self.heading = 0
        self.moves = 0

    def ahead(self):
        down, right = HEADINGS[self.heading]
        return (self.cell[0] + down) % SIDE, (self.cell[1] + right) % SIDE

    def food_ahead(self):
        return self.ahead() in self.food

    def forward(self):
        if self.moves < MOVES:
            self.moves += 1
            self.cell = self.ahead()
            self.food.discard(self.cell)

    def left(self):
        self.moves += 1
        self.heading = (self.heading + 3) % 4

    def right(self):
        self.moves += 1
        self.heading = (self.heading + 1) % 4

    def run(self, routine):
        self.reset()
        for _ in range(MOVES):
            if self.moves >= MOVES:
                break
            routine()
        return len(FOOD) - len(self.food)


def networks(deterministic):
    ant = Ant()
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(ant.food_ahead)
    for action in ant.forward, ant.left, ant.right:
        nodeset.add_action(action)
    toolbox = base.Toolbox()
    gnp.register(toolbox, Individual, gnp.Simulation(nodeset, ant.run, deterministic=deterministic), sarsa=None)
    return toolbox


def trees():
    ant = Ant()

    def in_turn(*routines):
        for routine in routines:
            routine()

    def by_food(if_there, if_not):
        (if_there if ant.food_ahead() else if_not)()

    pset = gp.PrimitiveSet("main", 0)
    for name, function, arity in ("if_food", by_food, 2), ("two", in_turn, 2), ("three", in_turn, 3):
        pset.addPrimitive(partial(partial, function), arity, name)
    for action in ant.forward, ant.left, ant.right:
        pset.addTerminal(action)
    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, lambda: creator.AntTree(gp.genFull(pset, 1, 2)))
    toolbox.register("evaluate", lambda tree: (ant.run(gp.compile(tree, pset)),))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    for name in "mate", "mutate":
        toolbox.decorate(name, gp.staticLimit(attrgetter("height"), 17))
    return toolbox


def python_ant(_):
    """Time whole runs of `eaSimple`, in which neither side learns."""
    toolboxes = {"networks": partial(networks, False), "networks, deterministic=True": partial(networks, True)}
    toolboxes["trees"] = trees
    runs = {name: [] for name in toolboxes}
    for seed in range(5):
        for name, results in runs.items():
            random.seed(seed)
            toolbox = toolboxes[name]()
            toolbox.register("select", tools.selTournament, tournsize=7)
            start = time.perf_counter()
            last, _ = algorithms.eaSimple(
                toolbox.population(n=POPULATION), toolbox, 0.5, 0.2, GENERATIONS, verbose=False
            )
            results.append((time.perf_counter() - start, max(each.fitness.values[0] for each in last)))
    for name, results in runs.items():
        seconds, eaten = map(statistics.median, zip(*results, strict=True))
        print(f"{name:30}{seconds:.2f} s, and the best eats {eaten:.0f}")
