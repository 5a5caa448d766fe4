"""Two-level, cost-aware Thompson sampling (Thompson 1933; for cascades, Cheung, Tan and Zhong 2019).

    p ~ Beta(1 + hits, 1 + misses)      q ~ Beta(1 + successes, 1 + failures)      c = mean cost

It plays Theorem 1's best list for the draws.
"""

from udn_sim.compiled import kernel
from udn_sim.policy.index import ATTEMPTS, EXAMINED, HEARD, SUCCESSES, IndexPolicy, mean_cost, next_beta
from udn_sim.policy.theory import MEAN_COST, Array, P, Q, score_by_theorem


@kernel
def _score(
    counts: Array, rounds: float, max_length: int, settings: Array, stream: Array, work: Array, scores: Array
) -> None:
    for arm in range(len(scores)):
        hits, successes = counts[HEARD, arm], counts[SUCCESSES, arm]
        work[P, arm] = next_beta(stream, 1 + hits, 1 + counts[EXAMINED, arm] - hits)
        work[Q, arm] = next_beta(stream, 1 + successes, 1 + counts[ATTEMPTS, arm] - successes)
        work[MEAN_COST, arm] = mean_cost(counts, arm)
    score_by_theorem(work, max_length, scores)


class Thompson(IndexPolicy):
    """The best list for a draw from the posterior."""

    score = _score
