"""A yardstick: what a list could do if measuring were not needed at all."""

import numpy as np

from udn_sim.policy.interface import Policy, Request


class Genie(Policy):
    """The cells that meet the event right now and have room, strongest first (privileged)."""

    privileged = True

    def propose(self, request: Request) -> np.ndarray:
        truth = request.truth
        assert truth
        useful = np.flatnonzero(truth.hits & truth.has_room & ~request.barred)
        return useful[np.argsort(-truth.rsrp_dbm[useful], kind="stable")][: request.max_length]
