import itertools
import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import rel_entr

import udn_sim

P, Q = [0.875, 0.75, 0.1, 0.5, 0.25], [0.75, 0.7, 0.9, 0.55, 0.45]


def plain_value(arms, p, q, cost):
    return sum((p[arm] * q[arm] - cost[arm]) * math.prod(1 - p[a] for a in arms[:i]) for i, arm in enumerate(arms))


@pytest.mark.parametrize("max_length", [None, 0, 1, 2, 3])
def test_the_best_list_is_the_best_of_all_lists(max_length):
    rng = np.random.default_rng(3)
    for _ in range(60):
        p, q, cost = rng.random(5), rng.random(5), rng.random(5) * rng.choice([0.05, 0.4])
        lengths = range(6 if max_length is None else max_length + 1)
        best = max(plain_value(arms, p, q, cost) for n in lengths for arms in itertools.permutations(range(5), n))
        arms = udn_sim.best_list(p, q, cost, max_length)
        assert len(arms) in lengths
        assert plain_value(arms, p, q, cost) == pytest.approx(best, abs=1e-12)
        assert udn_sim.best_value(p, q, cost, max_length) == pytest.approx(best, abs=1e-12)


def test_cutting_the_best_list_is_not_the_best_short_list():
    p, q = [0.1, 0.9], [1.0, 0.8]
    assert udn_sim.best_list(p, q, 0.01) == [0, 1]
    assert udn_sim.best_list(p, q, 0.01, max_length=1) == [1]


def test_the_papers_instance():
    assert udn_sim.best_list(P, Q, 0.3) == [0, 1]
    assert udn_sim.best_value(P, Q, 0.3) == pytest.approx(0.384375)
    assert udn_sim.regret_lower_bound(P, Q, 0.3) == pytest.approx(20.0, abs=0.05)


@pytest.mark.parametrize(("p", "q", "cost"), [(0.1, 0.9, 0.3), (0.5, 0.3, 0.2), (0.7, 0.5, 0.6)])
def test_the_lower_bound_uses_the_nearest_joint_law(p, q, cost):
    def divergence(other_p):
        return rel_entr([1 - p, p * (1 - q), p * q], [1 - other_p, other_p - cost, cost]).sum()

    nearest = minimize_scalar(divergence, bounds=(cost, 1), method="bounded").fun
    assert udn_sim.regret_lower_bound([p], [q], cost) == pytest.approx((cost - p * q) / nearest, rel=1e-5)


@pytest.mark.parametrize("p", [[0.5, 0.5, 0.5], [0.5, 1.5], [0.5, math.nan]])
def test_an_impossible_instance_is_refused(p):
    with pytest.raises(udn_sim.InputError):
        udn_sim.best_list(p, [0.5, 0.5], 0.1)
