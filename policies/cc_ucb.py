"""Two-level cost-aware cascading UCB: Cheng, Huang, Shen and Yang, "Cascading Bandits with Two-Level Feedback", 2022.

With N examinations and M attempts of an arm, in round t:

    U = p̂ + sqrt(α ln t / N)      V = q̂ + sqrt(α ln t / M)      L = max(ĉ - sqrt(α ln t / N), ε)

    Algorithm    lists an arm if        ranks by
    1            min(V, 1) - L/U > 0    V - L/U
    2            V - L/U > 0            V - L/U
    3            min(V, 1) - L/U > 0    min(V, 1) - L/U

V is infinite until the first attempt, and unexamined arms come first.
"""

import math
from typing import Any

import numpy as np

from udn_sim.compiled import kernel
from udn_sim.policy.index import ATTEMPTS, COST, EXAMINED, FIRST, HEARD, NOMINAL_COST, SUCCESSES, IndexPolicy
from udn_sim.policy.interface import Neighbours
from udn_sim.policy.theory import LEAVE_OUT, Array

_NEVER_ATTEMPTED = 1e300  # Infinite for every purpose, yet after the unexamined arms.


@kernel
def _score(
    counts: Array, rounds: float, max_length: int, settings: Array, stream: Array, work: Array, scores: Array
) -> None:
    algorithm, alpha, epsilon, known_cost, levels = settings[0], settings[1], settings[2], settings[3], settings[4]
    spread = alpha * math.log(max(rounds, 2.0))
    for arm in range(len(scores)):
        examined, attempts = counts[EXAMINED, arm], counts[ATTEMPTS, arm]
        if examined == 0:
            scores[arm] = FIRST
            continue
        padding = math.sqrt(spread / examined)
        p_upper = counts[HEARD, arm] / examined + padding
        cost_lower = max(counts[NOMINAL_COST, arm] if known_cost else counts[COST, arm] / examined - padding, epsilon)
        q_upper = counts[SUCCESSES, arm] / attempts + math.sqrt(spread / attempts) if attempts else _NEVER_ATTEMPTED
        if levels == 1:
            q_upper = 1.0
        plain, capped = q_upper - cost_lower / p_upper, min(q_upper, 1.0) - cost_lower / p_upper
        is_listed = (plain if algorithm == 2 else capped) > 0
        scores[arm] = (capped if algorithm == 3 else plain) if is_listed else LEAVE_OUT


class CcUcb(IndexPolicy):
    """The paper's CC-UCB. `levels=1` ignores handover outcomes, as the earlier one-level CC-UCB does."""

    score = _score

    def __init__(
        self,
        neighbours: Neighbours,
        rng: np.random.Generator,
        *,
        algorithm: int = 1,
        alpha: float = 1.5,
        epsilon: float = 1e-5,
        known_cost: bool = False,
        levels: int = 2,
        **forgetting: Any,
    ) -> None:
        if algorithm not in (1, 2, 3) or levels not in (1, 2) or known_cost not in (True, False):
            raise ValueError("algorithm must be 1, 2 or 3; levels 1 or 2; known_cost true or false")
        if not (0 < alpha < math.inf and 0 <= epsilon <= 1):
            raise ValueError("alpha must be above 0, and epsilon between 0 and 1")
        super().__init__(neighbours, rng, (algorithm, alpha, epsilon, known_cost, levels), **forgetting)
