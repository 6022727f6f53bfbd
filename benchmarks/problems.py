"""GNP on the classic problems, beside a plain GA, DEAP's tree GP, scikit-learn and fracnetics.

python -m benchmarks.problems [ant] [tileworld] [classification] [cartpole] [luck]
"""

import itertools
import math
import operator
import random
import time

import numpy as np
from deap import base, creator, gp, tools
from joblib import Parallel, delayed

import deap_gnp as gnp
from benchmarks.common import run_parts, timed
from deap_gnp.engine.genes import JUDGMENT, PROCESSING, START
from deap_gnp.environments import GymTask, SantaFeAnt, Tileworld
from deap_gnp.learning import Maximise

# The peers' generational runs.
POPULATION = 300
TOURNAMENT_SIZE = 4
CROSSOVER_RATE = 0.4
MUTATION_RATE = 0.6
MAX_TREE_HEIGHT = 4  # deeper, and a leaf could not be reached within a step
GA_STATES = 8
GA_GENE_MUTATION_RATE = 0.15

ANT_FOOD = 89
ANT_BUDGET = 20_000
KOZA_CONFIDENCE = 0.99
MIN_SOLVED_RUNS = 10  # an effort that is estimated from fewer is mostly luck
TILES = 30  # in ten worlds
SMALL_SETS = ("iris", "wine", "breast_cancer", "digits")
CARTPOLE_TARGET = 500
CARTPOLE_PEER_EPISODES = 5
CARTPOLE_PEER_SECONDS = 10
MAZE_TRIALS = 6
CORRIDOR = (2, 4)  # the fewest and the most steps from the cue to the junction
WRONG_ARM = 0.1  # its reward, which makes chance 0.55
COIN_TOSSES = 10
TEST_EPISODES = 1_000


def tree_as_network(tree, nodeset):
    """A decision tree is a network whose leaves lead back to its root, so trees meet the very same environment."""
    genes = np.zeros((len(tree) + 1, 1), nodeset.vocabulary.dtype)
    genes["kind"][0] = START
    links = genes["links"][:, 0]
    open_links = [(0, 0)]  # each is a node and an outcome that still lead nowhere
    for node, primitive in enumerate(tree, 1):
        links[open_links.pop()] = node
        open_links += [(node, outcome) for outcome in reversed(range(primitive.arity))]
        links[node, 0] = 1  # the root, unless a child takes this link
        genes["kind"][node] = JUDGMENT if primitive.arity else PROCESSING
        genes["function"][node] = int(primitive.name[1:])
    return gnp.Network.from_genes(genes, nodeset.vocabulary)


def run_peer(environment, individual, mate, mutate, as_network, budget, seed, target):
    """Return the best network of a generational run, and the evaluations used."""
    random.seed(seed)
    evaluator = gnp.Evaluator(environment, None, n_jobs=1)
    best = tools.HallOfFame(1)

    def evaluate_all(convert, individuals):
        return [tuple(score) for score in evaluator.batch([convert(one) for one in individuals])]

    def is_done(*_):
        return evaluator.episodes >= budget or best[0].fitness.values[0] >= target

    toolbox = base.Toolbox()
    toolbox.register("evaluate", as_network)
    toolbox.register("map", evaluate_all)
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT_SIZE)
    population = [individual() for _ in range(POPULATION)]
    gnp.eaElitist(
        population, toolbox, CROSSOVER_RATE, MUTATION_RATE, budget, halloffame=best, verbose=False, callback=is_done
    )
    return as_network(best[0]), evaluator.episodes


def tree_gp(environment, budget, seed, target=math.inf):
    """DEAP's trees of judgments and actions. They are never compiled, so `print` stands for every function."""
    nodeset = environment.nodeset
    pset = gp.PrimitiveSet("main", 0)
    for number, judgment in enumerate(nodeset.judgments):
        pset.addPrimitive(print, len(judgment.outcomes), f"j{number}")
    for number in range(len(nodeset.actions)):
        pset.addTerminal(print, f"a{number}")
    creator.create("Tree", gp.PrimitiveTree, fitness=Maximise)
    limit = gp.staticLimit(operator.attrgetter("height"), MAX_TREE_HEIGHT)

    def individual():
        return creator.Tree(gp.genHalfAndHalf(pset, 1, 3))

    def mutate(tree):
        return gp.mutUniform(tree, lambda pset, type_: gp.genGrow(pset, 0, 2), pset)

    def as_network(tree):
        return tree_as_network(tree, nodeset)

    return run_peer(environment, individual, limit(gp.cxOnePoint), limit(mutate), as_network, budget, seed, target)


def plain_ga(ant, budget, seed, target=math.inf):
    """A string of integers: for each state and answer, an action and the next state."""
    actions = ant.nodeset.actions
    n_alleles = len(actions) * GA_STATES
    creator.create("Table", list, fitness=Maximise)

    def individual():
        return creator.Table(random.choices(range(n_alleles), k=2 * GA_STATES))

    def mutate(table):
        return tools.mutUniformInt(table, 0, n_alleles - 1, GA_GENE_MUTATION_RATE)

    def as_network(table):
        nodes = {state: ("food ahead", (state, 0), (state, 1)) for state in range(GA_STATES)}
        for position, gene in enumerate(table):
            state, answer = divmod(position, 2)
            next_state, action = divmod(gene, len(actions))
            nodes[state, answer] = (actions[action].name, next_state)
        return gnp.build(ant.nodeset, nodes)

    return run_peer(ant, individual, tools.cxTwoPoint, mutate, as_network, budget, seed, target)


def evolve(environment, budget, seed, target=None, sarsa=None):
    """Return the best network, and the evaluations used."""
    return gnp.evolve(environment, max_evaluations=budget, seed=seed, target=target, sarsa=sarsa, n_jobs=1)[:2]


def evolve_with_sarsa(environment, budget, seed):
    return evolve(environment, budget, seed, sarsa=gnp.Sarsa())


def koza_effort(evaluations_to_solve, n_runs):
    """Return the least evaluations x runs that give a 99% chance of a solution; None if too few runs found one."""
    efforts = []
    for n_solved, evaluations in enumerate(sorted(evaluations_to_solve), 1):
        chance = n_solved / n_runs
        runs_needed = 1 if chance >= KOZA_CONFIDENCE else math.ceil(math.log(1 - KOZA_CONFIDENCE, 1 - chance))
        if n_solved >= MIN_SOLVED_RUNS:
            efforts.append(evaluations * runs_needed)
    return min(efforts, default=None)


def ant(_):
    """Count the runs that eat all the food on the Santa Fe trail."""
    world = SantaFeAnt()
    for search, n_runs in (evolve, 100), (plain_ga, 20), (tree_gp, 20):
        runs = Parallel(n_jobs=-1)(delayed(search)(world, ANT_BUDGET, seed, ANT_FOOD) for seed in range(n_runs))
        solved = [evaluations for best, evaluations in runs if gnp.Evaluator(world)(best) == (ANT_FOOD,)]
        effort = koza_effort(solved, n_runs)
        print(f"{search.__name__:10} solves {len(solved)} of {n_runs} in {ANT_BUDGET:,}; effort {effort}")


def tileworld(_):
    """Count the tiles that are never dropped into a hole."""
    worlds = Tileworld(range(10))
    count_dropped = gnp.Evaluator(worlds, None, "dropped")
    for search in evolve, evolve_with_sarsa, tree_gp:
        runs = Parallel(n_jobs=-1)(delayed(search)(worlds, 300_000, seed) for seed in range(2))
        print(search.__name__, "leaves", [TILES - count_dropped(best)[0] for best, _ in runs])


def classification(_):
    """Cross-validate beside a decision tree."""
    from sklearn import datasets, model_selection, tree

    from deap_gnp.classification import GNPClassifier

    folds = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    patients, progress = datasets.load_diabetes(return_X_y=True)
    tables = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in SMALL_SETS}
    tables["diabetes"] = patients, progress > np.median(progress)
    tables["moons"] = datasets.make_moons(400, noise=0.3, random_state=0)
    for name, table in tables.items():
        for model in GNPClassifier(random_state=0, n_jobs=1), tree.DecisionTreeClassifier(random_state=0):
            result = model_selection.cross_validate(model, *table, cv=folds, n_jobs=-1)
            accuracy = result["test_score"].mean()
            seconds = np.median(result["fit_time"])
            print(f"{name:16}{type(model).__name__:24}{accuracy:.3f} in {seconds:.2f} s")


def fracnetics_cartpole(seed):
    """Return the best training score that fracnetics reaches in its time."""
    import fracnetics
    import gymnasium

    peer = fracnetics.Population(
        seed=seed, ni=100, jn=4, jnf=4, pn=2, pnf=2, fractalJudgment=False, nFeatureValues=[2] * 4
    )
    peer.setAllNodeBoundaries([-2.4, -2, -0.21, -2], [2.4, 2, 0.21, 2])
    env = gymnasium.make("CartPole-v1")
    deadline = time.perf_counter() + CARTPOLE_PEER_SECONDS
    seeds = list(range(CARTPOLE_PEER_EPISODES))
    score = 0
    while score < CARTPOLE_TARGET and time.perf_counter() < deadline:
        peer.gymnasium(env, seeds=seeds, dMax=10, maxSteps=CARTPOLE_TARGET, maxConsecutiveP=10)
        score = max(individual.fitness for individual in peer.individuals)
        peer.tournamentSelection(N=2, E=1)
        peer.crossover(0.1, "uniform")
        peer.callEdgeMutation(0.03, 0.03)
        peer.callBoundaryMutationNormal(0.03, 0.2)
    return score


def cartpole(_):
    """Time the search for a network that balances the pole, beside fracnetics."""
    import fracnetics  # noqa: F401  # so that loading it is not timed

    for seed in range(5):
        for n_episodes in CARTPOLE_PEER_EPISODES, 30:  # the peer's terms, and our default
            task = GymTask("CartPole-v1", n_episodes)
            result, seconds = timed(gnp.evolve, task, seed=seed, target=CARTPOLE_TARGET)
            fresh_score = np.mean(task.returns(result.best, range(1000, 1100)))
            print(f"ours on {n_episodes} episodes: {fresh_score:.0f} when fresh, in {seconds:.1f} s", end="; ")
        peer_score, seconds = timed(fracnetics_cartpole, seed)
        print(f"fracnetics {peer_score:.0f} in training, in {seconds:.1f} s", flush=True)


def t_maze():
    """A cue at the start of a corridor says which way to turn at its end, so a network must remember it."""
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda cue, at_junction: cue, outcomes=("none", "left", "right"), name="cue")
    nodeset.add_judgment(lambda cue, at_junction: at_junction, name="at junction")
    for number, name in enumerate(("forward", "left", "right")):
        nodeset.add_action(lambda cue, at_junction, number=number: number, name=name)

    def trial(agent):
        agent.restart()
        cue = random.choice((1, 2))
        length = random.randint(*CORRIDOR)
        place = 0
        for _ in range(2 * length):
            action = agent(cue if place == 0 else 0, place == length)
            if place == length and action:
                return 1.0 if action == cue else WRONG_ARM
            if place < length and action == 0:
                place += 1
        return 0.0

    return gnp.Simulation(nodeset, lambda agent: sum(trial(agent) for _ in range(MAZE_TRIALS)) / MAZE_TRIALS)


def coin():
    """Guess each toss, knowing only the last. Nothing can beat a half."""
    nodeset = gnp.NodeSet()
    nodeset.add_judgment(lambda last: last, name="last was heads")
    nodeset.add_action(lambda last: True, name="heads")
    nodeset.add_action(lambda last: False, name="tails")

    def episode(agent):
        tosses = [random.random() < 0.5 for _ in range(COIN_TOSSES + 1)]
        return sum(agent(last) == toss for last, toss in itertools.pairwise(tosses))

    return gnp.Simulation(nodeset, episode)


def reported_and_true(simulation, budget, seed):
    """Return the fitness that `evolve` reports, and its network's mean over episodes that are played here."""
    best, _ = evolve(simulation, budget, seed)
    random.seed(seed)
    scores = [simulation.episode(gnp.compile(best, simulation.nodeset)) for _ in range(TEST_EPISODES)]
    return best.fitness.values[0], np.mean(scores)


def luck(_):
    """Compare the reported score with the true one, where episodes are random."""
    for problem, budget, seeds in (t_maze, 20_000, range(100, 108)), (coin, 5_000, range(100, 104)):
        runs = Parallel(n_jobs=-1)(delayed(reported_and_true)(problem(), budget, seed) for seed in seeds)
        print(problem.__name__, ", ".join(f"reports {reported:.2f} for {true:.2f}" for reported, true in runs))


if __name__ == "__main__":
    run_parts(ant, tileworld, classification, cartpole, luck)
