import copy
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt

NODESET = gnp.NodeSet()
NODESET.add_judgment("flag")
NODESET.add_judgment("colour", 8, parameter=(5, 6))
NODESET.add_judgment("heat", 3, cuts=(-40, 50))
NODESET.add_judgment("depth", 2, cuts=(100, 200))
NODESET.add_action("wait")
NODESET.add_action("move", parameter=(-1, 1))

sizes = st.tuples(st.integers(1, 12), st.integers(1, 6))
CROSSOVERS = [lambda a, b: gnp.cxUniform(a, b, 0.5), gnp.cxOnePoint, gnp.cxSubgraph]
MUTATIONS = [
    lambda a: gnp.mutUniform(a, 0.3),
    gnp.mutUsed,
    gnp.mutUnused,
    gnp.mutInsert,
    gnp.mutBypass,
    gnp.mutDelete,
    gnp.mutMixed,
]


def assert_well_formed(network):
    network.validate()
    for gene in network.genes[1:].flat:
        function = network.vocabulary.function(gene)
        low, high = function.parameter or (0, 0)
        assert low <= gene["parameter"] <= high
        cuts = gene["cuts"][: function.n_cuts].tolist()
        assert cuts == sorted(cuts)
        assert all(function.cuts[0] <= cut <= function.cuts[1] for cut in cuts)
        assert np.isinf(gene["cuts"][function.n_cuts :]).all()
        assert not gene["links"][len(function.outcomes) :].any()


@given(sizes, sizes, st.integers(1, 3), st.integers(0, 2**32))
def test_every_child_is_a_valid_network(first_size, second_size, n_subnodes, seed):
    random.seed(seed)
    pair = [gnp.genRandom(NODESET, *size, n_subnodes) for size in (first_size, second_size)]
    for _ in range(12):
        pair = [random.choice(MUTATIONS)(child)[0] for child in random.choice(CROSSOVERS)(*pair)]
        for child in pair:
            assert_well_formed(child)


def test_crossover_swaps_whole_nodes_at_the_given_rate():
    parents = [gnp.genRandom(NODESET, 1500, 500) for _ in range(2)]
    parents[0].genes["q"] = 1
    first, second = gnp.cxUniform(*copy.deepcopy(parents), 0.1)
    swapped = first.genes["q"][:, :1] == 0
    assert swapped.mean() == pytest.approx(0.1, abs=0.02)
    assert (first.genes == np.where(swapped, parents[1].genes, parents[0].genes)).all()
    assert (second.genes == np.where(swapped, parents[0].genes, parents[1].genes)).all()


def test_mutation_redraws_genes_at_the_given_rate():
    parent = gnp.genRandom(NODESET, 3000, 3000)
    (child,) = gnp.mutUniform(copy.deepcopy(parent), 0.05)
    same_function = child.genes["function"] == parent.genes["function"]
    assert 1 - same_function[1:3001].mean() == pytest.approx(0.05 * 3 / 4, abs=0.008)
    assert (child.genes["links"] != parent.genes["links"])[1:, :, 0].mean() == pytest.approx(0.05, abs=0.008)
    moves = same_function & (parent.genes["kind"] == 1) & (parent.genes["function"] == 1)
    assert (child.genes["parameter"] != parent.genes["parameter"])[moves].mean() == pytest.approx(0.05, abs=0.012)
    assert child.seed != parent.seed
    assert gnp.mutUniform(copy.deepcopy(parent), 0.0) == (parent,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gnp.genRandom(NODESET, 0), "n_judgment_nodes"),
        (lambda: gnp.genRandom(NODESET, 10**9), "n_judgment_nodes"),
        (lambda: gnp.genRandom(NODESET, n_subnodes=2.5), "n_subnodes"),
        (lambda: gnp.genRandom(gnp.NodeSet()), "at least one judgment"),
        (lambda: gnp.mutUniform(gnp.genRandom(NODESET), 2), "indpb"),
        (lambda: gnp.cxUniform(gnp.genRandom(NODESET), gnp.genRandom(NODESET, n_subnodes=1)), "sub-nodes"),
    ],
)
def test_impossible_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_mutations_tell_used_genes_from_unused():
    ant = SantaFeAnt(100)
    for _ in range(30):
        parent = gnp.genRandom(ant.nodeset, 12, 12, 1)
        parent.genes = gnp.Evaluator(ant)(parent).genes
        path = [(visit.function, visit.outcome) for visit in ant.trace(parent)]
        (renewed,), (smaller,) = gnp.mutUnused(copy.deepcopy(parent), 1.0), gnp.mutDelete(copy.deepcopy(parent))
        assert (renewed != parent, len(smaller)) == (True, 23)
        for child in renewed, smaller:
            assert [(visit.function, visit.outcome) for visit in ant.trace(child)] == path
        assert ant.trace(gnp.mutUsed(copy.deepcopy(parent))[0]) != ant.trace(parent)
        assert len(gnp.mutInsert(copy.deepcopy(parent))[0]) == 24
        gnp.trim(parent)
        assert len(parent) + 1 == len(gnp.mutInsert(copy.deepcopy(parent))[0])
