import numpy as np
import pytest

import deap_gnp as gnp
from deap_gnp.support.checkpoint import Checkpoint
from deap_gnp.trading.universe import peers, significance
from deap_gnp.trading.universe.ranks import BUILT_IN, Ranks
from deap_gnp.trading.universe.sample import SETTLING_BARS, Sample
from deap_gnp.trading.universe.scoring import UniverseScoring
from deap_gnp.trading.universe.trust import trust
from deap_gnp.trading.universe.wording import sentences

MOVE = next(each for each in BUILT_IN if each.name == "move(1)")


def test_own_moves_are_the_residuals_of_a_ridge_regression_on_the_others():
    rng = np.random.default_rng(0)
    past = rng.normal(size=(30, 4)) + rng.normal(size=(30, 1))
    moves = rng.normal(size=(3, 4))
    others = past[:, 1:]
    slopes = np.linalg.solve(others.T @ others + len(past) * np.eye(3), others.T @ past[:, 0])
    assert peers._residuals(moves, past)[:, 0] == pytest.approx(moves[:, 0] - moves[:, 1:] @ slopes)


def test_levels_rank_the_instruments_that_are_there(panel, shares):
    cells = np.zeros_like(panel.is_ranked)
    cells[200] = panel.is_ranked[200]
    levels = Ranks(panel).levels([MOVE], cells)[:, 0]
    values = [MOVE.values(shares[name])[200] for name in panel.names[cells[200]]]
    assert len(levels) == 11  # one has not listed yet
    assert levels.tolist() == np.ceil((np.argsort(np.argsort(values)) + 0.5) / 11 * 128).tolist()


def evidence(is_high, leads, cost=0.0):
    """Score a network that tells the high cells from the rest. Both tables are steps x instruments."""
    cells = np.arange(leads.size, dtype=np.uint32)
    steps = cells // leads.shape[1]
    earlier = np.where(steps > 0, cells - leads.shape[1], cells).astype(np.uint32)
    levels = (is_high.reshape(-1, 1) * 128).astype(np.uint8)
    sample = Sample(levels, leads.ravel(), np.full(leads.size, cost), earlier, steps, (steps // 10).astype(np.uint32))
    scoring = UniverseScoring([MOVE], sample, Checkpoint())
    network = gnp.build(
        scoring.nodeset, {1: {"function": "move(1)", "next": [2, 3], "cuts": [0.5]}, 2: ("bet", 1), 3: ("bet", 1)}
    )
    genes, ((score,),) = scoring.play([network.genes], np.zeros(1), None, ["evidence"])
    network.genes = genes[0]
    return score, network


def test_fitness_charges_for_turnover_and_counts_a_sector_as_one_bet():
    rng = np.random.default_rng(0)
    steady = np.tile(np.arange(40) < 20, (500, 1))
    flickering = steady ^ (np.arange(500) % 2 == 0)[:, None]
    noise = rng.normal(size=steady.shape)

    def planted(is_high):
        return noise + np.where(is_high, 0.1, -0.1)

    score, network = evidence(steady, planted(steady), cost=0.17)
    assert score > 50
    assert sentences(network) == [
        "Favour (+0.10) when move(1) is in the highest 50%",
        "Avoid  (-0.09) when move(1) is in the lowest 50%",
    ]
    assert evidence(flickering, planted(flickering))[0] > 50
    assert evidence(flickering, planted(flickering), cost=0.17)[0] < 15
    sector = rng.normal(size=(500, 1)) * np.where(steady, 1, -1)
    assert evidence(steady, planted(steady) + sector - sector.mean(axis=0))[0] < 10


def test_trust_follows_how_far_the_bets_come_true_once_that_is_known():
    bets = np.tile([1.0, -1.0], (1500, 1))
    settled = bets[:-SETTLING_BARS]
    assert trust(bets, settled) == pytest.approx(1)
    faded = trust(bets, 0 * settled)
    assert faded[:SETTLING_BARS].tolist() == [1] * SETTLING_BARS
    assert faded[SETTLING_BARS] == pytest.approx(250 / 251)
    assert faded[-1] < 0.3


def test_luck_seldom_passes_even_with_runs():
    rng = np.random.default_rng(0)
    leads = [np.convolve(rng.normal(size=500), [1, 0.5, 0.3], "valid") for _ in range(400)]
    p_values = [significance.p_value(significance.t_statistic(each), len(each)) for each in leads]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.09
    assert significance.t_statistic(np.zeros(9)) == 0
