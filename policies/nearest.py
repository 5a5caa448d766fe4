"""A fixed list, as drawn up from a site plan."""

import numpy as np

from udn_sim.policy.interface import Neighbours, Policy, Request, list_length


class Nearest(Policy):
    """The nearest candidates first."""

    def __init__(self, neighbours: Neighbours, rng: np.random.Generator, *, length: int | None = None) -> None:
        super().__init__(neighbours, rng)
        self.order = np.argsort(neighbours.distances_m, kind="stable")[: list_length(length)]

    def propose(self, request: Request) -> np.ndarray:
        return self.order[: request.max_length]
