"""Operators are carried out late, and nobody can tell."""

import pickle
import random
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt
from deap_gnp.network import Individual, stack_of

ANT = SantaFeAnt()
MUTATIONS = [lambda one: gnp.mutUniform(one, 0.2), gnp.mutGraph, gnp.mutUsed]
CROSSOVERS = [lambda one, other: gnp.cxUniform(one, other, 0.4), gnp.cxOnePoint, gnp.cxSubgraph, gnp.cxQuestion]
STEPS = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 3), st.integers(1, 3)), max_size=30)


def vary(steps, look):
    random.seed(0)
    networks = [Individual(gnp.genRandom(ANT.nodeset, 3, 2 + size)) for size in range(4)]
    for action, first, distance in steps:
        second = (first + distance) % 4
        if action < 3:
            MUTATIONS[action](networks[first])
        elif action < 7:
            CROSSOVERS[action - 3](networks[first], networks[second])
        else:
            networks[second] = deepcopy(networks[first])
        for network in networks:
            look(network)
    return networks


@settings(max_examples=40, deadline=None, derandomize=True)
@given(STEPS)
def test_looking_at_any_time_changes_nothing(steps):
    unseen = stack_of(vary(steps, lambda network: None)).pack()
    for look in len, pickle.dumps, lambda network: network.genes:
        assert [network.genes.tobytes() for network in vary(steps, look)] == unseen


def test_an_array_that_is_held_shows_the_change_and_reaches_no_clone():
    network = Individual(gnp.genRandom(ANT.nodeset))
    before = deepcopy(network)
    held = network.genes
    twin = deepcopy(network)
    gnp.mutUniform(network, 1.0)
    assert held is network.genes
    assert not np.array_equal(held["links"], before.genes["links"])
    held["q"] = 7
    assert twin == before


def test_a_network_that_is_never_looked_at_keeps_a_short_recipe():
    network = Individual(gnp.genRandom(ANT.nodeset))
    for _ in range(500):
        gnp.mutUniform(network)
    assert len(network._genes) < 40


@pytest.mark.parametrize("indpb", [0.0, 0.05, 0.5, 1.0])
def test_each_gene_is_redrawn_with_its_probability(indpb):
    random.seed(1)
    nodeset = gnp.NodeSet()
    nodeset.add_judgment("level", cuts=(0, 1), parameter=(0, 1))
    nodeset.add_action("go", parameter=(0, 1))
    parent = gnp.genRandom(nodeset, 10, 1)
    children = np.array(list(stack_of([gnp.mutUniform(deepcopy(parent), indpb)[0] for _ in range(1_000)])))
    changed = children["parameter"] != parent.genes["parameter"]
    assert changed[:, 1:].mean(axis=0) == pytest.approx(np.full((11, 2), indpb), abs=0.06)
    changed = children["cuts"][:, 1:11, :, 0] != parent.genes["cuts"][1:11, :, 0]
    assert changed.mean() == pytest.approx(indpb, abs=0.01)
