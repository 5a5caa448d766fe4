"""Algorithm 1 of Cheng, Huang, Shen and Yang, "Cascading Bandits with Two-Level Feedback", and its two variants."""

import math
from statistics import fmean


class PlainCcUcb:
    def __init__(self, arms, algorithm=1, alpha=1.5, epsilon=1e-5):
        self.algorithm, self.alpha, self.epsilon = algorithm, alpha, epsilon
        self.states, self.costs, self.outcomes = ([[] for _ in range(arms)] for _ in range(3))

    def ranks(self, t):
        """Lines 2 to 11: for each listed arm, a value by which the list descends."""
        ranks = {}
        for arm, (states, costs, outcomes) in enumerate(zip(self.states, self.costs, self.outcomes, strict=True)):
            if not states:
                ranks[arm] = (1, 0)
                continue
            u = math.sqrt(self.alpha * math.log(t) / len(states))
            upper_p, lower_c = fmean(states) + u, max(fmean(costs) - u, self.epsilon)
            upper_q = fmean(outcomes) + math.sqrt(self.alpha * math.log(t) / len(outcomes)) if outcomes else math.inf
            if (upper_q if self.algorithm == 2 else min(upper_q, 1)) - lower_c / upper_p > 0:
                ranks[arm] = (0, (min(upper_q, 1) if self.algorithm == 3 else upper_q) - lower_c / upper_p)
        return ranks

    def update(self, examined, costs, target, succeeded):
        """Lines 19 and 20."""
        for arm, cost in zip(examined, costs, strict=True):
            self.states[arm].append(arm == target)
            self.costs[arm].append(cost)
        if target is not None:
            self.outcomes[target].append(succeeded)
