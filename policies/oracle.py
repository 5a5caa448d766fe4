"""A yardstick: Theorem 1 of the paper, on the true p, q and cost.

In a network those come from a pilot run of the same world with lists in random order. They are means over all of a
cell's rounds, so a policy that uses context can beat this one there.
"""

from udn_sim.policy.interface import Policy, Request
from udn_sim.policy.theory import best_list


class Oracle(Policy):
    """The best fixed list, given the statistics (privileged)."""

    privileged = needs_pilot = True
    _known: tuple = ()

    def propose(self, request: Request) -> list[int]:
        truth = request.truth
        assert truth
        known = truth.p.tobytes(), truth.q.tobytes(), truth.costs.tobytes(), request.max_length
        if known != self._known:
            self._known, self._best = known, best_list(truth.p, truth.q, truth.costs, request.max_length)
        return self._best
