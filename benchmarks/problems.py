"""GNP on the classic problems, beside a plain GA, DEAP's tree GP, scikit-learn and fracnetics.

python -m benchmarks.problems [ant] [tileworld] [classification] [cartpole]
"""

import math
import operator
import random
import time

import numpy as np
from deap import base, creator, gp, tools
from joblib import Parallel, delayed

import deap_gnp as gnp
from benchmarks.common import run_parts
from deap_gnp.environments import GymTask, SantaFeAnt, Tileworld
from deap_gnp.learning import Maximise


def tree_as_network(tree, nodeset):
    """A decision tree is a network whose leaves lead back to its root, so trees meet the very same environment."""
    genes = np.zeros((len(tree) + 1, 1), nodeset.vocabulary.dtype)
    links, waiting = genes["links"][:, 0], [(0, 0)]
    for node, item in enumerate(tree, 1):
        links[waiting.pop()] = node
        waiting += [(node, outcome) for outcome in reversed(range(item.arity))]
        links[node, 0] = 1
    genes["kind"][:, 0] = [2] + [item.arity == 0 for item in tree]
    genes["function"][1:, 0] = [int(item.name[1:]) for item in tree]
    return gnp.Network.from_genes(genes, nodeset.vocabulary)


def run_peer(environment, individual, mate, mutate, as_network, budget, seed, target=math.inf):
    """Return the best network of a generational run, and the evaluations used."""
    random.seed(seed)
    evaluator, toolbox, best = gnp.Evaluator(environment, None, n_jobs=1), base.Toolbox(), tools.HallOfFame(1)
    toolbox.register("evaluate", as_network)
    toolbox.register("map", lambda convert, group: [tuple(score) for score in evaluator.batch([*map(convert, group)])])
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("select", tools.selTournament, tournsize=4)
    stop = lambda *_: evaluator.episodes >= budget or best[0].fitness.values[0] >= target  # noqa: E731
    gnp.eaElitist([individual() for _ in range(300)], toolbox, 0.4, 0.6, budget, None, best, False, callback=stop)
    return as_network(best[0]), evaluator.episodes


def tree_gp(environment, *run):
    pset, nodeset = gp.PrimitiveSet("main", 0), environment.nodeset
    for number, judgment in enumerate(nodeset.judgments):
        pset.addPrimitive(print, len(judgment.outcomes), f"j{number}")
    for number in range(len(nodeset.actions)):
        pset.addTerminal(print, f"a{number}")
    creator.create("Tree", gp.PrimitiveTree, fitness=Maximise)
    limit = gp.staticLimit(operator.attrgetter("height"), 4)  # deeper, and a leaf could not be reached within a step
    mutate = limit(lambda tree: gp.mutUniform(tree, lambda pset, type_: gp.genGrow(pset, 0, 2), pset))
    individual = lambda: creator.Tree(gp.genHalfAndHalf(pset, 1, 3))  # noqa: E731
    return run_peer(environment, individual, limit(gp.cxOnePoint), mutate, lambda t: tree_as_network(t, nodeset), *run)


def plain_ga(ant, *run, states=8):
    """A string of integers: for each state and answer, an action and the next state."""

    def as_network(table):
        nodes = {state: ("food ahead", (state, 0), (state, 1)) for state in range(states)}
        for i, gene in enumerate(table):
            nodes[divmod(i, 2)] = (ant.nodeset.actions[gene % 3].name, gene // 3)
        return gnp.build(ant.nodeset, nodes)

    creator.create("Table", list, fitness=Maximise)
    individual = lambda: creator.Table(random.choices(range(3 * states), k=2 * states))  # noqa: E731
    mutate = lambda table: tools.mutUniformInt(table, 0, 3 * states - 1, 0.15)  # noqa: E731
    return run_peer(ant, individual, tools.cxTwoPoint, mutate, as_network, *run)


def evolve(environment, budget, seed, target=None, sarsa=None):
    return gnp.evolve(environment, max_evaluations=budget, seed=seed, target=target, sarsa=sarsa, n_jobs=1)[:2]


def evolve_with_sarsa(*run):
    return evolve(*run, sarsa=gnp.Sarsa())


def ant(_):
    world = SantaFeAnt()
    for search, n_seeds in (evolve, 100), (plain_ga, 20), (tree_gp, 20):
        runs = Parallel(-1)(delayed(search)(world, 20_000, seed, 89) for seed in range(n_seeds))
        solved = sorted(used for best, used in runs if gnp.Evaluator(world)(best) == (89,))
        # Koza's effort: the least evaluations x runs that give a 99% chance. Estimates from under ten runs are skipped.
        efforts = [
            used * (1 if k >= 0.99 * n_seeds else math.ceil(math.log(0.01) / math.log(1 - k / n_seeds)))
            for k, used in enumerate(solved, 1)
            if k >= 10
        ]
        print(f"{search.__name__:10} solves {len(solved)} of {n_seeds} in 20,000; effort {min(efforts, default=None)}")


def tileworld(_):
    worlds = Tileworld(range(10))
    for search in evolve, evolve_with_sarsa, tree_gp:
        runs = Parallel(-1)(delayed(search)(worlds, 300_000, seed) for seed in range(2))
        print(search.__name__, "leaves", [30 - gnp.Evaluator(worlds, None, "dropped")(best)[0] for best, _ in runs])


def classification(_):
    from sklearn import datasets, model_selection, tree

    from deap_gnp.classification import GNPClassifier

    folds = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    for load in datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer:
        for model in GNPClassifier(random_state=0, n_jobs=1), tree.DecisionTreeClassifier(random_state=0):
            result = model_selection.cross_validate(model, *load(return_X_y=True), cv=folds, n_jobs=-1)
            accuracy, seconds = result["test_score"].mean(), np.median(result["fit_time"])
            print(f"{load.__name__:20}{type(model).__name__:24}{accuracy:.3f} in {seconds:.2f} s")


def cartpole(_):
    import fracnetics
    import gymnasium

    for seed in range(5):
        start = time.perf_counter()
        task = GymTask("CartPole-v1")
        best = gnp.evolve(task, seed=seed, target=500).best
        ours = time.perf_counter() - start
        peer = fracnetics.Population(
            seed=seed, ni=100, jn=4, jnf=4, pn=2, pnf=2, fractalJudgment=False, nFeatureValues=[2] * 4
        )
        peer.setAllNodeBoundaries([-2.4, -2, -0.21, -2], [2.4, 2, 0.21, 2])
        start, score, env = time.perf_counter(), 0, gymnasium.make("CartPole-v1")
        while score < 500 and time.perf_counter() - start < 10:
            peer.gymnasium(env, seeds=list(range(5)), dMax=10, maxSteps=500, maxConsecutiveP=10)
            score = max(individual.fitness for individual in peer.individuals)
            peer.tournamentSelection(N=2, E=1)
            peer.crossover(0.1, "uniform")
            peer.callEdgeMutation(0.03, 0.03)
            peer.callBoundaryMutationNormal(0.03, 0.2)
        theirs, fresh = time.perf_counter() - start, np.mean(task.returns(best, range(1000, 1100)))
        print(f"ours {fresh:.0f} when fresh, in {ours:.1f} s; fracnetics {score:.0f} in training, in {theirs:.1f} s")


if __name__ == "__main__":
    run_parts(ant, tileworld, classification, cartpole)
