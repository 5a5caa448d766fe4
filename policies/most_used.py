"""An operator's neighbour table, ranked by its handover counters."""

from typing import Any

import numpy as np

from udn_sim.policy.interface import Feedback, Neighbours, Policy, Request, list_length


class MostUsed(Policy):
    """The candidates with the most successful handovers first; among equals, the nearest."""

    def __init__(self, neighbours: Neighbours, rng: np.random.Generator, *, length: int | None = None) -> None:
        super().__init__(neighbours, rng)
        self.length = list_length(length)
        self.restore(np.zeros(len(neighbours), dtype=int))

    def propose(self, request: Request) -> np.ndarray:
        return self.order[: request.max_length]

    def observe(self, feedback: Feedback) -> None:
        if feedback.succeeded:
            self.successes[feedback.target] += 1
            self.restore(self.successes)

    def state(self) -> Any:
        return self.successes

    def restore(self, state: Any) -> None:
        self.successes = state
        self.order = np.lexsort((self.neighbours.distances_m, -state))[: self.length]
