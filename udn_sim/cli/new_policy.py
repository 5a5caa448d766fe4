"""A policy to start from. Edit it, test it with `udn-sim check-policy`, and name it after `--policy`."""

from typing import Any

import numpy as np

from udn_sim import Feedback, Neighbours, Policy, Request


class MyPolicy(Policy):
    """List the neighbours that have paid best for their measurements, with optimism about the little known."""

    # Each serving cell has its own instance. Its arms are its candidates, numbered 0 .. len(neighbours) - 1.
    # Options go after the star, and are set after commas: --policy my_policy.py,length=4
    def __init__(self, neighbours: Neighbours, rng: np.random.Generator, *, length: int = 8) -> None:
        super().__init__(neighbours, rng)
        self.length = length
        # By arm, neighbours has: ids, distances_m, bearings_deg, tiers, costs.
        # Each count starts as if from one good round, so that every arm gets its turn.
        self.counts = np.ones((4, len(neighbours)))

    def propose(self, request: Request) -> np.ndarray:
        """A UE needs a list: distinct arms, best first, at most request.max_length of them."""
        # request also has: serving_rsrp_dbm, serving_sinr_db, previous_cell, speed_kmh, time_s; and loads, by arm.
        p, q = self.estimates()
        scores = q - self.neighbours.costs / p  # The best order, were p and q known.
        arms = self.rng.permutation(len(scores))  # Breaks ties. Draw only from self.rng, and runs will repeat.
        arms = arms[np.argsort(-scores[arms], kind="stable")]
        arms = arms[~request.barred[arms]]  # The UE would skip these anyway.
        return arms[: min(self.length, request.max_length)]

    def observe(self, feedback: Feedback) -> None:
        """How a round went. Other UEs' rounds may have begun since, so rely on feedback, not on the last list."""
        examined, heard, attempts, successes = self.counts
        examined[feedback.examined] += 1  # The UE stops at a hit, so this is often only part of the list.
        heard[feedback.heard] += 1
        if feedback.succeeded is not None:  # A handover to feedback.target was attempted.
            attempts[feedback.target] += 1
            successes[feedback.target] += feedback.succeeded

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """By arm: the chance p that it is heard, and the chance q that a handover to it succeeds."""
        examined, heard, attempts, successes = self.counts
        return heard / examined, successes / attempts

    # These two are optional. With them, ncl.start_from lets another run begin with what this one learned.
    def state(self) -> Any:
        return self.counts

    def restore(self, state: Any) -> None:
        self.counts = state
