"""CC-UCB against the paper's algorithms, step by step, on the paper's own game."""

from collections import Counter

import numpy as np
import pytest
from bandits import feedback, guarded, request
from reference.cc_ucb import PlainCcUcb
from scipy import stats

P, Q = [0.875, 0.75, 0.1, 0.5, 0.25], [0.75, 0.7, 0.9, 0.55, 0.45]


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("alpha", [1.5, 0.02])
@pytest.mark.parametrize("algorithm", [1, 2, 3])
def test_every_list_is_the_papers(algorithm, alpha, delay):
    policy, plain = guarded(f"cc-ucb,algorithm={algorithm},alpha={alpha}"), PlainCcUcb(5, algorithm, alpha)
    rng, pending, lengths = np.random.default_rng(0), [], set()
    for t in range(1, 1500):
        arms, ranks = policy.propose(request())[0], plain.ranks(t)
        assert set(arms) == set(ranks)
        listed = [ranks[arm] for arm in arms]
        np.testing.assert_allclose(listed, sorted(listed, reverse=True), rtol=0, atol=1e-12)
        lengths.add(len(arms))
        target = next((arm for arm in arms if rng.random() < P[arm]), None)
        examined = arms if target is None else arms[: arms.index(target) + 1]
        succeeded = None if target is None else bool(rng.random() < Q[target])
        pending.append((examined, rng.uniform(0.2, 0.4, len(examined)).tolist(), target, succeeded))
        if len(pending) > delay:
            examined, costs, target, succeeded = pending.pop(rng.integers(len(pending)))
            plain.update(examined, costs, target, succeeded)
            policy.observe(feedback(examined, target, succeeded, costs))
    assert alpha == 1.5 or min(lengths) < 5  # Line 8 had something to do.


def test_ties_are_broken_uniformly():
    policy = guarded("cc-ucb", distances_m=[1, 1, 1])
    orders = Counter(tuple(policy.propose(request())[0]) for _ in range(3000))
    assert len(orders) == 6 and stats.chisquare(list(orders.values())).pvalue > 0.001


def test_a_cap_cuts_the_ranked_list():
    full, capped = guarded("cc-ucb"), guarded("cc-ucb")
    assert capped.propose(request(max_length=2))[0] == full.propose(request())[0][:2]


@pytest.mark.parametrize(("option", "p"), [("window=2", 1 / 2), ("discount=0.5", 0.75 / 1.75), ("window=0", 2 / 3)])
def test_old_rounds_are_forgotten(option, p):
    policy = guarded(f"cc-ucb,{option}")
    for heard in (feedback([0], 0, True), feedback([0], 0, True), feedback([0])):
        policy.observe(heard)
    assert policy.call("estimates")[0][0] == pytest.approx(p)
