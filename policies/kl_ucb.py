"""Two-level, cost-aware KL-UCB (Garivier and Cappé 2011; for cascades, Kveton et al. 2015).

    U = max{x : N kl(p̂, x) <= ln t}      V = max{x : M kl(q̂, x) <= ln t}      c = mean cost

It plays Theorem 1's best list for U, V and c. Near 0 and 1 these bounds are far tighter than CC-UCB's.
"""

import math

from udn_sim.compiled import inlined, kernel
from udn_sim.policy.index import ATTEMPTS, EXAMINED, HEARD, SUCCESSES, IndexPolicy, mean_cost
from udn_sim.policy.theory import MEAN_COST, Array, P, Q, divergence, score_by_theorem


@inlined
def _upper_bound(wins: float, trials: float, log_rounds: float) -> float:
    """Newton's method from above, where the divergence is convex and so never overshoots."""
    if wins >= trials:
        return 1.0
    mean, allowed = wins / trials, log_rounds / trials
    entropy = math.log(2) - divergence(mean, 0.5)
    upper = min(mean + math.sqrt(allowed / 2), 1 - math.exp(-(allowed + entropy) / (1 - mean)))
    step = 1.0
    while step > 1e-7 and upper < 1 - 1e-9:
        step = (divergence(mean, upper) - allowed) * upper * (1 - upper) / (upper - mean)
        upper -= step
    return upper


@kernel
def _score(
    counts: Array, rounds: float, max_length: int, settings: Array, stream: Array, work: Array, scores: Array
) -> None:
    log_rounds = math.log(max(rounds, 2.0))
    for arm in range(len(scores)):
        work[P, arm] = _upper_bound(counts[HEARD, arm], counts[EXAMINED, arm], log_rounds)
        work[Q, arm] = _upper_bound(counts[SUCCESSES, arm], counts[ATTEMPTS, arm], log_rounds)
        work[MEAN_COST, arm] = mean_cost(counts, arm)
    score_by_theorem(work, max_length, scores)


class KlUcb(IndexPolicy):
    """The best list for Kullback-Leibler upper bounds."""

    score = _score
