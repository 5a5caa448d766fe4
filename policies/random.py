"""The floor that any learner must beat."""

import numpy as np

from udn_sim.policy.interface import Neighbours, Policy, Request, list_length


class Random(Policy):
    """A new random order in every round."""

    def __init__(self, neighbours: Neighbours, rng: np.random.Generator, *, length: int | None = None) -> None:
        super().__init__(neighbours, rng)
        self.length = list_length(length)

    def propose(self, request: Request) -> np.ndarray:
        return self.rng.permutation(len(self.neighbours))[: self.length][: request.max_length]
